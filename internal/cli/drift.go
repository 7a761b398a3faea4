package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type driftFlags struct {
	*filters
	closed bool
	gate   bool
	format table.Format
}

func (a *app) driftCommand() *cobra.Command {
	var f driftFlags
	var from stateFlags
	cmd := &cobra.Command{
		Use:   "drift",
		Short: "List the resources that were changed by hand and not yet reconciled",
		Long: `List the resources that were changed by hand and not yet reconciled, oldest first.

Drift is open until it is reverted, written by a pipeline, or closed with
'offtrail resolve'. Under 'offtrail except' it is excepted, and then expired.
--state adds each resource's Terraform address, and marks what no state manages.
The filters keep the rows in which a matching change has had a hand. With --state,
one --cluster also names the cluster that kubernetes_* resources are in.`,
		Example: `  offtrail drift --exit-code
  offtrail drift --actor dana --severity high`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(from.paths) > 0 {
				from.cluster = f.onlyCluster()
			}
			states, err := a.readStates(cmd.Context(), from)
			if err != nil {
				return err
			}
			return a.withEngine(cmd.Context(), mustExist, asks, func(eng *engine.Engine) error { return a.drift(cmd.Context(), eng, states, f) })
		},
	}
	cmd.Flags().BoolVar(&f.closed, "all", false, "also list drift that has closed")
	cmd.Flags().BoolVar(&f.gate, "exit-code", false, "exit 2 if any drift is open or expired, or else 1 if the ledger lacks the evidence to say")
	f.filters = a.filterFlags(cmd)
	from.addPaths(cmd)
	outputFlag(cmd, &f.format)
	return cmd
}

func (a *app) drift(ctx context.Context, eng *engine.Engine, states terraform.States, f driftFlags) error {
	q, err := f.query(ctx, eng)
	if err != nil {
		return err
	}
	all, err := eng.Drift(ctx, f.closed)
	if err != nil {
		return err
	}
	rows, err := f.matchingDrift(ctx, eng, q, all)
	if err != nil {
		return err
	}
	for i, row := range rows {
		rows[i].Address, rows[i].Managed = states.Locate(row.Place)
	}
	if _, err := a.driftList(rows).Print(a.stdout, f.format, table.Rows(rows)); err != nil {
		return err
	}
	ans := answer{gates: f.gate, found: slices.ContainsFunc(rows, failsGate)}
	switch {
	case len(all) == 0:
		ans.none = "No drift."
	case len(rows) == 0:
		ans.none = "No drift matches. Without the filters, it lists " + text.Count(len(all), "resource") + "."
		defer f.hint(eng.Config)
	}
	return a.vouch(ctx, eng, evidence.About(q), ans)
}

func failsGate(r drift.Row) bool { return r.Status == drift.Open || r.Status == drift.Expired }

// matchingDrift returns the rows in which a change that matches the query has had a hand.
func (f *filters) matchingDrift(ctx context.Context, eng *engine.Engine, q ledger.Query, all []drift.Row) ([]drift.Row, error) {
	rows := slices.DeleteFunc(slices.Clone(all), func(r drift.Row) bool { return !q.HasDrift(r) })
	if len(rows) == 0 || f.only("resource", "cluster", "account", "region") {
		return rows, nil
	}
	ids := map[string]bool{}
	for c, err := range f.find(ctx, eng, q) {
		if err != nil {
			return nil, err
		}
		ids[c.ID] = true
	}
	rows, err := eng.Explained(ctx, rows)
	return slices.DeleteFunc(rows, func(r drift.Row) bool {
		return !slices.ContainsFunc(r.Behind(), func(c *change.Change) bool { return ids[c.ID] })
	}), err
}

type driftColumn = table.Column[drift.Row]

var statusColors = map[drift.Status]table.Color{drift.Open: table.Yellow, drift.Expired: table.Red, drift.Excepted: table.Green}

func (a *app) driftList(rows []drift.Row) table.List[drift.Row] {
	var (
		status   = driftColumn{Name: "status", Value: func(r drift.Row) string { return string(r.Status) }, Color: func(r drift.Row) table.Color { return statusColors[r.Status] }}
		resource = driftColumn{Name: "resource", Value: func(r drift.Row) string { return r.Resource }, Min: 60}
		owner    = driftColumn{Name: "owner", Value: func(r drift.Row) string { return r.Owner }, Min: 8}
		address  = driftColumn{Name: "address", Value: addressOf, Min: 24}
		fields   = driftColumn{Name: "fields", Value: fieldsOf, Min: 70, Below: true}
	)
	list := table.List[drift.Row]{
		Columns: []driftColumn{
			status, {Name: "age", Value: func(r drift.Row) string { return text.Age(a.now().Sub(r.Since)) }},
			{Name: "actors", Value: drift.Row.Who, Min: 18}, resource,
		},
		CSV: []driftColumn{
			resource, status, {Name: "since", Value: func(r drift.Row) string { return formatTime(r.Since, time.RFC3339) }},
			{Name: "actor", Value: func(r drift.Row) string { return r.Actor }}, owner,
			{Name: "until", Value: func(r drift.Row) string { return formatTime(r.Until, time.RFC3339) }},
			{Name: "reason", Value: func(r drift.Row) string { return r.Reason }}, address, fields,
			{Name: "actors", Value: func(r drift.Row) string { return strings.Join(r.Actors, "; ") }},
			{Name: "ticket", Value: func(r drift.Row) string { return r.Ticket }},
		},
	}
	if slices.ContainsFunc(rows, func(r drift.Row) bool { return r.Owner != "" }) {
		list.Columns = append(list.Columns, owner, driftColumn{Name: "until (UTC)", Value: func(r drift.Row) string { return formatTime(r.Until, "2006-01-02 15:04") }})
	}
	if slices.ContainsFunc(rows, func(r drift.Row) bool { return r.Managed != nil }) {
		list.Columns = append(list.Columns, address)
	}
	list.Columns = append(list.Columns, fields)
	return list
}

func addressOf(r drift.Row) string {
	if r.Managed != nil && !*r.Managed {
		return "(unmanaged)"
	}
	return r.Address
}

func fieldsOf(r drift.Row) string {
	words := make([]string, len(r.Fields))
	for i, item := range r.Fields {
		words[i] = text.Clip(item.String(), 200)
		if r.Status == drift.Open && item.Exception != nil {
			words[i] += " (owned by " + item.Exception.Owner + " until " + formatTime(item.Exception.Until, time.DateOnly) + ")"
		}
	}
	return strings.Join(words, "; ")
}

func formatTime(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(layout)
}
