package respond

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/incident"
	"offtrail/internal/iac/restore"
	"offtrail/internal/model/text"
)

type undoOptions struct {
	io     *env.IO
	ledger *env.Ledger
	files  *env.Files
	*flags.Filters
	logs   flags.Logs
	format table.Format
}

const scriptFormat table.Format = "script"

func undoCommand(e *env.Env) *cobra.Command {
	o := &undoOptions{io: e.IO, ledger: e.Ledger, files: e.Files}
	cmd := &cobra.Command{
		Use:   "undo FILTERS",
		Short: "Print a script that undoes some changes",
		Long: `Print a shell script that undoes the matching changes. It runs nothing.

The script first cuts off the keys, passwords and sessions that the filters name
or that the changes made. Then it takes away what was added, and puts back what
was removed. It starts from the present state, so others' later work stays.
What it cannot undo is listed at its end, with the reason.`,
		Example: `  offtrail undo --access-key AKIASAMPLELEAKED --onward > undo.sh
  offtrail undo --resource role/orders-api --since 2h`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := needFilters(cmd, o.Filters); err != nil {
				return err
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Asks, func(eng *engine.Engine) error { return o.undo(cmd.Context(), eng) })
		},
	}
	o.Filters = flags.AddFilters(o.io, cmd)
	o.logs.Add(cmd)
	flags.AddChoice(cmd, &o.format, "output", "o", scriptFormat, table.JSONL, table.CSV)
	return cmd
}

func (o *undoOptions) undo(ctx context.Context, eng *engine.Engine) error {
	q, err := o.Query(ctx, eng)
	if err != nil {
		return err
	}
	in, err := o.Trace(ctx, eng, q, o.logs.Reader(o.files, q, o.OnlyCluster()))
	if err != nil {
		return err
	}
	steps, err := restore.Plan(ctx, eng.Store, in)
	if err != nil {
		return err
	}
	if o.format == scriptFormat {
		o.io.Print(restore.Script(steps))
	} else if _, err := stepList.Print(o.io.Out, o.format, table.Rows(steps)); err != nil {
		return err
	}
	if !o.Onward && slices.ContainsFunc(in.Identities, (*incident.Identity).WasOpened) {
		o.io.Warn("These changes made or opened other identities. Add --onward to undo what was done as those.")
	}
	none := "Nothing of those changes still stands."
	if len(in.Changes) == 0 {
		none = "No changes match."
		defer o.Hint(eng.Config)
	}
	return cmp.Or(o.io.Vouch(ctx, eng, evidence.About(q), env.Answer{None: text.When(len(steps) == 0, none)}), o.logs.Err())
}

var stepList = table.List[restore.Step]{Columns: []table.Column[restore.Step]{
	{Name: "resource", Value: func(s restore.Step) string { return s.Resource }},
	{Name: "account", Value: func(s restore.Step) string { return s.Account }},
	{Name: "says", Value: func(s restore.Step) string { return s.Says }},
	{Name: "command", Value: func(s restore.Step) string { return s.Command }},
	{Name: "cannot", Value: func(s restore.Step) string { return s.Cannot }},
	{Name: "changes", Value: func(s restore.Step) string { return strings.Join(s.Changes, " ") }},
}}
