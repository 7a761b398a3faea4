package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/record"
)

// InferCoverage works out the coverage that earlier formats did not keep, from their changes, scans and heartbeats.
func (e *Engine) InferCoverage(ctx context.Context) error {
	return e.inferCoverage(ctx, time.Time{}, func(int, time.Time) error { return nil })
}

func (e *Engine) inferCoverage(ctx context.Context, from time.Time, pageDone func(int, time.Time) error) error {
	if err := e.coverChanges(ctx, from, pageDone); err != nil {
		return err
	}
	var seen record.Presences
	for scan, err := range scans.All(ctx, e.Store) {
		if err != nil {
			return err
		}
		seen.Add(scan.Presence())
	}
	if err := e.infer(ctx, seen); err != nil {
		return err
	}
	if err := e.coverHeartbeats(ctx); err != nil {
		return err
	}
	return ledger.Update(ctx, e.Store, func(tx *ledger.Tx) {
		for _, pass := range []string{"rejudge", "upgrade"} {
			ledger.Topic[struct{}](ledger.Format2Passes).Of(pass).Own().DeleteBlind(tx) // Nothing writes these any more.
		}
	})
}

func (e *Engine) infer(ctx context.Context, seen record.Presences) error {
	return coverage.Note(ctx, e.Store, coverage.Inferred(seen))
}

func (e *Engine) coverChanges(ctx context.Context, from time.Time, pageDone func(int, time.Time) error) error {
	const page = 5000
	var seen record.Presences
	passed := 0
	for c, err := range e.Store.Find(ctx, ledger.Query{Since: from}) {
		if err != nil {
			return err
		}
		if p, ok := coverage.PresenceOf(&c); ok {
			seen.Add(p)
		}
		if passed++; passed == page {
			if err := cmp.Or(e.infer(ctx, seen), ctx.Err()); err != nil {
				return err
			}
			if err := pageDone(passed, c.Time); err != nil {
				return err
			}
			seen, passed = nil, 0
		}
	}
	return e.infer(ctx, seen)
}

// coverHeartbeats takes the site of a cluster that has had changes for the one that watches it.
func (e *Engine) coverHeartbeats(ctx context.Context) error {
	gaps, err := ledger.View(ctx, e.Store, heartbeat.Record)
	if err != nil {
		return err
	}
	years, err := ledger.View(ctx, e.Store, coverage.Years)
	if err != nil {
		return err
	}
	var seen record.Presences
	for i, gap := range gaps {
		if gap.To.IsZero() {
			continue
		}
		for day := record.DayOf(gap.To); day <= record.DayOf(gaps[i+1].From); day++ {
			for p := range gap.Site.Covers(e.Config, gap.Site, day) {
				place := coverage.Place{Name: p.Cluster, Account: p.Account, Region: p.Region}
				if p.Cluster == "" || slices.ContainsFunc(years, func(y coverage.Year) bool { return y.Place == place }) {
					seen.Add(p)
				}
			}
		}
	}
	return e.infer(ctx, seen)
}
