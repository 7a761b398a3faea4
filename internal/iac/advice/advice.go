// Package advice finds the one next step for a resource that has drifted.
package advice

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"offtrail/internal/alert"
	"offtrail/internal/engine"
	"offtrail/internal/engine/incident"
	"offtrail/internal/iac/restore"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
)

// For returns it, for drift that is not closed.
func For(ctx context.Context, eng *engine.Engine, row drift.Row, states terraform.States) (drift.Advice, error) {
	last := row.Fields[len(row.Fields)-1].Change
	look := drift.Advice{Kind: "look", Lines: []string{alert.ShowCommand(last, "")}}
	entries, _, err := eng.Store.Read(ctx, []string{last}, nil)
	if err != nil || len(entries) == 0 {
		return look, err
	}
	entry := &entries[0]
	// What is grave should go, before anyone thinks of keeping it.
	isGrave := row.Severity >= change.High
	if _, lines := engine.Listing(entry, eng.Config); lines != nil && !isGrave && len(row.Actors) > 0 && byOneWorkload(row) {
		return drift.Advice{Kind: "config", Lines: lines}, nil
	}
	keep := keeping(row, entry, states)
	if keep.Kind != "" && !isGrave {
		return keep, nil
	}
	commands, err := undoing(ctx, eng.Store, row)
	switch {
	case len(commands) > 0:
		return drift.Advice{Kind: "command", Lines: commands}, err
	case keep.Kind == "edit":
		return keep, err
	}
	return look, err
}

func byOneWorkload(row drift.Row) bool {
	behind := row.Behind()
	return !slices.ContainsFunc(behind, func(c *change.Change) bool { return c.Workload() != behind[0].Workload() })
}

// keeping returns how to bring the drift into Terraform, if a state says.
func keeping(row drift.Row, entry *ledger.Entry, states terraform.States) drift.Advice {
	isDeleted := slices.ContainsFunc(row.Fields, func(item drift.Item) bool { return item.Field == drift.Exists && item.Now == change.Absent })
	if blocks := states.Imports(&entry.Change, entry.Record); len(blocks) > 0 && !isDeleted {
		return drift.Advice{Kind: "import", Lines: strings.Split(strings.Join(blocks, "\n"), "\n")}
	}
	part, _ := states.LocatePart(row.Place, row.Fields[len(row.Fields)-1].Field)
	if address := cmp.Or(part, row.Address); address != "" {
		return drift.Advice{Kind: "edit", Lines: []string{"edit " + address + " to keep it, or apply to put it back"}}
	}
	return drift.Advice{}
}

// undoing returns the commands that put the open fields back, if there are any, and a comment on each field that has none.
func undoing(ctx context.Context, store ledger.Store, row drift.Row) (commands []string, _ error) {
	var changes []change.Change
	for _, c := range slices.SortedFunc(slices.Values(row.Behind()), change.Compare) {
		changes = append(changes, *c)
	}
	standing, err := incident.Standing(ctx, store, changes)
	i := slices.IndexFunc(standing, func(r *incident.Remnant) bool { return r.Subject() == row.Subject() })
	if err != nil || i < 0 {
		return nil, err
	}
	steps, err := restore.From(ctx, store, standing[i])
	var comments []string
	for _, step := range steps {
		if step.Command == "" {
			comments = append(comments, step.Refusal())
		} else {
			commands = append(commands, step.Command)
		}
	}
	if len(commands) == 0 {
		return nil, err
	}
	return append(commands, comments...), err
}
