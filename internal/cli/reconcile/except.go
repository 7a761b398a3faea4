package reconcile

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/alert"
	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type exceptOptions struct {
	io     *env.IO
	ledger *env.Ledger

	drift.Exception
	list, all bool
	format    table.Format
}

func exceptCommand(e *env.Env) *cobra.Command {
	o := &exceptOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "except RESOURCE",
		Short: "Own a resource's drift until a date",
		Long: `Own a resource's drift until a date. RESOURCE is a key, an ARN or a pattern.

It also works ahead of time, as a break-glass window: changes under it are stored
and marked, and alert only if they impair a defence. A new change at high or above
is covered only if it is the owner's, or by someone whom --actor names.

A new exception for the same RESOURCE replaces the old, so --until 0s ends one.
Each is recorded and announced.`,
		Example: `  offtrail except '*:nodegroup/prod/*' --owner dana --reason 'Load test' --until 4h
  offtrail except '*:role/orders-api' --field 'inlinePolicies.*' --owner dana --reason Hotfix --ticket INC-7 --until 3d
  offtrail except --list`,
		Args: func(cmd *cobra.Command, args []string) error {
			if o.list {
				return cobra.NoArgs(cmd, args)
			}
			flags.Require(cmd, "owner", "reason", "until")
			return flags.OneArgument("a resource's key or ARN, or a pattern in quotes")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if o.list {
				return o.ledger.WithEngine(ctx, env.MustExist, env.Asks, func(eng *engine.Engine) error { return o.listExceptions(ctx, eng) })
			}
			return o.ledger.WithEngine(ctx, env.Create, env.Decides, func(eng *engine.Engine) error { return o.except(ctx, eng, args[0], o.Exception) })
		},
	}
	set := cmd.Flags()
	set.StringVar(&o.Owner, "owner", "", "who answers for it (required)")
	set.StringVar(&o.Reason, "reason", "", "why it is needed (required)")
	flags.AddMoment(cmd, &o.Until, "until", flags.Hence, "when it ends (required)")
	ticketFlag(cmd, &o.Ticket)
	set.Var(flags.List("patterns", &o.Fields, flags.ParseName), "field", "only these fields, as 'offtrail drift' names them")
	set.Var(flags.List("actors", &o.Actors, flags.ParseName), "actor", "only the changes of these actors")
	set.BoolVar(&o.list, "list", false, "list the exceptions in force, and grant none")
	set.BoolVar(&o.all, "all", false, "with --list, also those that have ended")
	flags.AddOutput(cmd, &o.format)
	for _, granting := range []string{"owner", "reason", "until", "ticket", "field", "actor"} {
		cmd.MarkFlagsMutuallyExclusive("list", granting)
	}
	return cmd
}

func (o *exceptOptions) except(ctx context.Context, eng *engine.Engine, name string, x drift.Exception) (err error) {
	if x.Resource, _, err = driftOf(ctx, eng, name); err != nil {
		return err
	}
	receipt, err := o.ledger.Decide(ctx, eng, engine.Request{Except: &x})
	if err != nil {
		return err
	}
	_, rows, err := driftOf(ctx, eng, x.Resource)
	if err != nil {
		return err
	}
	lines, covered := o.coverage(rows)
	o.io.Say("Excepted %s until %s, owned by %s. It covers %s now. Recorded as %s.",
		x.Resource, x.Until.Format(time.RFC3339), x.Owner, text.Count(covered, "drifted resource"), display.ShortID(receipt.ID))
	o.io.Print(alert.Line("Fields", exceptedFields(x)) + alert.Line("People", exceptedPeople(x)) + lines)
	return nil
}

// coverage lays out the drifted fields that are now covered and those that are not, and counts the resources that have any covered.
func (o *exceptOptions) coverage(rows []drift.Row) (lines string, resources int) {
	var covered, left []string
	for _, row := range rows {
		earlier := len(covered)
		for _, item := range row.Fields {
			line := resource.Short(row.Resource) + " " + item.Field + ", by " + drift.Row{Actors: item.Actors}.Who()
			if item.Exception != nil && time.Now().Before(item.Exception.Until) {
				covered = append(covered, line)
			} else {
				left = append(left, line)
			}
		}
		if len(covered) > earlier {
			resources++
		}
	}
	return alert.Line("Covered", covered...) + alert.Line("Left open", left...), resources
}

func exceptedFields(x drift.Exception) string { return cmp.Or(text.Join(x.Fields), "all") }

func exceptedPeople(x drift.Exception) string {
	return cmp.Or(text.Join(x.Actors), "anyone; for a new change at high or above, only "+x.Owner)
}

// listedException is a row of except --list. Its JSON names are a public contract.
type listedException struct {
	Resource string   `json:"resource"`
	Status   string   `json:"status"`
	Fields   []string `json:"fields,omitempty"`
	Actors   []string `json:"actors,omitempty"`
	change.Exception
	From   time.Time `json:"from"`
	By     string    `json:"by"`
	Change string    `json:"change"`
}

func (o *exceptOptions) listExceptions(ctx context.Context, eng *engine.Engine) error {
	all, err := eng.Exceptions(ctx)
	if err != nil {
		return err
	}
	var rows []listedException
	for _, x := range all {
		row := listedException{x.Resource, "in force", x.Fields, x.Actors, x.Exception, x.From, x.By, x.Change}
		if x.Lapsed(time.Now()) {
			row.Status = "ended"
		}
		if o.all || !x.Lapsed(time.Now()) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		o.io.Warn("No exception is in force.")
	}
	_, err = exceptionList.Print(o.io.Out, o.format, table.Rows(rows))
	return err
}

var exceptionList = table.List[listedException]{Columns: []table.Column[listedException]{
	{Name: "status", Value: func(x listedException) string { return x.Status }},
	{Name: "until", Value: func(x listedException) string { return display.Time(x.Until, time.RFC3339) }},
	{Name: "owner", Value: func(x listedException) string { return x.Owner }, Min: 8},
	{Name: "resource", Value: func(x listedException) string { return x.Resource }, Min: 40},
	{Name: "fields", Value: func(x listedException) string { return text.Join(x.Fields) }, Min: 16},
	{Name: "actors", Value: func(x listedException) string { return text.Join(x.Actors) }, Min: 12},
	{Name: "ticket", Value: func(x listedException) string { return x.Ticket }, Min: 8},
	{Name: "reason", Value: func(x listedException) string { return x.Reason }, Min: 30, Below: true},
}}
