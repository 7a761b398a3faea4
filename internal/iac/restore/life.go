package restore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"offtrail/internal/engine/incident"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

// unmake deletes a resource that they made, with whatever would keep it from being deleted.
func (w *writer) unmake(life *incident.Field) {
	lifecycle := w.kind.Lifecycle.Of(w.Resource)
	says := "delete " + w.label()
	if lifecycle.Delete == "" {
		w.add(Delete, says, life, "", errNoCommand)
		return
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(w.remnant.Now)) {
		if w.present(name).Present() {
			names = append(names, name)
		}
	}
	for _, name := range names {
		field, _ := w.kind.Field(name)
		member, _ := field.Member(name)
		isHeld := field.Restore.Credential || member != "" && field.Name != kind.Tags.Name
		if lifecycle.Holds && isHeld && field.Restore.Unset != "" {
			by := cmp.Or(w.remnant.Field(name), life)
			w.restore(&incident.Field{Name: name, Was: change.Absent, Now: w.present(name), Changes: by.Changes})
		}
	}
	if lifecycle.Empty != nil {
		for _, template := range lifecycle.Empty(w.present, names) {
			command, err := w.command(template, life, "", kind.Restore{})
			w.add(Delete, "empty "+w.label(), life, command, err)
		}
	}
	command, err := w.command(lifecycle.Delete, life, "", kind.Restore{})
	w.add(Delete, says, life, command, err)
}

// remake makes a resource that they deleted again, as far as the ledger knows what it was.
func (w *writer) remake(life *incident.Field) {
	command, given, err := w.create(life)
	w.add(Remake, "make "+w.label()+" again", life, command, err)
	if err == nil {
		w.putBack(given)
	}
}

// create returns the command that makes the resource, and the fields that it gives.
func (w *writer) create(life *incident.Field) (command string, given []string, err error) {
	lifecycle := w.kind.Lifecycle.Of(w.Resource)
	if lifecycle.Create == "" {
		return "", nil, errNoCommand
	}
	words, err := w.fill(lifecycle.Create, life, "", kind.Restore{})
	if err != nil {
		return "", nil, err
	}
	for i, o := range slices.Concat(lifecycle.Needs, lifecycle.Takes) {
		f := cmp.Or(w.remnant.Field(o.Field), &incident.Field{})
		given = append(given, o.Field)
		if isEmpty := !f.Was.Present() || f.Was == `""` || f.Was == "[]"; isEmpty && i >= len(lifecycle.Needs) {
			continue
		}
		if err := obstacle(f, f.Was); err != nil {
			return "", nil, fmt.Errorf("it needs its %s, and %w", o.Field, err)
		}
		option, err := w.fill(o.Words, f, f.Was, kind.Restore{})
		if err != nil {
			return "", nil, err
		}
		words = append(words, option...)
	}
	return w.line(words), given, nil
}
