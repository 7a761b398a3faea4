package cli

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

	"offtrail/internal/engine"
	"offtrail/internal/engine/scans"
	"offtrail/internal/iac/inventory"
	"offtrail/internal/ledger"
	"offtrail/internal/model/text"
	"offtrail/internal/report"
)

// reportFile takes the HTML that would otherwise flood a terminal.
const reportFile = "offtrail-report.html"

func (a *app) reportCommand() *cobra.Command {
	var format report.Format
	var out string
	var gate bool
	var from stateFlags
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write changes up for a post-mortem or a ticket",
		Long: `Write changes up as one HTML file that loads nothing from outside, or as Markdown
that fits in a ticket: a timeline, impaired defences, open drift and exceptions,
the resources and people that drift most, and each change with its diff and
verdict. Drift and exceptions are as they stand now; --resource, --cluster,
--account and --region narrow them.

With --format policyreport, write the changes to one cluster as PolicyReports and
a ClusterPolicyReport, for kubectl to apply.

With --format audit, account for every change of a period: each falls in one class,
with who answers for it. --format audit-csv lists that whole population.

The report goes to stdout. On a terminal, HTML goes to ` + reportFile + ` instead.`,
		Example: `  offtrail report --since 7d --out incident.html
  offtrail report --actor dana --format markdown
  offtrail report --format audit --since 2026-10-01 --until 2027-01-01 --out audit.html
  offtrail report --cluster prod --format policyreport | kubectl apply -f -`,
		Args: cobra.NoArgs,
	}
	filters := a.filterFlags(cmd)
	choiceFlag(cmd, &format, "format", "", append(slices.Clip(report.Formats), auditPage, auditCSV)...)
	cmd.Flags().StringVar(&out, "out", "", "write to this `file`; a name ending in .md implies --format markdown")

	cmd.Flags().BoolVar(&gate, "exit-code", false, "in an audit, exit 2 if any change is unaccounted, or else 1 if the ledger lacks the evidence to say")
	from.addPaths(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed("format") && strings.EqualFold(filepath.Ext(out), ".md") {
			format = report.Markdown
		}
		if format == auditPage && strings.EqualFold(filepath.Ext(out), ".csv") {
			format = auditCSV
		}
		isAudit := format == auditPage || format == auditCSV
		if gate && !isAudit {
			return errors.New("--exit-code is for --format audit")
		}
		if out == "" && (format == report.HTML || format == auditPage) && a.onTerminal() {
			out = reportFile
		}
		if sameFile(out, cmp.Or(a.ledgerName, defaultLedger)) {
			return fmt.Errorf("--out %s is the ledger; name another file", out)
		}
		ctx := cmd.Context()
		return a.withEngine(ctx, mustExist, asks, func(eng *engine.Engine) error {
			if isAudit {
				return a.audit(ctx, eng, auditFlags{filters, format, out, gate})
			}
			in, err := a.reportInput(ctx, eng, filters, from)
			if err != nil {
				return err
			}
			return a.report(in, format, out)
		})
	}
	return cmd
}

func (a *app) reportInput(ctx context.Context, eng *engine.Engine, f *filters, from stateFlags) (report.Input, error) {
	in := report.Input{Filters: f.String(), Generated: a.now()}
	q, err := f.query(ctx, eng)
	if err != nil {
		return in, err
	}
	if in.Changes, err = ledger.Collect(f.find(ctx, eng, q)); err != nil {
		return in, err
	}
	if err := f.vouchForChanges(ctx, eng, q, len(in.Changes)); err != nil {
		return in, err
	}
	eng.Now = func() time.Time { return in.Generated } // So that drift and exceptions agree on what has expired.
	if in.Drift, err = eng.Drift(ctx, false); err != nil {
		return in, err
	}
	if in.Exceptions, err = eng.Exceptions(ctx); err != nil {
		return in, err
	}
	in.Inventory, err = a.takeInventory(ctx, eng, stateFlags{from.paths, f.onlyCluster()})
	in.Scope(q)
	return in, err
}

func (a *app) report(in report.Input, format report.Format, out string) error {
	if err := a.writeOut(out, func(w io.Writer) error { return report.Write(w, format, in) }); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if out == "" || out == "-" {
		return nil
	}
	if format == report.PolicyReport { // It leaves out the changes that concern no cluster.
		a.warn("Wrote policy reports to %s.", out)
	} else {
		a.warn("Wrote a report of %s to %s.", text.Count(len(in.Changes), "change"), out)
	}
	return nil
}

// takeInventory returns no rows for a ledger that has no scan and no state to go by.
func (a *app) takeInventory(ctx context.Context, eng *engine.Engine, from stateFlags) ([]inventory.Row, error) {
	states, err := a.readStates(ctx, from)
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
