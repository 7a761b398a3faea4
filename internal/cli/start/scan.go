package start

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/engine"
	"offtrail/internal/engine/namesake"
	"offtrail/internal/ledger"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/survey"
	"offtrail/internal/source"
	"offtrail/internal/source/account"
	"offtrail/internal/source/live"
)

type scanOptions struct {
	io     *env.IO
	ledger *env.Ledger
	cloud  *env.Cloud
	files  *env.Files

	regions, accounts []string
	role              string

	from    []string
	at      time.Time
	cluster string

	policy bool
}

func scanCommand(e *env.Env) *cobra.Command {
	o := &scanOptions{io: e.IO, ledger: e.Ledger, cloud: e.Cloud, files: e.Files}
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
			if o.policy {
				return o.io.PrintJSON(scanPolicy())
			}
			if err := o.check(time.Now()); err != nil {
				return err
			}
			return o.scan(cmd.Context())
		},
	}
	set := cmd.Flags()
	set.Var(flags.List("regions", &o.regions, flags.ParseRegion), "region", "a `region` to read; repeatable (default the config's, or else the profile's)")
	set.Var(flags.List("ids", &o.accounts, flags.ParseAccount), "account", "the `id` of an account to read through --role; repeatable (default your own)")
	set.StringVar(&o.role, "role", "", "the `name` of the role to assume in each --account")
	set.StringArrayVar(&o.from, "from", nil, "a `file` of the AWS CLI's or kubectl's JSON or YAML, a folder or archive of them, or -; repeatable")
	flags.AddMoment(cmd, &o.at, "at", flags.Ago, "when the files were printed")
	set.StringVar(&o.cluster, "cluster", "", "the ARN or `name` of the cluster that kubectl listed")
	set.BoolVar(&o.policy, "policy", false, "print the IAM policy that a scan needs, and read nothing")
	return cmd
}

func (f *scanOptions) check(now time.Time) error {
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

func (o *scanOptions) scan(ctx context.Context) error {
	env.TuneCollector()
	return o.ledger.WithEngine(ctx, env.Create, env.Judges, func(eng *engine.Engine) error {
		run := newIngestion(o.io, o.ledger.Name)
		eng.Observe = run.observe
		var resources int
		var unread []string
		take := func(result live.Result) error {
			resources, unread = resources+result.Resources(), append(unread, result.Unread...)
			for _, gap := range result.Gaps {
				o.io.Warn("%s.", gap)
			}
			return eng.AddListings(ctx, result.Listings)
		}
		read := o.scanAWS
		if len(o.from) > 0 {
			read = o.scanFiles
		}
		err := read(ctx, eng, take)
		if err == nil {
			err = eng.Settle(ctx)
		}
		o.io.Progress("")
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

func (o *scanOptions) scanAWS(ctx context.Context, eng *engine.Engine, take func(live.Result) error) error {
	deploy := eng.Config.Deploy
	if len(o.regions) == 0 && deploy.Region != "" {
		o.regions = deploy.WatchedRegions(string(deploy.Region))
	}
	cfg, err := o.cloud.Config(ctx, cmp.Or(o.regions...))
	if err != nil {
		return err
	}
	if len(o.regions) == 0 {
		o.regions = []string{cfg.Region}
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return fmt.Errorf("asking AWS who you are: %w\nSign in, or name a --profile that works.", err) //nolint:staticcheck,revive // A sentence for the user.
	}
	if len(o.accounts) == 0 {
		o.accounts = []string{aws.ToString(caller.Account)}
	}
	o.regions = slices.Compact(slices.Sorted(slices.Values(o.regions)))
	o.io.Warn("Reading IAM and %s in %s.", text.Join(o.regions), text.Join(o.accounts))
	reader := live.Reader{Now: time.Now, Unwatched: eng.Config.Unwatched, Progress: func(p live.Place, n int) { o.io.Progress(p.String() + ": " + text.Count(n, "resource")) }}
	for _, id := range o.accounts {
		reach := cfg
		if o.role != "" {
			reach = account.Through(cfg, id, o.role)
		}
		for _, region := range append([]string{""}, o.regions...) {
			if err := take(reader.Read(ctx, reach, live.Place{Account: id, Region: region})); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// scanFiles reads every file before it stores any, since one may complete another.
func (o *scanOptions) scanFiles(ctx context.Context, eng *engine.Engine, take func(live.Result) error) error {
	where := env.EnvelopeOf(o.cluster)
	where.Account = cmp.Or(where.Account, cmp.Or(o.accounts...))
	where.Region = cmp.Or(where.Region, cmp.Or(o.regions...))
	if err := checkOneCluster(ctx, eng.Store, resource.Cluster{Name: where.Cluster, Account: where.Account, Region: where.Region}); err != nil {
		return err
	}
	survey := &survey.Survey{
		Now: func() time.Time { return o.at }, Account: where.Account, Region: where.Region, Cluster: where.Cluster, Kinds: eng.Config.Kubernetes.Kinds,
	}
	for _, path := range o.from {
		if err := o.readListings(ctx, survey, path); err != nil {
			return fmt.Errorf("%w\nNothing was stored.", err) //nolint:staticcheck,revive // A sentence for the user.
		}
	}
	if err := survey.Join(); err != nil {
		return err
	}
	if survey.Unwatched > 0 {
		o.io.Warn("Passed over %s of kinds that are not watched.", text.Count(survey.Unwatched, "object"))
	}
	listings := survey.Listings()
	if err := o.doubtNarrowed(ctx, eng, listings); err != nil {
		return err
	}
	return take(live.Result{Listings: listings})
}

// checkOneCluster refuses a list that could be of any of several clusters, since nothing could be concluded from it.
func checkOneCluster(ctx context.Context, store ledger.Store, named resource.Cluster) error {
	known, _, err := namesake.Of(named.Name).Load(ctx, store)
	if matching := known.Matching(named); len(matching) > 1 {
		return fmt.Errorf("several clusters are named %s; give --cluster the ARN of one, such as %s", named.Name, matching[0])
	}
	return err
}

func (o *scanOptions) readListings(ctx context.Context, into *survey.Survey, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		content, err := o.files.Read(ctx, path)
		if err != nil {
			return err
		}
		return live.ReadAnswers(into, path, bytes.NewReader(content))
	}
	for file, err := range source.Files(path) {
		if err != nil {
			return err
		}
		if err := o.readListings(ctx, into, file.Name); err != nil {
			return err
		}
	}
	return nil
}

// doubtNarrowed takes none of a cluster's lists for whole if one shows that a selector narrowed it.
func (o *scanOptions) doubtNarrowed(ctx context.Context, eng *engine.Engine, listings []survey.Listing) error {
	for _, l := range listings {
		lacking, err := eng.LacksBuiltIn(ctx, l)
		if err != nil {
			return err
		}
		if lacking == "" {
			continue
		}
		o.io.Warn("The list lacks %s, which Kubernetes keeps, so it was narrowed. Nothing is concluded about what it leaves out.", text.Line(lacking))
		for i := range listings {
			listings[i].Whole = listings[i].Whole && !resource.IsObject(listings[i].Scope)
		}
		return nil
	}
	return nil
}
