package drift

import (
	"slices"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

// Step is what one change did to one resource. That of a call that failed does nothing.
type Step struct {
	Change string        `json:"change"`
	Origin change.Origin `json:"origin,omitempty"`
	Actor  string        `json:"actor,omitempty"`
	kind.Effect
	// Action is set if the change's effect is unknown. It drifts a field of that name.
	Action string `json:"action,omitempty"`
	// Marks are what a change to another resource showed of this one.
	Marks []kind.Setting `json:"marks,omitempty"`

	// Routine marks a change that opens nothing, and Muted the fields that open nothing.
	Routine bool     `json:"routine,omitempty"`
	Muted   []string `json:"muted,omitempty"`
	// Resolutions are the decisions that closed the change's drift.
	Resolutions []Resolution `json:"resolutions,omitempty"`

	// Vague says that the record does not show all that the call set.
	Vague bool `json:"vague,omitempty"`
	// Requested says that the call only started an update.
	Requested bool `json:"requested,omitempty"`
	// Sight is set if the step is a scan's. It comes after the moment's calls.
	Sight *kind.Sight `json:"sight,omitempty"`
	// Fresh says that the sight's resource was not there at an earlier scan, though no listing of its own scope shows that.
	Fresh bool `json:"fresh,omitempty"`
	// Explained names the fields in which the sight only follows something else.
	Explained []string `json:"explained,omitempty"`
	// Inferred marks a rename that a scan found. It is as old as the scan, so it needs no time to show.
	Inferred bool `json:"inferred,omitempty"`
	// Container marks the making of something, such as a cluster, that holds other resources.
	Container bool `json:"container,omitempty"`
	// Swept says that what held the resource was deleted.
	Swept bool `json:"swept,omitempty"`
	// Leaves says that the resource was renamed to something else, and Arrives that it was renamed to this.
	Leaves  bool     `json:"leaves,omitempty"`
	Arrives *Arrival `json:"arrives,omitempty"`
	// Closes is a decision that names no changes, as those of format 1 do. It closes what is open at its time.
	Closes *Resolution `json:"closes,omitempty"`
}

// Arrival is a resource as it was under its last name.
type Arrival struct {
	// From names its history there.
	From  string `json:"from"`
	State State  `json:"state"`
}

// Resolution is a decision to close drift.
type Resolution struct {
	Closure
	// Fields are those that it closes. If there are none, it closes all.
	Fields []string `json:"fields,omitempty"`
}

func (r Resolution) covers(field string) bool {
	return len(r.Fields) == 0 || slices.Contains(r.Fields, field)
}

func (st *Step) starts() bool { return st.Life == kind.Creates || st.Arrives != nil }

func (st *Step) ends() bool { return st.Life == kind.Deletes || st.Leaves || st.Swept }

// Whole reports whether the step bears on every field, known or not.
func (st *Step) Whole() bool { return st.starts() || st.ends() || st.Closes != nil || st.Sight != nil }

// Fields returns the fields that the step names.
func (st *Step) Fields() (names []string) {
	for _, s := range slices.Concat(st.Sets, st.Marks) {
		names = append(names, s.Field)
		if s.From != "" {
			names = append(names, s.From)
		}
	}
	if st.Action != "" {
		names = append(names, st.Action)
	}
	return names
}

// Drifts reports whether the step can have had a hand in a field's drift.
func (st *Step) Drifts(field string) bool {
	writes := st.Action == field || slices.ContainsFunc(st.Sets, func(s kind.Setting) bool { return s.Field == field })
	return st.opens(field) && (writes || st.starts() || st.ends() || st.Sight != nil)
}

func (st *Step) byHand() bool { return st.Origin == change.Manual }

func (st *Step) opens(field string) bool {
	return st.byHand() && !st.Routine && !slices.Contains(st.Muted, field)
}

// resolved returns the decision that closed the step's drift of a field.
func (st *Step) resolved(field string) (Closure, bool) {
	for _, r := range st.Resolutions {
		if r.covers(field) {
			return r.Closure, true
		}
	}
	return Closure{}, false
}

// Event is something that happened to a field's drift in a moment.
type Event struct {
	Field string
	Time  time.Time
	// Actor, if set, has had a hand in the drift, and was not the last to.
	Actor string
	// Starts says that the drift began.
	Starts bool
	// From, if set, names the history in which the drift's earlier events are.
	From string
	// Closed is set if the drift ended.
	Closed *Item
}
