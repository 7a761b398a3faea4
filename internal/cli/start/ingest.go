package start

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/load"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/source"
	"offtrail/internal/source/account"
	"offtrail/internal/source/bucket"
	"offtrail/internal/source/history"
	"offtrail/internal/source/parquet"
)

// inputs is what an ingest is to read.
type inputs struct {
	paths        []string
	history      bool
	force        bool
	audit        bool
	clusters     []string
	role         string
	since, until time.Time
	regions      []string
}

type ingestOptions struct {
	io     *env.IO
	ledger *env.Ledger
	cloud  *env.Cloud
	files  *env.Files

	from inputs
}

func ingestCommand(e *env.Env) *cobra.Command {
	o := &ingestOptions{io: e.IO, ledger: e.Ledger, cloud: e.Cloud, files: e.Files}
	cmd := &cobra.Command{
		Use:   "ingest [PATH...]",
		Short: "Read logs, judge their changes and store them",
		Long: `Read logs, judge their changes and store them. Prints the gravest alerts and a tally.

A PATH is a file, a folder, s3://BUCKET/PREFIX, or - for standard input. Formats
are recognised by content: a trail's files, exports from Athena, CloudTrail Lake,
Logs Insights, Security Lake or a SIEM, and archives of them. --history
reads CloudTrail's event history, which needs no trail. --audit-logs reads clusters'
audit logs from CloudWatch Logs. --since, --until and --region say what to fetch from AWS.

Reading a record again changes nothing, so it is safe to interrupt and run again.
A file or object that was read to the end is skipped, unless it has
changed or you give --force.
If part of the input is unreadable, the rest is stored and the exit status is 1.

A local ledger remembers the config that it is given, and uses that when it is
given none. A deployed ledger is judged by its deployed config. There, an imported
change is never published to SNS. A change that arrived live is, if an imported
record shows that it should have alerted, as when a person was behind its session.`,
		Example: `  offtrail ingest ./AWSLogs
  zcat trail.json.gz | offtrail ingest -
  offtrail ingest s3://acme-trail --since 7d --region eu-west-1
  offtrail ingest --audit-logs --since 7d
  offtrail ingest --history --since 2h --profile prod`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			o.from.paths = paths
			if len(paths) == 0 && !o.from.history && !o.from.audit {
				if file, ok := o.io.In.(*os.File); ok && term.IsTerminal(int(file.Fd())) { //nolint:gosec // A descriptor fits an int.
					return errors.New("ingest needs a file, a folder, s3://BUCKET, --history, or records on standard input")
				}
				o.from.paths = []string{"-"}
			}
			if err := o.from.check(); err != nil {
				return err
			}
			return o.ingest(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&o.from.history, "history", false, "read CloudTrail's event history (the last 90 days)")
	cmd.Flags().BoolVar(&o.from.force, "force", false, "read every log, even those that this ledger has read before")
	cmd.Flags().BoolVar(&o.from.audit, "audit-logs", false, "read the audit logs of the clusters that the ledger knows, or of each --cluster")
	cmd.Flags().Var(flags.List("names", &o.from.clusters, flags.ParseName), "cluster", "the `name` or ARN of the cluster whose audit logs these are, where they do not say")
	cmd.Flags().Var(flags.Single("name", &o.from.role, flags.ParseRole), "role", "the `name` of the role that --audit-logs assumes in other accounts (default "+account.DefaultRole+")")
	flags.AddMoment(cmd, &o.from.since, "since", flags.Ago, "fetch from this time on")
	flags.AddMoment(cmd, &o.from.until, "until", flags.Ago, "fetch up to this time")
	cmd.Flags().Var(flags.List("regions", &o.from.regions, flags.ParseRegion), "region",
		"a `region` to fetch, besides IAM's home region; repeatable (default: all in a bucket, the profile's for --history)")
	return cmd
}

func (from inputs) hasBucket() bool { return slices.ContainsFunc(from.paths, env.InBucket) }

func (from inputs) check() error {
	switch narrowed := !from.since.IsZero() || !from.until.IsZero() || len(from.regions) > 0; {
	case from.audit && from.since.IsZero():
		return errors.New("--audit-logs needs --since, such as --since 7d")
	case !from.audit && from.role != "":
		return errors.New("--role is for --audit-logs; for anything else, name a --profile")
	case !from.audit && len(from.clusters) > 1:
		return errors.New("--cluster names the one cluster whose logs these are; ingest each cluster's by themselves")
	case narrowed && !from.history && !from.audit && !from.hasBucket():
		return errors.New("--since, --until and --region are for s3://, --history and --audit-logs; files are read whole, so give these to 'offtrail changes' afterwards")
	case from.history && from.since.IsZero():
		return errors.New("--history needs --since, such as --since 2h; AWS gives out at most 100 events a second")
	case !from.until.IsZero() && from.until.Before(from.since):
		return errors.New("--until is before --since; a duration counts back from now, as in --since 7d --until 2d")
	}
	return nil
}

func (o *ingestOptions) ingest(ctx context.Context) error {
	env.TuneCollector()
	run := newIngestion(o.io, o.ledger.Name)
	sources, err := o.sources(ctx, run)
	if err != nil {
		return err
	}
	return o.ledger.WithEngine(ctx, env.Create, env.Judges, func(eng *engine.Engine) error {
		eng.Observe = run.observe
		pump := source.Pump[*event.Event]{
			Parser: event.NewParser(eng.Config), Envelope: env.EnvelopeOf(o.from.assumedCluster()), Parquet: parquet.Rows, Problem: run.problem, Finished: run.finished,
		}
		if o.from.audit {
			logs, err := o.auditLogs(ctx, eng)
			if err != nil {
				return err
			}
			sources, pump.Readers = append(sources, logs), auditReaders
		}
		opts := load.Options{Cluster: o.from.assumedCluster(), Force: o.from.force}
		defer o.countAside(ctx, opts.Memory(eng), run)()

		marker := coverage.Load{Command: o.from.command(), Began: time.Now().UTC()}
		err := marker.During(ctx, eng.Store, func() error {
			return eng.InBulk(ctx, func() (err error) {
				run.skippedLogs, err = load.Logs(ctx, eng, pump, source.Join(sources...), opts)
				return err
			})
		})
		return run.conclude(err, len(eng.Config.Pipelines) > 0)
	})
}

func (o *ingestOptions) sources(ctx context.Context, in *ingestion) ([]source.Logs, error) {
	from := o.from
	logs, err := o.files.Logs(ctx, from.paths, bucket.Selection{Since: from.since, Until: from.until, Regions: from.regions, Skipped: in.skipFolder})
	if err != nil || !from.history {
		return []source.Logs{logs}, err
	}
	cfg, err := o.cloud.Config(ctx, cmp.Or(from.regions...))
	if err != nil {
		return nil, err
	}
	if time.Since(from.since) > history.Retention+time.Minute {
		in.Warn("The event history goes back only 90 days. For anything older, ingest the trail's bucket.")
	}
	regions := resource.WithHomeRegions(append(from.regions, cfg.Region)...)
	in.Warn("Reading the event history of %s.", strings.Join(regions, ", "))
	return []source.Logs{logs, history.New(cfg, regions...).Logs(ctx, history.Changes(from.since, from.until)...)}, nil
}

// countAside lists the logs a second time for the progress line, since a load lists no further ahead than it has memory for.
// It returns what stops that.
func (o *ingestOptions) countAside(ctx context.Context, memory *load.Memory, in *ingestion) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var counting sync.WaitGroup
	if from := o.from; o.io.Err.Styled && !from.history && !from.audit && !slices.Contains(from.paths, "-") {
		counting.Go(func() {
			logs, err := o.files.Logs(ctx, from.paths, bucket.Selection{Since: from.since, Until: from.until, Regions: from.regions})
			if err == nil {
				in.expect(memory.Count(ctx, logs))
			}
		})
	}
	return func() {
		cancel()
		counting.Wait()
	}
}

// command names the load by what it reads. Its period is left out, since that is mostly counted back from now.
func (from inputs) command() string {
	words := []string{"offtrail", "ingest"}
	for _, path := range from.paths {
		if absolute, err := filepath.Abs(path); err == nil && path != "-" && !env.InBucket(path) {
			path = absolute
		}
		words = append(words, text.ShellWord(path))
	}
	slices.Sort(words[2:])
	return text.Clip(strings.Join(words, " "), 1000) + text.When(from.history, " --history") + text.When(from.audit, " --audit-logs")
}

// assumedCluster is the one that an audit event is taken to be of, if nothing says.
func (from inputs) assumedCluster() string { return text.When(!from.audit, cmp.Or(from.clusters...)) }
