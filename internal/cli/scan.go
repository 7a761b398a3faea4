package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/spf13/cobra"

	"offtrail/internal/engine"
	"offtrail/internal/engine/namesake"
	"offtrail/internal/ledger"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/survey"
	"offtrail/internal/source/account"
	"offtrail/internal/source/live"
)

type scanFlags struct {
	regions, accounts []string
	role              string

	from    []string
	at      time.Time
	cluster string

	policy bool
}

func (a *app) scanCommand() *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Read what exists now, and compare it with the ledger",
		Long: `Read what exists now: IAM, clusters and their parts, trails, and what those depend
on, such as security groups and keys. It only reads.

What the ledger did not know becomes its baseline. What differs from the ledger,
with no record to explain it, is a change by an unknown actor: offtrail:Observed.
What cannot be read is named, nothing is concluded about it, and the exit status is 1.

--from takes what the AWS CLI or 'kubectl get -o json' printed, in place of calling AWS.`,
		Example: `  offtrail scan --region eu-west-1 --region eu-central-1
  offtrail scan --account 444455556666 --role ReadOnly
  offtrail scan --from events/account.json --at 2026-12-01T08:00:00Z
  offtrail scan --policy`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.policy {
				return a.printJSON(scanPolicy())
			}
			if err := f.check(a.now()); err != nil {
				return err
			}
			return a.scan(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.Var(list("regions", &f.regions, parseRegion), "region", "a `region` to read; repeatable (default the config's, or else the profile's)")
	flags.Var(list("ids", &f.accounts, parseAccount), "account", "the `id` of an account to read through --role; repeatable (default your own)")
	flags.StringVar(&f.role, "role", "", "the `name` of the role to assume in each --account")
	flags.StringArrayVar(&f.from, "from", nil, "a `file` of the AWS CLI's or kubectl's JSON, or -; repeatable")
	a.momentFlag(cmd, &f.at, "at", ago, "when the files were printed")
	flags.StringVar(&f.cluster, "cluster", "", "the ARN or `name` of the cluster that kubectl listed")
	flags.BoolVar(&f.policy, "policy", false, "print the IAM policy that a scan needs, and read nothing")
	return cmd
}

func (f scanFlags) check(now time.Time) error {
	switch fromFiles := len(f.from) > 0; {
	case fromFiles && f.at.IsZero():
		return errors.New("--from needs --at, the time at which the file was printed; 0s is now")
	case f.at.After(now.Add(time.Minute)):
		return fmt.Errorf("--at %s is yet to come; a time without a zone is UTC", f.at.Format(time.RFC3339))
	case fromFiles && (len(f.regions) > 1 || len(f.accounts) > 1 || f.role != ""):
		return errors.New("--from takes no --role, and at most one --account and --region, for resources that do not say where they are")
	case !fromFiles && (!f.at.IsZero() || f.cluster != ""):
		return errors.New("--at and --cluster are for --from; AWS is read as it is now, with all its clusters")
	case !fromFiles && (f.role == "") != (len(f.accounts) == 0):
		return errors.New("--account and --role go together; without them, your own account is read")
	case strings.HasPrefix(f.role, "arn:"):
		return errors.New("--role takes a name, with its path if it has one, and not an ARN")
	}
	return nil
}

type policyDocument struct {
	Version   string
	Statement []policyStatement
}

type policyStatement struct {
	Effect   string
	Action   []string
	Resource string
}

func scanPolicy() policyDocument {
	return policyDocument{"2012-10-17", []policyStatement{{"Allow", catalog.ScanActions(), "*"}}}
}

func (a *app) scan(ctx context.Context, f scanFlags) error {
	tuneCollector()
	return a.withEngine(ctx, create, judges, func(eng *engine.Engine) error {
		run := newIngestion(a)
		eng.Observe = run.observe
		var resources int
		var unread []string
		take := func(result live.Result) error {
			resources, unread = resources+result.Resources(), append(unread, result.Unread...)
			return eng.AddListings(ctx, result.Listings)
		}
		read := a.scanAWS
		if len(f.from) > 0 {
			read = a.scanFiles
		}
		err := read(ctx, f, eng, take)
		if err == nil {
			err = eng.Settle(ctx)
		}
		a.progress("")
		if err != nil {
			return err
		}
		run.concludeScan(resources)
		if len(unread) > 0 {
			return errors.New("nothing is concluded about what could not be read; 'offtrail scan --policy' prints what a scan needs:\n" + strings.Join(unread, "\n"))
		}
		return nil
	})
}

func (a *app) scanAWS(ctx context.Context, f scanFlags, eng *engine.Engine, take func(live.Result) error) error {
	deploy := eng.Config.Deploy
	if len(f.regions) == 0 && deploy.Region != "" {
		f.regions = deploy.WatchedRegions(string(deploy.Region))
	}
	cfg, err := a.aws(ctx, cmp.Or(f.regions...))
	if err != nil {
		return err
	}
	if len(f.regions) == 0 {
		f.regions = []string{cfg.Region}
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return fmt.Errorf("asking AWS who you are: %w\nSign in, or name a --profile that works.", err) //nolint:staticcheck,revive // A sentence for the user.
	}
	if len(f.accounts) == 0 {
		f.accounts = []string{aws.ToString(caller.Account)}
	}
	f.regions = slices.Compact(slices.Sorted(slices.Values(f.regions)))
	a.warn("Reading IAM and %s in %s.", text.Join(f.regions), text.Join(f.accounts))
	reader := live.Reader{Now: a.now, Unwatched: eng.Config.Unwatched, Progress: func(p live.Place, n int) { a.progress(p.String() + ": " + text.Count(n, "resource")) }}
	for _, id := range f.accounts {
		reach := cfg
		if f.role != "" {
			reach = account.Through(cfg, id, f.role)
		}
		for _, region := range append([]string{""}, f.regions...) {
			if err := take(reader.Read(ctx, reach, live.Place{Account: id, Region: region})); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// scanFiles reads every file before it stores any, since one may complete another.
func (a *app) scanFiles(ctx context.Context, f scanFlags, eng *engine.Engine, take func(live.Result) error) error {
	where := envelopeOf(f.cluster)
	where.Account = cmp.Or(where.Account, cmp.Or(f.accounts...))
	where.Region = cmp.Or(where.Region, cmp.Or(f.regions...))
	if err := checkOneCluster(ctx, eng.Store, resource.Cluster{Name: where.Cluster, Account: where.Account, Region: where.Region}); err != nil {
		return err
	}
	survey := &survey.Survey{
		Now: func() time.Time { return f.at }, Account: where.Account, Region: where.Region, Cluster: where.Cluster, Kinds: eng.Config.Kubernetes.Kinds,
	}
	for _, path := range f.from {
		content, err := a.readFile(ctx, path)
		if err != nil {
			return err
		}
		if err := live.ReadAnswers(survey, content); err != nil {
			return fmt.Errorf("%s: %w\nNothing was stored.", path, err) //nolint:staticcheck,revive // A sentence for the user.
		}
	}
	if survey.Unwatched > 0 {
		a.warn("Passed over %s of kinds that are not watched.", text.Count(survey.Unwatched, "object"))
	}
	return take(live.Result{Listings: survey.Listings()})
}

// checkOneCluster refuses a list that could be of any of several clusters, since nothing could be concluded from it.
func checkOneCluster(ctx context.Context, store ledger.Store, named resource.Cluster) error {
	known, _, err := namesake.Of(named.Name).Load(ctx, store)
	if matching := known.Matching(named); len(matching) > 1 {
		return fmt.Errorf("several clusters are named %s; give --cluster the ARN of one, such as %s", named.Name, matching[0])
	}
	return err
}
