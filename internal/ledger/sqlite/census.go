package sqlite

import (
	"context"
	"database/sql"
	"hash/maphash"
	"sync/atomic"

	"offtrail/internal/ledger"
)

// census knows of most keys that a new ledger does not have them, which is most of what a first load asks.
// It is a Bloom filter of all that the ledger holds. With a million changes it is wrong of one key in twenty, and only that it may be there.
type census struct {
	seed maphash.Seed
	bits []atomic.Uint64
}

const censusWords = 1 << 19

// maxCounted is the most notes that a ledger without changes may have, for a census to be worth taking.
const maxCounted = 10_000

// takeCensus returns nil if the ledger is not new.
func (s *Store) takeCensus(ctx context.Context) (*census, error) {
	var hasChanges bool
	if err := s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM changes)`).Scan(&hasChanges); err != nil || hasChanges {
		return nil, s.wrap(err)
	}
	scanKey := func(row *sql.Rows) (key ledger.Address, err error) {
		err = row.Scan(&key.Topic, &key.Name)
		return key, err
	}
	keys, err := ledger.Collect(rows(ctx, s, scanKey, `SELECT topic, name FROM notes LIMIT ?`, maxCounted+1))
	if err != nil || len(keys) > maxCounted {
		return nil, err
	}
	c := &census{maphash.MakeSeed(), make([]atomic.Uint64, censusWords)}
	for _, key := range keys {
		c.add(key)
	}
	return c, nil
}

// keyOfEntry is no note's key, since every note has a topic.
func keyOfEntry(id string) ledger.Address { return ledger.Address{Name: id} }

func (c *census) place(key ledger.Address) (word *atomic.Uint64, mask uint64) {
	hash := maphash.Comparable(c.seed, key)
	return &c.bits[hash%censusWords], 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63)
}

func (c *census) add(key ledger.Address) {
	word, mask := c.place(key)
	word.Or(mask)
}

// lacks reports whether a key is sure not to be in the ledger. A nil census is sure of nothing.
func (c *census) lacks(key ledger.Address) bool {
	if c == nil {
		return false
	}
	word, mask := c.place(key)
	return word.Load()&mask != mask
}

func (c *census) addBatch(b ledger.Batch) {
	if c == nil {
		return
	}
	for i := range b.Entries {
		c.add(keyOfEntry(b.Entries[i].Change.ID))
	}
	for _, note := range b.Notes {
		c.add(note.Address)
	}
}
