package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/metric"
	"offtrail/internal/record"
	"offtrail/internal/rules/origin"
	"offtrail/internal/source"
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

// checkpoint is how far a region's event history has been compared with the ledger.
type checkpoint struct {
	Until time.Time     `json:"until"`
	Span  time.Duration `json:"span"`
}

const checkpoints ledger.Topic[checkpoint] = ledger.Checkpoints

// heal feeds in the events that EventBridge did not deliver. Each region has a rate limit of its own.
func (s *Sweep) heal(ctx context.Context) error {
	var regions errgroup.Group
	for _, p := range s.ownPlaces() {
		regions.Go(func() error { return s.healPlace(ctx, p) })
	}
	return regions.Wait()
}

func (s *Sweep) healPlace(ctx context.Context, p place) error {
	if !p.forwards {
		return nil
	}
	key := checkpoints.Of(p.Account, p.Region).Own()
	if p.Account == s.Hub.Account {
		key = checkpoints.Of(p.Region).Own()
	}
	if err := s.advance(ctx, p, key); err != nil {
		return fmt.Errorf("healing %s: %w", p.Region, err)
	}
	return nil
}

// advance compares the next span of a place's history with the ledger.
func (s *Sweep) advance(ctx context.Context, p place, key ledger.Key[checkpoint]) error {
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
	switch err := s.compare(ctx, p, at.Until.Add(-min(overlap, span)), at.Until.Add(span)); {
	case err == nil:
		at = checkpoint{at.Until.Add(span), min(2*span, longestSpan)}
	case ranOutOfTime(ctx) && span > shortestSpan:
		at.Span = max(span/4, shortestSpan)
	default:
		return err
	}
	if behind > 2*time.Hour {
		s.Log.Warn("healing is behind", "place", p.String(), "behind", behind.String())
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
	// Sessions are many, so they are read only when a change is waiting for one.
	waiting, err := s.anyUntraced(ctx, p.Account, since)
	if err != nil || !waiting {
		return err
	}
	var queries []history.Query
	for _, call := range origin.AssumeCalls {
		queries = append(queries, history.Query{Since: since, Until: until, Filter: history.Named(call)})
	}
	return s.feed(ctx, client.Logs(ctx, queries...))
}

// anyUntraced reports whether a change in an account since a time lacks the record of its session.
func (s *Sweep) anyUntraced(ctx context.Context, account string, since time.Time) (bool, error) {
	for entries, err := range ledger.Entries(ctx, s.Engine.Store, ledger.Query{Since: since, Where: ledger.Where{Accounts: []string{account}}}) {
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(entries, func(e ledger.Entry) bool { return e.Context.Lineage.Untraced() }) {
			return true, nil
		}
	}
	return false, nil
}

// feed adds what the ledger lacks, a page at a time. What it has, even by import, is left alone.
func (s *Sweep) feed(ctx context.Context, pages source.Logs) error {
	var found []*event.Event
	var seen record.Presences
	reader := source.Reader{
		Presence: seen.Add,
		Filter:   s.Parser,
		Record:   s.Parser.AppendTo(&found),
		Problem:  func(err error) { s.Log.Error("unreadable event", "error", err) },
	}
	for page, err := range pages {
		if err != nil {
			return err
		}
		content, err := page.Open(ctx)
		if err != nil {
			return err
		}
		found = nil
		reader.Read(page.Name, content)
		if err := errors.Join(content.Close(), s.addMissing(ctx, found)); err != nil {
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
