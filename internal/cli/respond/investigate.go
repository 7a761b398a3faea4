package respond

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/incident"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type investigateOptions struct {
	io     *env.IO
	ledger *env.Ledger
	files  *env.Files
	*flags.Filters
	logs   flags.Logs
	format table.Format
}

func investigateCommand(e *env.Env) *cobra.Command {
	o := &investigateOptions{io: e.IO, ledger: e.Ledger, files: e.Files}
	cmd := &cobra.Command{
		Use:   "investigate FILTERS",
		Short: "Follow an intruder: whom they became, what they did, and what still stands",
		Long: `Follow an intruder from the matching changes, always onward. It lists the identities
that they used or could have, their changes, what of those still stands, and what the
identities can administer now.

The ledger holds only writes. With --logs it also lists their reads, execs and minted
tokens, and follows the sessions that it finds there. Nothing from the logs is stored.`,
		Example: `  offtrail investigate --access-key AKIASAMPLELEAKED
  offtrail investigate --ip 198.51.100.0/24 --since 7d --logs s3://acme-trail`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := needFilters(cmd, o.Filters); err != nil {
				return err
			}
			o.Onward = true
			env.TuneCollector()
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Asks, func(eng *engine.Engine) error { return o.investigate(cmd.Context(), eng) })
		},
	}
	o.Filters = flags.AddFilters(o.io, cmd)
	o.logs.Add(cmd)
	flags.AddOutput(cmd, &o.format)
	return cmd
}

func (o *investigateOptions) investigate(ctx context.Context, eng *engine.Engine) error {
	q, err := o.Query(ctx, eng)
	if err != nil {
		return err
	}
	in, err := o.Trace(ctx, eng, q, o.logs.Reader(o.files, q, o.OnlyCluster()))
	if err != nil {
		return err
	}
	aftermath, err := in.Aftermath(ctx, eng.Store)
	if err != nil {
		return err
	}
	if o.format == table.Text {
		err = o.printTables(in, aftermath)
	} else {
		_, err = rowList.Print(o.io.Out, o.format, rowsOf(in, aftermath))
		o.io.Warn("%s", o.logs.Extent())
	}
	if err != nil {
		return err
	}
	assessed, err := evidence.Check(ctx, eng, evidence.About(q))
	if err != nil {
		return err
	}
	isUsed := func(id *incident.Identity) bool { return !id.Time.IsZero() }
	none := text.When(len(in.Changes) == 0 && !slices.ContainsFunc(in.Identities, isUsed), "No change and no session matches.")
	return cmp.Or(o.io.Tell(assessed, env.Answer{None: none}), o.logs.Err())
}

func (o *investigateOptions) printTables(in *incident.Incident, aftermath incident.Aftermath) error {
	out := o.io.Out
	heading := func(title string, rows int, none string) {
		o.io.Print(text.When(title != "Identities", "\n") + out.Paint(table.Bold, title) + "\n")
		if rows == 0 {
			o.io.Say("%s", none)
		}
	}
	heading("Identities", len(in.Identities), "None is on record.")
	_, errIdentities := identityList.Print(out, table.Text, table.Rows(in.Folded()))

	heading("Changes", len(in.Changes), "The ledger has none by these identities.")
	_, errChanges := display.WithReached(display.Changes).Print(out, table.Text, table.Rows(in.Changes))

	heading("Reads and other activity", 0, o.logs.Extent())
	_, errActivity := burstList.Print(out, table.Text, table.Rows(in.Bursts()))

	heading("What still stands", len(aftermath.Standing), "Nothing that the ledger knows of.")
	_, errStanding := standingList.Print(out, table.Text, table.Rows(leftovers(aftermath.Standing)))

	heading("What they can administer now", len(aftermath.Reach), "Nothing that the ledger knows of.")
	errReach := display.PrintAccess(out, aftermath.Reach, false)
	for _, lack := range aftermath.Lacks {
		o.io.Say("%s", lack)
	}
	return errors.Join(errIdentities, errChanges, errActivity, errStanding, errReach)
}

var identityList = table.List[incident.Like]{Columns: []table.Column[incident.Like]{
	{Name: "since (UTC)", Value: func(id incident.Like) string { return display.Time(id.Time, time.DateTime) }},
	{Name: "kind", Value: func(id incident.Like) string { return string(id.Kind) }},
	{Name: "identity", Value: func(id incident.Like) string { return id.Label() }, Min: 40},
	{Name: "reached", Value: func(id incident.Like) string { return display.ShortIDs(id.How()) }, Min: 70, Below: true},
}}

var burstList = table.List[*incident.Burst]{Columns: []table.Column[*incident.Burst]{
	{Name: "first (UTC)", Value: func(b *incident.Burst) string { return display.Time(b.First, time.DateTime) }},
	{Name: "times", Value: func(b *incident.Burst) string { return strconv.Itoa(b.Count) }},
	{Name: "identity", Value: func(b *incident.Burst) string { return change.ShortActor(b.Identity) }, Min: 24},
	{Name: "action", Value: (*incident.Burst).What, Min: 30},
	{Name: "on", Value: (*incident.Burst).On, Min: 70, Below: true},
}}

var standingList = table.List[leftover]{Columns: []table.Column[leftover]{
	{Name: "account", Value: func(l leftover) string { return l.Account }, Spare: true},
	{Name: "resource", Value: func(l leftover) string { return display.Resource(l.Resource) }, Min: 40},
	{Name: "as they left it", Value: func(l leftover) string { return l.words }, Min: 70, Below: true},
}}

// leftover is one field that stands. Each has a row, so that a narrow terminal hides none.
type leftover struct {
	drift.Place
	words string
}

func leftovers(standing []*incident.Remnant) (all []leftover) {
	for _, r := range standing {
		for _, line := range r.Lines() {
			all = append(all, leftover{r.Place, line})
		}
	}
	return all
}
