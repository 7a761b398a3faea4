package incident

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// walk follows one resource from their first change to the present, through any rename.
type walk struct {
	Remnant
	tx       *ledger.Tx
	theirs   map[string]bool
	subjects []string
}

func (w *walk) through(subject string, after time.Time) {
	h := history.Open(w.tx, subject)
	versions := h.Versions(func(string) bool { return true }, after)()
	if len(w.subjects) == 0 {
		w.Now = versions[0].State
	}
	w.Place, w.subjects = h.Place(), append(w.subjects, subject)
	for _, v := range versions[1:] {
		if to := w.renamedTo(v); to != "" && !slices.Contains(w.subjects, to) {
			w.noteRename(v)
			w.through(to, v.Time.Add(-time.Microsecond))
			return
		}
		w.apply(v)
	}
	w.Fields = slices.DeleteFunc(w.Fields, (*Field).isPutRight)
	if life := w.Field(drift.Exists); w.Now.Gone() && life == nil {
		w.Fields = nil
	}
}

func (w *walk) renamedTo(v history.Version) string {
	for _, st := range v.Steps {
		if entry := w.entryIf(st.Leaves, st); entry != nil {
			return entry.Change.RenamedTo
		}
	}
	return ""
}

func (w *walk) entryIf(wanted bool, st *drift.Step) *ledger.Entry {
	if !wanted {
		return nil
	}
	return w.tx.Entry(st.Change)
}

func (w *walk) noteRename(v history.Version) {
	for _, st := range v.Steps {
		for _, s := range st.Sets {
			if st.Leaves && s.Field == kind.NameField && w.theirs[st.Change] {
				w.wrote(s.Field, drift.Known{Value: s.Was}, s.Value, st)
			}
		}
	}
}

// apply takes in one moment.
func (w *walk) apply(v history.Version) {
	before := w.Now
	w.Now = v.State
	for _, st := range v.Steps {
		switch {
		case st.Arrives != nil:
		case w.theirs[st.Change]:
			w.applyTheirs(st, before)
		case st.Life != "" || st.Swept:
			w.Fields = nil // Whatever is there now is another's work.
		}
	}
	for _, f := range w.Fields {
		other := w.otherWriter(v, f.Name)
		if now := w.Now.Get(f.Name).Shown(); f.isValue() && (other != nil || now != f.Now) {
			f.overwritten(now, cmp.Or(other, &drift.Step{}))
		}
	}
}

// otherWriter returns another's call that wrote a field, or nil.
func (w *walk) otherWriter(v history.Version, field string) *drift.Step {
	for _, st := range v.Steps {
		writes := slices.ContainsFunc(st.Sets, func(s kind.Setting) bool { return s.Field == field && !s.Implied })
		if writes && !w.theirs[st.Change] {
			return st
		}
	}
	return nil
}

func (w *walk) applyTheirs(st *drift.Step, before drift.State) {
	switch appeared := st.Sight != nil && before.Gone() && w.Now.Present(); {
	case st.Life == kind.Creates || appeared:
		w.wrote(drift.Exists, drift.Known{Value: change.Absent}, change.True, st)
	case st.Life == kind.Deletes || st.Swept || st.Sight != nil && st.Sight.Gone:
		w.wrote(drift.Exists, drift.Known{Value: change.True}, change.Absent, st)
	case st.Action != "" && !st.Routine:
		w.wrote(st.Action, drift.Known{}, "", st)
	}
	for _, name := range writtenBy(st, before, w.Now) {
		was := before.Get(name).Known
		if st.Life == kind.Creates && was == (drift.Known{}) {
			was.Value = change.Absent
		}
		w.wrote(name, was, w.Now.Get(name).Shown(), st)
	}
}

// writtenBy returns the fields that a step may have given another value.
func writtenBy(st *drift.Step, before, after drift.State) (names []string) {
	for _, s := range st.Sets {
		if !s.Implied || before.Get(s.Field).Known != (drift.Known{}) {
			names = append(names, s.Field)
		}
	}
	if st.Whole() {
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(before.Values())), slices.Sorted(maps.Keys(after.Values()))) {
			if st.Sight == nil || before.Get(name).Known != (drift.Known{}) {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == kind.NameField || strings.HasSuffix(name, " (patched)") || drift.IsGroup(name)
	})
}

// wrote notes a write of theirs. The value from before the first is the one to go back to.
func (w *walk) wrote(name string, was drift.Known, now change.Value, st *drift.Step) {
	if i := slices.IndexFunc(st.Sets, func(s kind.Setting) bool { return s.Field == name && s.Was.Known() }); i >= 0 && was == (drift.Known{}) {
		was.Value = st.Sets[i].Was
	}
	f := w.Field(name)
	if f == nil {
		f = &Field{Name: name, Was: was.Shown(), First: now, Unset: was.Unset}
		w.Fields = append(w.Fields, f)
	}
	if f.Now != now || len(f.Changes) == 0 || !now.Known() {
		f.Changes = text.Including(f.Changes, st.Change)
	}
	f.Now = now
	if entry := w.tx.Entry(st.Change); entry != nil {
		w.Entry = entry
	}
}
