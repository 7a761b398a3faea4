package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/iac/advice"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type driftOptions struct {
	io     *env.IO
	ledger *env.Ledger
	files  *env.Files

	from flags.States
	*flags.Filters
	at        time.Time
	counts    display.Counts
	forecasts bool
	closed    bool
	gate      bool
	format    table.Format
}

func driftCommand(e *env.Env) *cobra.Command {
	o := &driftOptions{io: e.IO, ledger: e.Ledger, files: e.Files}
	cmd := &cobra.Command{
		Use:   "drift",
		Short: "List the resources that were changed by hand and not yet reconciled",
		Long: `List the resources that were changed by hand and not yet reconciled, each with its
severity, its team and one next step. A table has the gravest first.

Drift is open until it is reverted, written by a pipeline, or closed with
'offtrail resolve'. Under 'offtrail except' it is excepted, and then expired.
--state adds each resource's Terraform address, and marks what no state manages.
The filters keep the rows in which a matching change has had a hand. With --state,
one --cluster also names the cluster that kubernetes_* resources are in.`,
		Example: `  offtrail drift --exit-code
  offtrail drift --team payments --state prod.tfstate
  offtrail drift --at 2026-12-01 --by team
  offtrail drift --forecast`,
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
	cmd.Flags().BoolVar(&o.forecasts, "forecast", false, "rank what is likely to be changed by hand in the next week")
	flags.AddMoment(cmd, &o.at, "at", flags.Ago, "as it stood at this time")
	flags.AddBy(cmd, &o.counts.By)
	cmd.MarkFlagsMutuallyExclusive("at", "all")
	for _, other := range []string{"all", "by", "exit-code"} {
		cmd.MarkFlagsMutuallyExclusive("forecast", other)
	}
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
	if o.forecasts {
		return o.forecast(ctx, eng, q)
	}
	var all []drift.Row
	if o.at.IsZero() {
		all, err = eng.Drift(ctx, o.closed)
	} else {
		all, err = eng.DriftAt(ctx, o.at)
	}
	if err != nil {
		return err
	}
	rows, err := o.MatchingDrift(ctx, eng, q, all)
	if err != nil {
		return err
	}
	if o.counts.By != nil {
		err = o.count(rows)
	} else {
		err = o.list(ctx, eng, rows, states)
	}
	if err != nil {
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
	about := evidence.About(q)
	if !o.at.IsZero() {
		about.Since, about.Until = cmp.Or(about.Since, o.at), o.at.Add(time.Microsecond)
	}
	return o.io.Vouch(ctx, eng, about, ans)
}

// count takes each row for its last change, in the week in which its drift began.
func (o *driftOptions) count(rows []drift.Row) error {
	for _, row := range rows {
		c := change.Change{Verdict: change.Verdict{Origin: change.Manual, Actor: row.Actor}}
		if behind := row.Behind(); len(behind) > 0 {
			c = *slices.MaxFunc(behind, change.Compare)
		}
		c.Time, c.Team, c.Resource = row.Since, row.Team, row.Resource
		c.Account, c.AccountName, c.Cluster = row.Account, row.AccountName, row.Cluster
		o.counts.Add(&c)
	}
	return o.counts.Print(o.io.Out, o.format)
}

func (o *driftOptions) list(ctx context.Context, eng *engine.Engine, rows []drift.Row, states terraform.States) (err error) {
	lines := make([]driftLine, len(rows))
	for i, row := range rows {
		lines[i].Row = row
		lines[i].Address, lines[i].Managed = states.Locate(row.Place)
	}
	if o.format == table.Text {
		lines = foldDrift(lines)
	}
	for i, line := range lines {
		// What stood at another time may not stand now.
		if failsGate(line.Row) && o.at.IsZero() && line.like == nil {
			if lines[i].Next, err = advice.For(ctx, eng, line.Row, states); err != nil {
				return err
			}
		}
	}
	_, err = o.driftList(lines).Print(o.io.Out, o.format, table.Rows(lines))
	if len(lines) == 1 && o.format == table.Text && len(lines[0].Next.Lines) > 0 {
		o.io.Print("\n" + o.io.Out.Paint(table.Bold, "Next") + "\n")
		for _, line := range lines[0].Next.Lines {
			o.io.Say("%s", line)
		}
	}
	return err
}

func failsGate(r drift.Row) bool { return r.Status == drift.Open || r.Status == drift.Expired }
