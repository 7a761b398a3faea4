package review

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/access"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/view"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/reach"
)

type describeOptions struct {
	io     *env.IO
	ledger *env.Ledger

	since, at time.Time
	format    table.Format
}

func describeCommand(e *env.Env) *cobra.Command {
	o := &describeOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "describe RESOURCE",
		Short: "Show a resource's fields, with who last set each and when",
		Long: `Show a resource's fields, with who last set each and when, now or at any time.
RESOURCE is an ARN, or the end or a part of one. For a cluster it also lists the
parts, and who has admin access.`,
		Example: `  offtrail describe role/orders-api
  offtrail describe nodegroup/prod/workers --at 2026-12-01T12:00:00Z
  offtrail describe cluster/prod --since 2026-12-01T12:00:00Z`,
		Args: flags.OneArgument("a resource's ARN or name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !o.at.IsZero() && !o.since.Before(o.at) {
				return errors.New("--since is not before --at; swap them")
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Asks, func(eng *engine.Engine) error {
				if err := eng.CheckUpgraded(cmd.Context()); err != nil {
					return err
				}
				if err := o.describe(cmd.Context(), eng.Store, args[0]); err != nil {
					return err
				}
				return o.io.Vouch(cmd.Context(), eng, evidence.Question{}, env.Answer{})
			})
		},
	}
	flags.AddMoment(cmd, &o.at, "at", flags.Ago, "as it was at this time")
	flags.AddMoment(cmd, &o.since, "since", flags.Ago, "only what differs from this time")
	flags.AddOutput(cmd, &o.format)
	return cmd
}

// candidatesShown is how many of the resources that a name fits are listed.
const candidatesShown = 20

func onlySubject(ctx context.Context, store ledger.Store, name string) (string, error) {
	subjects, err := view.Find(ctx, store, name)
	switch {
	case err != nil:
		return "", err
	case len(subjects) == 0:
		return "", fmt.Errorf("the ledger has heard of no resource named %s; 'offtrail scan' reads what exists, and 'offtrail inventory' lists it", name)
	case len(subjects) > 1:
		return "", fmt.Errorf("%s fits %d resources; give more of one:\n%s", name, len(subjects), strings.Join(subjects[:min(len(subjects), candidatesShown)], "\n"))
	}
	return subjects[0], nil
}

func (o *describeOptions) describe(ctx context.Context, store ledger.Store, name string) error {
	subject, err := onlySubject(ctx, store, name)
	if err != nil {
		return err
	}
	d, err := view.Describe(ctx, store, subject, o.since, o.at)
	if err != nil {
		return err
	}
	compares := !o.since.IsZero()
	if o.format == table.Text {
		o.io.Print(o.io.Out.Paint(table.Bold, text.Line(d.Resource)) + "\n")
	}
	if o.format == table.Text && d.Gone && !compares {
		o.io.Say("%s", goneWords(d.Rows[0]))
		return nil
	}
	if _, err := fieldList(compares).Print(o.io.Out, o.format, table.Rows(d.Rows)); err != nil {
		return err
	}
	switch {
	case len(d.Rows) == 0 && compares:
		o.io.Warn("No field that the ledger knows differs between those times.")
	case len(d.Rows) == 0:
		o.io.Warn("The ledger knows none of its fields at that time. 'offtrail scan' reads them as they are now.")
	}
	if o.format != table.Text {
		return nil
	}
	o.printDocuments(d.Rows)
	if resource.ClusterName(d.Resource) == "" || compares {
		return nil
	}
	parts, err := view.Parts(ctx, store, d.Place, o.at)
	if err != nil {
		return err
	}
	o.printParts(parts)
	return o.printAdmins(ctx, store, d.Resource)
}

func goneWords(row view.Row) string {
	when := display.Time(row.Time, time.RFC3339)
	if row.Source == "change" {
		return fmt.Sprintf("Deleted by %s (%s) at %s, in change %s.", row.Actor, row.Origin, when, row.Change)
	}
	return "A scan at " + when + " did not find it, and no record shows a deletion."
}

type fieldColumn = table.Column[view.Row]

func fieldList(compares bool) table.List[view.Row] {
	var (
		field  = fieldColumn{Name: "field", Value: func(r view.Row) string { return r.Field }, Min: 24}
		origin = fieldColumn{Name: "origin", Value: func(r view.Row) string { return string(r.Origin) }, Color: func(r view.Row) table.Color { return display.OriginColors[r.Origin] }}
	)
	value := func(r view.Row) string {
		words := valueWords(r.Value)
		if compares {
			words = valueWords(r.Before) + " → " + words
		}
		if r.Requested {
			words += " (requested)"
		}
		return words
	}
	return table.List[view.Row]{
		Columns: []fieldColumn{
			field, {Name: "set (UTC)", Value: func(r view.Row) string { return display.Time(r.Time, time.DateTime) }},
			{Name: "by", Min: 12, Value: func(r view.Row) string {
				if r.Source == "scan" {
					return "(scan)"
				}
				return change.ShortActor(r.Actor)
			}},
			origin, {Name: "change", Value: func(r view.Row) string { return display.ShortID(r.Change) }, Spare: true}, {Name: "value", Value: value, Min: 30, Below: true},
		},
		CSV: []fieldColumn{
			field, {Name: "value", Value: func(r view.Row) string { return r.Value.String() }},
			{Name: "time", Value: func(r view.Row) string { return display.Time(r.Time, time.RFC3339) }},
			{Name: "source", Value: func(r view.Row) string { return r.Source }}, {Name: "change", Value: func(r view.Row) string { return r.Change }},
			{Name: "actor", Value: func(r view.Row) string { return r.Actor }}, origin,
			{Name: "before", Value: func(r view.Row) string { return text.When(compares, r.Before.String()) }},
		},
	}
}

// isDocument reports whether a value is better read on lines of its own.
func isDocument(v change.Value) bool { return len(v) > 80 && strings.Contains(string(v), `{"`) }

func valueWords(v change.Value) string {
	if isDocument(v) {
		return "(below)"
	}
	return v.String()
}

func (o *describeOptions) printDocuments(rows []view.Row) {
	for _, row := range rows {
		if isDocument(row.Before) {
			o.printDocument(row.Field+", before", row.Before)
		}
		if isDocument(row.Value) {
			o.printDocument(row.Field, row.Value)
		}
	}
}

func (o *describeOptions) printDocument(title string, v change.Value) {
	if strings.HasPrefix(string(v), `[{"Effect":`) {
		v = `{"Statement":` + v + "}"
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(v), "", "  ") // A value is JSON.
	o.io.Print("\n" + o.io.Out.Paint(table.Bold, text.Line(title)) + "\n")
	for line := range strings.SplitSeq(indented.String(), "\n") {
		o.io.Say("%s", line)
	}
}

func (o *describeOptions) printParts(parts []view.Resource) {
	objects := 0
	o.io.Print("\n" + o.io.Out.Paint(table.Bold, "Parts") + "\n")
	for _, part := range parts {
		if resource.IsObject(part.Resource) {
			objects++
		} else {
			o.io.Say("%s%s", resource.Short(part.Resource), text.When(part.State.HasOpen(), " (drifted)"))
		}
	}
	o.io.Say("%s", text.Count(objects, "Kubernetes object"))
}

func (o *describeOptions) printAdmins(ctx context.Context, store ledger.Store, cluster string) error {
	a, err := access.Ask(ctx, store, access.Question{To: func(target reach.Node) bool { return target.Name == cluster }, Until: o.at})
	if err != nil {
		return err
	}
	o.io.Print("\n" + o.io.Out.Paint(table.Bold, "Admin access") + "\n")
	if len(a.Rows) == 0 {
		o.io.Say("None that the ledger has seen.")
	}
	for _, lack := range a.Lacks {
		o.io.Warn("%s", lack)
	}
	return display.PrintAccess(o.io.Out, a.Rows, false)
}
