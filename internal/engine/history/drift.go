package history

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
)

// Drifted returns the subjects whose drift is open or, with closed, that have ever had any.
func Drifted(tx *ledger.Tx, closed bool) (subjects []string) {
	for subject, l := range drifted.All(tx) {
		if l.Open || closed {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// ExpectDrift has the next read bring what [History.Items] will mostly need.
func (h *History) ExpectDrift() {
	for _, instant := range h.timeline(driftEvents).Recent {
		h.tx.Expect(h.momentKey(instant).Address)
	}
}

// Items returns the resource's drift, as it is committed.
func (h *History) Items(withClosed bool) drift.Items {
	return drift.ItemsOf(h.subject, h.head.State, h.past, withClosed)
}

// past implements [drift.Past].
func (h *History) past(subject string, until time.Time) iter.Seq[drift.Event] {
	return func(yield func(drift.Event) bool) {
		other, last := Open(h.tx, subject), ""
		if !until.IsZero() {
			last = Instant(until)
		}
		for instant := range other.backward(driftEvents, last) {
			for _, e := range slices.Backward(other.moment(instant).fold().Events) {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// OpenChanges returns the ids of the changes behind the open drift of some fields or, given none, of all.
func (h *History) OpenChanges(fields []string) (ids []string) {
	for field, behind := range h.ChangesBehind(h.Items(false).Open) {
		if len(fields) == 0 || slices.Contains(fields, field) {
			ids = append(ids, behind...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// ChangesBehind returns, by field, the ids of the changes that have had a hand in some items since they began.
func (h *History) ChangesBehind(items []drift.Item) map[string][]string {
	s := search{since: map[string]string{}, found: map[string][]string{}, visited: map[string]bool{}}
	for _, item := range items {
		s.since[item.Field] = earlier(s.since[item.Field], Instant(item.Since))
	}
	s.lookBack(h, "")
	return s.found
}

type search struct {
	// since has the instant at which each field's drift began.
	since   map[string]string
	found   map[string][]string
	visited map[string]bool
}

// lookBack reads a history from an instant, or from its end, and any that it was renamed from.
func (s search) lookBack(h *History, until string) {
	if len(s.since) == 0 || s.visited[h.subject+until] {
		return
	}
	s.visited[h.subject+until] = true
	span := ledger.Span{From: "~", To: until, Descending: true}
	for _, began := range s.since {
		span.From = min(span.From, began)
	}
	for instant, m := range moments.Of(h.subject).Range(h.tx, span) {
		for _, st := range m.Steps {
			for field, began := range s.since {
				if instant >= began && st.Drifts(field) {
					s.found[field] = append(s.found[field], st.Change)
				}
			}
			if st.Arrives != nil {
				s.lookBack(Open(h.tx, st.Arrives.From), instant)
			}
		}
	}
}

// NoteOwned records that an acknowledgement owns the drift of one of the history's changes.
func (h *History) NoteOwned() {
	if !h.head.Owned {
		h.head.Owned = true
		h.saveHead()
	}
}

// Explain gives open items the changes behind them. Unless all is set, it stops at the last where no earlier one could matter.
func (h *History) Explain(items []drift.Item, all bool) {
	for i, item := range items {
		items[i].Behind = h.changes([]string{item.Change})
		isOfSeveral := item.Closure.Status == "" && len(items[i].Behind) > 0 && items[i].Behind[0].Time.After(item.Since)
		all = all || isOfSeveral || h.head.Owned && items[i].Restated()
	}
	if !all {
		return
	}
	behind := h.ChangesBehind(items)
	for i, item := range items {
		ids := append([]string{item.Change}, behind[item.Field]...)
		slices.Sort(ids)
		items[i].Behind = h.changes(slices.Compact(ids))
	}
}

// changes returns stored changes, oldest first.
func (h *History) changes(ids []string) (all []*change.Change) {
	h.tx.Prefetch(ids, nil)
	for _, id := range ids {
		if entry := h.tx.Entry(id); entry != nil && !entry.Change.Silent {
			all = append(all, new(entry.Change)) // A copy lets go of the record.
		}
	}
	slices.SortFunc(all, change.Compare)
	return all
}

// OpenAt returns the drift that was open at a time, with the changes that were then behind it.
func (h *History) OpenAt(at time.Time) []drift.Item {
	past := func(subject string, until time.Time) iter.Seq[drift.Event] { return h.past(subject, cmp.Or(until, at)) }
	items := drift.OpenAt(h.subject, h.StateAt(at), past, at)
	h.Explain(items, true)
	for i := range items {
		items[i].Behind = slices.DeleteFunc(items[i].Behind, func(c *change.Change) bool { return c.Time.After(at) })
	}
	return items
}

// Present returns a field's value now. One that is known not to be set is absent.
func (h *History) Present(field string) change.Value { return h.head.State.Get(field).Shown() }

// ExpectChanges has the next read bring the last change behind each of some items.
func (h *History) ExpectChanges(items []drift.Item) {
	for _, item := range items {
		h.tx.ExpectEntries(item.Change)
	}
}
