// Package history keeps what each change did to its resource, so that a change
// can be judged against the resource as it then was, whenever its record comes.
//
// A history is a chain of moments, one for each time at which something
// happened. Each moment keeps the earlier values of only the fields that it
// touches, and the head keeps the latest values of all. So the value of a field
// at any time is held by the next moment to touch it, and a late record alters
// that moment and no other, unless its outcome then differs too.
package history

import (
	"maps"
	"slices"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
)

// The timelines that are not a field's.
const (
	// everyField lists the moments that touch all fields, as a delete does.
	everyField = "(all)"
	// driftEvents lists those at which drift began, ended or changed hands.
	driftEvents = "(drift)"
)

// head is the end of a history. Every transaction that alters the history writes it, so it guards them all.
type head struct {
	Place drift.Place `json:"place"`
	// PlacedBy is the position of the change that gave Place. The earliest does.
	PlacedBy string      `json:"placed_by,omitempty"`
	State    drift.State `json:"state,omitempty"`
	// Last is the instant of the latest moment.
	Last string `json:"last"`
	// Timelines has the instants at which each field was touched.
	Timelines map[string]*timeline `json:"timelines,omitempty"`
	Listed    listing              `json:"listed,omitzero"`
	// Owned says that an acknowledgement has owned some change's drift, so that it matters which change set a value.
	Owned bool `json:"owned,omitempty"`
}

// listing is what [ledger.Drifted] says of a resource.
type listing struct {
	Drifted bool `json:"drifted,omitempty"`
	Open    bool `json:"open,omitempty"`
}

// moment is the steps at one instant, and what they met.
type moment struct {
	Prior drift.State `json:"prior,omitempty"`
	// Whole says that it touches every field, and not just those in Prior.
	Whole bool `json:"whole,omitempty"`
	// Steps are in order of their changes' ids.
	Steps []*step `json:"steps"`

	instant string
	// spelled says that the Prior of a whole moment lists every field.
	spelled bool
	// folded is the outcome, if that has been worked out since the moment last changed.
	folded *drift.Outcome
}

type step struct {
	drift.Step
	// Read lists the fields that judging the change looked at.
	Read []string `json:"read,omitempty"`
	// Saw is a digest of all that the history told the judge. When that changes, so may the judgment.
	Saw string `json:"saw,omitempty"`
}

// Instant returns a text that sorts as the time does.
func Instant(t time.Time) string { return change.Position(t, "") }

func (m *moment) fold() *drift.Outcome {
	steps := make([]*drift.Step, len(m.Steps))
	for i, st := range m.Steps {
		steps[i] = &st.Step
	}
	at, _ := change.ParsePosition(m.instant)
	return drift.Moment{Time: at, Prior: m.Prior, Steps: steps}.Fold()
}

func (m *moment) outcome() *drift.Outcome {
	if m.folded == nil {
		m.folded = m.fold()
	}
	return m.folded
}

// History is one resource's, within one transaction.
type History struct {
	tx      *ledger.Tx
	subject string
	key     ledger.Key[*head]
	head    *head
}

// Open returns the history of a subject, as [change.Change.Subject] names it.
func Open(tx *ledger.Tx, subject string) *History {
	h := &History{tx: tx, subject: subject, key: heads.Of(subject).Own()}
	h.head, _ = h.key.Peek(tx)
	if h.head == nil {
		h.head = &head{}
	}
	if h.head.State == nil {
		h.head.State = drift.State{}
	}
	if h.head.Timelines == nil {
		h.head.Timelines = map[string]*timeline{}
	}
	return h
}

// Place returns where the resource is.
func (h *History) Place() drift.Place { return h.head.Place }

// Locate tells the history where the change at a position found its resource. It reports whether that is the first to.
func (h *History) Locate(place drift.Place, position string) (first bool) {
	first = h.head.PlacedBy == ""
	if first {
		resources.Key(h.subject).PutBlind(h.tx, struct{}{}) // The head guards it.
	}
	if (first || position <= h.head.PlacedBy) && (place != h.head.Place || position != h.head.PlacedBy) {
		h.head.Place, h.head.PlacedBy = place, position
		h.saveHead()
	}
	return first
}

// IsEmpty reports whether nothing is known of the resource, as when its changes have proved to be another's.
func (h *History) IsEmpty() bool { return h.head.State.Equal(drift.State{}) }

func (h *History) saveHead() { h.key.Put(h.tx, h.head) }

func (h *History) save(m *moment) {
	h.momentKey(m.instant).PutBlind(h.tx, m) // The head guards it.
	h.head.Last = max(h.head.Last, m.instant)
	h.saveHead()
}

// moment returns the moment at an instant, which is empty if nothing happened then.
func (h *History) moment(instant string) *moment {
	h.key.Guard(h.tx)
	var m *moment
	if instant <= h.head.Last {
		m, _ = h.momentKey(instant).Peek(h.tx)
	}
	if m == nil {
		m = &moment{}
	}
	if m.Prior == nil {
		m.Prior = drift.State{}
	}
	m.instant = instant

	return m
}

// spell lists every field in a whole moment, so that altering one alters no other.
func (h *History) spell(m *moment) {
	if m == nil || !m.Whole || m.spelled {
		return
	}
	spelled := make(drift.State, len(h.head.Timelines))
	for _, field := range h.fields() {
		spelled[field] = m.Prior.Get(field)
	}
	m.Prior, m.spelled = spelled, true
}

// isLast reports whether only the head comes after a moment. Making or deleting a resource there
// costs only as much as the fields that it has, however many it has had.
func (h *History) isLast(m *moment) bool { return m.instant >= h.head.Last }

// setAside is for a moment that a transaction is done with, since it holds many. A resource that
// is often made again has ever more fields, and of most of them a moment has nothing to say.
func (m *moment) setAside() {
	m.folded = nil
	if m.Whole {
		m.Prior, m.spelled = m.Prior.Compact(), false
	}
}

// next returns the first moment after an instant to touch a field, or nil if the head comes next.
func (h *History) next(field, instant string) *moment {
	if next := earlier(h.after(field, instant), h.after(everyField, instant)); next != "" {
		return h.moment(next)
	}
	return nil
}

// ExpectMoment has the next read bring the moment at a time too, if the history may have one.
func (h *History) ExpectMoment(at time.Time) {
	if instant := Instant(at); instant <= h.head.Last {
		h.tx.Expect(h.momentKey(instant).Address)
	}
}

// priorOf returns the state that a moment, or the head, met.
func (h *History) priorOf(m *moment) drift.State {
	if m == nil {
		return h.head.State
	}
	return m.Prior
}

// touch makes a moment one that touches a field, and reports whether it was not.
func (h *History) touch(m *moment, field string) bool {
	if _, touched := m.Prior[field]; touched {
		return false
	}
	if m.Whole {
		m.Prior[field] = m.Prior.Get(field)
		h.timeline(field)
		return true
	}
	m.Prior[field] = h.priorOf(h.next(field, m.instant)).Get(field)
	h.add(field, m.instant)
	return true
}

// touchAll makes a moment whole, and reports whether it was not.
func (h *History) touchAll(m *moment) bool {
	if m.Whole {
		return false
	}
	prior := drift.State{}
	if h.isLast(m) {
		maps.Copy(prior, h.head.State)
	} else {
		for _, field := range h.fields() {
			prior[field] = h.priorOf(h.next(field, m.instant)).Get(field)
		}
	}
	maps.Copy(prior, m.Prior)
	m.Prior, m.Whole = prior, true
	h.add(everyField, m.instant)
	return true
}

// fields returns every field that the resource has ever had, and [drift.Rest].
func (h *History) fields() []string {
	fields := slices.Sorted(maps.Keys(h.head.Timelines))
	fields = slices.DeleteFunc(fields, func(name string) bool { return name == everyField || name == driftEvents || name == drift.Rest })
	return append(fields, drift.Rest)
}
