package history

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// maxTouched is the most fields that a moment lists itself under. Past it, it
// touches them all, which keeps a step inside one DynamoDB transaction.
const maxTouched = 16

// Visit is a change's place in a history while it is judged. It tells the judge
// what was there before, and remembers what it told.
type Visit struct {
	// Step may be amended until the visit ends, but for what it sets.
	Step *drift.Step

	history *History
	moment  *moment
	step    *step
	outcome *drift.Outcome
	// replaced is the step as it was stored, if it was.
	replaced *step
	grown    bool
}

// Visit puts a step in its moment, in place of any earlier step of its change.
// End the visit, and then settle the moment.
func (h *History) Visit(at time.Time, st drift.Step) *Visit {
	m := h.moment(Instant(at))
	m.folded = nil
	v := &Visit{history: h, moment: m, step: &step{Step: st}}
	v.Step = &v.step.Step
	i, found := m.find(st.Change)
	if found {
		v.replaced, m.Steps[i] = m.Steps[i], v.step
	} else {
		m.Steps = slices.Insert(m.Steps, i, v.step)
	}
	fields := st.Fields()
	if st.Whole() || len(fields) > maxTouched {
		v.grown = h.touchAll(m)
	}
	for _, field := range fields {
		v.grown = h.touch(m, field) || v.grown
	}
	return v
}

func (m *moment) find(id string) (int, bool) {
	return slices.BinarySearchFunc(m.Steps, id, func(st *step, id string) int { return strings.Compare(st.Change, id) })
}

// Get returns the value that a field is known to have had before the step.
func (v *Visit) Get(field string) change.Value {
	v.grown = v.history.touch(v.moment, field) || v.grown
	v.read(field)
	return v.folded().Before(v.Step, field)
}

// All yields every field that is known to have been set before the step, by name.
func (v *Visit) All() iter.Seq2[string, change.Value] {
	if v.history.touchAll(v.moment) {
		v.grown, v.outcome = true, nil
	}
	v.read(everyField)
	return known(v.moment, v.folded(), v.Step)
}

func known(m *moment, o *drift.Outcome, st *drift.Step) iter.Seq2[string, change.Value] {
	return func(yield func(string, change.Value) bool) {
		fields := slices.AppendSeq(slices.Collect(maps.Keys(m.Prior)), maps.Keys(o.After))
		slices.Sort(fields)
		for _, field := range slices.Compact(fields) {
			if value := o.Before(st, field); field != drift.Exists && value.Present() && !yield(field, value) {
				return
			}
		}
	}
}

func (v *Visit) read(field string) {
	if !slices.Contains(v.step.Read, field) {
		v.step.Read = append(v.step.Read, field)
	}
}

func (v *Visit) folded() *drift.Outcome {
	if v.outcome == nil {
		v.outcome = v.moment.fold()
	}
	return v.outcome
}

// Found returns what a scan's step finds that no record explains.
func (v *Visit) Found() kind.Difference { return v.folded().Found(v.Step) }

// Alters reports whether the moment leaves anything other than it was.
func (v *Visit) Alters() bool { return !v.folded().After.Equal(v.moment.Prior) }

// Learns reports whether a scan's step could tell the history anything.
func (h *History) Learns(at time.Time, st drift.Step) bool {
	if Instant(at) <= h.head.Last {
		return true
	}
	after := drift.Moment{Time: at, Prior: h.head.State, Steps: []*drift.Step{&st}}.Fold().After
	return !after.Equal(h.head.State)
}

// SeenWhole reports whether the resource was made, deleted or scanned after one time and before another.
func (h *History) SeenWhole(after, before time.Time) bool {
	next := h.after(everyField, Instant(after))
	return next != "" && next < Instant(before)
}

// Standing is how a change stands among the others of its resource.
type Standing struct {
	Order      change.Order
	Overwrites []change.Overwrite
}

// End stores the step of a change that has been judged.
func (v *Visit) End() Standing {
	v.moment.folded = nil
	outcome := v.moment.outcome()
	v.step.Saw = saw(v.moment, outcome, v.step)
	v.store()
	return Standing{outcome.Order(v.Step), outcome.Overwrites(v.Step)}
}

func (v *Visit) store() {
	if v.grown || v.replaced == nil || !change.Alike(v.replaced, v.step) {
		v.history.save(v.moment)
	}
}

// saw returns a digest of what an outcome tells the judge of a step.
func saw(m *moment, o *drift.Outcome, st *step) string {
	told := []string{strconv.Itoa(int(o.Order(&st.Step)))}
	for _, field := range st.Read {
		if field != everyField {
			told = append(told, string(o.Before(&st.Step, field)))
			continue
		}
		for field, value := range known(m, o, &st.Step) {
			told = append(told, field, string(value))
		}
	}
	for _, undone := range o.Overwrites(&st.Step) {
		told = append(told, undone.Field, undone.Change, undone.Actor)
	}
	if st.Sight != nil {
		told = append(told, string(change.ValueOf(o.Found(&st.Step))))
	}
	if st.Leaves {
		told = append(told, string(change.ValueOf(o.Leaving(&st.Step))))
	}
	return change.Fingerprint(told...)
}

// Put stores the step of a change that was judged in another history. Then settle its moment.
func (h *History) Put(at time.Time, st drift.Step) { h.Visit(at, st).store() }

// Remove takes a change's step out, if it is there. Then settle its moment.
func (h *History) Remove(at time.Time, id string) {
	m := h.moment(Instant(at))
	if i, found := m.find(id); found {
		m.Steps, m.folded = slices.Delete(m.Steps, i, i+1), nil
		h.save(m)
	}
}

// Leaving returns what the change that renamed the resource took with it.
func (h *History) Leaving(at time.Time, id string) *drift.Arrival {
	m := h.moment(Instant(at))
	arrival := &drift.Arrival{From: h.subject}
	if i, found := m.find(id); found {
		arrival.State = m.fold().Leaving(&m.Steps[i].Step)
	}
	return arrival
}

// Explain tells the visit of a scan's step which of its differences follow from something else.
func (v *Visit) Explain(fields []string) {
	if len(fields) > 0 {
		v.Step.Explained, v.outcome = fields, nil
	}
}
