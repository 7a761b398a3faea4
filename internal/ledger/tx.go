package ledger

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"offtrail/internal/model/change"
)

// Tx is an optimistic transaction. It remembers what it read, shows its own
// writes, and commits only if nothing that it relied on has changed.
//
// Its first error sticks: later reads find nothing, and Update returns that
// error instead of committing. So code that uses a Tx need not check each call.
type Tx struct {
	ctx         context.Context //nolint:containedctx // A Tx lives for one call of Update.
	store       Store
	err         error
	entries     map[string]*entrySlot
	notes       map[Address]*noteSlot
	size        int
	expected    []Address
	expectedIDs []string
	// discarded says that nothing is to be committed.
	discarded bool
}

type entrySlot struct {
	entry   *Entry // nil if there is none
	stamp   Stamp
	written bool
}

type noteSlot struct {
	Note
	value                    any // the decoded Body, or the value to write; nil if neither
	guarded, written, unread bool
}

const attempts = 12

// Update runs work in a transaction, and again if another writer got in between.
// So work must have no effect but through the transaction: use [Apply] to get a value out.
func Update(ctx context.Context, store Store, work func(*Tx)) error {
	_, err := Apply(ctx, store, func(tx *Tx) struct{} {
		work(tx)
		return struct{}{}
	})
	return err
}

// View returns what a function reads. A read that is throttled begins again, so it too must have no other effect.
func View[T any](ctx context.Context, store Store, read func(*Tx) T) (T, error) {
	return Apply(ctx, store, func(tx *Tx) T {
		value := read(tx)
		tx.discarded = true
		return value
	})
}

// Apply is [Update], and returns the value of its last attempt, which is the one that was committed if any was.
func Apply[T any](ctx context.Context, store Store, work func(*Tx) T) (T, error) {
	pause := 5 * time.Millisecond
	for attempt := 1; ; attempt++ {
		tx := &Tx{ctx: ctx, store: store, entries: map[string]*entrySlot{}, notes: map[Address]*noteSlot{}}
		value := work(tx)
		err := tx.commit()
		if !errors.Is(err, ErrConflict) || attempt == attempts {
			return value, err
		}
		select {
		case <-ctx.Done():
			return value, ctx.Err()
		case <-time.After(rand.N(pause)): //nolint:gosec // Jitter.
			pause = min(2*pause, time.Second)
		}
	}
}

// Fail abandons the transaction, unless err is nil.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Err returns the error that has ended the transaction, if one has.
func (tx *Tx) Err() error { return tx.err }

// Size returns the number of items that the commit will write or depend on.
func (tx *Tx) Size() int { return tx.size }

func (tx *Tx) count(counted bool) {
	if !counted {
		tx.size++
	}
}

// Expect has notes fetched in the next round trip, if there is one.
func (tx *Tx) Expect(keys ...Address) { tx.expected = append(tx.expected, keys...) }

// ExpectEntries is Expect for entries.
func (tx *Tx) ExpectEntries(ids ...string) { tx.expectedIDs = append(tx.expectedIDs, ids...) }

// Prefetch reads in one round trip what would otherwise be read one at a time.
func (tx *Tx) Prefetch(ids []string, keys []Address) {
	ids, keys = tx.unreadEntries(ids), tx.unread(keys)
	if tx.err != nil || len(ids)+len(keys) == 0 {
		return
	}
	ids, keys = append(ids, tx.unreadEntries(tx.expectedIDs)...), append(keys, tx.unread(tx.expected)...)
	tx.expectedIDs, tx.expected = nil, nil
	entries, notes, err := tx.store.Read(tx.ctx, ids, keys)
	tx.Fail(err)
	for i, entry := range entries {
		*tx.entries[entry.Change.ID] = entrySlot{entry: &entries[i], stamp: entry.Stamp}
	}
	for _, note := range notes {
		tx.notes[note.Address].Note = note
	}
}

// unreadEntries is unread for entries.
func (tx *Tx) unreadEntries(ids []string) (unread []string) {
	for _, id := range ids {
		if tx.entries[id] == nil {
			tx.entries[id] = &entrySlot{}
			unread = append(unread, id)
		}
	}
	return unread
}

// unread returns those of some keys that have no slot yet, and gives them one.
func (tx *Tx) unread(keys []Address) (unread []Address) {
	for _, key := range keys {
		if tx.notes[key] == nil {
			tx.notes[key] = &noteSlot{Note: Note{Address: key}}
			unread = append(unread, key)
		}
	}
	return unread
}

// Entry returns the entry with this id, or nil. Change a copy, and pass it to PutEntry.
func (tx *Tx) Entry(id string) *Entry {
	tx.Prefetch([]string{id}, nil)
	return tx.entries[id].entry
}

// PutEntry adds or replaces an entry.
func (tx *Tx) PutEntry(entry *Entry) {
	tx.Prefetch([]string{entry.Change.ID}, nil)
	slot := tx.entries[entry.Change.ID]
	tx.count(slot.written)
	slot.entry, slot.written = entry, true
}

// note returns a note's slot, having read it.
func (tx *Tx) note(key Address) *noteSlot {
	if slot := tx.notes[key]; slot != nil {
		return slot
	}
	tx.Prefetch(nil, []Address{key})
	return tx.notes[key]
}

// guard makes the commit depend on a note's staying as it was read. One that was written blind was never read.
func (tx *Tx) guard(key Address) {
	slot := tx.note(key)
	tx.count(slot.guarded || slot.written)
	slot.guarded = !slot.unread
}

// write deletes the note if value is nil.
func (tx *Tx) write(key Address, value any, expires time.Time) {
	slot := tx.notes[key]
	if slot == nil {
		slot = &noteSlot{Note: Note{Address: key}, unread: true}
		tx.notes[key] = slot
	}
	tx.count(slot.guarded || slot.written)
	slot.value, slot.Body, slot.Expires, slot.written = value, nil, expires, true
}

func (tx *Tx) commit() error {
	if tx.discarded {
		return tx.err
	}
	b := Batch{Stamp: Stamp(rand.Int64N(math.MaxInt64) + 1), Guards: map[Address]Stamp{}} //nolint:gosec // It need only differ.
	b.Entries, b.Notes = make([]Entry, 0, min(tx.size, len(tx.entries))), make([]Note, 0, tx.size)
	for _, slot := range tx.entries {
		if slot.written {
			entry := *slot.entry
			entry.Stamp = slot.stamp
			b.Entries = append(b.Entries, entry)
		}
	}
	for key, slot := range tx.notes {
		if slot.guarded {
			b.Guards[key] = slot.Stamp
		}
		if !slot.written {
			continue
		}
		if slot.value != nil {
			body, err := change.Encode(slot.value)
			tx.Fail(err)
			slot.Body = []byte(body)
		}
		b.Notes = append(b.Notes, slot.Note)
	}
	if tx.err != nil || len(b.Entries)+len(b.Notes) == 0 {
		return tx.err
	}
	return tx.store.Commit(tx.ctx, b)
}
