package review

import (
	"context"
	"slices"
	"strings"

	"offtrail/internal/alert"
	"offtrail/internal/cli/display"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/history"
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
	if c.Origin != change.Manual || c.Outcome != change.Succeeded || c.Action.IsDecision() || deletes(entry) {
		return nil
	}
	way, err := wayBackOf(ctx, store, entry, states)
	if err != nil {
		return err
	}
	offer := func(title string, lines []string) {
		if len(lines) > 0 {
			o.io.Print("\n" + o.io.Out.Paint(table.Bold, title) + "\n" + strings.Join(lines, "\n") + "\n")
		}
	}
	lines := way.Commands
	for _, reason := range way.Withheld {
		lines = append(lines, "# "+text.Line(reason))
	}
	offer("To put it back, in account "+text.Line(c.Account), lines)
	offer("To bring it into Terraform", states.Imports(c, entry.Record))
	return nil
}

func wayBackOf(ctx context.Context, store ledger.Store, entry *ledger.Entry, states terraform.States) (way restore.WayBack, err error) {
	c := new(entry.Change)
	fromStates := withStates(c, states)
	known, err := ledger.View(ctx, store, func(tx *ledger.Tx) restore.Ledger {
		h := history.Open(tx, c.Subject())
		known := restore.Ledger{Present: h.Present}
		for _, d := range c.Diff {
			if h.UnsetAt(c.Time, d.Field) {
				known.Unset = append(known.Unset, d.Field)
			}
		}
		return known
	})
	if err != nil {
		return way, err
	}
	known.Written = func(value change.Value) string {
		for _, v := range fromStates {
			if v.Value.Value == value && v.Document != "" {
				return restore.DocumentIn(v.Document, value)
			}
		}
		for entries, readErr := range ledger.Entries(ctx, store, ledger.Query{Resource: c.Resource, Until: c.Time.Add(1), Newest: true, Silent: true, Outcomes: []change.Outcome{change.Succeeded}}) {
			if readErr != nil {
				err = readErr
				break
			}
			for _, earlier := range entries {
				if document := restore.DocumentIn(earlier.Record, value); document != "" {
					return document
				}
			}
		}
		return ""
	}
	way = restore.Of(c, entry.Record, known)
	for _, v := range fromStates {
		if len(way.Commands) > 0 {
			way.Withheld = append(way.Withheld, "The ledger lacks the earlier "+v.field+", so this is the value in the state, at "+v.Address+".")
		}
	}
	return way, err
}

type stateValue struct {
	terraform.Value
	field string
}

// withStates gives a change's diff the states' values where the ledger has no earlier one, and returns them.
func withStates(c *change.Change, states terraform.States) (taken []stateValue) {
	c.Diff = slices.Clone(c.Diff)
	for i, d := range c.Diff {
		v := states.Value(drift.Place{Resource: c.Resource, Account: c.Account}, d.Field)
		if !d.Before.Known() && c.Order != change.Creation && v.Present() && v.Value != kind.Unread && v.Value != d.After {
			c.Diff[i].Before, taken = v.Value, append(taken, stateValue{v, d.Field})
		}
	}
	return taken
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
