package work

import "offtrail/internal/ledger"

// Point is a note that conclusions rest on, and that a record yet to come may alter: who was given a session, say.
// The changes that wait there are listed beside it. Both sides guard the note, so whichever commits second sees the first.
type Point[T any] struct{ ledger.Key[T] }

// At returns the point that is a topic's own note.
func At[T any](topic ledger.Topic[T]) Point[T] { return Point[T]{topic.Own()} }

func (p Point[T]) waiting() ledger.List { return ledger.List(p.Topic) }

// Await returns the note, and has the change at a position judged again whenever there is news.
func (p Point[T]) Await(a *Agenda, position string) T {
	p.waiting().Add(a.Tx, position)
	value, _ := p.Get(a.Tx)
	return value
}

// Leave takes a change off the list.
func (p Point[T]) Leave(a *Agenda, position string) { p.waiting().Remove(a.Tx, position) }

// Tell stores news, and wakes the changes that wait in a span of positions.
func (p Point[T]) Tell(a *Agenda, news T, whom Span) {
	p.Put(a.Tx, news)
	a.leave(Task{Kind: Waking, List: p.waiting(), Span: whom, Cause: a.Cause})
}
