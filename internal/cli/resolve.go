package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type resolveFlags struct {
	reason, ticket string
	dryRun         bool
}

func (a *app) resolveCommand() *cobra.Command {
	var f resolveFlags
	cmd := &cobra.Command{
		Use:   "resolve RESOURCE",
		Short: "Close a resource's drift by hand",
		Long: `Close a resource's drift by hand, and list the changes that this closes. RESOURCE
is a key, an ARN or a pattern. Each closing is recorded and announced, and is as
grave as the gravest change that it closes.`,
		Example: `  offtrail resolve arn:aws:iam::111122223333:role/orders-api --reason 'Now in code'
  offtrail resolve '*:nodegroup/prod/*' --dry-run`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !f.dryRun {
				require(cmd, "reason")
			}
			return oneArgument("a resource's key or ARN, or a pattern in quotes")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			p := decides
			if f.dryRun {
				p = asks
			}
			return a.withEngine(cmd.Context(), mustExist, p, func(eng *engine.Engine) error { return a.resolve(cmd.Context(), eng, args[0], f) })
		},
	}
	cmd.Flags().StringVar(&f.reason, "reason", "", "why nothing remains to be done (required)")
	ticketFlag(cmd, &f.ticket)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "list what it would close, and close nothing")
	return cmd
}

func (a *app) resolve(ctx context.Context, eng *engine.Engine, name string, f resolveFlags) error {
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
	if _, err := changeList.Print(a.stdout, table.Text, table.Rows(closing)); err != nil {
		return err
	}
	if f.dryRun {
		a.say("This would close %s, on %s. Nothing was recorded.", text.Count(len(closing), "change"), text.Count(len(rows), "resource"))
		return nil
	}
	by, err := a.whoami(ctx)
	if err != nil {
		return err
	}
	for _, row := range rows {
		id, err := eng.Resolve(ctx, engine.Resolution{Place: row.Place, Status: drift.Resolved, Reason: f.reason, Ticket: f.ticket, By: by})
		if err != nil {
			return err
		}
		a.say("Resolved %s. Recorded as %s.", row.Resource, shortID(id))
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
