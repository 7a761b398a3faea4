package ledger

import (
	"cmp"
	"context"
	"iter"
	"strings"
)

// Topic is some notes that each hold a T, kept in order of name.
type Topic[T any] string

// Of returns the topic of this sort that is about one thing.
func (t Topic[T]) Of(parts ...string) Topic[T] { return t + "#" + Topic[T](strings.Join(parts, "#")) }

// Key returns the key of a named note.
func (t Topic[T]) Key(name string) Key[T] { return Key[T]{Address{string(t), name}} }

// Own returns the key of the note that has no name. A topic's named notes may be of another type than that one.
func (t Topic[T]) Own() Key[T] { return t.Key("") }

// Range yields the committed, named notes of a span. It does not show the transaction's own
// writes and guards nothing: guard a note that every writer of the topic also writes.
func (t Topic[T]) Range(tx *Tx, span Span) iter.Seq2[string, T] {
	span.Topic, span.From = string(t), cmp.Or(span.From, firstName)
	return func(yield func(string, T) bool) {
		for note, err := range tx.store.Notes(tx.ctx, span) {
			var value T
			if err == nil {
				value, err = Decode[T](note)
			}
			tx.Fail(err)
			if tx.err != nil || !yield(note.Name, value) {
				return
			}
		}
	}
}

// firstName sorts before every name that a note can have.
const firstName = "\x01"

// Page is some notes that follow one another in a topic.
type Page[T any] struct {
	Values []T
	// Next is where to go on from.
	Next string
}

const pageSize = 500

// Pages yields the notes from a name on. Each page is read by itself, so the caller may do anything between two.
func (t Topic[T]) Pages(ctx context.Context, store Store, from string) iter.Seq2[Page[T], error] {
	return func(yield func(Page[T], error) bool) {
		for {
			page, err := View(ctx, store, func(tx *Tx) (page Page[T]) {
				for name, value := range t.Range(tx, Span{From: from, Limit: pageSize}) {
					page.Values, page.Next = append(page.Values, value), name+firstName
				}
				return page
			})
			if err == nil && len(page.Values) == 0 || !yield(page, err) || len(page.Values) < pageSize {
				return
			}
			from = page.Next
		}
	}
}

// List is a topic whose notes are only names.
type List string

func (l List) topic() Topic[struct{}] { return Topic[struct{}](l) }

// Of returns the list of this sort that is about one thing.
func (l List) Of(parts ...string) List { return List(l.topic().Of(parts...)) }

// Address returns where a name is listed.
func (l List) Address(name string) Address { return Address{string(l), name} }

// Add lists a name.
func (l List) Add(tx *Tx, name string) {
	l.topic().Key(name).PutBlind(tx, struct{}{}) // Whoever else lists it writes the same.
}

// Ensure is Add for a name that is mostly there already, since a read costs less than a write.
func (l List) Ensure(tx *Tx, name string) {
	if !l.Has(tx, name) {
		l.Add(tx, name)
	}
}

// Remove takes a name off the list.
func (l List) Remove(tx *Tx, name string) { l.topic().Key(name).Delete(tx) }

// Has reports whether a name is listed. It guards nothing.
func (l List) Has(tx *Tx, name string) bool {
	_, listed := l.topic().Key(name).Peek(tx)
	return listed
}

// Names yields the committed names of a span, as [Topic.Range] would.
func (l List) Names(tx *Tx, span Span) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range l.topic().Range(tx, span) {
			if !yield(name) {
				return
			}
		}
	}
}

// Values yields every note's from a name on, as [Topic.Pages] reads them.
func (t Topic[T]) Values(ctx context.Context, store Store, from string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, err := range t.Pages(ctx, store, from) {
			if err != nil {
				page.Values = make([]T, 1)
			}
			for _, value := range page.Values {
				if !yield(value, err) {
					return
				}
			}
		}
	}
}
