package start

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"offtrail/internal/alert"
	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/source"
)

const (
	alertsShown   = 5
	problemsShown = 50
)

// ingestion keeps the score of one ingest, and tells the user.
type ingestion struct {
	*env.IO
	ledgerName string
	mu         sync.Mutex

	read                     source.Tally
	logs, problems           int
	skippedFolders           int
	skippedLogs              int
	repeats, revised, alerts int
	changes, withdrawn       int
	origins                  map[change.Origin]int
	// stored has the ids of the new changes, to tell their revisions from older changes'.
	stored  idSet
	gravest []*change.Change
	// began is when the reading did, and expected how many logs there are to read, once that is known.
	began    time.Time
	expected int
	drawn    time.Time // when the progress line was, if it is showing
}

func newIngestion(streams *env.IO, ledgerName string) *ingestion {
	return &ingestion{IO: streams, ledgerName: ledgerName, origins: map[change.Origin]int{}, began: time.Now()}
}

func (in *ingestion) observe(u engine.Update) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch ours := u.Old != nil && !u.Repeat && in.stored.has(u.New.ID); {
	case u.Repeat:
		in.repeats++
		return
	case u.Withdrawn() && ours:
		in.count(u.Old, -1)
	case u.Withdrawn():
		in.withdrawn++
	case u.Old == nil:
		in.stored.add(u.New.ID)
		in.count(u.New, 1)
	case ours:
		in.count(u.Old, -1)
		in.count(u.New, 1)
	default:
		in.revised++
		if u.Old.Alert {
			return
		}
	}
	if u.Old != nil {
		in.gravest = slices.DeleteFunc(in.gravest, func(c *change.Change) bool { return c.ID == u.New.ID })
	}
	if u.New.Alert {
		at, _ := slices.BinarySearchFunc(in.gravest, u.New, func(a, b *change.Change) int {
			return cmp.Or(cmp.Compare(b.Severity, a.Severity), b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID))
		})
		// More are kept than shown, since a later record may clear some.
		in.gravest = slices.Insert(in.gravest, at, u.New)
		in.gravest = in.gravest[:min(len(in.gravest), 10*alertsShown)]
	}
	in.progress()
}

func (in *ingestion) count(c *change.Change, n int) {
	in.changes += n
	in.origins[c.Origin] += n
	if c.Alert {
		in.alerts += n
	}
}

func (in *ingestion) problem(err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.problems++
	if in.problems <= problemsShown {
		in.notice("%v", err)
	}
}

func (in *ingestion) finished(log source.Log, tally source.Tally) {
	name := log.Name
	in.mu.Lock()
	defer in.mu.Unlock()
	in.logs++
	if in.read.Lacks.With(tally.Lacks.List()...) != in.read.Lacks {
		in.notice("%s: %s", name, partialNotice(tally))
	}
	if tally.Clusterless > 0 && in.read.Clusterless == 0 {
		in.notice("%s: nothing here names the cluster of its audit events. Give --cluster, or export the log group's name (@log) beside them.", name)
	}
	in.read.Add(tally)
	passed := counted(amount{tally.Strangers, "unrecognised JSON object"}, amount{tally.Texts, "plain-text message"}, amount{tally.Controls, "control message"})
	switch {
	case tally.Deliveries > 0:
		in.notice("%s: passed over %s; those name a log but hold no records, so ingest s3://BUCKET/PREFIX instead", name, text.Count(tally.Deliveries, "S3 delivery notification"))
	case tally.Records > 0 || tally.Problems > 0:
		if tally.Strangers+tally.Texts > 0 {
			remedy := text.When(tally.Lookalikes > 0, "; some look like a log's rows without their record, so "+source.WhatToExport)
			in.notice("%s: passed over %s%s", name, passed, remedy)
		}
	case passed != "":
		in.notice("%s: holds no records, only %s", name, passed)
	case tally.Digests+tally.Insights == 0 && !log.Filtered: // Those are counted at the end, since a trail has thousands.
		in.notice("%s: holds no records", name)
	}
	in.progress()
}

// partialNotice says what an export lacked, and how to get it.
func partialNotice(tally source.Tally) string {
	lacks := tally.Lacks.List()
	words := fmt.Sprintf("%s partial: the export lacks %s, or has text there that can be read in two ways. ",
		text.Count(tally.Partial, "record")+text.When(tally.Partial == 1, " is")+text.When(tally.Partial > 1, " are"), strings.Join(lacks, ", "))
	words += "Select every column, with structs as JSON, or ingest the console's JSON download, the trail or --history; "
	if slices.Contains(lacks, "eventID") || slices.Contains(lacks, "auditID") {
		return words + "without an id, a full record is stored beside its row, so use a new ledger for those."
	}
	return words + "full records then replace these."
}

func (in *ingestion) skipFolder(string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.skippedFolders++
}

type amount struct {
	n    int
	noun string
}

// counted lists the amounts that are not zero.
func counted(amounts ...amount) string {
	var parts []string
	for _, c := range amounts {
		if c.n > 0 {
			parts = append(parts, text.Count(c.n, c.noun))
		}
	}
	return strings.Join(parts, ", ")
}

func (in *ingestion) notice(format string, args ...any) {
	in.clearProgress()
	in.Warn(format, args...)
}

func (in *ingestion) progress() {
	if now := time.Now(); in.Err.Styled && now.Sub(in.drawn) > 100*time.Millisecond {
		in.drawn = now
		in.Progress(in.progressLine(now))
	}
}

func (in *ingestion) progressLine(now time.Time) string {
	found := text.Count(in.read.Records, "record") + ", " + text.Count(in.changes, "change")
	if in.logs == 0 || in.expected < in.logs {
		return text.Count(in.logs, "log") + ", " + found
	}
	left := now.Sub(in.began) / time.Duration(in.logs) * time.Duration(in.expected-in.logs)
	return fmt.Sprintf("%d of %s, %s, about %s left", in.logs, text.Count(in.expected, "log"), found, left.Round(time.Second))
}

func (in *ingestion) expect(logs int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.expected = logs
}

func (in *ingestion) clearProgress() {
	if !in.drawn.IsZero() {
		in.drawn = time.Time{}
		_, _ = fmt.Fprint(in.Err, "\r\x1b[K")
	}
}

// conclude prints the gravest alerts and the tally, and returns the command's error.
func (in *ingestion) conclude(err error, hasPipelines bool) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.printGravest(in.tally(err != nil))
	if skipped := counted(amount{in.read.Digests, "digest"}, amount{in.read.Insights, "Insights event"}); skipped != "" {
		in.Warn("Skipped %s: they record no calls.", skipped)
	}
	if in.skippedLogs > 0 {
		in.Warn("Skipped %s that this ledger has already read; --force reads everything.", text.Count(in.skippedLogs, "unchanged log"))
	}
	if in.skippedFolders > 0 {
		in.Warn("Skipped %s of digests, Insights or other services' logs.", text.Count(in.skippedFolders, "S3 folder"))
	}
	if in.origins[change.Manual] > 0 && !hasPipelines {
		in.Warn("No pipelines are configured, so nothing counts as one. 'offtrail init' proposes a config.")
	}
	if err == nil && in.problems+in.read.Records+in.skippedLogs == 0 && in.read.Texts+in.read.Deliveries > 0 {
		return errors.New("none of this holds a record; " + source.WhatToExport)
	}
	if err == nil && in.problems > 0 {
		unlisted := ""
		if in.problems > problemsShown {
			unlisted = fmt.Sprintf(" (the first %d are listed)", problemsShown)
		}
		return fmt.Errorf("%s could not be read%s; everything else is stored", text.Count(in.problems, "place"), unlisted)
	}
	return err
}

func (in *ingestion) tally(cutShort bool) string {
	line := fmt.Sprintf("Read %s in %s: %s", text.Count(in.read.Records, "record"), text.Count(in.logs, "log"), text.Count(in.changes, "new change"))
	if cutShort { // A log's records are counted only at its end.
		line = "Stopped early, with " + text.Count(in.changes, "new change")
	}
	var origins []string
	for _, origin := range change.Origins {
		if n := in.origins[origin]; n > 0 {
			origins = append(origins, fmt.Sprintf("%d %s", n, origin))
		}
	}
	if len(origins) > 0 {
		line += " (" + strings.Join(origins, ", ") + "), " + text.Count(in.alerts, "alert")
	}
	if in.repeats > 0 {
		line += fmt.Sprintf("; %d already stored", in.repeats)
	}
	return line + in.revisions() + "."
}

func (in *ingestion) revisions() (words string) {
	if in.revised > 0 {
		words += "; " + text.Count(in.revised, "earlier change") + " revised"
	}
	if in.withdrawn > 0 {
		words += "; " + text.Count(in.withdrawn, "observation") + " explained, and withdrawn"
	}
	return words
}

func (in *ingestion) printGravest(tally string) {
	in.clearProgress()
	shown := in.gravest[:min(len(in.gravest), alertsShown)]
	for _, c := range shown {
		in.Print(display.Headline(in.Out, c) + alert.Details(c) + alert.Line("More", alert.ShowCommand(c.ID, in.ledgerName)) + "\n")
	}
	in.Say("%s", tally)
	if in.alerts > len(shown) {
		in.Warn("The %d gravest alerts are above. To list every change: %s", len(shown), alert.Command(in.ledgerName, "changes"))
	}
}
