package dynamo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"offtrail/internal/ledger"
)

// Store is a [ledger.Store] on DynamoDB. It never scans.
type Store struct {
	client *dynamodb.Client
	table  string
}

// New returns the ledger in a table that the stack made. It makes no call.
func New(cfg aws.Config, table string) *Store {
	return &Store{dynamodb.NewFromConfig(cfg), table}
}

// BatchSize is what usually fits the 100 items of a transaction.
func (*Store) BatchSize() int { return 10 }

// Capacity implements [ledger.Store].
func (*Store) Capacity() int { return maxItems }

// Lanes is large because nearly all of a transaction is waiting.
func (*Store) Lanes() int { return 16 }

// Close does nothing: there is no connection to give up.
func (*Store) Close() error { return nil }

// Read implements [ledger.Store].
func (s *Store) Read(ctx context.Context, ids []string, keys []ledger.Address) ([]ledger.Entry, []ledger.Note, error) {
	var wanted []attributes
	noteKeys := make(map[itemKey]ledger.Address, len(keys))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		wanted = append(wanted, changeKey(id).attributes())
	}
	for _, key := range keys {
		noteKeys[noteKey(key)] = key
	}
	for key := range noteKeys {
		wanted = append(wanted, key.attributes())
	}

	var entries []ledger.Entry
	var notes []ledger.Note
	for chunk := range slices.Chunk(wanted, 100) {
		found, err := s.batchGet(ctx, chunk)
		if err != nil {
			return nil, nil, s.wrap("reading", err)
		}
		for _, item := range slices.DeleteFunc(found, Item.isTombstone) {
			if key, isNote := noteKeys[itemKey{item.PK, item.SK}]; isNote {
				note := item.Note()
				note.Address = key
				notes = append(notes, note)
				continue
			}
			entry, err := item.Entry()
			if err != nil {
				return nil, nil, s.wrap("reading", err)
			}
			entries = append(entries, entry)
		}
	}
	return entries, notes, nil
}

// batchGet asks again for what DynamoDB leaves unprocessed. Each reply holds at
// least one item, or is an error, so the loop ends.
func (s *Store) batchGet(ctx context.Context, keys []attributes) ([]Item, error) {
	var items []Item
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		out, err := s.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{s.table: {Keys: keys, ConsistentRead: new(true)}},
		})
		if err != nil {
			return nil, err
		}
		for _, attrs := range out.Responses[s.table] {
			item, err := s.whole(ctx, attrs)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		keys = out.UnprocessedKeys[s.table].Keys
		if len(keys) == 0 {
			return items, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (s *Store) wrap(doing string, err error) error {
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		return fmt.Errorf("there is no table %s in %s; take its name from the stack's outputs, and check the region: %w",
			s.table, s.client.Options().Region, err)
	}
	err = fmt.Errorf("%s table %s: %w", doing, s.table, err)
	if retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool() || errors.As(err, new(ratelimit.QuotaExceededError)) {
		return errors.Join(ledger.ErrConflict, err) // So that the transaction backs off, and is tried again.
	}
	return err
}
