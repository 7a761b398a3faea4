package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
)

// Version is a resource from one moment on.
type Version struct {
	Time  time.Time
	State drift.State
	// Steps are that moment's.
	Steps []*drift.Step
}

// instantsOf returns, latest first, those after a time at which some fields, or all, were touched.
func (h *History) instantsOf(wanted func(field string) bool, after time.Time) (instants []string) {
	for field := range h.head.Timelines {
		if field != everyField && !wanted(field) {
			continue
		}
		for instant := range h.backward(field, "") {
			if instant <= Instant(after) {
				break
			}
			instants = append(instants, instant)
		}
	}
	slices.Sort(instants)
	slices.Reverse(instants)
	return slices.Compact(instants)
}

// Versions has the next read bring the moments after a time that touched some fields. The function that it
// returns gives the resource as it was at that time, and then after each of them. Only those fields are right.
func (h *History) Versions(wanted func(field string) bool, after time.Time) func() []Version {
	instants := h.instantsOf(wanted, after)
	for _, instant := range instants {
		h.tx.Expect(h.momentKey(instant).Address)
	}
	return func() []Version {
		state, versions := h.head.State, make([]Version, len(instants)+1)
		for i, instant := range instants {
			m, _ := h.momentKey(instant).Peek(h.tx)
			m = cmp.Or(m, &moment{})
			v := Version{State: state}
			v.Time, _ = change.ParsePosition(instant)
			for _, st := range m.Steps {
				v.Steps = append(v.Steps, &st.Step)
			}
			versions[len(instants)-i] = v
			if state = maps.Clone(state); m.Whole || state == nil {
				state = drift.State{}
			}
			maps.Copy(state, m.Prior)
		}
		versions[0] = Version{State: state}
		return versions
	}
}

// HasHad reports whether the resource has ever had any of some fields.
func (h *History) HasHad(wanted func(field string) bool) bool {
	for field := range h.head.Timelines {
		if wanted(field) {
			return true
		}
	}
	return false
}
