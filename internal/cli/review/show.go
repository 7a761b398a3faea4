package review

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/alert"
	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/access"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
)

type showOptions struct {
	io     *env.IO
	ledger *env.Ledger
	files  *env.Files

	raw    bool
	format string
	from   flags.States
}

func showCommand(e *env.Env) *cobra.Command {
	o := &showOptions{io: e.IO, ledger: e.Ledger, files: e.Files}
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show one change in full",
		Long: `Show one change in full: its verdict and reasons, its diff, who was behind its
session, and what happened around it. The start of an id will do.

For a manual change it offers the way back, and runs nothing: the commands that undo
what still stands of it and, with --state, an import block.`,
		Example: `  offtrail show 22c7c47c
  offtrail show 22c7c47c --raw`,
		Args: flags.OneArgument("a change's id, or the start of one"),
		RunE: func(cmd *cobra.Command, args []string) error {
			states, err := o.from.Read(cmd.Context(), o.files)
			if err != nil {
				return err
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Lists, func(eng *engine.Engine) error {
				switch entry, err := findWithTeam(cmd.Context(), eng, args[0]); {
				case err != nil:
					return err
				case o.raw:
					return o.io.PrintJSON(json.RawMessage(entry.Record))
				case o.format == "json":
					return o.io.PrintJSON(struct {
						change.Change
						ledger.Context
					}{entry.Change, entry.Context})
				default:
					return cmp.Or(o.show(cmd.Context(), eng.Store, entry, states), o.io.Vouch(cmd.Context(), eng, evidence.Question{}, env.Answer{}))
				}
			})
		},
	}
	cmd.Flags().BoolVar(&o.raw, "raw", false, "print the stored record, from which secrets were removed")
	o.from.Add(cmd)
	flags.AddChoice(cmd, &o.format, "output", "o", "text", "json")
	return cmd
}

func (o *showOptions) show(ctx context.Context, store ledger.Store, entry *ledger.Entry, states terraform.States) error {
	c := &entry.Change
	if c.Silent {
		o.io.Say("%s. Whatever it was taken to show has been withdrawn.", c.Summary)
		return o.neighbours(ctx, store, c, "On this resource", ledger.Query{Resource: c.Resource}, "--resource", c.Resource)
	}
	o.io.Print(display.Headline(o.io.Out, c) + "\n" + alert.Line("Id", c.ID) + alert.Full.Details(c) + lineage(entry.Context) + alert.Line("Console", consoleLink(c)))
	if c.Unaccounted() {
		o.io.Print(alert.Line("Ack", alert.AckCommand(c, o.ledger.Name)))
	}
	if err := o.opened(ctx, store, c); err != nil {
		return err
	}
	if err := o.wayBack(ctx, store, entry, states); err != nil {
		return err
	}
	if c.Resource != "" {
		if err := o.neighbours(ctx, store, c, "On this resource", ledger.Query{Resource: c.Resource}, "--resource", c.Resource); err != nil {
			return err
		}
	}
	if c.Session.Name != "" {
		return o.neighbours(ctx, store, c, "In this session", ledger.Query{Sessions: []*change.Change{c}}, "--session", c.ID)
	}
	return nil
}

// neighbours lists the matches of a query that are nearest to c, if there are any besides c.
func (o *showOptions) neighbours(ctx context.Context, store ledger.Store, c *change.Change, title string, q ledger.Query, filter ...string) error {
	const each = 3
	var near []change.Change
	for _, newest := range []bool{true, false} {
		side := q
		side.Newest, side.Limit = newest, 4*each
		if newest {
			side.Until = c.Time.Add(time.Microsecond)
		} else {
			side.Since = c.Time
		}
		found, err := ledger.Collect(store.Find(ctx, side))
		if err != nil {
			return err
		}
		// Changes at the same instant come on both sides.
		found = slices.DeleteFunc(found, func(other change.Change) bool { return other.ID == c.ID || change.Compare(&other, c) > 0 == newest })
		near = append(near, found[:min(len(found), each)]...)
	}
	if len(near) == 0 {
		return nil
	}
	near = append(near, *c)
	slices.SortFunc(near, func(x, y change.Change) int { return change.Compare(&x, &y) })
	marker := display.ChangeColumn{Value: func(other change.Change) string { return map[bool]string{true: "→"}[other.ID == c.ID] }}
	o.io.Print("\n" + o.io.Out.Paint(table.Bold, title) + "\n")
	_, err := table.List[change.Change]{Columns: slices.Insert(slices.Clone(display.Changes.Columns), 0, marker)}.Print(o.io.Out, table.Text, table.Rows(near))
	o.io.Say("All: %s", alert.Command(o.ledger.Name, append([]string{"changes"}, filter...)...))
	return err
}

var consoleHosts = map[string]string{
	"aws": "console.aws.amazon.com", "aws-cn": "console.amazonaws.cn", "aws-us-gov": "console.amazonaws-us-gov.com",
}

// consoleLink returns the event's page in CloudTrail's event history, which goes back 90 days.
func consoleLink(c *change.Change) string {
	host := consoleHosts[resource.Partition(c.Region)]
	if host == "" || c.Region == "" || c.Action.IsKubernetes() || c.Action.Service == change.Offtrail {
		return ""
	}
	return "https://" + host + "/cloudtrailv2/home?region=" + url.QueryEscape(c.Region) + "#/events/" + url.QueryEscape(c.ID)
}

// opened lists who can administer something through the change, and could not before.
func (o *showOptions) opened(ctx context.Context, store ledger.Store, c *change.Change) error {
	rows, err := access.OpenedBy(ctx, store, c)
	if err != nil || len(rows) == 0 {
		return err
	}
	o.io.Print("\n" + o.io.Out.Paint(table.Bold, "Access that it opened") + "\n")
	return display.PrintAccess(o.io.Out, rows, false)
}

func findWithTeam(ctx context.Context, eng *engine.Engine, id string) (*ledger.Entry, error) {
	entry, err := flags.FindEntry(ctx, eng.Store, id)
	if err != nil {
		return nil, err
	}
	changes := []change.Change{entry.Change}
	err = eng.Teams().Label(ctx, changes)
	entry.Change = changes[0]
	return entry, err
}
