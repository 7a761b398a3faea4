package review

import (
	"context"
	"slices"
	"strings"

	"offtrail/internal/alert"
	"offtrail/internal/cli/display"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/incident"
	"offtrail/internal/iac/restore"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// wayBack offers the ways to reconcile a manual change. It runs none of them.
func (o *showOptions) wayBack(ctx context.Context, store ledger.Store, entry *ledger.Entry, states terraform.States) error {
	c := &entry.Change
	o.io.Print(alert.Line("Terraform", addressLines(c, states)...))
	if c.Origin != change.Manual || c.Outcome != change.Succeeded || c.Action.IsDecision() {
		return nil
	}
	lines, err := wayBackOf(ctx, store, c, states)
	if err != nil {
		return err
	}
	offer := func(title string, lines []string) {
		if len(lines) > 0 {
			o.io.Print("\n" + o.io.Out.Paint(table.Bold, title) + "\n" + strings.Join(lines, "\n") + "\n")
		}
	}
	offer("To put it back"+text.When(c.Account != "", ", in account "+text.Line(c.Account)), lines)
	if !deletes(entry) {
		offer("To bring it into Terraform", states.Imports(c, entry.Record))
	}
	return nil
}

// wayBackOf returns the commands that undo what still stands of a change, and a comment for all that has none.
func wayBackOf(ctx context.Context, store ledger.Store, c *change.Change, states terraform.States) ([]string, error) {
	standing, err := incident.Standing(ctx, store, []change.Change{*c})
	if err != nil {
		return nil, err
	}
	if len(standing) == 0 && len(c.Diff) > 0 {
		return []string{"# Nothing of it still stands: what it set has been changed or removed since."}, nil
	}
	var commands, comments []string
	for _, r := range standing {
		documents, notes := takeFromStates(r, states)
		steps, err := restore.From(ctx, store, r, documents...)
		if err != nil {
			return nil, err
		}
		for _, step := range steps {
			if step.Command != "" {
				commands = append(commands, step.Command)
			} else {
				comments = append(comments, step.Refusal())
			}
		}
		if len(commands) > 0 {
			comments = append(comments, notes...)
		}
	}
	return append(commands, comments...), nil
}

// takeFromStates gives fields the states' values where the ledger has no earlier one. It returns their documents, and a note on each.
func takeFromStates(r *incident.Remnant, states terraform.States) (documents, notes []string) {
	for _, f := range r.Fields {
		v := states.Value(r.Place, f.Name)
		if !f.Was.Known() && v.Present() && v.Value != kind.Unread && v.Value != f.Now {
			f.Was, documents = v.Value, append(documents, v.Document)
			notes = append(notes, text.Line("# The ledger lacks the earlier "+f.Name+", so this is the value in the state, at "+v.Address+"."))
		}
	}
	return documents, notes
}

// deletes reports whether a change removed its resource, and so left nothing to import.
func deletes(entry *ledger.Entry) bool {
	e := event.FromEntry(entry)
	return entry.Change.Order == change.Deletion || e != nil && e.Reading.Life == kind.Deletes
}

// addressLines says where Terraform has what a change touched.
func addressLines(c *change.Change, states terraform.States) []string {
	place := drift.Place{Resource: c.Resource, Account: c.Account}
	address, managed := states.Locate(place)
	var lines []string
	for _, d := range c.Diff {
		line := address
		switch part, isPart := states.LocatePart(place, d.Field); {
		case part != "":
			line = part
		case isPart && address != "":
			line = "nothing manages " + d.Field + "; the resource is " + address
		}
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return []string{display.Address(drift.Row{Address: address, Managed: managed})}
	}
	return lines
}
