package gates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/view"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type planOptions struct {
	io     *env.IO
	ledger *env.Ledger
	files  *env.Files

	against, cluster, format string
	accounts                 []string
	record                   bool
}

func planCommand(e *env.Env) *cobra.Command {
	o := &planOptions{io: e.IO, ledger: e.Ledger, files: e.Files}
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
		Args: flags.OneArgument("the output of 'terraform show -json PLAN'"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.plan(cmd.Context(), args[0]) },
	}
	cmd.Flags().BoolVar(&o.record, "record", false, "close, as codified, the drift that the plan shows to be in code")
	cmd.Flags().StringVar(&o.against, "against", "", "compare with this plan `file` of the same code, and not with the ledger; exit 2 if they differ")
	cmd.Flags().Var(flags.List("ids", &o.accounts, flags.ParseName), "account", "the `id` or name of an account that the plan is for (default those that it shows)")
	cmd.MarkFlagsMutuallyExclusive("record", "against")
	flags.AddCluster(cmd, &o.cluster)
	flags.AddChoice(cmd, &o.format, "output", "o", "text", "markdown", "jsonl")
	return cmd
}

func (o *planOptions) plan(ctx context.Context, path string) error {
	plan, err := env.ReadAs(ctx, o.files, path, terraform.ReadPlan)
	if err != nil {
		return err
	}
	cfg, err := o.ledger.ConfigOrLedgers(ctx)
	if err != nil {
		return err
	}
	if len(o.accounts) > 0 {
		known, err := o.ledger.Accounts(ctx)
		if err != nil {
			return err
		}
		if plan.Accounts, err = flags.AccountIDs(known, o.accounts); err != nil {
			return err
		}
	}
	judgments, err := unapproved(cfg, plan)
	if err != nil {
		return err
	}
	if o.against != "" {
		old, err := env.ReadAs(ctx, o.files, o.against, terraform.ReadPlan)
		if err != nil {
			return err
		}
		o.io.Warn("Comparing %s %s with %s %s.", plan.Tool, plan.Version, old.Tool, old.Version)
		return o.conclude(append(judgments, plan.Against(old)...), evidence.Assessment{}, o.format, "The two plans do the same.")
	}
	if o.record && len(plan.Accounts) == 0 {
		return errors.New("the plan does not show which account it is for, and --record must know; name it with --account")
	}
	o.files.PlaceCluster(&plan.Scope, path, o.cluster)
	p := env.Asks
	if o.record {
		p = env.Decides
	}
	return o.ledger.WithEngine(ctx, env.MustExist, p, func(eng *engine.Engine) error {
		rows, err := eng.Drift(ctx, true)
		if err != nil {
			return err
		}
		all, err := withoutRecorded(ctx, eng, plan, slices.Concat(judgments, plan.Review(rows)))
		if err != nil {
			return err
		}
		assessed, err := evidence.Check(ctx, eng, o.questionOf(plan, all, o.cluster))
		if err != nil {
			return err
		}
		if o.record && len(judgments) > 0 {
			o.io.Warn("Nothing was recorded, since the plan's version is not approved.")
		} else if o.record {
			if err := o.recordCodified(ctx, eng, all); err != nil {
				return err
			}
		}
		return o.conclude(all, assessed, o.format, "The plan undoes no manual change.")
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

func (o *planOptions) recordCodified(ctx context.Context, eng *engine.Engine, judgments []terraform.Judgment) error {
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

	for _, r := range closings {
		receipt, err := o.ledger.Decide(ctx, eng, engine.Request{Resolve: &r})
		if err != nil {
			return err
		}
		o.io.Warn("Closed %s of %s as codified. Recorded as %s.", text.Join(r.Fields), r.Resource, display.ShortID(receipt.ID))
	}
	return nil
}

// questionOf returns what the ledger must have seen to pass a plan.
func (o *planOptions) questionOf(plan *terraform.Plan, judgments []terraform.Judgment, cluster string) evidence.Question {
	q := evidence.Question{Where: ledger.Where{Accounts: plan.Accounts}, Stirred: plan.Stirred(judgments), StirredAt: cmp.Or(plan.Time, time.Now())}
	if cluster != "" {
		q.Clusters = []resource.Cluster{resource.ParseCluster(cluster)}
	}
	return q
}

// withoutRecorded takes out what a pipeline or a controller is on record as having done.
func withoutRecorded(ctx context.Context, eng *engine.Engine, plan *terraform.Plan, judgments []terraform.Judgment) ([]terraform.Judgment, error) {
	if !slices.ContainsFunc(judgments, func(j terraform.Judgment) bool { return j.Verdict == terraform.Unattributed }) {
		return judgments, nil
	}
	resources := map[drift.Place]drift.State{}
	for r, err := range view.All(ctx, eng.Store) {
		if err != nil {
			return nil, err
		}
		resources[r.Place] = r.State
	}
	return plan.Recorded(judgments, resources), nil
}
