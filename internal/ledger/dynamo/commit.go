package dynamo

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"offtrail/internal/ledger"
)

// DynamoDB's limits on one transaction. The size leaves room for keys and names.
const (
	maxItems = 100
	maxBytes = 3 << 20
)

// Commit implements [ledger.Store].
func (s *Store) Commit(ctx context.Context, b ledger.Batch) error {
	if err := s.commit(ctx, b); err != nil {
		return err
	}
	if tombstones := tombstonesOf(b); len(tombstones.Notes) > 0 {
		_ = s.commit(ctx, tombstones) // Any that is left counts as no note, and expires.
	}
	return nil
}

// The functions may delete only notes, by a condition on dynamodb:LeadingKeys. AWS does
// not say whether that is judged for each item of a transaction or for all together.
// So a commit that writes a change deletes nothing: it leaves a tombstone, which a second removes.

func leavesTombstones(b ledger.Batch) bool { return len(b.Entries) > 0 }

// tombstonesOf returns the batch that removes those of another, unless they have become notes again.
func tombstonesOf(b ledger.Batch) ledger.Batch {
	tombstones := ledger.Batch{Guards: map[ledger.Address]ledger.Stamp{}}
	for _, note := range b.Notes {
		if note.Body == nil && leavesTombstones(b) {
			tombstones.Notes = append(tombstones.Notes, note)
			tombstones.Guards[note.Address] = 0
		}
	}
	return tombstones
}

func (s *Store) commit(ctx context.Context, b ledger.Batch) error {
	items, err := s.transaction(b)
	if err != nil {
		return s.wrap("writing", err)
	}
	if len(items) > maxItems || size(items) > maxBytes {
		return ledger.ErrTooLarge
	}
	// The SDK adds an idempotency token, so its retry of a write that was taken succeeds.
	_, err = s.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: items})
	switch {
	case err == nil:
		return nil
	case retryable(err):
		return errors.Join(ledger.ErrConflict, s.wrap("writing", err))
	}
	return s.wrap("writing", err)
}

// retryable reports whether reading and writing afresh may succeed. The SDK
// does not retry a transaction that was cancelled, even by throttling.
func retryable(err error) bool {
	if _, ok := errors.AsType[*types.TransactionInProgressException](err); ok {
		return true
	}
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		for _, reason := range cancelled.CancellationReasons {
			switch aws.ToString(reason.Code) {
			case "ConditionalCheckFailed", "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded":
				return true
			}
		}
	}
	return false
}

func (s *Store) transaction(b ledger.Batch) ([]types.TransactWriteItem, error) {
	var items []types.TransactWriteItem
	var errs []error
	put := func(attrs attributes, err error, when expression.Expression) {
		errs = append(errs, err)
		items = append(items, types.TransactWriteItem{Put: &types.Put{
			TableName: &s.table, Item: attrs, ConditionExpression: when.Condition(),
			ExpressionAttributeNames: when.Names(), ExpressionAttributeValues: when.Values(),
		}})
	}
	putNote := func(note ledger.Note, stamp ledger.Stamp, when expression.Expression) {
		parts, err := encodeNote(note, stamp)
		errs = append(errs, err)
		for _, attrs := range parts {
			put(attrs, nil, when)
			when = expression.Expression{} // The first guards its pieces.
		}
	}

	stillHas := func(stamp ledger.Stamp) expression.Expression {
		condition := expression.Name("stamp").Equal(expression.Value(stamp))
		if stamp == 0 {
			condition = condition.Or(expression.Name(PartitionKey).AttributeNotExists())
		}
		when, err := expression.NewBuilder().WithCondition(condition).Build()
		errs = append(errs, err)
		return when
	}

	for i := range b.Entries {
		attrs, err := encodeEntry(&b.Entries[i], b.Stamp)
		put(attrs, err, stillHas(b.Entries[i].Stamp))
	}
	unwritten := maps.Clone(b.Guards)
	for _, note := range b.Notes {
		var when expression.Expression
		if stamp, guarded := b.Guards[note.Address]; guarded {
			when = stillHas(stamp)
			delete(unwritten, note.Address)
		}
		if note.Body != nil {
			putNote(note, b.Stamp, when)
			continue
		}
		if leavesTombstones(b) {
			putNote(ledger.Note{Address: note.Address, Expires: time.Now()}, 0, when)
			continue
		}
		items = append(items, types.TransactWriteItem{Delete: &types.Delete{
			TableName: &s.table, Key: noteKey(note.Address).attributes(), ConditionExpression: when.Condition(),
			ExpressionAttributeNames: when.Names(), ExpressionAttributeValues: when.Values(),
		}})
	}
	for key, stamp := range unwritten {
		when := stillHas(stamp)
		items = append(items, types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
			TableName: &s.table, Key: noteKey(key).attributes(), ConditionExpression: when.Condition(),
			ExpressionAttributeNames: when.Names(), ExpressionAttributeValues: when.Values(),
		}})
	}
	return items, errors.Join(errs...)
}

func size(items []types.TransactWriteItem) int {
	total := 0
	for _, item := range items {
		if item.Put == nil {
			continue
		}
		for _, value := range item.Put.Item {
			switch value := value.(type) {
			case *types.AttributeValueMemberS:
				total += len(value.Value)
			case *types.AttributeValueMemberB:
				total += len(value.Value)
			}
		}
	}
	return total
}
