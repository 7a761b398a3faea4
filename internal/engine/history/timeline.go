package history

import (
	"iter"
	"slices"

	"offtrail/internal/ledger"
)

// timeline is a sorted set of instants. The latest few are in the head, which
// serves most resources and most late records. The others each have a note.
type timeline struct {
	Recent []string `json:"recent,omitempty"`
	// Spilled is the latest instant that has a note.
	Spilled string `json:"spilled,omitempty"`

	// uncommitted are those that this transaction has spilled, which the store cannot yet list.
	uncommitted []string
	// following remembers what the store said comes after an instant.
	following map[string]string
}

const maxRecent = 4

func (h *History) timeline(field string) *timeline {
	if h.head.Timelines[field] == nil {
		h.head.Timelines[field] = &timeline{}
	}
	return h.head.Timelines[field]
}

func inserted(sorted []string, instant string) []string {
	if at, found := slices.BinarySearch(sorted, instant); !found {
		return slices.Insert(sorted, at, instant)
	}
	return sorted
}

// firstAfter returns the least of some sorted instants that is later than one, or "".
func firstAfter(sorted []string, instant string) string {
	if at, _ := slices.BinarySearch(sorted, justAfter(instant)); at < len(sorted) {
		return sorted[at]
	}
	return ""
}

// justAfter sorts after an instant, and before the next.
func justAfter(instant string) string { return instant + "~" }

// add puts an instant on a field's timeline.
func (h *History) add(field, instant string) {
	t := h.timeline(field)
	if instant > t.Spilled {
		t.Recent = inserted(t.Recent, instant)
		if len(t.Recent) <= maxRecent {
			return
		}
		instant, t.Recent = t.Recent[0], t.Recent[1:]
		t.Spilled = instant
	}
	t.uncommitted = inserted(t.uncommitted, instant)
	h.spilled(field).Add(h.tx, instant)
}

// after returns the first instant on a field's timeline that is later than one, or "".
func (h *History) after(field, instant string) string {
	t := h.head.Timelines[field]
	switch {
	case t == nil:
		return ""
	case instant >= t.Spilled:
		return firstAfter(t.Recent, instant)
	}
	return earlier(firstAfter(t.uncommitted, instant), h.committedAfter(t, field, instant))
}

// earlier returns the earlier of two instants, of which "" is none.
func earlier(a, b string) string {
	if a == "" || b != "" && b < a {
		return b
	}
	return a
}

// Whoever asks for one instant soon asks for the next, so a question brings a few, and more as the questions go on.
const minLookAhead, maxLookAhead = 2, 128

func (h *History) committedAfter(t *timeline, field, instant string) string {
	if next, known := t.following[instant]; known {
		return next
	}
	if t.following == nil {
		t.following = map[string]string{}
	}
	lookAhead := min(max(len(t.following), minLookAhead), maxLookAhead)
	t.following[instant] = ""
	last := instant
	for next := range h.spilled(field).Names(h.tx, ledger.Span{From: justAfter(instant), Limit: lookAhead}) {
		t.following[last], last = next, next
		h.tx.Expect(h.momentKey(next).Address)
	}
	return t.following[instant]
}

// backward yields the committed instants of a timeline, latest first, up to one if that is not "".
func (h *History) backward(field, until string) iter.Seq[string] {
	return func(yield func(string) bool) {
		t := h.timeline(field)
		for _, instant := range slices.Backward(t.Recent) {
			if (until == "" || instant <= until) && !yield(instant) {
				return
			}
		}
		if t.Spilled == "" {
			return
		}
		for instant := range h.spilled(field).Names(h.tx, ledger.Span{To: until, Descending: true}) {
			if !yield(instant) {
				return
			}
		}
	}
}
