package drift

import (
	"maps"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
)

// Lag is how long a write may take to show. A scan concludes nothing about a field that was written so shortly before it.
const Lag = 15 * time.Minute

// sighting is what a scan's step met, and what it found.
type sighting struct {
	met   State
	found kind.Difference
}

// Found returns what a scan's step found that no record explains.
func (o *Outcome) Found(st *Step) kind.Difference { return o.sights[st].found }

// stamp notes what a later scan must know of the moment's calls.
func (o *Outcome) stamp(starts, ends []*Step) {
	now := o.moment.Time.Unix()
	if !slices.ContainsFunc(o.moment.Steps, func(st *Step) bool {
		return !st.Inferred && (st.Life != "" || st.Leaves || st.Arrives != nil || st.Swept || len(st.Sets) > 0)
	}) {
		now = 0
	}
	for name, writes := range o.writes {
		if field, survives := o.After[name]; survives && field.Written {
			field.Called, field.Request = now, Request{}
			if !slices.ContainsFunc(writes, func(w write) bool { return !w.step.Requested }) {
				field.Request = requestOf(o.opening.Get(name), field.Value)
			}
			o.After[name] = field
		}
	}
	if len(starts)+len(ends) == 0 {
		return
	}
	for name, field := range o.After {
		if field.Written || name == Exists {
			field.Called = now
			o.After[name] = field
		}
	}
	if exists := o.After[Exists]; len(starts) == 1 && exists.Value == change.True {
		exists.Maker, exists.Request.Pending = starts[0].Origin, starts[0].Requested
		if arrival := starts[0].Arrives; arrival != nil {
			exists.Maker = arrival.State.Get(Exists).Maker
		}
		o.After[Exists] = exists
	}
}

func requestOf(met Field, value change.Value) Request {
	if met.Value == value { // Asking for what is there cannot fail, unless that was only asked for too.
		return Request{Pending: met.Request.Pending}
	}
	return Request{Pending: true, Was: met.Known, Open: met.Open}
}

func (o *Outcome) isRecent(field Field) bool {
	return field.Called != 0 && o.moment.Time.Sub(time.Unix(field.Called, 0)) <= Lag
}

// see takes in a scan's sight of the resource.
func (o *Outcome) see(st *Step) {
	if o.sights == nil {
		o.sights = map[*Step]*sighting{}
	}
	s, exists := &sighting{met: maps.Clone(o.After)}, o.After.Get(Exists)
	o.sights[st] = s
	stirred := slices.ContainsFunc(slices.Collect(maps.Values(o.After)), o.isRecent)
	id := o.After.Get(kind.IDMark).Value
	isAnother := id.Present() && st.Sight.ID != "" && id != change.ValueOf(st.Sight.ID)
	isNew := o.After.Gone() || isAnother || st.Fresh && !exists.Value.Known()
	switch {
	case st.Sight.Unsettled, o.isRecent(exists), stirred && (st.Sight.Gone || isNew):
		return
	case st.Sight.Gone:
		s.found.Life = o.seeGone(st)
		return
	case isNew && !st.Sight.Unrecorded && !st.Sight.MadeUnseen && !o.isExplained(st, Exists, change.True):
		s.found = o.seeCome(st, isAnother)
	default:
		o.After[Exists] = Field{Known: Known{Value: change.True}, Open: exists.Open, Maker: exists.Maker}
		o.compareAll(st)
	}
	if st.Sight.ID != "" {
		o.After[kind.IDMark] = Field{Known: Known{Value: change.ValueOf(st.Sight.ID)}, Mark: true}
	}
	if !stirred {
		o.settleSideEffects()
	}
}

// isExplained reports whether a recorded call accounts for a value that it did not itself write.
func (o *Outcome) isExplained(st *Step, name string, live change.Value) bool {
	for mark, field := range o.After {
		if field.Mark && kind.Causes(kind.Setting{Field: mark, Value: field.Value}, name, live) {
			return true
		}
	}
	return slices.Contains(st.Explained, name)
}

// settleSideEffects notes that a scan has shown whatever the calls before it caused.
func (o *Outcome) settleSideEffects() {
	for name, field := range o.After {
		if field.Mark && kind.IsCause(name) {
			o.After[name] = Field{Mark: true}
		}
	}
	if suspect := kind.SuspectIn(o.After[kind.SuspectMark].Value); suspect.Change != "" && suspect.Scanned.IsZero() {
		suspect.Scanned = o.moment.Time
		o.After[kind.SuspectMark] = Field{Known: Known{Value: change.ValueOf(suspect)}, Mark: true}
	}
}

func (o *Outcome) seeGone(st *Step) kind.Life {
	switch exists := o.After.Get(Exists); {
	case o.After.Gone() && o.After.wasWantedAfter(exists.Called) && !resource.IsObject(st.Sight.Resource): // Objects are written to while they are being deleted.
		o.After[Exists] = Field{Known: Known{Value: change.True}, Open: exists.Open}
		o.end(st)
		return kind.Deletes
	case o.After.Gone():
		o.forgetWrites(st)
		return ""
	case exists.Request.Pending:
		o.closeAll(o.closure(st, Failed), anyField)
	case o.After.Get(kind.UnrecordedMark).Value == change.True:
		o.closeAll(o.closure(st, Removed), anyField)
	case o.After.exists():
		o.end(st)
		return kind.Deletes
	}
	o.After = State{Exists: {Known: Known{Value: change.Absent}}}
	return ""
}

// forgetWrites ends what calls did to a resource that came, and has gone again, with no record of either.
func (o *Outcome) forgetWrites(st *Step) {
	o.closeAll(o.closure(st, Removed), ordinaryField)
	for name, field := range o.After {
		if field.Written && !field.Mark && name != Exists {
			o.After[name] = Field{Former: field.Former}
		}
	}
}

// seeCome takes in a resource that no record made, perhaps in place of another.
func (o *Outcome) seeCome(st *Step, replaces bool) kind.Difference {
	found := kind.Difference{Life: kind.Creates}
	made := State{Rest: {}}
	for _, s := range st.Sight.Values {
		made[s.Field] = Field{Known: Known{Value: s.Value}, Written: !IsGroup(s.Field)}
		if !kind.IsNone(s.Value) {
			found.Deltas = append(found.Deltas, change.Delta{Field: s.Field, After: s.Value})
		}
	}
	if !replaces && !o.After.Gone() {
		o.After[Exists] = Field{Known: Known{Value: change.Absent}}
	}
	o.create(st, made)
	o.mark(st)
	exists := o.After[Exists]
	exists.Maker = st.Origin
	o.After[Exists] = exists
	return found
}

// compareAll compares each field that the scan read, and each member that it shows a group to lack.
func (o *Outcome) compareAll(st *Step) {
	live := map[string]change.Value{}
	for _, s := range st.Sight.Values {
		live[o.spelling(s.Field)] = s.Value
	}
	for name, field := range o.After {
		group, _, _ := strings.Cut(name, ".")
		if _, listed := live[name]; !listed && live[group+".*"].Known() && !field.Mark && !kind.IsAWSTag(name) {
			live[name] = change.Absent
		}
	}
	// A group's own value is what its unlisted members are compared with, so it goes last.
	var groups []string
	for _, name := range slices.Sorted(maps.Keys(live)) {
		if IsGroup(name) {
			groups = append(groups, name)
		} else {
			o.compare(st, name, live[name])
		}
	}
	for _, name := range groups {
		o.After[name] = Field{Known: Known{Value: change.Absent}}
	}
}

// spelling returns a field's name as the ledger has it. A call may give an IAM name in any case.
func (o *Outcome) spelling(name string) string {
	if o.After[name].Value.Present() || strings.HasPrefix(name, "tags.") || strings.HasPrefix(name, "labels.") {
		return name
	}
	for _, known := range slices.Sorted(maps.Keys(o.After)) {
		if strings.EqualFold(known, name) && o.After[known].Value.Present() {
			return known
		}
	}
	return name
}

// compare takes in the value that a scan found, and notes it if no record explains it.
func (o *Outcome) compare(st *Step, name string, live change.Value) {
	field, found := o.After.Get(name), &o.sights[st].found
	if o.isRecent(field) {
		return
	}
	known, request, described := field.Known, field.Request, catalog.LiveField(st.Sight.Resource, name)
	filled := (known.Unset || field.Called != 0 && kind.IsNone(known.Value)) && described.MayBeDefault(known.Unset, live)
	agrees := described.Agrees(known.Shown(), live)
	field.Called, field.Request = 0, Request{}
	if known.Unset || !agrees && (!described.Found.Moves || !field.Drifted()) {
		field.Known = Known{Value: live}
	}
	o.After[name] = field
	delta := change.Delta{Field: name, Before: known.Shown(), After: live}
	switch {
	case agrees, described.Found.Moves:
	case request.Pending && mayHaveFailed(described, request, field.Open, live):
		o.fail(st, name, described, request.Open)
	case !known.Shown().Known() || filled || st.Sight.Unrecorded:
		o.settle(st, name, described)
	case o.isExplained(st, name, live):
		found.Explained = append(found.Explained, delta)
		if !described.Found.Renamed {
			o.settle(st, name, described)
		}
	default:
		o.follow(st, name, known, live)
		found.Deltas = append(found.Deltas, delta)
	}
}

// mayHaveFailed reports whether a value could be the one that an update was to replace.
func mayHaveFailed(described kind.Field, request Request, open Divergence, live change.Value) bool {
	return !request.Was.Value.Known() || described.Agrees(request.Was.Value, live) || described.Agrees(open.Was.Value, live)
}

// fail puts a field's drift back as it was before an update that has not happened.
func (o *Outcome) fail(st *Step, name string, described kind.Field, earlier Divergence) {
	field := o.After[name]
	switch {
	case !field.Drifted() && earlier.Change != "": // It was to undo someone's change.
		field.Open = earlier
		o.After[name] = field
		o.Events = append(o.Events, Event{Field: name, Time: o.moment.Time, Actor: earlier.Actor, Starts: true})
	case described.Agrees(field.Open.Was.Value, field.Value), earlier.Change == "" && !field.Open.Was.Value.Known():
		o.close(name, o.closure(st, Failed))
	default:
		o.settle(st, name, described)
	}
}

// settle gives open drift the value that it lacked, which may show that there is none.
func (o *Outcome) settle(st *Step, name string, described kind.Field) {
	field := o.After[name]
	if !field.Drifted() {
		return
	}
	if described.Agrees(field.Open.Was.Shown(), field.Value) && !field.Value.IsRedacted() {
		o.close(name, o.closure(st, Reverted))
		return
	}
	field.Open.Now, field.Open.Doubtful = field.Value, false
	o.After[name] = field
}

// wasWantedAfter reports whether a call that opened no drift has shown the resource to be there, well after a Unix time.
func (s State) wasWantedAfter(gone int64) bool {
	for name, field := range s {
		if name != Exists && !field.Mark && !field.Drifted() && field.Called > gone+int64(Lag.Seconds()) {
			return true
		}
	}
	return false
}
