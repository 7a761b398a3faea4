// Package view answers what a resource is, or was, from its history.
package view

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
)

// Find returns the subjects that a key, an ARN, a pattern or a short name stands for.
// Those whose key ends in a short name are preferred to those that only hold it.
func Find(ctx context.Context, store ledger.Store, name string) ([]string, error) {
	name = resource.Key(name)
	patterns, prefix, holding := []string{"*:" + name, "*/" + name, "*" + name + "*"}, "", name
	switch {
	case glob.IsPattern(name):
		patterns, holding = []string{name}, ""
	case strings.HasPrefix(name, "arn:") || resource.IsObject(name):
		patterns, prefix, holding = []string{name}, name, ""
	}
	return ledger.View(ctx, store, func(tx *ledger.Tx) (subjects []string) {
		candidates := history.Subjects(tx, prefix, holding)
		for i := 0; i < len(patterns) && len(subjects) == 0; i++ {
			subjects = slices.DeleteFunc(slices.Clone(candidates), func(subject string) bool {
				return subject != name && !glob.MatchFold(patterns[i], resource.KeyOf(subject))
			})
		}
		if len(subjects) == 1 {
			return subjects
		}
		// An object's changes move to another history when its cluster's place is learnt.
		return slices.DeleteFunc(subjects, func(subject string) bool { return resource.IsObject(subject) && history.Open(tx, subject).IsEmpty() })
	})
}

// Row is one field of a resource, and where its value came from. Its JSON names are a public contract.
type Row struct {
	Field string `json:"field"`
	// Before is set only where two times are compared.
	Before change.Value `json:"before,omitempty"`
	Value  change.Value `json:"value,omitempty"`
	Time   time.Time    `json:"time,omitzero"`
	// Source is change or scan. A scan has a Change too where it found a difference.
	Source string        `json:"source,omitempty"`
	Change string        `json:"change,omitempty"`
	Actor  string        `json:"actor,omitempty"`
	Origin change.Origin `json:"origin,omitempty"`
	// Requested says that no scan has yet shown the update to have happened.
	Requested bool `json:"requested,omitempty"`
	Drifted   bool `json:"drifted,omitempty"`
}

// Description is a resource at a time.
type Description struct {
	drift.Place
	// Gone says that it did not exist. Its only row then says since when.
	Gone bool
	Rows []Row
}

// Describe returns a resource as it was at a time, or is now if that is zero. With since, it has only what differs from then.
func Describe(ctx context.Context, store ledger.Store, subject string, since, at time.Time) (Description, error) {
	return ledger.View(ctx, store, func(tx *ledger.Tx) Description {
		h := history.Open(tx, subject)
		state := h.StateAt(at)
		d := Description{Place: h.Place(), Gone: state.Gone(), Rows: rowsOf(state)}
		if !since.IsZero() {
			d.Rows = differences(h.StateAt(since), state)
		}
		attribute(tx, h, d.Rows, at)
		return d
	})
}

func rowOf(state drift.State, name string) Row {
	field := state.Get(name)
	return Row{Field: name, Value: field.Shown(), Requested: field.Request.Pending, Drifted: field.Drifted()}
}

// rowsOf leaves out what is not set, unless someone has removed it by hand.
func rowsOf(state drift.State) (rows []Row) {
	if state.Gone() {
		return []Row{existence(state)}
	}
	for _, name := range slices.Sorted(maps.Keys(state)) {
		if field := state[name]; name != drift.Exists && !field.Mark && (field.Value.Present() || field.Drifted()) {
			rows = append(rows, rowOf(state, name))
		}
	}
	return rows
}

func existence(state drift.State) Row {
	row := rowOf(state, drift.Exists)
	row.Value = change.ValueOf(!state.Gone())
	return row
}

func differences(was, now drift.State) (rows []Row) {
	if was.Gone() != now.Gone() {
		row := existence(now)
		if was.Gone() || was.Present() {
			row.Before = existence(was).Value
		}
		rows = append(rows, row)
	}
	if now.Gone() {
		return rows
	}
	names := slices.Concat(slices.Collect(maps.Keys(was.Values())), slices.Collect(maps.Keys(now.Values())))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		row := rowOf(now, name)
		if row.Before = was.Get(name).Shown(); was.Gone() {
			row.Before = change.Absent
		}
		if row.Before != row.Value {
			rows = append(rows, row)
		}
	}
	return rows
}

// attribute says of each row what gave it its value.
func attribute(tx *ledger.Tx, h *history.History, rows []Row, at time.Time) {
	var fields, ids []string
	for _, row := range rows {
		fields = append(fields, row.Field)
	}
	sources := h.Sources(at, fields)
	for _, source := range sources {
		ids = append(ids, source.Change)
	}
	tx.Prefetch(ids, nil)
	for i := range rows {
		row := &rows[i]
		source, known := sources[row.Field]
		if !known {
			continue
		}
		row.Time, row.Source = source.Time, "change"
		if source.Scan {
			row.Source = "scan"
		}
		entry := tx.Entry(source.Change)
		found := func(d change.Delta) bool { return d.Field == row.Field }
		if c := &cmp.Or(entry, &ledger.Entry{}).Change; !source.Scan || slices.ContainsFunc(c.Diff, found) || c.Order != change.Update {
			row.Change, row.Actor, row.Origin = c.ID, c.Actor, c.Origin
		}
	}
}
