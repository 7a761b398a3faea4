package history

import (
	"iter"
	"slices"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// State returns the resource as it is now. Callers must not alter it.
func (h *History) State() drift.State { return h.head.State }

// StateAt returns the resource as it was at a time, or is now if that is zero.
func (h *History) StateAt(at time.Time) drift.State {
	if at.IsZero() {
		return h.head.State
	}
	state := drift.State{}
	for _, field := range h.fields() {
		state[field] = h.priorOf(h.next(field, Instant(at))).Get(field)
	}
	return state
}

// Following yields, oldest first, each time at which a field was touched, with a state that holds its new value.
func (h *History) Following(field string) iter.Seq2[time.Time, drift.State] {
	return func(yield func(time.Time, drift.State) bool) {
		instants := slices.AppendSeq(slices.Collect(h.backward(field, "")), h.backward(everyField, ""))
		slices.Sort(instants)
		for _, instant := range slices.Compact(instants) {
			at, _ := change.ParsePosition(instant)
			if !yield(at, h.moment(instant).fold().After) {
				return
			}
		}
	}
}

// Source is the step that gave a field its value.
type Source struct {
	Time   time.Time
	Change string
	// Scan says that a scan found the value.
	Scan bool
}

// Sources returns where each of some fields got the value that it had at a time, or has now if that is zero.
func (h *History) Sources(at time.Time, fields []string) map[string]Source {
	sources, until := map[string]Source{}, ""
	if !at.IsZero() {
		until = Instant(at)
	}
	// A field's own timeline leaves out the moments that touch them all.
	for _, field := range fields {
		for instant := range h.backward(field, until) {
			if source, ok := h.moment(instant).sourceOf(field); ok {
				sources[field] = source
				break
			}
		}
	}
	left := slices.Clone(fields)
	for instant := range h.backward(everyField, until) {
		m := h.moment(instant)
		left = slices.DeleteFunc(left, func(field string) bool {
			if Instant(sources[field].Time) > instant {
				return true
			}
			source, ok := m.sourceOf(field)
			if ok {
				sources[field] = source
			}
			return ok
		})
		if len(left) == 0 {
			break
		}
	}
	return sources
}

func (m *moment) sourceOf(field string) (Source, bool) {
	at, _ := change.ParsePosition(m.instant)
	after := m.outcome().After.Get(field).Value
	for _, st := range m.Steps {
		writes := slices.ContainsFunc(st.Sets, func(s kind.Setting) bool { return s.Field == field })
		begins := st.Life == kind.Creates || st.Arrives != nil
		ends := field == drift.Exists && (st.Life == kind.Deletes || st.Swept || st.Leaves)
		if st.Sight != nil && m.outcome().Before(&st.Step, field) != after {
			return Source{at, st.Change, true}, true
		}
		if writes || begins && after.Present() || ends && !after.Present() {
			return Source{at, st.Change, false}, true
		}
	}
	return Source{}, false
}
