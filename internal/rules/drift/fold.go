package drift

import (
	"maps"
	"slices"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

// Moment is a resource's steps at one time. CloudTrail's times are whole
// seconds, and its ids say nothing of order, so the steps have none.
type Moment struct {
	Time time.Time
	// Prior has at least the fields that the steps name, and every field if one of them is whole.
	Prior State
	Steps []*Step
}

// Outcome is what a moment did.
type Outcome struct {
	After  State
	Events []Event

	moment Moment
	// opening is the state that the updates met, and closing the one that they left.
	opening, closing State
	// writes has the updates of each field.
	writes map[string][]write
	// endsFirst says that the resource was deleted, and then made again.
	endsFirst bool
	// tangled says that it was made or deleted more than once, so that little can be told.
	tangled bool
	// sights has what each of the scans' steps met and found.
	sights map[*Step]*sighting
}

// write is one step's settings of one field.
type write struct {
	step     *Step
	settings []kind.Setting
	value    change.Value
}

// Fold works out a moment. A create comes first and a delete last, unless both
// fall on a resource that is known to exist. The updates come between.
func (m Moment) Fold() *Outcome {
	o := &Outcome{After: maps.Clone(m.Prior), moment: m, opening: m.Prior}
	if o.After == nil {
		o.After = State{}
	}
	starts := m.filter((*Step).starts)
	ends := m.filter((*Step).ends)
	o.endsFirst = len(starts) > 0 && len(ends) > 0 && m.Prior.exists()
	o.tangled = len(starts) > 1 || len(starts) > 0 && len(ends) > 1
	survives := len(starts) > len(ends) || o.endsFirst && len(starts) == len(ends)

	// Of several creates or deletes, the one that leaves the most drift counts.
	if o.endsFirst {
		o.end(worstEnd(ends))
	}
	if len(starts) > 0 {
		o.start(preferring(starts, survives), starts)
		o.opening = maps.Clone(o.After)
	}
	o.update()
	if len(ends) > 0 && !survives {
		o.closing = maps.Clone(o.After)
		o.end(worstEnd(ends))
	}
	o.stamp(starts, ends)
	for _, st := range m.Steps {
		if st.Sight != nil {
			o.see(st)
		}
		if st.Closes != nil {
			o.closeAll(st.Closes.Closure, st.Closes.covers)
		}
	}
	return o
}

func (m Moment) filter(keep func(*Step) bool) (kept []*Step) {
	for _, st := range m.Steps {
		if keep(st) {
			kept = append(kept, st)
		}
	}
	return kept
}

// preferring returns the first step that was, or was not, made by hand, or else the first.
func preferring(steps []*Step, byHand bool) *Step {
	i := slices.IndexFunc(steps, func(st *Step) bool { return st.opens(Exists) == byHand })
	return steps[max(i, 0)]
}

// worstEnd prefers a delete to a rename, which takes the drift elsewhere.
func worstEnd(ends []*Step) *Step {
	if i := slices.IndexFunc(ends, func(st *Step) bool { return st.opens(Exists) && !st.Leaves }); i >= 0 {
		return ends[i]
	}
	return preferring(ends, true)
}

// Before returns the value that a field is known to have had just before a step.
func (o *Outcome) Before(st *Step, field string) change.Value {
	switch {
	case st.Sight != nil:
		return o.sights[st].met.Get(field).Value
	case st.starts() || o.tangled:
		return ""
	case st.Life == kind.Deletes && o.closing != nil:
		return o.closing.Get(field).Value
	case st.ends() && o.endsFirst:
		return o.despiteOthers(st, field, o.moment.Prior.Get(field).Value)
	case o.endsFirst: // It may have met the old resource or the new.
		return ""
	}
	return o.despiteOthers(st, field, o.opening.Get(field).Value)
}

// despiteOthers returns a field's earlier value, unless another of the moment's steps may have changed it first.
func (o *Outcome) despiteOthers(st *Step, field string, earlier change.Value) change.Value {
	writes := o.writes[field]
	own := slices.IndexFunc(writes, func(w write) bool { return w.step == st })
	for _, w := range writes {
		agrees := w.value == earlier || own >= 0 && w.value == writes[own].value
		if !agrees {
			return ""
		}
	}
	return earlier
}

// Order returns a step's place among those of its moment.
func (o *Outcome) Order(st *Step) change.Order {
	switch {
	case st.starts():
		return change.Creation
	case st.ends() && o.endsFirst:
		return change.EarlyDeletion
	case st.ends():
		return change.Deletion
	}
	return change.Update
}

// Overwrites returns the manual changes that a pipeline's step undid.
func (o *Outcome) Overwrites(st *Step) (undone []change.Overwrite) {
	if st.Origin != change.Pipeline {
		return nil
	}
	for _, e := range o.Events {
		if item := e.Closed; item != nil && item.Closure.Status == Overwritten && item.Closure.Change == st.Change {
			undone = append(undone, change.Overwrite{Field: item.Field, Change: item.Change, Actor: item.Actor})
		}
	}
	return undone
}

// Leaving returns the state that a step which renames the resource takes with it.
func (o *Outcome) Leaving(st *Step) State {
	if o.closing != nil && !o.endsFirst && !o.tangled {
		return o.closing.Compact()
	}
	// The other updates may be of this resource, or of the one that took its name.
	leaver := &Outcome{After: maps.Clone(o.moment.Prior), moment: o.moment}
	if o.tangled {
		// What left may be any of the things that came in this second.
		for _, start := range o.moment.filter((*Step).starts) {
			leaver.open(start, Exists, Known{}, change.True)
		}
		leaver.doubtAll()
	}
	for _, field := range o.written() {
		if writes := o.writes[field]; len(writes) == 1 && writes[0].step == st {
			leaver.apply(field, writes[0])
		} else {
			leaver.doubt(field, writes)
		}
	}
	return leaver.After.Compact()
}
