package sweep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/metric"
	"offtrail/internal/model/resource"
	"offtrail/internal/record"
	"offtrail/internal/rules/origin"
	"offtrail/internal/source"
	"offtrail/internal/source/auditlog"
	"offtrail/internal/source/history"
)

const (
	// settleTime is how long the event history is given to become complete.
	settleTime = 15 * time.Minute
	// overlap is read twice, for events that came later still.
	overlap = 2 * time.Minute
	// A run reads one span. It is shortened where an account is too busy for it
	// to be read in time, and lengthened again to catch up after an outage.
	usualSpan, shortestSpan, longestSpan = 5 * time.Minute, 30 * time.Second, 6 * time.Hour
)

// checkpoint is how far a region's event history, or a cluster's audit log, has been compared with the ledger.
type checkpoint struct {
	Until time.Time     `json:"until"`
	Span  time.Duration `json:"span"`
}

const checkpoints ledger.Topic[checkpoint] = ledger.Checkpoints

// heal feeds in the events that EventBridge or a subscription did not deliver. Each region has a rate limit of its own.
func (s *Sweep) heal(ctx context.Context) error {
	var regions errgroup.Group
	for _, p := range s.ownPlaces() {
		regions.Go(func() error { return s.healPlace(ctx, p) })
	}
	return regions.Wait()
}

func (s *Sweep) healPlace(ctx context.Context, p place) error {
	var logs errgroup.Group
	if p.forwards {
		key := checkpoints.Of(p.Account, p.Region).Own()
		if p.Account == s.Hub.Account {
			key = checkpoints.Of(p.Region).Own()
		}
		logs.Go(func() error {
			return s.advance(ctx, p.String(), key, func(since, until time.Time) error { return s.compare(ctx, p, since, until) })
		})
	}
	audit := auditlog.New(p.aws, p.Region, s.Engine.Config.Kubernetes.Kinds)
	for _, listed := range s.clustersIn(p) {
		cluster := resource.Cluster{Name: listed.Name, Account: p.Account, Region: p.Region}
		logs.Go(func() error {
			err := s.advance(ctx, cluster.String(), checkpoints.Of(cluster.String()).Own(), func(since, until time.Time) error {
				return s.feed(ctx, source.Just(audit.Writes(cluster, since, until)))
			})
			if errors.Is(err, auditlog.ErrNoLog) {
				return nil // A probe reports that.
			}
			return err
		})
	}
	return logs.Wait()
}

// advance has the next span of a log compared with the ledger.
func (s *Sweep) advance(ctx context.Context, name string, key ledger.Key[checkpoint], compare func(since, until time.Time) error) error {
	now := s.Engine.Now()
	at, known, err := key.Load(ctx, s.Engine.Store)
	if err != nil {
		return err
	}
	save := func() error {
		return ledger.Update(context.WithoutCancel(ctx), s.Engine.Store, func(tx *ledger.Tx) { key.Put(tx, at) })
	}
	if !known { // What happened before offtrail was there is history, and must not alert.
		at = checkpoint{now.Add(overlap), usualSpan}
		return save()
	}
	behind := now.Add(-settleTime).Sub(at.Until)
	if behind < min(at.Span, usualSpan) {
		return nil
	}
	span := min(at.Span, behind)
	switch err := compare(at.Until.Add(-min(overlap, span)), at.Until.Add(span)); {
	case err == nil:
		at = checkpoint{at.Until.Add(span), min(2*span, longestSpan)}
	case ranOutOfTime(ctx) && span > shortestSpan:
		at.Span = max(span/4, shortestSpan)
	default:
		return fmt.Errorf("healing %s: %w", name, err)
	}
	if behind > 2*time.Hour {
		s.Log.Warn("healing is behind", "place", name, "behind", behind.String())
	}
	return save()
}

// ranOutOfTime allows for the rate limiter, which gives up just before the deadline.
func ranOutOfTime(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < time.Second
}

func (s *Sweep) compare(ctx context.Context, p place, since, until time.Time) error {
	client := history.New(p.aws, p.Region)
	if err := s.feed(ctx, client.Logs(ctx, history.Query{Since: since, Until: until, Filter: history.Writes()})); err != nil {
		return err
	}
	// Sessions are many, so only those are read that a change is waiting for. Each may show that another is missing.
	asked := map[history.Query]bool{}
	for {
		queries, err := s.missingSessions(ctx, p.Account, since, until)
		queries = slices.DeleteFunc(queries, func(q history.Query) bool {
			repeat := asked[q]
			asked[q] = true
			return repeat
		})
		if err != nil || len(queries) == 0 {
			return err
		}
		if err := s.feed(ctx, client.Logs(ctx, queries...)); err != nil {
			return err
		}
	}
}

// missingSessions returns the searches of an account's history that would trace a span's changes. A session may have begun hours before.
func (s *Sweep) missingSessions(ctx context.Context, account string, since, until time.Time) (queries []history.Query, _ error) {
	for entries, err := range ledger.Entries(ctx, s.Engine.Store, ledger.Query{Since: since, Until: until}) {
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			for _, missing := range entry.Context.Lineage.Missing() {
				if missing.Account == account {
					queries = append(queries, searchesFor(missing.Time, entry.Change.Time)...)
				}
			}
		}
	}
	return queries, nil
}

// searchesFor returns those for a session that began at a time or, if its change does not say when, in the hour before that.
func searchesFor(began, changed time.Time) (queries []history.Query) {
	if !began.IsZero() {
		return []history.Query{{Since: began.Add(-origin.Skew).UTC(), Until: began.Add(origin.Skew).UTC(), Filter: history.Sessions()}}
	}
	// Whole quarters of an hour let many changes share their searches.
	until := changed.UTC().Truncate(15 * time.Minute).Add(15 * time.Minute)
	for _, call := range origin.AssumeCalls {
		queries = append(queries, history.Query{Since: until.Add(-time.Hour), Until: until, Filter: history.Named(call)})
	}
	return queries
}

// feed adds what the ledger lacks, a log at a time. What it has, even by import, is left alone.
func (s *Sweep) feed(ctx context.Context, logs source.Logs) error {
	var found []*event.Event
	var seen record.Presences
	reader := source.Reader{
		Presence: seen.Add,
		Filter:   s.Parser, Record: s.Parser.AppendTo(&found),
		Problem: func(err error) { s.Log.Error("unreadable event", "error", err) },
	}
	for log, err := range logs {
		if err != nil {
			return err
		}
		content, err := log.Open(ctx)
		if err != nil {
			return err
		}
		// A log that breaks off must be asked for again, and an event that cannot be read must not.
		whole, err := io.ReadAll(content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
		found, reader.Envelope = nil, log.Envelope
		reader.Read(log.Name, bytes.NewReader(whole))
		if err := s.addMissing(ctx, found); err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), coverage.Note(ctx, s.Engine.Store, coverage.Of(seen)))
}

func (s *Sweep) addMissing(ctx context.Context, events []*event.Event) error {
	var ids []string
	for _, e := range events {
		if e.IsChange() {
			ids = append(ids, e.ID())
		}
	}
	stored, _, err := s.Engine.Store.Read(ctx, ids, nil)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(events, func(e *event.Event) bool {
		return slices.ContainsFunc(stored, func(entry ledger.Entry) bool { return entry.Change.ID == e.ID() && !entry.Change.Partial })
	})
	eng := *s.Engine
	eng.Observe = func(u engine.Update) {
		if u.Old == nil {
			s.Log.Warn("healed", append(metric.Fields(metric.Healed, 1, "Count"), "id", u.New.ID, "action", u.New.Action.String())...)
		}
	}
	return eng.Add(ctx, missing)
}
