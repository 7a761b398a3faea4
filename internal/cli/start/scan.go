package start

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/survey"
	"offtrail/internal/source/account"
	"offtrail/internal/source/kubeconfig"
	"offtrail/internal/source/live"
)

type scanOptions struct {
	io     *env.IO
	ledger *env.Ledger
	cloud  *env.Cloud
	files  *env.Files

	regions, accounts, contexts []string
	organization                bool
	role                        string
	from                        []string
	at                          time.Time
	cluster                     string
	policy, gate                bool
}

func scanCommand(e *env.Env) *cobra.Command {
	o := &scanOptions{io: e.IO, ledger: e.Ledger, cloud: e.Cloud, files: e.Files}
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Read what exists now, and compare it with the ledger",
		Long: `Read what exists now: IAM, clusters with their parts and their RBAC, trails, and what
those depend on, such as security groups and keys. It only reads, and never a Secret.

What the ledger did not know becomes its baseline. What differs from the ledger,
with no record to explain it, is a change by an unknown actor: offtrail:Observed.
A deployed ledger announces that, unless the listing is over an hour old.
What cannot be read is named, nothing is concluded about it, and the exit status is 1.
A cluster that is private or refuses is named too, and fails only --exit-code.

--context reads a cluster as kubectl would. --from takes what the AWS CLI or
'kubectl get -o json' printed. Neither calls AWS.`,
		Example: `  offtrail scan --organization
  offtrail scan --region eu-west-1 --region eu-central-1
  offtrail scan --account 444455556666 --role ReadOnly
  offtrail scan --context prod --exit-code
  offtrail scan --from events/account.json --at 2026-12-01T08:00:00Z
  offtrail scan --policy`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.policy {
				return o.printPolicy(cmd.Context())
			}
			if err := o.check(time.Now()); err != nil {
				return err
			}
			return o.ledger.WithEngine(cmd.Context(), env.Create, env.Judges, func(eng *engine.Engine) error { return o.scan(cmd.Context(), eng) })
		},
	}
	set := cmd.Flags()
	set.BoolVar(&o.organization, "organization", false, "read every active account of your organization")
	set.Var(flags.List("regions", &o.regions, flags.ParseRegion), "region",
		"a `region` to read; repeatable (default all that are enabled with --organization, else the config's, else the profile's)")
	set.Var(flags.List("ids", &o.accounts, flags.ParseName), "account", "the `id` or name of an account to read; repeatable (default your own)")
	set.Var(flags.Single("name", &o.role, flags.ParseRole), "role", "the `name` of the role to assume in other accounts (default "+account.DefaultRole+")")
	set.Var(flags.List("names", &o.contexts, flags.ParseName), "context", "a `context` in your kubeconfig whose cluster to read; repeatable")
	set.StringArrayVar(&o.from, "from", nil, "a `file` of the AWS CLI's or kubectl's JSON or YAML, a folder or archive of them, or -; repeatable")
	flags.AddMoment(cmd, &o.at, "at", flags.Ago, "when the files were printed")
	set.StringVar(&o.cluster, "cluster", "", "the ARN or `name` of the cluster that --from, --context or --policy is about")
	set.BoolVar(&o.policy, "policy", false, "print the IAM policy that a scan needs or, with --cluster, the access entry and RBAC; read nothing")
	set.BoolVar(&o.gate, "exit-code", false, "exit 2 if it finds a change that no record explains, and 1 if something is closed to it")
	cmd.MarkFlagsMutuallyExclusive("organization", "context", "from")
	cmd.MarkFlagsMutuallyExclusive("organization", "account")
	return cmd
}

func (o *scanOptions) check(now time.Time) error {
	fromFiles := len(o.from) > 0
	switch callsAWS := !fromFiles && len(o.contexts) == 0; {
	case fromFiles && o.at.IsZero():
		return errors.New("--from needs --at, the time at which the file was printed; 0s is now")
	case o.at.After(now.Add(time.Minute)):
		return fmt.Errorf("--at %s is yet to come; a time without a zone is UTC", o.at.Format(time.RFC3339))
	case !callsAWS && (len(o.regions) > 1 || len(o.accounts) > 1 || o.role != ""):
		return errors.New("--from and --context take no --role, and at most one --account and --region, for resources that do not say where they are")
	case !fromFiles && !o.at.IsZero() || callsAWS && o.cluster != "":
		return errors.New("--at and --cluster are for --from; AWS is read as it is now, with all its clusters")
	case o.cluster != "" && len(o.contexts) > 1:
		return errors.New("--cluster names the cluster of one --context; scan each by itself")
	case callsAWS && o.role != "" && len(o.accounts) == 0 && !o.organization:
		return errors.New("--role is for --account or --organization; without them, your own account is read")
	}
	return nil
}

func (o *scanOptions) scan(ctx context.Context, eng *engine.Engine) error {
	env.TuneCollector()

	if err := o.resolveAccounts(ctx, eng); err != nil {
		return err
	}
	run, err := o.begin(ctx, eng)
	if err != nil {
		return err
	}
	read := o.scanAWS
	if len(o.from) > 0 {
		read = o.scanFiles
	} else if len(o.contexts) > 0 {
		read = o.scanContexts
	}
	err = eng.InBulk(ctx, func() error {
		if err := read(ctx, eng, func(result live.Result) error { return run.take(ctx, result) }); err != nil {
			return err
		}
		return eng.Settle(ctx)
	})
	o.io.Progress("")
	if err != nil {
		return err
	}
	return run.conclude(ctx, o.gate)
}

// resolveAccounts puts ids in the place of names.
func (o *scanOptions) resolveAccounts(ctx context.Context, eng *engine.Engine) error {
	known, err := eng.Accounts(ctx)
	if err != nil {
		return err
	}
	ids, err := flags.AccountIDs(known, o.accounts)
	o.accounts = slices.Compact(slices.Sorted(slices.Values(ids)))
	return err
}

func (o *scanOptions) scanAWS(ctx context.Context, eng *engine.Engine, take func(live.Result) error) error {
	if deploy := eng.Config.Deploy; len(o.regions) == 0 && deploy.Region != "" && !o.organization {
		o.regions = deploy.WatchedRegions(string(deploy.Region))
	}
	cfg, err := o.cloud.Config(ctx, cmp.Or(o.regions...))
	if err != nil {
		return err
	}
	if len(o.regions) == 0 && !o.organization {
		o.regions = []string{cfg.Region}
	}
	caller, err := account.CallerOf(ctx, cfg)
	if err != nil {
		return err
	}
	names, err := o.chooseAccounts(ctx, caller)
	if err != nil {
		return err
	}
	o.regions = slices.Compact(slices.Sorted(slices.Values(o.regions)))
	where := text.Join(o.accounts)
	if o.organization {
		where = text.Count(len(o.accounts), "account")
	}
	o.io.Warn("Reading IAM and %s in %s.", cmp.Or(text.Join(o.regions), "every enabled region"), where)

	var done, resources atomic.Int64
	show := func() {
		o.io.Progress(fmt.Sprintf("%d of %s, %s", done.Load(), text.Count(len(o.accounts), "account"), text.Count(int(resources.Load()), "resource")))
	}
	return live.Tour{
		Reader: live.Reader{
			Now: time.Now, Unwatched: eng.Config.Unwatched, Kinds: eng.Config.Kubernetes.Kinds, Delegate: text.When(o.organization, caller.Account),
			Progress: func() { resources.Add(1); show() },
		},
		Reach:   func(id string) aws.Config { return caller.Reach(id, o.role) },
		Regions: o.regions,
		Take: func(p live.Place, result live.Result) error {
			for i, line := range result.Unread {
				result.Unread[i] = strings.Replace(line, p.Account, change.NamedAccount(p.Account, names[p.Account]), 1)
			}
			return take(result)
		},
		Done: func(string) { done.Add(1); show() },
	}.Run(ctx, o.accounts)
}

// chooseAccounts settles which are read, and returns the names of those that an organization lists.
func (o *scanOptions) chooseAccounts(ctx context.Context, caller account.Caller) (map[string]string, error) {
	names := map[string]string{}
	if o.organization {
		members, err := live.Members(ctx, caller.AWS)
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			o.accounts, names[member.ID] = append(o.accounts, member.ID), member.Name
		}
	}
	if len(o.accounts) == 0 {
		o.accounts = []string{caller.Account}
	}
	return names, nil
}

func (o *scanOptions) scanContexts(ctx context.Context, eng *engine.Engine, take func(live.Result) error) error {
	for _, name := range o.contexts {
		server, cluster, err := kubeconfig.Open(name)
		if err != nil {
			return err
		}
		into, err := o.newSurvey(ctx, eng, cluster, time.Now)
		if err != nil {
			return err
		}
		if into.Cluster == "" {
			return fmt.Errorf("context %s does not say which EKS cluster it is; name that with --cluster", name)
		}
		var result live.Result
		if err := server.List(ctx, into); err != nil {
			result.Unread = []string{"context " + name + ": " + err.Error()}
		}
		result.Listings = into.Listings()
		if err := cmp.Or(ctx.Err(), take(result)); err != nil {
			return err
		}
	}
	return nil
}

// newSurvey returns one for the place that the flags name or, where they do not, for a cluster.
func (o *scanOptions) newSurvey(ctx context.Context, eng *engine.Engine, in resource.Cluster, now func() time.Time) (*survey.Survey, error) {
	if named := resource.ParseCluster(o.cluster); named.Name != "" && (named.IsPlaced() || named.Name != in.Name) {
		in = named
	}
	in.Account, in.Region = cmp.Or(in.Account, cmp.Or(o.accounts...)), cmp.Or(in.Region, cmp.Or(o.regions...))
	into := &survey.Survey{Now: now, Account: in.Account, Region: in.Region, Cluster: in.Name, Kinds: eng.Config.Kubernetes.Kinds}
	return into, checkOneCluster(ctx, eng.Store, in)
}
