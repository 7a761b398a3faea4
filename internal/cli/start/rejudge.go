package start

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// flip is a change whose verdict, severity or alert a config has altered.
type flip struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Before  judgment  `json:"before"`
	After   judgment  `json:"after"`
	Actor   string    `json:"actor"`
	Summary string    `json:"summary"`
}

type judgment struct {
	Origin   change.Origin   `json:"origin"`
	Verdict  string          `json:"verdict"`
	Severity change.Severity `json:"severity"`
	Alert    bool            `json:"alert"`
}

func judgmentOf(c *change.Change) judgment {
	if c == nil || c.Silent {
		return judgment{Verdict: "no change"}
	}
	return judgment{c.Origin, c.Ruling(), c.Severity, c.Alert}
}

func (j judgment) String() string {
	if j.Alert {
		return j.Verdict + ", " + j.Severity.String() + ", alerts"
	}
	return strings.TrimSuffix(j.Verdict+", "+j.Severity.String(), ", ")
}

var flipList = table.List[flip]{Columns: []table.Column[flip]{
	{Name: "id", Value: func(f flip) string { return display.ShortID(f.ID) }},
	{Name: "before", Value: func(f flip) string { return f.Before.String() }, Min: 16},
	{Name: "after", Value: func(f flip) string { return f.After.String() }, Min: 24},
	{Name: "summary", Value: func(f flip) string { return f.Summary }, Min: 70, Below: true},
}}

type rejudgeOptions struct {
	io     *env.IO
	ledger *env.Ledger

	opts   engine.RejudgeOptions
	format table.Format
}

func rejudgeCommand(e *env.Env) *cobra.Command {
	o := &rejudgeOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "rejudge",
		Short: "Draw every conclusion again now, and list what flips",
		Long: `Draw every conclusion again from the stored evidence: verdicts, diffs, severities
and drift. Lists the changes whose verdict, severity or alert flips.

Any command does this by itself when the rules or the config have changed, and so
does a deployed stack. The result is that of a fresh ingest with this release and this config. Earlier
verdicts stay on record, and nothing alerts. If it is interrupted, it goes on
from where it was.`,
		Example: `  offtrail rejudge --dry-run --config proposed.yaml
  offtrail rejudge`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p := env.Rejudges
			if o.opts.DryRun {
				p = env.Previews
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, p, func(eng *engine.Engine) error {
				return o.rejudge(cmd.Context(), eng)
			})
		},
	}
	flags.AddMoment(cmd, &o.opts.Since, "since", flags.Ago, "only changes since")
	cmd.Flags().BoolVar(&o.opts.DryRun, "dry-run", false, "list what would flip, and store nothing")
	flags.AddOutput(cmd, &o.format)
	return cmd
}

func (o *rejudgeOptions) rejudge(ctx context.Context, eng *engine.Engine) error {

	flips := flips{}
	eng.Observe = flips.observe
	o.opts.Progress = o.io.Judging("Judging again")
	result, err := eng.Rejudge(ctx, o.opts)
	o.io.Progress("")
	_, printErr := flipList.Print(o.io.Out, o.format, table.Rows(flips.sorted()))
	if err := cmp.Or(err, printErr); err != nil {
		return err
	}
	if !result.ResumedAt.IsZero() {
		o.io.Warn("Went on from %s, where an interrupted run had got to.", result.ResumedAt.Format(time.RFC3339))
	}
	if o.opts.DryRun {
		o.io.Warn("%d of %s would flip. Nothing was stored.", len(flips), text.Count(result.Changes, "change"))
	} else {
		o.io.Warn("%d of %s flipped.", len(flips), text.Count(result.Changes, "change"))
	}
	return nil
}

// flips gathers them by id, since a change may be revised more than once on the way.
type flips map[string]flip

func (all flips) observe(u engine.Update) {
	c, before := u.New, judgmentOf(u.Old)
	if earlier, ok := all[c.ID]; ok {
		before = earlier.Before
	}
	if before == judgmentOf(c) {
		delete(all, c.ID)
	} else {
		all[c.ID] = flip{c.ID, c.Time, before, judgmentOf(c), c.Actor, c.Summary}
	}
}

func (all flips) sorted() []flip {
	return slices.SortedFunc(maps.Values(all), func(a, b flip) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
}
