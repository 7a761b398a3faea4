package start

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"offtrail/internal/cli/env"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/iac/restore"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/survey"
	"offtrail/internal/source/live"
)

// recent is how old a listing may be, for what it shows to be news.
const recent = time.Hour

// scanning stores what one scan finds, and keeps its score.
type scanning struct {
	*ingestion
	eng *engine.Engine
	// heard has the sites that send to a deployed ledger. It is nil for any other.
	heard map[heartbeat.Site]time.Time

	resources    int
	unread, gaps []string
}

func (o *scanOptions) begin(ctx context.Context, eng *engine.Engine) (s *scanning, err error) {
	s = &scanning{ingestion: newIngestion(o.io, o.ledger.Name), eng: eng}
	eng.Observe, eng.WayBack = s.observe, restore.ForAlert
	if o.ledger.IsDeployed() {
		s.heard, err = heartbeat.Monitor{Store: eng.Store, Now: time.Now}.Heard(ctx)
	}
	return s, err
}

func (s *scanning) take(ctx context.Context, result live.Result) error {
	s.resources += result.Resources()
	s.unread, s.gaps = append(s.unread, result.Unread...), append(s.gaps, result.Gaps...)
	var news, history []survey.Listing
	for _, l := range result.Listings {
		if s.isNews(l) {
			news = append(news, l)
		} else {
			history = append(history, l)
		}
	}
	announcing := *s.eng
	announcing.Live = true
	return errors.Join(s.eng.AddListings(ctx, history), announcing.AddListings(ctx, news))
}

// isNews reports whether the deployed function would announce what a listing shows.
// Where the hub gets no records, every change would seem to have none.
func (s *scanning) isNews(l survey.Listing) bool {
	if s.heard == nil || time.Since(l.Time) > recent {
		return false
	}
	in := resource.Cluster{Account: l.Account, Region: resource.Region(l.Scope)}
	if object, isObject := resource.ParseObject(l.Scope); isObject {
		in.Name, in.Region = object.Cluster, l.Region
	}
	cfg := s.eng.Config
	return heartbeat.Watches(cfg, s.heard, in, resource.HomeRegion(cmp.Or(string(cfg.Deploy.Region), l.Region)))
}

// conclude prints the score, and returns the command's error.
func (s *scanning) conclude(ctx context.Context, gate bool) error {
	slices.Sort(s.gaps)
	slices.Sort(s.unread)
	found := "no new difference from the ledger"
	if s.changes > 0 {
		found = text.Count(s.changes, "change") + " that no record explains, " + text.Count(s.alerts, "alert")
	}
	s.printGravest("Scanned " + text.Count(s.resources, "resource") + ": " + found + s.revisions() + ".")
	for _, gap := range s.gaps {
		s.Warn("%s.", gap)
	}
	var unread error
	if len(s.unread) > 0 {
		unread = errors.New("nothing is concluded about what could not be read; 'offtrail scan --policy' prints what a scan needs:\n" + strings.Join(s.unread, "\n"))
	}
	if !gate || unread != nil && s.changes == 0 {
		return unread
	}
	assessed, err := evidence.Check(ctx, s.eng, evidence.Question{})
	if err != nil {
		return err
	}
	for _, line := range s.unread {
		assessed.Lacks = append(assessed.Lacks, evidence.Lack{What: line, Remedy: "nothing is concluded about that"})
	}
	if len(s.gaps) > 0 {
		assessed.Lacks = append(assessed.Lacks, evidence.Lack{What: "Something is closed to the scan", Remedy: "the lines above say how to open it"})
	}
	return s.Tell(assessed, env.Answer{Gates: true, Found: s.changes > 0})
}
