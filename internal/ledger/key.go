package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Key is the address of a note that holds a T.
type Key[T any] struct{ Address }

// Get returns the note, and makes the commit depend on its staying as it is, or staying absent.
func (k Key[T]) Get(tx *Tx) (T, bool) {
	tx.guard(k.Address)
	return k.Peek(tx)
}

// Peek returns the note without guarding it. It suits notes that never change, and those of which a stale copy does no harm.
func (k Key[T]) Peek(tx *Tx) (T, bool) {
	slot := tx.note(k.Address)
	if slot.value == nil && slot.Body != nil {
		value, err := Decode[T](slot.Note)
		tx.Fail(err)
		slot.value = value
	}
	value, ok := slot.value.(T)
	if !ok && slot.value != nil {
		tx.Fail(fmt.Errorf("the note %s %s was taken for a %T and for a %T; please report this", k.Topic, k.Name, slot.value, value))
	}
	return value, ok
}

// Load returns the note, outside any transaction.
func (k Key[T]) Load(ctx context.Context, store Store) (T, bool, error) {
	found, err := View(ctx, store, func(tx *Tx) *T {
		if value, ok := k.Peek(tx); ok {
			return &value
		}
		return nil
	})
	return *cmp.Or(found, new(T)), found != nil, err
}

// Guard makes the commit depend on the note, as Get does.
func (k Key[T]) Guard(tx *Tx) { tx.guard(k.Address) }

// Put writes the note, on condition that nobody else has since it was read.
func (k Key[T]) Put(tx *Tx, value T) { k.PutUntil(tx, value, time.Time{}) }

// PutUntil is Put for a note that the store may drop after a time.
func (k Key[T]) PutUntil(tx *Tx, value T, expires time.Time) {
	tx.guard(k.Address)
	tx.write(k.Address, value, expires)
}

// Delete removes the note, on the same condition as Put.
func (k Key[T]) Delete(tx *Tx) {
	tx.guard(k.Address)
	tx.write(k.Address, nil, time.Time{})
}

// PutBlind writes over whatever is there, which saves reading it. Say at each use why no other writer can lose by that.
func (k Key[T]) PutBlind(tx *Tx, value T) { tx.write(k.Address, value, time.Time{}) }

// DeleteBlind is to Delete as PutBlind is to Put.
func (k Key[T]) DeleteBlind(tx *Tx) { tx.write(k.Address, nil, time.Time{}) }

// Expires returns when the note may be dropped, or the zero time.
func (k Key[T]) Expires(tx *Tx) time.Time { return tx.note(k.Address).Expires }

// Decode returns a note's body.
func Decode[T any](note Note) (value T, err error) {
	if err := json.Unmarshal(note.Body, &value); err != nil {
		return value, fmt.Errorf("the ledger's note %s %s is damaged: %w", note.Topic, note.Name, err)
	}
	return value, nil
}
