package drift

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

// update takes in what the moment's steps wrote, creates aside.
func (o *Outcome) update() {
	o.gatherWrites()
	for _, field := range o.written() {
		writes := o.writes[field]
		if o.endsFirst { // A rename's own writes have left with it.
			writes = slices.DeleteFunc(slices.Clone(writes), func(w write) bool { return w.step.Leaves })
		}
		switch {
		case len(writes) == 0:
		case o.endsFirst || o.tangled || o.disagree(writes):
			o.doubt(field, writes)
		default:
			// In either order, a value that a pipeline also wrote is no drift. So people go first.
			for _, byHand := range []bool{true, false} {
				for _, w := range writes {
					if w.step.byHand() == byHand {
						o.apply(field, w)
					}
				}
			}
		}
	}
	for _, st := range o.moment.Steps {
		o.callUnknown(st)
		o.mark(st)
	}
}

func (o *Outcome) mark(st *Step) {
	for _, mark := range st.Marks {
		field := Field{Known: Known{Value: mark.Value}, Mark: true}
		if kind.IsCause(mark.Field) { // Its effect may take as long to show as any write.
			field.Called = o.moment.Time.Unix()
		}
		o.After[mark.Field] = field
	}
}

func (o *Outcome) gatherWrites() {
	o.writes = map[string][]write{}
	for _, st := range o.moment.Steps {
		if st.Life != "" {
			continue
		}
		for _, s := range st.Sets {
			writes := o.writes[s.Field]
			if len(writes) == 0 || writes[len(writes)-1].step != st {
				writes = append(writes, write{step: st})
			}
			last := &writes[len(writes)-1]
			last.settings, last.value = append(last.settings, s), o.valueOf(st, s)
			o.writes[s.Field] = writes
		}
	}
}

// valueOf returns the value that a setting gives, which may be that of another field.
func (o *Outcome) valueOf(st *Step, s kind.Setting) change.Value {
	if s.From == "" {
		return s.Value
	}
	// A call that copies a field succeeds only after any call that made it.
	for _, other := range o.moment.Steps {
		for _, source := range other.Sets {
			if other != st && source.Field == s.From && source.Value.Present() {
				return source.Value
			}
		}
	}
	return o.opening.Get(s.From).Value
}

// written returns the fields that the updates name, in the order in which they name them.
func (o *Outcome) written() (fields []string) {
	for _, st := range o.moment.Steps {
		for _, s := range st.Sets {
			if writes := o.writes[s.Field]; len(writes) > 0 && writes[0].step == st && !slices.Contains(fields, s.Field) {
				fields = append(fields, s.Field)
			}
		}
	}
	return fields
}

// disagree reports whether the order of some writes matters, and cannot be told.
func (o *Outcome) disagree(writes []write) bool {
	return slices.ContainsFunc(writes, func(w write) bool { return w.value != writes[0].value })
}

// apply takes in a write whose place is certain.
func (o *Outcome) apply(name string, w write) {
	for _, s := range w.settings {
		value := s.Value
		if s.From != "" {
			value = w.value
		}
		field := o.After.Get(name)
		if !field.Value.Known() && s.Was.Known() {
			field.Known = Known{Value: s.Was}
		}
		before := field.Known
		field.Known, field.Written = Known{Value: value}, true
		o.After[name] = field
		switch {
		case (s.From != "" || s.Withheld) && !value.Known() && w.step.byHand(): // It put in force something that the ledger has not seen.
			o.open(w.step, name, before, "")
		case s.Grants && value == change.Absent && w.step.byHand() && field.Open.isOfUnknownPast():
			o.close(name, o.closure(w.step, Reverted))
		case s.Implied && !before.Value.Known() && !field.Drifted(): // A value that is only implied, where none was known, is no sign of a change.
		default:
			o.follow(w.step, name, before, value)
		}
	}
}

// follow opens, extends or closes a field's drift after a write.
func (o *Outcome) follow(st *Step, name string, before Known, value change.Value) {
	field := o.After[name]
	switch open := field.Open; {
	case !field.Drifted():
		if value.Known() && !before.same(Known{Value: value}) {
			o.open(st, name, before, value)
		}
	case !value.Known() && st.byHand():
		if before.Value.Known() {
			o.open(st, name, before, "")
		}
	case !value.Known(): // What the code now says is unknown, so nothing can be Shown to put it back.
		field.Open.Was, field.Open.Doubtful = Known{}, true
		o.After[name] = field
	case st.byHand() && open.restoredBy(value):
		o.close(name, o.closure(st, Reverted))
	// Restating someone else's drift is no hand in it. Restating one's own keeps the state from depending on the distant past.
	case st.byHand() && (!value.Same(open.Now) || st.Actor == open.Actor):
		o.open(st, name, before, value)
	case st.byHand():
	case value == open.Now:
		o.close(name, o.closure(st, Codified))
	default:
		o.close(name, o.closure(st, Overwritten))
	}
}

// doubt takes in writes whose order is unknown. So is the value that they leave, and manual drift stays open.
func (o *Outcome) doubt(name string, writes []write) {
	field := o.After.Get(name)
	intended := field.intended()
	var coded []change.Value
	for _, w := range writes {
		if !w.step.byHand() {
			coded = append(coded, w.value)
		}
	}
	if len(coded) > 0 {
		intended = Known{}
		if len(slices.Compact(coded)) == 1 && !o.endsFirst && !o.tangled {
			intended.Value = coded[0]
		}
	}
	field.Known, field.Written = Known{}, true
	o.After[name] = field
	for _, w := range writes {
		o.open(w.step, name, intended, "")
	}
	if o.endsFirst || o.tangled { // Making it again by hand may have undone what a pipeline wrote.
		for _, st := range o.moment.filter((*Step).starts) {
			o.open(st, name, intended, "")
		}
	}
	if field := o.After[name]; field.Drifted() {
		field.Open.Was, field.Open.Now, field.Open.Doubtful = intended, "", true
		o.After[name] = field
	}
}

// doubtAll forgets every value, and leaves open what is open.
func (o *Outcome) doubtAll() {
	for name, field := range o.After {
		if name != Exists {
			field.Known, field.Open.Now = Known{}, ""
		}
		field.Open.Doubtful = field.Drifted()
		o.After[name] = field
	}
}

// callUnknown takes in a call whose effect is unknown. After it, the resource is not wholly known.
func (o *Outcome) callUnknown(st *Step) {
	if st.Action == "" || st.Routine {
		return
	}
	field := o.After.Get(st.Action)
	before := field.Known
	field.Known, field.Written = Known{}, true
	o.After[st.Action] = field
	o.open(st, st.Action, before, "")
}

// open starts or extends a field's drift, if the step is one that does.
func (o *Outcome) open(st *Step, name string, was Known, now change.Value) {
	if !st.opens(name) {
		return
	}
	field := o.After.Get(name)
	starts := !field.Drifted()
	resolution, resolved := st.resolved(name)
	if starts {
		field.Open.Was = was
	}
	field.Open.Now = now
	// A change that was resolved adds nothing to the drift of one that was not.
	if starts || !resolved {
		if starts || field.Open.Actor != st.Actor {
			o.Events = append(o.Events, Event{Field: name, Time: o.moment.Time, Actor: st.Actor, Starts: starts})
		}
		field.Open.Change, field.Open.Actor = st.Change, st.Actor
	}
	o.After[name] = field
	if starts && resolved {
		o.close(name, resolution)
	}
}

func (o *Outcome) closure(st *Step, status Status) Closure {
	return Closure{Status: status, Change: st.Change, Time: o.moment.Time}
}

func (o *Outcome) close(name string, closure Closure) {
	field := o.After.Get(name)
	if !field.Drifted() {
		return
	}
	item := itemOf(name, field.Open)
	item.Closure = closure
	o.Events = append(o.Events, Event{Field: name, Time: o.moment.Time, Closed: &item})
	field.Open = Divergence{}
	o.After[name] = field
}

func (o *Outcome) closeAll(closure Closure, which func(field string) bool) {
	for _, name := range o.After.drifted() {
		if which(name) {
			o.close(name, closure)
		}
	}
}

// drifted returns the fields whose drift is open, by name.
func (s State) drifted() (names []string) {
	for name, field := range s {
		if field.Drifted() {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, cmp.Compare)
	return names
}
