package incident

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// Remnant is what some changes have left of themselves in one resource. Its JSON names are a public contract.
type Remnant struct {
	drift.Place
	Fields []*Field `json:"fields"`
	// Entry is the last of those changes, whose record spells the resource's name.
	Entry *ledger.Entry `json:"-"`
	// Now is the resource as it is.
	Now drift.State `json:"-"`
}

// Field returns one by name, or nil.
func (r *Remnant) Field(name string) *Field {
	if i := slices.IndexFunc(r.Fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return r.Fields[i]
	}
	return nil
}

// Words says what stands.
func (r *Remnant) Words() string { return strings.Join(r.Lines(), "; ") }

// Lines says what stands, field by field.
func (r *Remnant) Lines() (lines []string) {
	if f := r.Field(drift.Exists); f != nil && f.Now == change.Absent {
		return []string{"deleted"}
	}
	for _, f := range r.Fields {
		lines = append(lines, text.Clip(f.words(), 200))
	}
	return lines
}

// Standing returns what some successful changes, oldest first, have left that nobody has put right since.
func Standing(ctx context.Context, store ledger.Store, changes []change.Change) ([]*Remnant, error) {
	theirs := map[string]bool{}
	for _, c := range changes {
		theirs[c.ID] = true
	}
	var all []*Remnant
	done := map[string]bool{}
	for _, c := range changes {
		if done[c.Subject()] && len(c.OtherResources) == 0 && c.Order == change.Update {
			continue
		}
		found, err := ledger.View(ctx, store, func(tx *ledger.Tx) (found []*walk) {
			for _, subject := range subjectsOf(tx, &c) {
				if !done[subject] {
					w := &walk{tx: tx, theirs: theirs}
					w.through(subject, c.Time.Add(-time.Microsecond))
					found = append(found, w)
				}
			}
			return found
		})
		if err != nil {
			return nil, err
		}
		for _, w := range found {
			isNew := !done[w.Subject()]
			for _, subject := range w.subjects {
				done[subject] = true
			}
			if isNew && len(w.Fields) > 0 {
				all = append(all, &w.Remnant)
			}
		}
	}
	return all, nil
}

// subjectsOf returns the histories in which a change may have a step.
func subjectsOf(tx *ledger.Tx, c *change.Change) (subjects []string) {
	if entry := tx.Entry(c.ID); entry != nil && c.Resource != "" {
		subjects = append([]string{c.Subject()}, entry.Context.Others...)
	}
	if o, _ := resource.ParseObject(c.Resource); o.Kind == "namespaces" && c.Order == change.Deletion {
		subjects = slices.AppendSeq(subjects, history.Parts.Of(o.Cluster+"/"+o.Name).Names(tx, ledger.Span{}))
	}
	return subjects
}

// JustLeft returns what one change has left, from its diff alone. The state may be from just before it.
func JustLeft(entry *ledger.Entry, state drift.State) *Remnant {
	c := &entry.Change
	r := &Remnant{Place: drift.Place{Resource: c.Resource, Account: c.Account, Region: c.Region, Cluster: c.Cluster}, Entry: entry, Now: maps.Clone(state)}
	diff := c.Diff
	if c.Order == change.Creation {
		diff = append([]change.Delta{{Field: drift.Exists, Before: change.Absent, After: change.True}}, diff...)
	}
	for _, d := range diff {
		now := state.Get(d.Field).Value
		if isOverwritten := now.Known() && now != d.Before && now != d.After && c.Order != change.Creation; !isOverwritten && !d.Before.Same(d.After) {
			r.Fields = append(r.Fields, &Field{Name: d.Field, Was: d.Before, First: d.After, Now: d.After, Changes: []string{c.ID}})
		}
	}
	return r
}
