package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type resolveOptions struct {
	io     *env.IO
	ledger *env.Ledger

	reason, ticket string
	dryRun         bool
}

func resolveCommand(e *env.Env) *cobra.Command {
	o := &resolveOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "resolve RESOURCE",
		Short: "Close a resource's drift by hand",
		Long: `Close a resource's drift by hand, and list the changes that this closes. RESOURCE
is a key, an ARN or a pattern. Each closing is recorded and announced, and is as
grave as the gravest change that it closes.`,
		Example: `  offtrail resolve arn:aws:iam::111122223333:role/orders-api --reason 'Now in code'
  offtrail resolve '*:nodegroup/prod/*' --dry-run`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !o.dryRun {
				flags.Require(cmd, "reason")
			}
			return flags.OneArgument("a resource's key or ARN, or a pattern in quotes")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			p := env.Decides
			if o.dryRun {
				p = env.Asks
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, p, func(eng *engine.Engine) error { return o.resolve(cmd.Context(), eng, args[0]) })
		},
	}
	cmd.Flags().StringVar(&o.reason, "reason", "", "why nothing remains to be done (required)")
	ticketFlag(cmd, &o.ticket)
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "list what it would close, and close nothing")
	return cmd
}

func (o *resolveOptions) resolve(ctx context.Context, eng *engine.Engine, name string) error {
	key, rows, err := driftOf(ctx, eng, name)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return fmt.Errorf("%s has no drift to close; 'offtrail drift' lists what has", key)
	}
	if rows, err = eng.Explained(ctx, rows); err != nil {
		return err
	}
	closing := gravestFirst(rows)
	if _, err := display.Changes.Print(o.io.Out, table.Text, table.Rows(closing)); err != nil {
		return err
	}
	if o.dryRun {
		o.io.Say("This would close %s, on %s. Nothing was recorded.", text.Count(len(closing), "change"), text.Count(len(rows), "resource"))
		return nil
	}

	for _, row := range rows {
		resolution := engine.Resolution{Place: row.Place, Status: drift.Resolved, Reason: o.reason, Ticket: o.ticket}
		receipt, err := o.ledger.Decide(ctx, eng, engine.Request{Resolve: &resolution})
		if err != nil {
			return err
		}
		o.io.Say("Resolved %s. Recorded as %s.", row.Resource, display.ShortID(receipt.ID))
	}
	return nil
}

// gravestFirst returns the changes behind some drift, each once.
func gravestFirst(rows []drift.Row) (changes []change.Change) {
	for _, row := range rows {
		for _, c := range row.Behind() {
			changes = append(changes, *c)
		}
	}
	slices.SortFunc(changes, func(x, y change.Change) int {
		return cmp.Or(cmp.Compare(y.Severity, x.Severity), change.Compare(&x, &y))
	})
	return slices.CompactFunc(changes, func(x, y change.Change) bool { return x.ID == y.ID })
}
