package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/scans"
	"offtrail/internal/iac/inventory"
	"offtrail/internal/iac/restore"
	"offtrail/internal/ledger"
	"offtrail/internal/model/text"
	"offtrail/internal/report"
	"offtrail/internal/rules/drift"
)

// reportFile takes the HTML that would otherwise flood a terminal.
const reportFile = "offtrail-report.html"

type reportOptions struct {
	io     *env.IO
	ledger *env.Ledger
	files  *env.Files

	*flags.Filters
	format report.Format
	out    string
	gate   bool
	from   flags.States
	logs   flags.Logs
}

func reportCommand(e *env.Env) *cobra.Command {
	o := &reportOptions{io: e.IO, ledger: e.Ledger, files: e.Files}
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write changes up for a post-mortem or a ticket",
		Long: `Write changes up as one HTML file that loads nothing from outside, or as Markdown
that fits in a ticket: a timeline, impaired defences, open drift and exceptions,
the resources and people that drift most, and each change with its diff and
verdict. Drift and exceptions are as they stand now, in the place asked about.

With --access-key, --ip, --session, --onward or --logs it is the report of an incident,
and holds only that: the identities, the changes, what stands and how to undo it.

With --format policyreport, write the changes to one cluster as PolicyReports and
a ClusterPolicyReport, for kubectl to apply.

With --format audit, account for every change of a period: each falls in one class,
with who answers for it. --format audit-csv lists that whole population.

With --format access, draw the paths by which each account and cluster can be
administered, and when each was open.

The report goes to stdout. On a terminal, HTML goes to ` + reportFile + ` instead.`,
		Example: `  offtrail report --since 7d --out incident.html
  offtrail report --actor dana --format markdown
  offtrail report --format audit --since 2026-10-01 --until 2027-01-01 --out audit.html
  offtrail report --cluster prod --format policyreport | kubectl apply -f -`,
		Args: cobra.NoArgs,
	}
	o.Filters = flags.AddFilters(o.io, cmd)
	flags.AddChoice(cmd, &o.format, "format", "", append(slices.Clip(report.Formats), auditPage, auditCSV, accessPage)...)
	cmd.Flags().StringVar(&o.out, "out", "", "write to this `file`; a name ending in .md implies --format markdown")

	cmd.Flags().BoolVar(&o.gate, "exit-code", false, "in an audit, exit 2 if any change is unaccounted, or else 1 if the ledger lacks the evidence to say")
	o.from.AddPaths(cmd)
	o.logs.Add(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed("format") && strings.EqualFold(filepath.Ext(o.out), ".md") {
			o.format = report.Markdown
		}
		if o.format == auditPage && strings.EqualFold(filepath.Ext(o.out), ".csv") {
			o.format = auditCSV
		}
		isAudit := o.format == auditPage || o.format == auditCSV
		if o.gate && !isAudit {
			return errors.New("--exit-code is for --format audit")
		}
		if o.out == "" && (o.format == report.HTML || o.format == auditPage || o.format == accessPage) && o.io.OnTerminal() {
			o.out = reportFile
		}
		if env.SameFile(o.out, cmp.Or(o.ledger.Name, env.DefaultLedger)) {
			return fmt.Errorf("--out %s is the ledger; name another file", o.out)
		}
		ctx := cmd.Context()
		return o.ledger.WithEngine(ctx, env.MustExist, env.Asks, func(eng *engine.Engine) error {
			if isAudit {
				return o.audit(ctx, eng)
			}
			if o.format == accessPage {
				return o.accessPage(ctx, eng)
			}
			in, err := o.reportInput(ctx, eng)
			if err != nil {
				return err
			}
			return cmp.Or(o.write(in), o.logs.Err())
		})
	}
	return cmd
}

func (o *reportOptions) reportInput(ctx context.Context, eng *engine.Engine) (report.Input, error) {
	in := report.Input{Filters: o.String(), Generated: time.Now()}
	q, err := o.Query(ctx, eng)
	if err != nil {
		return in, err
	}
	if o.format != report.PolicyReport && (o.Onward || len(o.logs.Paths)+len(q.AccessKeys)+len(q.Addresses)+len(q.Sessions) > 0) {
		if in.Incident, err = o.incident(ctx, eng, q); err != nil {
			return in, err
		}
		in.Changes = in.Incident.Changes
		return in, o.io.Vouch(ctx, eng, evidence.About(q), env.Answer{})
	}
	eng.Now = func() time.Time { return in.Generated } // So that drift and exceptions agree on what has expired.
	if in.Drift, err = eng.Drift(ctx, true); err != nil {
		return in, err
	}
	if q.NamesCaller() {
		if in.Drift, err = o.MatchingDrift(ctx, eng, q, in.Drift); err != nil {
			return in, err
		}
	}
	if in.Trend, err = trendOf(ctx, eng, q, in.Drift); err != nil {
		return in, err
	}
	in.Drift = slices.DeleteFunc(in.Drift, func(r drift.Row) bool { return r.Status.Closed() })
	// Otherwise most changes would be in memory twice.
	for i := range in.Drift {
		in.Drift[i].Closed = nil
		for j := range in.Drift[i].Fields {
			in.Drift[i].Fields[j].Behind = nil
		}
	}
	if in.Changes, err = ledger.Collect(o.Find(ctx, eng, q)); err != nil {
		return in, err
	}
	if err := o.VouchForChanges(ctx, eng, q, len(in.Changes)); err != nil {
		return in, err
	}
	if in.Exceptions, err = eng.Exceptions(ctx); err != nil {
		return in, err
	}
	in.Inventory, err = o.takeInventory(ctx, eng)
	in.Scope(q)
	return in, err
}

// takeInventory returns no rows for a ledger that has no scan and no state to go by.
func (o *reportOptions) takeInventory(ctx context.Context, eng *engine.Engine) ([]inventory.Row, error) {
	states, err := o.files.ReadStates(ctx, o.from.Paths, o.OnlyCluster())
	if err != nil {
		return nil, err
	}
	scanned, err := ledger.View(ctx, eng.Store, scans.Any)
	if err != nil || !scanned && len(states) == 0 {
		return nil, err
	}
	taken, err := inventory.Take(ctx, eng, states)
	if err != nil {
		return nil, err
	}
	return taken.Rows, nil
}

func (o *reportOptions) write(in report.Input) error {
	if err := o.io.WriteOut(o.out, func(w io.Writer) error { return report.Write(w, o.format, in) }); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	switch {
	case o.out == "" || o.out == "-":
	case o.format == report.PolicyReport: // It leaves out the changes that concern no cluster.
		o.io.Warn("Wrote policy reports to %s.", o.out)
	default:
		o.io.Warn("Wrote a report of %s to %s.", text.Count(len(in.Changes), "change"), o.out)
	}
	return nil
}

func (o *reportOptions) incident(ctx context.Context, eng *engine.Engine, q ledger.Query) (*report.Incident, error) {
	in, err := o.Trace(ctx, eng, q, o.logs.Reader(o.files, q, o.OnlyCluster()))
	if err != nil {
		return nil, err
	}
	aftermath, err := in.Aftermath(ctx, eng.Store)
	if err != nil {
		return nil, err
	}
	steps, err := restore.Plan(ctx, eng.Store, in)
	return &report.Incident{Incident: in, Aftermath: aftermath, Reads: o.logs.Extent(), Script: restore.Script(steps)}, err
}

// trendOf reaches back before a short period, since a week alone shows none.
func trendOf(ctx context.Context, eng *engine.Engine, q ledger.Query, rows []drift.Row) (trend report.Trend, _ error) {
	until := cmp.Or(q.Until, eng.Now())
	if start := until.AddDate(0, 0, -7*report.TrendWeeks); q.Since.After(start) {
		q.Since = start
	}
	for c, err := range eng.Find(ctx, q) {
		if err != nil {
			return trend, err
		}
		trend.Add(&c)
	}
	for _, row := range rows {
		if q.HasDrift(row) {
			trend.AddClosed(row, q.Since, until)
		}
	}
	return trend, nil
}
