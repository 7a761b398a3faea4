package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine/exception"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// AnnounceExpiries queues one alert for each exception that has lapsed since the last call.
func (e *Engine) AnnounceExpiries(ctx context.Context) error {
	expired, err := ledger.View(ctx, e.Store, func(tx *ledger.Tx) []drift.Exception { return exception.Expired(tx, e.Now()) })
	if err != nil || len(expired) == 0 {
		return err
	}
	rows, err := e.Drift(ctx, false)
	if err != nil {
		return err
	}
	return ledger.Update(ctx, e.Store, func(tx *ledger.Tx) {
		now := e.Now().UTC()
		for _, x := range exception.Expired(tx, now) {
			outbox.Alert{Name: "expired#" + x.Change, Queued: now, Notice: expiryNotice(x, rows, now)}.Put(tx)
			exception.MarkTold(tx, x)
		}
	})
}

func expiryNotice(x drift.Exception, rows []drift.Row, now time.Time) *outbox.Notice {
	left := slices.DeleteFunc(slices.Clone(rows), func(r drift.Row) bool { return !x.Covers(r.Resource) || r.Status == drift.Excepted })
	title := fmt.Sprintf("The exception for %s has expired, with %s still drifted", x.Resource, text.Count(len(left), "resource"))
	notice := driftNotice("exception-expired", title, left, now)
	notice.Lines = slices.Insert(notice.Lines, 0, fmt.Sprintf("%s owned it until %s: %s", x.Owner, x.Until.Format(time.RFC3339), x.Reason))
	return notice
}

// DigestDrift queues a list of the drift that is ageing, once in each of the config's periods.
func (e *Engine) DigestDrift(ctx context.Context) error {
	return e.Reporter().Every(ctx, "drift-digest", e.Config.Drift.DigestEvery.Duration, func(time.Time) ([]outbox.Notice, error) {
		rows, err := e.Drift(ctx, false)
		rows = slices.DeleteFunc(rows, func(r drift.Row) bool {
			return r.Status == drift.Excepted || e.Now().Sub(r.Since) < e.Config.Drift.AgeingAfter.Duration
		})
		if err != nil || len(rows) == 0 {
			return nil, err
		}
		title := fmt.Sprintf("Drift older than %s is open on %s", e.Config.Drift.AgeingAfter, text.Count(len(rows), "resource"))
		return []outbox.Notice{*driftNotice("ageing-drift", title, rows, e.Now())}, nil
	})
}

func driftNotice(kind, title string, rows []drift.Row, now time.Time) *outbox.Notice {
	n := &outbox.Notice{Kind: kind, Title: title, Severity: change.Low, Command: []string{"drift"}}
	for _, r := range rows {
		n.Severity = change.Medium
		n.Add(fmt.Sprintf("%s: %s for %s, by %s", r.Resource, r.Status, text.Age(now.Sub(r.Since)), strings.Join(r.Actors, ", ")), r.Account, r.Cluster)
	}
	return n
}
