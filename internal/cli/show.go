package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/alert"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/view"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
)

func (a *app) showCommand() *cobra.Command {
	var raw bool
	var format string
	var from stateFlags
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show one change in full",
		Long: `Show one change in full: its verdict and reasons, its diff, who was behind its
session, and what happened around it. The start of an id will do.

For a manual change it offers the way back, and runs nothing: the AWS CLI command
that restores a known earlier value and, with --state, an import block.`,
		Example: `  offtrail show 22c7c47c
  offtrail show 22c7c47c --raw`,
		Args: oneArgument("a change's id, or the start of one"),
		RunE: func(cmd *cobra.Command, args []string) error {
			states, err := a.readStates(cmd.Context(), from)
			if err != nil {
				return err
			}
			return a.withEngine(cmd.Context(), mustExist, lists, func(eng *engine.Engine) error {
				switch entry, err := findEntry(cmd.Context(), eng.Store, args[0]); {
				case err != nil:
					return err
				case raw:
					return a.printJSON(json.RawMessage(entry.Record))
				case format == "json":
					return a.printJSON(struct {
						change.Change
						ledger.Context
					}{entry.Change, entry.Context})
				default:
					return cmp.Or(a.show(cmd.Context(), eng.Store, entry, states), a.vouch(cmd.Context(), eng, evidence.Question{}, answer{}))
				}
			})
		},
	}
	cmd.Flags().BoolVar(&raw, "raw", false, "print the stored record, from which secrets were removed")
	from.add(cmd)
	choiceFlag(cmd, &format, "output", "o", "text", "json")
	return cmd
}

func (a *app) printJSON(v any) error {
	enc := json.NewEncoder(table.InertJSON(a.stdout))
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

func (a *app) show(ctx context.Context, store ledger.Store, entry *ledger.Entry, states terraform.States) error {
	c := &entry.Change
	if c.Silent {
		a.say("%s. Whatever it was taken to show has been withdrawn.", c.Summary)
		return a.neighbours(ctx, store, c, "On this resource", ledger.Query{Resource: c.Resource}, "--resource", c.Resource)
	}
	a.print(a.headline(c) + "\n" + alert.Line("Id", c.ID) + alert.Full.Details(c) + lineage(entry.Context) + alert.Line("Console", consoleLink(c)))
	if c.Unaccounted() {
		a.print(alert.Line("Ack", alert.AckCommand(c, a.ledgerName)))
	}
	if err := a.wayBack(ctx, store, entry, states); err != nil {
		return err
	}
	if c.Resource != "" {
		if err := a.neighbours(ctx, store, c, "On this resource", ledger.Query{Resource: c.Resource}, "--resource", c.Resource); err != nil {
			return err
		}
	}
	if c.Session.Name != "" {
		return a.neighbours(ctx, store, c, "In this session", ledger.Query{Sessions: []*change.Change{c}}, "--session", c.ID)
	}
	return nil
}

// neighbours lists the matches of a query that are nearest to c, if there are any besides c.
func (a *app) neighbours(ctx context.Context, store ledger.Store, c *change.Change, title string, q ledger.Query, filter ...string) error {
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
	marker := changeColumn{Value: func(other change.Change) string { return map[bool]string{true: "→"}[other.ID == c.ID] }}
	a.print("\n" + a.stdout.Paint(table.Bold, title) + "\n")
	_, err := table.List[change.Change]{Columns: slices.Insert(slices.Clone(changeList.Columns), 0, marker)}.Print(a.stdout, table.Text, table.Rows(near))
	a.say("All: %s", alert.Command(a.ledgerName, append([]string{"changes"}, filter...)...))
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

// findEntry returns the entry with this id, or the only one whose id starts so.
func findEntry(ctx context.Context, store ledger.Store, id string) (*ledger.Entry, error) {
	entries, _, err := store.Read(ctx, []string{id}, nil)
	if err != nil {
		return nil, err
	}
	if len(entries) == 1 {
		return &entries[0], nil
	}
	matches, err := ledger.Collect(store.Find(ctx, ledger.Query{IDPrefix: id, Silent: true, Newest: true, Limit: 5}))
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0 || matches[0].ID == id:
		if named, _ := view.Find(ctx, store, id); len(named) > 0 {
			return nil, fmt.Errorf("no change has an id that starts with %s, but a resource has that name; see '%s'", id, alert.Command("", "describe", id))
		}
		return nil, fmt.Errorf("no change has an id that starts with %s; %s", id, cmp.Or(rightFlag(id), "'offtrail changes' lists them"))
	case len(matches) == 1:
		return findEntry(ctx, store, matches[0].ID)
	}
	var candidates strings.Builder
	for _, c := range matches {
		candidates.WriteString("\n" + c.ID + "  " + c.Summary)
	}
	return nil, fmt.Errorf("several ids start with %s; give more of one:%s", id, &candidates)
}
