package ledgertest

import (
	"context"
	"iter"
	"sync/atomic"

	"offtrail/internal/ledger"
)

// Counted is a store that counts the entries and notes that it gives out.
type Counted struct {
	ledger.Store
	items atomic.Int64
}

// During returns the number of items that some work read.
func (c *Counted) During(work func()) int {
	c.items.Store(0)
	work()
	return int(c.items.Load())
}

// Read implements [ledger.Store].
func (c *Counted) Read(ctx context.Context, ids []string, keys []ledger.Address) ([]ledger.Entry, []ledger.Note, error) {
	entries, notes, err := c.Store.Read(ctx, ids, keys)
	c.items.Add(int64(len(entries) + len(notes)))
	return entries, notes, err
}

// Notes implements [ledger.Store].
func (c *Counted) Notes(ctx context.Context, span ledger.Span) iter.Seq2[ledger.Note, error] {
	return func(yield func(ledger.Note, error) bool) {
		for note, err := range c.Store.Notes(ctx, span) {
			c.items.Add(1)
			if !yield(note, err) {
				return
			}
		}
	}
}
