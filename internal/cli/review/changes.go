package review

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"offtrail/internal/alert/ocsf"
	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// tableRows is how many changes a table lists unless told otherwise.
const tableRows = 100

// ocsfFormat is JSON Lines of OCSF's API Activity.
const ocsfFormat table.Format = "ocsf"

type changesOptions struct {
	io     *env.IO
	ledger *env.Ledger

	format table.Format
	*flags.Filters
	limit  int
	counts display.Counts
}

func changesCommand(e *env.Env) *cobra.Command {

	o := &changesOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "List changes, newest first",
		Example: `  offtrail changes --since 2h --origin manual
  offtrail changes --actor dana --output jsonl
  offtrail changes --technique T1562 --since 7d
  offtrail changes --access-key AKIASAMPLELEAKED --onward
  offtrail changes --ip 203.0.113.0/24 --unaccounted
  offtrail changes --role break-glass --by week,team
  offtrail changes --since 1d --output ocsf`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.limit < 0 {
				return errors.New("--limit cannot be negative; use 0 for every change")
			}
			if !cmd.Flags().Changed("limit") && o.format == table.Text {
				o.limit = tableRows
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Lists, func(eng *engine.Engine) error { return o.changes(cmd.Context(), eng) })
		},
	}
	o.Filters = flags.AddFilters(o.io, cmd)
	flags.AddBy(cmd, &o.counts.By)
	flags.AddChoice(cmd, &o.format, "output", "o", append(slices.Clone(table.Formats), ocsfFormat)...)
	cmd.Flags().IntVarP(&o.limit, "limit", "n", 0, "list at most `N` changes; 0 lists all (default 100 in a table, otherwise all)")
	return cmd
}

func (o *changesOptions) changes(ctx context.Context, eng *engine.Engine) error {
	q, err := o.Query(ctx, eng)
	if err != nil {
		return err
	}
	if o.counts.By != nil {
		return o.count(ctx, eng, q)
	}
	q.Newest = true
	folds := o.format == table.Text && o.Only("since", "until", "account", "region", "cluster", "team")
	if o.limit > 0 && !folds {
		q.Limit = o.limit + 1 // One more shows whether the list is cut.
	}
	list := display.Changes
	if o.Onward {
		list = display.WithReached(list)
	}
	if o.format == ocsfFormat {
		o.format = table.JSONL
		list.JSON = func(c change.Change) any { return ocsf.ActivityOf(&c) }
	}
	var cut bool
	changes := o.Find(ctx, eng, q)
	if folds {
		changes = folded(changes, o.ledger.Name)
	}
	count, err := list.Print(o.io.Out, o.format, upTo(o.limit, changes, &cut))
	if err != nil {
		return err
	}
	if cut {
		o.io.Warn("These are the newest %d, and there are more. Narrow the list, or use --limit 0 for all.", count)
	}
	return o.VouchForChanges(ctx, eng, q, count)
}

// upTo yields the first changes, or all if limit is 0, and says whether there were more.
func upTo(limit int, changes iter.Seq2[change.Change, error], cut *bool) iter.Seq2[change.Change, error] {
	return func(yield func(change.Change, error) bool) {
		seen := 0
		for c, err := range changes {
			seen++
			*cut = limit > 0 && seen > limit && err == nil
			if *cut || !yield(c, err) {
				return
			}
		}
	}
}

func (o *changesOptions) count(ctx context.Context, eng *engine.Engine, q ledger.Query) error {
	if o.format == ocsfFormat {
		return errors.New("OCSF has no form for a count; use --by with table, jsonl or csv")
	}
	for c, err := range o.Find(ctx, eng, q) {
		if err != nil {
			return err
		}
		o.counts.Add(&c)
	}
	return cmp.Or(o.counts.Print(o.io.Out, o.format), o.VouchForChanges(ctx, eng, q, o.counts.Total))
}
