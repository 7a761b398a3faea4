package cli

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"offtrail/internal/alert/ocsf"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
)

// tableRows is how many changes a table lists unless told otherwise.
const tableRows = 100

// ocsfFormat is JSON Lines of OCSF's API Activity.
const ocsfFormat table.Format = "ocsf"

func (a *app) changesCommand() *cobra.Command {
	var format table.Format
	var f *filters
	var limit int
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "List changes, newest first",
		Example: `  offtrail changes --since 2h --origin manual
  offtrail changes --actor dana --output jsonl
  offtrail changes --technique T1562 --since 7d
  offtrail changes --access-key AKIAIOSFODNN7EXAMPLE --onward
  offtrail changes --ip 203.0.113.0/24 --unaccounted
  offtrail changes --since 1d --output ocsf`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if limit < 0 {
				return errors.New("--limit cannot be negative; use 0 for every change")
			}
			if !cmd.Flags().Changed("limit") && format == table.Text {
				limit = tableRows
			}
			return a.withEngine(cmd.Context(), mustExist, lists, func(eng *engine.Engine) error { return a.changes(cmd.Context(), eng, f, limit, format) })
		},
	}
	f = a.filterFlags(cmd)
	choiceFlag(cmd, &format, "output", "o", append(slices.Clone(table.Formats), ocsfFormat)...)
	cmd.Flags().IntVarP(&limit, "limit", "n", 0, "list at most `N` changes; 0 lists all (default 100 in a table, otherwise all)")
	return cmd
}

func (a *app) changes(ctx context.Context, eng *engine.Engine, f *filters, limit int, format table.Format) error {
	q, err := f.query(ctx, eng)
	if err != nil {
		return err
	}
	q.Newest = true
	if limit > 0 {
		q.Limit = limit + 1 // One more shows whether the list is cut.
	}
	list := changeList
	if f.onward {
		list = withReached(list)
	}
	if format == ocsfFormat {
		format = table.JSONL
		list.JSON = func(c change.Change) any { return ocsf.ActivityOf(&c) }
	}
	var cut bool
	count, err := list.Print(a.stdout, format, upTo(limit, f.find(ctx, eng, q), &cut))
	if err != nil {
		return err
	}
	if cut {
		a.warn("These are the newest %d, and there are more. Narrow the list, or use --limit 0 for all.", count)
	}
	return f.vouchForChanges(ctx, eng, q, count)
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
