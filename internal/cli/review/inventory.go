package review

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/iac/inventory"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

type inventoryOptions struct {
	io     *env.IO
	ledger *env.Ledger
	files  *env.Files

	flags.States
	flags.Place
	statuses []inventory.Status
	teams    []string
	gate     bool
	format   table.Format
}

func inventoryCommand(e *env.Env) *cobra.Command {
	o := &inventoryOptions{io: e.IO, ledger: e.Ledger, files: e.Files}
	cmd := &cobra.Command{
		Use:   "inventory",
		Short: "List what exists, and whether it is managed",
		Long: `List what exists, as scans and records show it, and whether it is managed: by a
pipeline that made it or, with --state, by Terraform. It also flags what is
dangerous as it stands, however old.

One --cluster also says which cluster a state's kubernetes_* resources are in.`,
		Example: `  offtrail inventory
  offtrail inventory --state prod.tfstate --status drifted,unmanaged,missing --exit-code`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Cluster = o.OnlyCluster()
			states, err := o.Read(cmd.Context(), o.files)
			if err != nil {
				return err
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Asks, func(eng *engine.Engine) error { return o.inventory(cmd.Context(), eng, states) })
		},
	}
	o.AddPaths(cmd)
	o.Place.Add(cmd.Flags())
	flags.AddTeams(cmd.Flags(), &o.teams)
	cmd.Flags().Var(flags.List("statuses", &o.statuses, func(s string) (inventory.Status, error) { return flags.OneOf(s, inventory.Statuses) }),
		"status", "only of these statuses: "+text.Join(inventory.Statuses))
	flags.Complete(cmd, "status", inventory.Statuses)
	cmd.Flags().BoolVar(&o.gate, "exit-code", false, "exit 2 if anything listed is drifted, unmanaged or missing, or else 1 if the ledger lacks the evidence to say")
	flags.AddOutput(cmd, &o.format)
	return cmd
}

func (o *inventoryOptions) inventory(ctx context.Context, eng *engine.Engine, states terraform.States) error {
	taken, err := inventory.Take(ctx, eng, states)
	if err != nil {
		return err
	}
	where, err := o.WhereIn(ctx, eng)
	if err != nil {
		return err
	}
	rows := slices.DeleteFunc(taken.Rows, func(r inventory.Row) bool { return !r.IsIn(ledger.Query{Where: where, Teams: o.teams}) })
	tally := inventory.Tally(rows)
	rows = slices.DeleteFunc(rows, func(r inventory.Row) bool { return len(o.statuses) > 0 && !slices.Contains(o.statuses, r.Status) })
	if _, err := inventoryList(len(states) > 0, slices.ContainsFunc(rows, func(r inventory.Row) bool { return r.Team != "" })).Print(o.io.Out, o.format, table.Rows(rows)); err != nil {
		return err
	}
	assessed, err := evidence.Check(ctx, eng, evidence.Question{Where: where, Teams: o.teams})
	if err != nil {
		return err
	}
	assessed.Lacks = append(assessed.Lacks, taken.Lacks(where)...)
	if taken.Scanned.IsZero() {
		o.io.Warn("Nothing has been scanned, so this has only what the records touched. 'offtrail scan' reads the rest.")
	} else {
		o.io.Warn("The last scan was %s ago.", text.Age(time.Since(taken.Scanned)))
	}
	if o.format == table.Text {
		o.io.Say("%s.", tally)
	} else {
		o.io.Warn("%s.", tally)
	}
	return o.io.Tell(assessed, env.Answer{Gates: o.gate, Found: slices.ContainsFunc(rows, inventory.Row.NeedsWork)})
}

type inventoryColumn = table.Column[inventory.Row]

var inventoryColors = map[inventory.Status]table.Color{
	inventory.Managed: table.Green, inventory.Drifted: table.Yellow, inventory.Unmanaged: table.Yellow, inventory.Missing: table.Red, inventory.Service: table.Faint,
}

func inventoryList(withStates, withTeams bool) table.List[inventory.Row] {
	var (
		status  = inventoryColumn{Name: "status", Value: func(r inventory.Row) string { return string(r.Status) }, Color: func(r inventory.Row) table.Color { return inventoryColors[r.Status] }}
		key     = inventoryColumn{Name: "resource", Value: func(r inventory.Row) string { return r.Resource }, Min: 60}
		address = inventoryColumn{Name: "address", Value: func(r inventory.Row) string { return r.Address }, Min: 24}
		team    = inventoryColumn{Name: "team", Value: func(r inventory.Row) string { return r.Team }, Min: 8}
	)
	list := table.List[inventory.Row]{
		Columns: []inventoryColumn{status, key},
		CSV: []inventoryColumn{
			key, status, address, {Name: "owner", Value: func(r inventory.Row) string { return r.Owner }}, {Name: "differences", Value: differencesOf},
			{Name: "drift", Value: func(r inventory.Row) string { return strings.Join(r.Drift, "; ") }},
			{Name: "dangers", Value: func(r inventory.Row) string { return strings.Join(r.Dangers, "; ") }},
			team,
		},
	}
	if withTeams {
		list.Columns = append(list.Columns, team)
	}
	if withStates {
		list.Columns = append(list.Columns, address)
	}
	list.Columns = append(list.Columns, inventoryColumn{Name: "notes", Value: notesOn, Min: 70, Below: true})
	return list
}

func differencesOf(r inventory.Row) string {
	var words []string
	for _, d := range r.Differences {
		words = append(words, strings.Join(change.Delta{Field: d.Field, Before: d.State, After: d.Live}.Lines(), " "))
	}
	return strings.Join(words, "; ")
}

func notesOn(r inventory.Row) string {
	notes := []string{
		text.When(len(r.Dangers) > 0, "DANGER: "+strings.Join(r.Dangers, ", ")),
		text.When(r.Owner != "", "owned by "+r.Owner),
		text.When(len(r.Differences) > 0, "state → live: "+text.Clip(differencesOf(r), 300)),
		text.When(len(r.Drift) > 0, "open drift: "+text.Clip(text.Join(r.Drift), 300)),
	}
	return strings.Join(slices.DeleteFunc(notes, func(s string) bool { return s == "" }), "; ")
}
