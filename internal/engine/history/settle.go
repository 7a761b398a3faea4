package history

import (
	"maps"
	"slices"

	"offtrail/internal/rules/drift"
)

// Aftermath is what settling a moment has left to do.
type Aftermath struct {
	// Stale has the ids of the moment's changes that would now be told something else. Judge them again.
	Stale []string
	// Unsettled has the instants of the moments that must now be settled.
	Unsettled []string
}

// Settle hands each value that a moment leaves to the next moment that touches
// its field. When the transaction has no more room, it lists itself as unsettled.
func (h *History) Settle(instant string, hasRoom func() bool) (left Aftermath) {
	m := h.moment(instant)
	outcome := m.outcome()
	defer m.setAside()
	for _, st := range m.Steps {
		if st.Saw != "" && st.Saw != saw(m, outcome, st) {
			left.Stale = append(left.Stale, st.Change)
			st.Saw = "" // Judged again, the change may have no more need to look here.
			h.save(m)
		}
	}
	if len(outcome.Events) > 0 && !h.has(driftEvents, instant) {
		h.add(driftEvents, instant)
		h.saveHead()
	}
	if m.Whole {
		h.noteFields(outcome.After)
	}
	if m.Whole && h.isLast(m) {
		h.endWith(outcome.After)
		return left
	}
	for _, field := range h.touchedBy(m) {
		next, after := h.next(field, instant), outcome.After.Get(field)
		h.spell(next)
		if met, listed := h.priorOf(next)[field]; listed && met == after {
			continue
		}
		if next == nil {
			h.head.State[field] = after
			h.saveHead()
			continue
		}
		if len(left.Unsettled) > 0 && !slices.Contains(left.Unsettled, next.instant) && !hasRoom() {
			left.Unsettled = append(left.Unsettled, instant)
			break
		}
		next.Prior[field], next.folded = after, nil
		h.save(next)
		left.Unsettled = inserted(left.Unsettled, next.instant)
	}
	h.list()
	return left
}

func (h *History) has(field, instant string) bool {
	t := h.timeline(field)
	if instant > t.Spilled {
		return slices.Contains(t.Recent, instant)
	}
	return h.spilled(field).Has(h.tx, instant)
}

// touchedBy returns the fields whose values a moment hands on.
func (h *History) touchedBy(m *moment) []string {
	if m.Whole {
		return h.fields()
	}
	return slices.Sorted(maps.Keys(m.Prior))
}

// noteFields gives each of a state's a timeline. A create or a rename may have brought fields that no step names.
func (h *History) noteFields(state drift.State) {
	for field := range state {
		if field != drift.Rest {
			h.timeline(field)
		}
	}
}

// endWith makes a state the resource's present one.
func (h *History) endWith(state drift.State) {
	if state = state.Compact(); !maps.Equal(state, h.head.State) {
		h.head.State = state
		h.saveHead()
	}
	h.list()
}

// list keeps the resource's note in [ledger.Drifted] true.
func (h *History) list() {
	events := h.head.Timelines[driftEvents]
	now := listing{Drifted: events != nil && len(events.Recent) > 0, Open: h.head.State.HasOpen()}
	if now != h.head.Listed {
		h.head.Listed = now
		drifted.Key(h.subject).PutBlind(h.tx, now) // The head guards it.
		h.saveHead()
	}
}
