package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/report/paths"
	"offtrail/internal/rules/reach"
)

type accessOptions struct {
	io     *env.IO
	ledger *env.Ledger

	to, from         []string
	at, since, until time.Time
	gate             bool
	format           table.Format
}

func accessCommand(e *env.Env) *cobra.Command {
	o := &accessOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "access",
		Short: "List who is, or can become, an administrator, and through whose change",
		Long: `List who is, or can become, an administrator of an account or a cluster: by what
path, since when, and through whose change.

A principal holds a target as itself, assumes roles to get it, or escalates. A ? marks
a path that rests on something that the ledger cannot judge, which the path names.
With --since it lists each unbroken span that touches the period.`,
		Example: `  offtrail access --to cluster/prod
  offtrail access --from user/kim --at 2026-11-18
  offtrail access --since 2026-10-01 --until 2027-01-01 --output csv
  offtrail access --since 1d --exit-code`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case !o.until.IsZero() && o.since.IsZero():
				return errors.New("--until needs --since; for one moment, use --at")
			case !o.until.IsZero() && !o.since.Before(o.until):
				return errors.New("--since is not before --until; swap them")
			}
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Asks, func(eng *engine.Engine) error { return o.access(cmd.Context(), eng) })
		},
	}
	cmd.Flags().Var(flags.List("targets", &o.to, flags.ParseName), "to", "only these accounts or clusters: an id, a name or an ARN")
	cmd.Flags().Var(flags.List("principals", &o.from, flags.ParseName), "from", "only these principals: an ARN, its end, or a pattern")
	flags.AddMoment(cmd, &o.at, "at", flags.Ago, "as it was at this time")
	flags.AddMoment(cmd, &o.since, "since", flags.Ago, "every span from this time on")
	flags.AddMoment(cmd, &o.until, "until", flags.Ago, "every span before this time")
	cmd.MarkFlagsMutuallyExclusive("at", "since")
	cmd.Flags().BoolVar(&o.gate, "exit-code", false, "exit 2 if a span began in the period or, without one, if anyone is listed; or else 1 if the ledger lacks the evidence to say")
	flags.AddOutput(cmd, &o.format)
	return cmd
}

func (o *accessOptions) access(ctx context.Context, eng *engine.Engine) error {
	known, err := eng.Accounts(ctx)
	if err != nil {
		return err
	}
	targets := func(names ...string) func(reach.Node) bool {
		all := slices.Clone(names)
		for _, name := range names {
			all = append(all, flags.AccountsNamed(known, name)...)
		}
		return named(all)
	}
	q := access.Question{To: targets(o.to...), From: named(o.from), Since: o.since, Until: cmp.Or(o.at, o.until)}
	a, assessed, err := askAccess(ctx, eng, q)
	if err != nil {
		return err
	}
	for _, name := range o.to {
		if !slices.ContainsFunc(a.Targets, targets(name)) {
			return fmt.Errorf("the ledger knows no account or cluster %s at that time; check the spelling, or run 'offtrail scan' there", name)
		}
	}
	if o.format == table.Text {
		err = display.PrintAccess(o.io.Out, a.Rows, !o.since.IsZero())
	} else if err = a.AddPeople(ctx, eng.Store, q, eng.Now()); err == nil {
		_, err = display.Access(true).Print(o.io.Out, o.format, table.Rows(a.Rows))
	}
	if err != nil {
		return err
	}
	if len(a.Rows) == 0 && len(o.from) > 0 {
		assessed.Lacks = append(assessed.Lacks, unheardOf(ctx, eng.Store, o.from)...)
	}
	isFound := func(r access.Row) bool { return o.since.IsZero() || !r.Since.Before(o.since) }
	return o.io.Tell(assessed, env.Answer{None: text.When(len(a.Rows) == 0, "Nobody has such access."), Gates: o.gate, Found: slices.ContainsFunc(a.Rows, isFound)})
}

// askAccess answers a question, with all that the ledger lacks for that.
func askAccess(ctx context.Context, eng *engine.Engine, q access.Question) (*access.Answer, evidence.Assessment, error) {
	if err := eng.CheckUpgraded(ctx); err != nil {
		return nil, evidence.Assessment{}, err
	}
	a, err := access.Ask(ctx, eng.Store, q)
	if err != nil {
		return nil, evidence.Assessment{}, err
	}
	about := evidence.Question{Since: q.Since}
	if !q.Since.IsZero() {
		about.Until = q.Until
	}
	for _, target := range a.Targets {
		if account := resource.Account(target.Name); q.To != nil && account != "" {
			about.Accounts = text.Including(about.Accounts, account)
		}
	}
	assessed, err := evidence.Check(ctx, eng, about)
	assessed.Lacks = append(a.Lacks, assessed.Lacks...)
	return a, assessed, err
}

// named returns a test of whether a node has one of some names, or nil if there are none.
func named(names []string) func(reach.Node) bool {
	if len(names) == 0 {
		return nil
	}
	return func(n reach.Node) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			name = resource.PrincipalKey(name)
			isAccount := (n.Kind == reach.Account || n.Kind == reach.OutsideAccount) && resource.Account(n.Name) == name
			return isAccount || glob.MatchFold(name, n.Name) || glob.MatchFold("*:"+name, n.Name) || glob.MatchFold("*/"+name, n.Name)
		})
	}
}

// unheardOf keeps a misspelt principal from passing for one without access.
func unheardOf(ctx context.Context, store ledger.Store, names []string) (lacks []evidence.Lack) {
	for _, name := range names {
		isInIAM := strings.Contains(name, "user/") || strings.Contains(name, "role/")
		if found, _ := view.Find(ctx, store, resource.PrincipalKey(name)); isInIAM && len(found) == 0 {
			lacks = append(lacks, evidence.Lack{What: "The ledger has never heard of " + name, Remedy: "check the spelling, or scan its account"})
		}
	}
	return lacks
}

// accessPage writes the report that draws the paths.
func (o *reportOptions) accessPage(ctx context.Context, eng *engine.Engine) error {
	if !o.Only("since", "until", "account", "cluster") {
		return errors.New("the report of access takes only --since, --until, --account and --cluster")
	}
	asked, err := o.Query(ctx, eng)
	if err != nil {
		return err
	}
	q := access.Question{To: access.In(asked.Where), Since: asked.Since, Until: asked.Until}
	a, assessed, err := askAccess(ctx, eng, q)
	if err != nil {
		return err
	}
	if err := a.AddPeople(ctx, eng.Store, q, eng.Now()); err != nil {
		return err
	}
	page := paths.Page{Answer: a, Since: q.Since, Until: cmp.Or(q.Until, eng.Now()), Lacks: assessed.Lacks}
	if err := o.io.WriteOut(o.out, page.Write); err != nil {
		return err
	}
	if o.out != "" && o.out != "-" {
		o.io.Warn("Wrote the paths to %s to %s.", text.Count(len(a.Targets), "target"), o.out)
	}
	return o.io.Tell(assessed, env.Answer{})
}
