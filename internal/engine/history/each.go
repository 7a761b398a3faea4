package history

import (
	"context"
	"iter"
	"slices"

	"offtrail/internal/ledger"
)

// atOnce bounds the histories that are held in memory.
const atOnce = 200

// Each yields what read makes of each of the histories that list names. Neither may have any other effect.
func Each[T any](ctx context.Context, store ledger.Store, list func(*ledger.Tx) []string, read func(*History) T) iter.Seq2[T, error] {
	return InBatches(ctx, store, list, func(all []*History) (values []T) {
		for _, h := range all {
			values = append(values, read(h))
		}
		return values
	})
}

// InBatches is [Each] for a reader that gains by having many histories at once.
func InBatches[T any](ctx context.Context, store ledger.Store, list func(*ledger.Tx) []string, read func([]*History) []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		subjects, err := ledger.View(ctx, store, list)
		if err != nil {
			yield(none, err)
			return
		}
		for batch := range slices.Chunk(subjects, atOnce) {
			values, err := ledger.View(ctx, store, func(tx *ledger.Tx) []T { return read(OpenAll(tx, batch)) })
			if err != nil {
				yield(none, err)
				return
			}
			for _, value := range values {
				if !yield(value, nil) {
					return
				}
			}
		}
	}
}

// OpenAll opens several histories, with one read.
func OpenAll(tx *ledger.Tx, subjects []string) (all []*History) {
	for _, subject := range subjects {
		tx.Expect(Address(subject))
	}
	for _, subject := range subjects {
		all = append(all, Open(tx, subject))
	}
	return all
}
