package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// owned has the acknowledgements that own drift, by when that ends, until it has been told of.
const owned ledger.Topic[event.Decision] = ledger.Owned

func noteOwned(tx *ledger.Tx, id string, d *event.Decision) {
	owned.Key(change.Position(d.Until, id)).PutBlind(tx, *d) // A decision never changes.
}

// announceDisowned queues one alert for each acknowledgement whose time is up.
func (e *Engine) announceDisowned(ctx context.Context) error {
	const atOnce = 10
	now := e.Now().UTC()
	ended, err := ledger.View(ctx, e.Store, func(tx *ledger.Tx) map[string]event.Decision {
		return maps.Collect(owned.Range(tx, ledger.Span{To: change.Position(now, "~"), Limit: atOnce}))
	})
	if err != nil || len(ended) == 0 {
		return err
	}
	rows, err := e.Drift(ctx, false)
	if err != nil {
		return err
	}
	return ledger.Update(ctx, e.Store, func(tx *ledger.Tx) {
		for name, d := range ended {
			if _, untold := owned.Key(name).Get(tx); untold && stillEndsAt(tx, d) {
				outbox.Alert{Name: "expired#" + name, Queued: now, Notice: disownedNotice(d, rows, now)}.Put(tx)
			}
			owned.Key(name).Delete(tx)
		}
	})
}

// stillEndsAt reports whether any of an acknowledgement's changes has been given no other end since.
func stillEndsAt(tx *ledger.Tx, d event.Decision) bool {
	tx.Prefetch(d.Changes, nil)
	return slices.ContainsFunc(d.Changes, func(id string) bool {
		entry := tx.Entry(id)
		return entry != nil && entry.Change.Review != nil && entry.Change.Review.Until.Equal(d.Until)
	})
}

func disownedNotice(d event.Decision, rows []drift.Row, now time.Time) *outbox.Notice {
	isOwned := func(c *change.Change) bool { return slices.Contains(d.Changes, c.ID) }
	left := slices.DeleteFunc(slices.Clone(rows), func(r drift.Row) bool {
		return r.Status == drift.Excepted || !slices.ContainsFunc(r.Behind(), isOwned)
	})
	what := "The acknowledgement of " + text.Count(len(d.Changes), "change")
	return expiryNotice(what, change.Exception{Owner: d.By, Reason: d.Reason, Until: d.Until}, left, now)
}
