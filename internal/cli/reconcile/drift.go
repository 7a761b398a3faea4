package reconcile

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type driftOptions struct {
	io     *env.IO
	ledger *env.Ledger
	files  *env.Files

	from flags.States
	*flags.Filters
	closed bool
	gate   bool
	format table.Format
}

func driftCommand(e *env.Env) *cobra.Command {
	o := &driftOptions{io: e.IO, ledger: e.Ledger, files: e.Files}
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
			if len(o.from.Paths) > 0 {
				o.from.Cluster = o.OnlyCluster()
			}
			states, err := o.from.Read(cmd.Context(), o.files)
			if err != nil {
				return err
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Asks, func(eng *engine.Engine) error { return o.drift(cmd.Context(), eng, states) })
		},
	}
	cmd.Flags().BoolVar(&o.closed, "all", false, "also list drift that has closed")
	cmd.Flags().BoolVar(&o.gate, "exit-code", false, "exit 2 if any drift is open or expired, or else 1 if the ledger lacks the evidence to say")
	o.Filters = flags.AddFilters(o.io, cmd)
	o.from.AddPaths(cmd)
	flags.AddOutput(cmd, &o.format)
	return cmd
}

func (o *driftOptions) drift(ctx context.Context, eng *engine.Engine, states terraform.States) error {
	q, err := o.Query(ctx, eng)
	if err != nil {
		return err
	}
	all, err := eng.Drift(ctx, o.closed)
	if err != nil {
		return err
	}
	rows, err := o.MatchingDrift(ctx, eng, q, all)
	if err != nil {
		return err
	}
	for i, row := range rows {
		rows[i].Address, rows[i].Managed = states.Locate(row.Place)
	}
	if _, err := o.driftList(rows).Print(o.io.Out, o.format, table.Rows(rows)); err != nil {
		return err
	}
	ans := env.Answer{Gates: o.gate, Found: slices.ContainsFunc(rows, failsGate)}
	switch {
	case len(all) == 0:
		ans.None = "No drift."
	case len(rows) == 0:
		ans.None = "No drift matches. Without the filters, it lists " + text.Count(len(all), "resource") + "."
		defer o.Hint(eng.Config)
	}
	return o.io.Vouch(ctx, eng, evidence.About(q), ans)
}

func failsGate(r drift.Row) bool { return r.Status == drift.Open || r.Status == drift.Expired }

type driftColumn = table.Column[drift.Row]

var statusColors = map[drift.Status]table.Color{drift.Open: table.Yellow, drift.Expired: table.Red, drift.Excepted: table.Green}

func (o *driftOptions) driftList(rows []drift.Row) table.List[drift.Row] {
	var (
		status   = driftColumn{Name: "status", Value: func(r drift.Row) string { return string(r.Status) }, Color: func(r drift.Row) table.Color { return statusColors[r.Status] }}
		resource = driftColumn{Name: "resource", Value: func(r drift.Row) string { return r.Resource }, Min: 60}
		owner    = driftColumn{Name: "owner", Value: func(r drift.Row) string { return r.Owner }, Min: 8}
		address  = driftColumn{Name: "address", Value: display.Address, Min: 24}
		fields   = driftColumn{Name: "fields", Value: fieldsOf, Min: 70, Below: true}
	)
	list := table.List[drift.Row]{
		Columns: []driftColumn{
			status, {Name: "age", Value: func(r drift.Row) string { return text.Age(time.Now().Sub(r.Since)) }},
			{Name: "actors", Value: drift.Row.Who, Min: 18}, resource,
		},
		CSV: []driftColumn{
			resource, status, {Name: "since", Value: func(r drift.Row) string { return display.Time(r.Since, time.RFC3339) }},
			{Name: "actor", Value: func(r drift.Row) string { return r.Actor }}, owner,
			{Name: "until", Value: func(r drift.Row) string { return display.Time(r.Until, time.RFC3339) }},
			{Name: "reason", Value: func(r drift.Row) string { return r.Reason }}, address, fields,
			{Name: "actors", Value: func(r drift.Row) string { return strings.Join(r.Actors, "; ") }},
			{Name: "ticket", Value: func(r drift.Row) string { return r.Ticket }},
		},
	}
	if slices.ContainsFunc(rows, func(r drift.Row) bool { return r.Owner != "" }) {
		list.Columns = append(list.Columns, owner, driftColumn{Name: "until (UTC)", Value: func(r drift.Row) string { return display.Time(r.Until, "2006-01-02 15:04") }})
	}
	if slices.ContainsFunc(rows, func(r drift.Row) bool { return r.Managed != nil }) {
		list.Columns = append(list.Columns, address)
	}
	list.Columns = append(list.Columns, fields)
	return list
}

func fieldsOf(r drift.Row) string {
	words := make([]string, len(r.Fields))
	for i, item := range r.Fields {
		words[i] = text.Clip(item.String(), 200)
		if r.Status == drift.Open && item.Exception != nil {
			words[i] += " (owned by " + item.Exception.Owner + " until " + display.Time(item.Exception.Until, time.DateOnly) + ")"
		}
	}
	return strings.Join(words, "; ")
}
