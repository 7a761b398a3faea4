// Package engine turns events and a ledger into changes and alerts.
// The functions and the CLI both run it. It does no I/O but through the store.
package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/drift"
)

// Engine judges events into a ledger.
type Engine struct {
	Store  ledger.Store
	Config *config.Config
	// ConfigGuessed says that Config is only a default, since a ledger of format 1
	// does not say what judged it. What that ledger concluded then stands.
	ConfigGuessed bool
	Now           func() time.Time
	// Live says that events are happening now, so that their alerts are to be
	// published. Otherwise they are imported history.
	Live bool
	// Quiet says that what the events show of stored changes is not to be published either.
	Quiet bool
	// WayBack, if set, gives an alert the commands that undo its change, given its resource's present state.
	WayBack func(*ledger.Entry, drift.State) []string
	// Observe, if set, is told of each change once it is committed.
	Observe func(Update)
}

// Reporter returns what queues notices in the engine's ledger.
func (e *Engine) Reporter() outbox.Reporter { return outbox.Reporter{Store: e.Store, Now: e.Now} }

// Update is a change that was stored, or met again.
type Update struct {
	// Old is the change as it was, or nil if it is new.
	Old *change.Change
	New *change.Change
	// Repeat marks a record that the ledger already held.
	Repeat bool
}

// Withdrawn reports whether a record has explained what a scan found, so that it is no longer a change.
func (u Update) Withdrawn() bool { return u.New.Silent }

// shown returns the update as it is to those who do not see a scan's silent sightings, if it is one to them.
func (u Update) shown() (Update, bool) {
	if u.Old != nil && u.Old.Silent {
		u.Old = nil
	}
	return u, u.Old != nil || !u.New.Silent
}

// Add stores events. They may come in any order, and any number of times: after
// an error, add them all again. A live engine also revises the changes that they
// bear on, as far as time allows; after an import, call Settle.
func (e *Engine) Add(ctx context.Context, events []*event.Event) error {
	traces, changes := event.Split(events)
	r := e.newAdding()
	// Traces go first, in commits of their own, so that the changes can read them.
	if err := r.addTraces(ctx, traces, e.Store.BatchSize()); err != nil {
		return err
	}
	if _, err := r.addChanges(ctx, changes); err != nil || !e.Live {
		return err
	}
	err := r.finishTasks(ctx)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil // The events are stored, and so is how far the revision got. Sweep goes on with it.
	}
	return err
}

// newAdding returns the run that adds events.
func (e *Engine) newAdding() *run {
	if e.Quiet {
		return e.newRun(work.Import)
	}
	return e.newRun(work.LaterRecord)
}

// addTraces stores traces in batches, and the halves of one that proves too large.
func (r *run) addTraces(ctx context.Context, traces []*event.Event, size int) error {
	for batch := range slices.Chunk(traces, size) {
		_, err := r.commit(ctx, unlimited, func(t *transaction) { t.tracer.Add(batch, t.Live) })
		if errors.Is(err, ledger.ErrTooLarge) && len(batch) > 1 {
			err = r.addTraces(ctx, batch, (len(batch)+1)/2)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addChanges stores changes, as many in each commit as fit. With an error it returns those that are left.
func (r *run) addChanges(ctx context.Context, waiting []*event.Event) ([]*event.Event, error) {
	slices.SortStableFunc(waiting, func(a, b *event.Event) int { return a.Facts.Time.Compare(b.Facts.Time) })
	for len(waiting) > 0 {
		size := min(len(waiting), r.Store.BatchSize())
		t, err := r.transact(ctx, func(t *transaction) { t.receive(waiting[:size]) })
		if err != nil {
			return waiting, err
		}
		// Those for which there was no room go first in the next.
		waiting = waiting[size-len(t.arrivals):]
		copy(waiting, t.unstored())
	}
	return nil, nil
}

// receive queues the events that the ledger lacks, or has less of.
func (t *transaction) receive(events []*event.Event) {
	var ids []string
	var keys []ledger.Address
	for _, ev := range events {
		if ev.Format1ID != "" && t.tx.Entry(ev.Format1ID) != nil {
			ev.Facts.ID = ev.Format1ID
		}
		ids, keys = append(ids, ev.ID()), append(keys, t.keysOf(ev)...)
	}
	t.tx.Prefetch(ids, keys)
	for _, ev := range events {
		old, twin := t.tx.Entry(ev.ID()), t.arrivals[ev.ID()]
		switch {
		case twin != nil:
			t.repeat(&ev.Facts)
			t.arrivals[ev.ID()] = twin.With(ev)
		case old == nil || t.adds(ev, old):
			t.arrivals[ev.ID()] = ev
			t.agenda.Push(work.Judge(ev.Facts.Position()))
			t.expectMoment(&ev.Facts)
		default:
			t.repeat(&old.Change)
		}
	}
}

// adds reports whether an event says more than the stored entry of its id. An
// import that got there first must not cost a live change its alert.
func (t *transaction) adds(ev *event.Event, old *ledger.Entry) bool {
	stored := event.StoredIn(old)
	return !ev.Facts.Partial && (old.Change.Partial || t.Live && old.Context.Imported) || stored.PlacedBy(ev.Stored()) != stored
}

func (t *transaction) repeat(c *change.Change) {
	t.repeats = append(t.repeats, Update{Old: c, New: c, Repeat: true})
}

// unstored returns the arrivals for which the transaction had no room, oldest first.
func (t *transaction) unstored() (events []*event.Event) {
	for _, ev := range t.arrivals {
		events = append(events, ev)
	}
	slices.SortFunc(events, func(a, b *event.Event) int { return change.ComparePositions(&a.Facts, &b.Facts) })
	return events
}

// InBulk runs a long piece of work, with the engine's store in its mode for that if it has one.
func (e *Engine) InBulk(ctx context.Context, work func() error) error {
	usual := e.Store
	bulk, ok := usual.(ledger.Bulk)
	if !ok {
		return work()
	}
	defer func() { e.Store = usual }()
	return bulk.InBulk(ctx, func(store ledger.Store) error {
		e.Store = store
		return work()
	})
}

// AddTraces is the first half of Add, for a load that orders its own work.
func (e *Engine) AddTraces(ctx context.Context, traces []*event.Event) error {
	return e.newAdding().addTraces(ctx, traces, e.Store.BatchSize())
}

// AddChanges is the second half. With an error it returns the changes that are left.
func (e *Engine) AddChanges(ctx context.Context, changes []*event.Event) ([]*event.Event, error) {
	return e.newAdding().addChanges(ctx, changes)
}
