package dynamo

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// Pages start small, since most callers stop early, and grow for those that do not.
const (
	firstPage   = 25
	largestPage = 1000
)

// cursor pages through one Query.
type cursor struct {
	store *Store
	input dynamodb.QueryInput
	page  []Item
	done  bool
	err   error
}

// query reads the table if index is "".
func (s *Store) query(index string, keys expression.KeyConditionBuilder, descending bool, pageSize int) *cursor {
	expr, err := expression.NewBuilder().WithKeyCondition(keys).Build()
	c := &cursor{store: s, err: err, input: dynamodb.QueryInput{
		TableName: &s.table, KeyConditionExpression: expr.KeyCondition(),
		ExpressionAttributeNames: expr.Names(), ExpressionAttributeValues: expr.Values(),
		ScanIndexForward: new(!descending), Limit: new(int32(min(pageSize, largestPage))), //nolint:gosec // Bounded.
		ConsistentRead: new(index == ""),
	}}
	if index != "" {
		c.input.IndexName = &index
	}
	return c
}

// fill fetches until the page has an item, or there are no more.
func (c *cursor) fill(ctx context.Context) error {
	for c.err == nil && len(c.page) == 0 && !c.done {
		out, err := c.store.client.Query(ctx, &c.input)
		if c.err = err; err != nil {
			break
		}
		c.input.ExclusiveStartKey, c.done = out.LastEvaluatedKey, len(out.LastEvaluatedKey) == 0
		for _, attrs := range out.Items {
			item, err := c.store.whole(ctx, attrs)
			c.page, c.err = append(c.page, item), cmp.Or(c.err, err)
		}
	}
	if c.err != nil {
		return c.store.wrap("querying", c.err)
	}
	return nil
}

func (c *cursor) grow() { c.input.Limit = new(min(2**c.input.Limit, largestPage)) }

func (c *cursor) all(ctx context.Context) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for ; !c.done; c.page = nil {
			if err := c.fill(ctx); err != nil {
				yield(Item{}, err)
				return
			}
			for _, item := range c.page {
				if !yield(item, nil) {
					return
				}
			}
			c.grow()
		}
	}
}

// Notes implements [ledger.Store].
func (s *Store) Notes(ctx context.Context, span ledger.Span) iter.Seq2[ledger.Note, error] {
	from := noteKey(ledger.Address{Topic: span.Topic, Name: span.From})
	names := expression.Key(SortKey).GreaterThanEqual(expression.Value(from.SK))
	if span.To != "" {
		names = expression.Key(SortKey).Between(expression.Value(from.SK), expression.Value(noteKey(ledger.Address{Name: span.To}).SK))
	}
	keys := expression.Key(PartitionKey).Equal(expression.Value(from.PK)).And(names)
	return func(yield func(ledger.Note, error) bool) {
		yielded := 0
		for item, err := range s.query("", keys, span.Descending, cmp.Or(span.Limit, firstPage)).all(ctx) {
			if item.isTombstone() {
				continue
			}
			note := item.Note()
			note.Topic = span.Topic
			yielded++
			if !yield(note, err) || yielded == span.Limit {
				return
			}
		}
	}
}

// Find implements [ledger.Store].
func (s *Store) Find(ctx context.Context, q ledger.Query) iter.Seq2[change.Change, error] {
	if utf8.RuneCountInString(q.IDPrefix) >= idPrefixLength {
		return q.Select(s.byID(ctx, &q))
	}
	return q.Select(s.byIndex(ctx, &q))
}

func (s *Store) byID(ctx context.Context, q *ledger.Query) iter.Seq2[change.Change, error] {
	keys := expression.Key(PartitionKey).Equal(expression.Value(changeKey(q.IDPrefix).PK)).
		And(expression.Key(SortKey).BeginsWith(q.IDPrefix))
	return func(yield func(change.Change, error) bool) {
		var found []*change.Change
		for item, err := range s.query("", keys, false, firstPage).all(ctx) {
			c, changeErr := item.change()
			if err = cmp.Or(err, changeErr); err != nil {
				yield(c, err)
				return
			}
			found = append(found, &c)
		}
		slices.SortFunc(found, q.Compare)
		for _, c := range found {
			if !yield(*c, nil) {
				return
			}
		}
	}
}

// byIndex merges the shards of one index key.
func (s *Store) byIndex(ctx context.Context, q *ledger.Query) iter.Seq2[change.Change, error] {
	return func(yield func(change.Change, error) bool) {
		shards := s.shards(q)
		for passed := 0; ; {
			if err := advance(ctx, shards); err != nil {
				yield(change.Change{}, err)
				return
			}
			shards = slices.DeleteFunc(shards, func(sh *shard) bool { return sh.head == nil })
			if len(shards) == 0 {
				return
			}
			next := slices.MinFunc(shards, func(a, b *shard) int { return q.Compare(a.head, b.head) })
			if !yield(*next.head, nil) {
				return
			}
			next.head = nil
			// Reading past the limit means that a filter is rejecting much.
			passed++
			if passed > q.Limit && len(next.page) == 0 {
				next.grow()
			}
		}
	}
}

type shard struct {
	*cursor
	head *change.Change
}

func (s *Store) shards(q *ledger.Query) []*shard {
	which, key := q.Index()
	index := Indexes[which]
	from, to := q.Positions()
	if from > to {
		return nil
	}
	// With this size, what is left unread in the pages is no more than the limit.
	pageSize := max(cmp.Or(q.Limit, largestPage)/ledger.Shards, 1)
	shards := make([]*shard, ledger.Shards)
	for i := range shards {
		keys := expression.Key(index.PartitionKey).Equal(expression.Value(indexKey(key, i))).
			And(expression.Key(index.SortKey).Between(expression.Value(from), expression.Value(to)))
		shards[i] = &shard{cursor: s.query(index.Name, keys, q.Newest, pageSize)}
	}
	return shards
}

// advance gives every shard a head, unless it is exhausted.
func advance(ctx context.Context, shards []*shard) error {
	var group errgroup.Group
	for _, sh := range shards {
		if sh.head != nil {
			continue
		}
		group.Go(func() error {
			if err := sh.fill(ctx); err != nil || len(sh.page) == 0 {
				return err
			}
			head, err := sh.page[0].change()
			sh.head, sh.page = &head, sh.page[1:]
			return err
		})
	}
	return group.Wait()
}
