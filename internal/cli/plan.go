package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type planFlags struct {
	against, cluster, format string
	accounts                 []string
	record                   bool
}

func (a *app) planCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Stop a Terraform plan that would undo someone's change",
		Long: `Stop a Terraform plan that would undo someone's change. FILE is the output of
'terraform show -json PLAN': a path, s3://BUCKET/KEY or - for standard input.

It exits 2 if the plan would undo drift that is not closed, if it may do so and
offtrail cannot tell, or if it was made by a version that the config does not
approve. It also lists drift that is in code now, drift that the plan cannot see,
and drift that only the plan sees.

It exits 1 if the ledger has never seen one of the plan's accounts, or if the plan
finds a difference that no record explains in one that was not seen in the week
before. 'offtrail scan' gives a new account its first evidence.`,
		Example: `  terraform plan -out=tfplan && terraform show -json tfplan | offtrail plan -
  offtrail plan new.json --against old.json`,
		Args: oneArgument("the output of 'terraform show -json PLAN'"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.plan(cmd.Context(), args[0], f) },
	}
	cmd.Flags().BoolVar(&f.record, "record", false, "close, as codified, the drift that the plan shows to be in code")
	cmd.Flags().StringVar(&f.against, "against", "", "compare with this plan `file` of the same code, and not with the ledger; exit 2 if they differ")
	cmd.Flags().Var(list("ids", &f.accounts, parseAccount), "account", "the `id` of an account that the plan is for (default those that it shows)")
	cmd.MarkFlagsMutuallyExclusive("record", "against")
	clusterFlag(cmd, &f.cluster)
	choiceFlag(cmd, &f.format, "output", "o", "text", "markdown", "jsonl")
	return cmd
}

func (a *app) plan(ctx context.Context, path string, f planFlags) error {
	plan, err := readAs(ctx, a, path, terraform.ReadPlan)
	if err != nil {
		return err
	}
	cfg, err := a.configOrLedgers(ctx)
	if err != nil {
		return err
	}
	if len(f.accounts) > 0 {
		plan.Accounts = f.accounts
	}
	judgments, err := unapproved(cfg, plan)
	if err != nil {
		return err
	}
	if f.against != "" {
		old, err := readAs(ctx, a, f.against, terraform.ReadPlan)
		if err != nil {
			return err
		}
		a.warn("Comparing %s %s with %s %s.", plan.Tool, plan.Version, old.Tool, old.Version)
		return a.conclude(append(judgments, plan.Against(old)...), evidence.Assessment{}, f.format, "The two plans do the same.")
	}
	if f.record && len(plan.Accounts) == 0 {
		return errors.New("the plan does not show which account it is for, and --record must know; name it with --account")
	}
	a.placeCluster(&plan.Scope, path, f.cluster)
	p := asks
	if f.record {
		p = decides
	}
	return a.withEngine(ctx, mustExist, p, func(eng *engine.Engine) error {
		rows, err := eng.Drift(ctx, true)
		if err != nil {
			return err
		}
		all := slices.Concat(judgments, plan.Review(rows))
		assessed, err := evidence.Check(ctx, eng, a.questionOf(plan, all, f.cluster))
		if err != nil {
			return err
		}
		if f.record && len(judgments) > 0 {
			a.warn("Nothing was recorded, since the plan's version is not approved.")
		} else if f.record {
			if err := a.recordCodified(ctx, eng, all); err != nil {
				return err
			}
		}
		return a.conclude(all, assessed, f.format, "The plan undoes no manual change.")
	})
}

func unapproved(cfg *config.Config, plan *terraform.Plan) (judgments []terraform.Judgment, err error) {
	tool := change.Tool{Name: plan.Tool, Version: plan.Version}
	rejects := func(g config.AccountGroup) bool { return len(g.Approved.Rejects(tool)) > 0 }
	if len(plan.Accounts) == 0 && slices.ContainsFunc(cfg.Accounts, rejects) {
		return nil, fmt.Errorf("%s %s is not approved everywhere, and the plan does not show which account it is for; name it with --account", plan.Tool, plan.Version)
	}
	for _, account := range plan.Accounts {
		if rejects(cfg.Group(account)) {
			judgments = append(judgments, terraform.Judgment{
				Verdict: terraform.Unapproved, Place: drift.Place{Account: account},
				Detail: fmt.Sprintf("%s %s is not approved for account %s; plan again with a version that the config lists", plan.Tool, plan.Version, account),
			})
		}
	}
	return judgments, nil
}

func (a *app) recordCodified(ctx context.Context, eng *engine.Engine, judgments []terraform.Judgment) error {
	var closings []engine.Resolution
	for _, f := range judgments {
		if f.Verdict != terraform.InCode {
			continue
		}
		if last := len(closings) - 1; last >= 0 && closings[last].Place == f.Place {
			closings[last].Fields = append(closings[last].Fields, f.Field)
			continue
		}
		reason := "A plan shows it in code, at " + text.Clip(f.Address, 400)
		closings = append(closings, engine.Resolution{Place: f.Place, Status: drift.Codified, Fields: []string{f.Field}, Reason: reason})
	}
	by, err := a.whoami(ctx)
	if err != nil {
		return err
	}
	for _, r := range closings {
		r.By = by
		id, err := eng.Resolve(ctx, r)
		if err != nil {
			return err
		}
		a.warn("Closed %s of %s as codified. Recorded as %s.", text.Join(r.Fields), r.Resource, shortID(id))
	}
	return nil
}

// questionOf returns what the ledger must have seen to pass a plan.
func (a *app) questionOf(plan *terraform.Plan, judgments []terraform.Judgment, cluster string) evidence.Question {
	q := evidence.Question{Where: ledger.Where{Accounts: plan.Accounts}, Stirred: plan.Stirred(judgments), StirredAt: cmp.Or(plan.Time, a.now())}
	if cluster != "" {
		q.Clusters = []resource.Cluster{resource.ParseCluster(cluster)}
	}
	return q
}
