package flags

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/incident"
	"offtrail/internal/ledger"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
	"offtrail/internal/source"
	"offtrail/internal/source/bucket"
	"offtrail/internal/source/parquet"
)

// Logs name the logs in which to look for what an incident's identities did besides making changes.
type Logs struct {
	Paths []string

	// stdin keeps standard input, since logs may have to be read again.
	stdin []byte
	// The rest is what the last reading found.
	mu       sync.Mutex
	records  int
	seen     record.Presences
	problems []string
}

// Add adds --logs.
func (l *Logs) Add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&l.Paths, "logs", nil, "also search these logs for the identities' reads: any `path` that ingest takes (repeatable)")
}

// Reader returns what reads them, or nil if none is named. cluster is the one that audit logs are of, where they do not say.
func (l *Logs) Reader(files *env.Files, q ledger.Query, cluster string) incident.Logs {
	if len(l.Paths) == 0 {
		return nil
	}
	return func(ctx context.Context, sieve incident.Sieve, take func([]*incident.Find)) error {
		logs, err := l.open(ctx, files, q)
		if err != nil {
			return err
		}
		l.records, l.seen, l.problems = 0, nil, nil
		return source.Pump[*incident.Find]{
			Parser: sieve, BatchSize: 500, Envelope: env.EnvelopeOf(cluster), Parquet: parquet.Rows,
			Store: func(_ context.Context, batch source.Batch[*incident.Find]) error {
				take(batch.Parsed)
				for p := range batch.Seen {
					l.seen.Add(p)
				}
				return nil
			},
			Problem:  func(err error) { l.note(0, err.Error()) },
			Finished: func(_ source.Log, tally source.Tally) { l.note(tally.Records) },
		}.Run(ctx, logs)
	}
}

func (l *Logs) open(ctx context.Context, files *env.Files, q ledger.Query) (source.Logs, error) {
	paths := slices.DeleteFunc(slices.Clone(l.Paths), func(path string) bool { return path == "-" })
	logs, err := files.Logs(ctx, paths, bucket.Selection{Since: q.Since, Until: q.Until})
	if err != nil || len(paths) == len(l.Paths) {
		return logs, err
	}
	if l.stdin == nil {
		l.stdin, err = files.Read(ctx, "-")
	}
	return source.Join(logs, source.Stream("standard input", bytes.NewReader(l.stdin))), err
}

func (l *Logs) note(records int, problems ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records, l.problems = l.records+records, append(l.problems, problems...)
}

// Extent says which reads were looked at, lest few be taken for none.
func (l *Logs) Extent() string {
	if len(l.Paths) == 0 {
		return "Reads were not looked at, since the ledger holds only writes. Give --logs the trail and the audit logs to see them."
	}
	var days []record.Day
	var accounts, clusters []string
	for p := range l.seen {
		days = append(days, p.Day)
		if p.Cluster != "" || p.Account == "" {
			clusters = text.Including(clusters, cmp.Or(p.Cluster, "an unnamed cluster"))
		} else {
			accounts = text.Including(accounts, p.Account)
		}
	}
	if len(days) == 0 {
		return "The logs held no records, so reads were not looked at."
	}
	slices.Sort(accounts)
	slices.Sort(clusters)
	return fmt.Sprintf("Reads were looked for in %s, of %s, from %s and %s.", text.Count(l.records, "record"),
		evidence.Days{From: slices.Min(days), To: slices.Max(days)},
		cmp.Or(text.Listed("the trails of", accounts), "no trail"), cmp.Or(text.Listed("the audit logs of", clusters), "no audit log"))
}

// Err names what could not be read.
func (l *Logs) Err() error {
	const shown = 20
	if len(l.problems) == 0 {
		return nil
	}
	return fmt.Errorf("%s in --logs could not be read, so reads may be missing:\n%s",
		text.Count(len(l.problems), "place"), strings.Join(l.problems[:min(len(l.problems), shown)], "\n"))
}
