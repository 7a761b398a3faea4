package gates

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/iac/versions"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
)

type versionsOptions struct {
	io     *env.IO
	ledger *env.Ledger

	q      ledger.Query
	place  flags.Place
	format table.Format
	strict bool
}

func versionsCommand(e *env.Env) *cobra.Command {
	o := &versionsOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "versions [FOLDER...]",
		Short: "Show which Terraform and provider versions made changes, and check folders of code",
		Long: `Show which Terraform, OpenTofu and AWS provider versions made changes, by account
and pipeline. Exit 2 if a pipeline used one that the config does not approve,
or else 1 if the ledger lacks the evidence to say.

Given folders, also check the root modules below them; this needs no ledger.
Errors exit 2: a missing or stale lock file, an unapproved locked version, an
unpinned module. Warnings do only with --strict: a floating constraint, or
disagreement between folders or with what ran.`,
		Example: `  offtrail versions --since 30d
  offtrail versions envs/prod --account 111122223333`,
	}
	cmd.Flags().Var(flags.Moment(&o.q.Since, flags.Ago), "since", "count changes from this time on: "+flags.MomentForms)
	cmd.Flags().Var(flags.List("ids", &o.place.Accounts, flags.ParseName), "account", "count changes in these accounts or groups, and hold folders to their approved versions")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "also exit 2 on a warning")
	flags.AddOutput(cmd, &o.format)

	cmd.RunE = func(cmd *cobra.Command, folders []string) error {
		cfg, err := o.ledger.ConfigOrLedgers(cmd.Context())
		if err != nil {
			return err
		}
		known, err := o.ledger.Accounts(cmd.Context())
		if err != nil {
			return err
		}
		if o.q.Where, err = o.place.Where(cfg, known); err != nil {
			return err
		}
		uses, assessed, err := o.versionUses(cmd.Context(), cfg, len(folders) > 0)
		if err != nil {
			return err
		}
		if len(folders) == 0 || o.format != table.CSV { // A CSV file holds one kind of row.
			if _, err := useList().Print(o.io.Out, o.format, table.Rows(uses)); err != nil {
				return err
			}
		}
		failed := false
		for _, u := range uses {
			if u.Fails() {
				failed = true
				o.io.Warn("Pipeline %s used %s in %s, which the config does not approve.", u.Pipeline, text.Join(u.Unapproved), u.Account)
			}
		}
		if len(folders) > 0 {
			roots, unread := versions.Read(folders)
			problems := versions.Check(roots, uses, cfg, accountsIn(o.q.Where, cfg))
			err := o.printVersionProblems(problems, len(uses) > 0)
			o.io.Warn("%s in %s.", text.Count(len(problems), "finding"), text.Count(len(roots), "root module"))
			if err := errors.Join(err, unread); err != nil {
				return err
			}
			failed = failed || slices.ContainsFunc(problems, func(f versions.Problem) bool { return o.strict || f.Level == versions.Error })
		}
		none := text.When(len(uses) == 0 && len(folders) == 0, "No changes by Terraform or OpenTofu match.")
		return o.io.Tell(assessed, env.Answer{None: none, Gates: true, Found: failed})
	}
	return cmd
}

// versionUses can do without the default ledger, but not without one that was named.
func (o *versionsOptions) versionUses(ctx context.Context, cfg *config.Config, optional bool) (uses []versions.Use, assessed evidence.Assessment, err error) {
	if _, err := os.Stat(env.DefaultLedger); optional && o.ledger.Name == "" && errors.Is(err, fs.ErrNotExist) {
		o.io.Warn("There is no ledger, so nothing is compared with what ran.")
		return nil, assessed, nil
	}
	err = o.ledger.WithEngine(ctx, env.MustExist, env.Lists, func(eng *engine.Engine) error {
		if uses, err = versions.Uses(eng.Find(ctx, o.q), cfg); err != nil {
			return err
		}
		assessed, err = evidence.Check(ctx, eng, evidence.About(o.q))
		return err
	})
	return uses, assessed, err
}

func useList() table.List[versions.Use] {
	type (
		use    = versions.Use
		column = table.Column[use]
	)
	var (
		account  = column{Name: "account", Value: func(u use) string { return u.Account }}
		origin   = column{Name: "origin", Value: func(u use) string { return string(u.Origin) }}
		tool     = column{Name: "tool", Value: func(u use) string { return u.Tool.Name }}
		core     = column{Name: "version", Value: func(u use) string { return u.Tool.Version }}
		provider = column{Name: "provider", Value: func(u use) string { return u.Tool.ProviderVersion }}
		changes  = column{Name: "changes", Value: func(u use) string { return strconv.Itoa(u.Changes) }}
	)
	return table.List[use]{
		Columns: []column{
			account, origin, {Name: "by", Value: func(u use) string { return cmp.Or(u.Pipeline, change.ShortActor(u.Actor)) }, Min: 12},
			tool, core, provider, changes,
			{Name: "first", Value: func(u use) string { return display.Time(u.First, time.DateOnly) }, Spare: true},
			{Name: "last", Value: func(u use) string { return display.Time(u.Last, time.DateOnly) }},
			{Name: "approved", Min: 8, Value: func(u use) string {
				if u.Approved {
					return "yes"
				}
				return "no: " + text.Join(u.Unapproved)
			}},
		},
		CSV: []column{
			account, origin, {Name: "pipeline", Value: func(u use) string { return u.Pipeline }}, {Name: "actor", Value: func(u use) string { return u.Actor }},
			tool, core, provider, changes,
			{Name: "first", Value: func(u use) string { return display.Time(u.First, time.RFC3339) }},
			{Name: "last", Value: func(u use) string { return display.Time(u.Last, time.RFC3339) }},
			{Name: "approved", Value: func(u use) string { return strconv.FormatBool(u.Approved) }},
			{Name: "unapproved", Value: func(u use) string { return text.Join(u.Unapproved) }},
		},
	}
}

// printVersionProblems writes for people as a compiler does, so that editors can follow the places.
func (o *versionsOptions) printVersionProblems(problems []versions.Problem, afterTable bool) error {
	if o.format == table.Text {
		if afterTable && len(problems) > 0 {
			o.io.Print("\n")
		}
		for _, f := range problems {
			o.io.Say("%s: %s: %s [%s]", f.Place, f.Level, f.Message, f.Rule)
			o.io.Say("    %s", f.Remedy)
		}
		return nil
	}
	type problem = versions.Problem
	_, err := table.List[problem]{Columns: []table.Column[problem]{
		{Name: "finding", Value: func(f problem) string { return f.Rule }},
		{Name: "level", Value: func(f problem) string { return string(f.Level) }},
		{Name: "file", Value: func(f problem) string { return f.File }},
		{Name: "line", Value: func(f problem) string { return strconv.Itoa(f.Line) }},
		{Name: "message", Value: func(f problem) string { return f.Message }},
		{Name: "remedy", Value: func(f problem) string { return f.Remedy }},
	}}.Print(o.io.Out, o.format, table.Rows(problems))
	return err
}

// accountsIn returns the accounts that are named, with an account or a pattern for each group that is.
func accountsIn(where ledger.Where, cfg *config.Config) []string {
	accounts := slices.Clone(where.Accounts)
	for _, group := range cfg.Accounts {
		if slices.Contains(where.Groups, group.Name) {
			accounts = append(accounts, group.IDs...)
		}
	}
	return accounts
}
