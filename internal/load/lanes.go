package load

import (
	"context"
	"errors"
	"hash/crc32"
	"slices"

	"golang.org/x/sync/errgroup"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
)

// Lanes adds an import's events several transactions at a time. A resource's changes
// stay in one lane, so the lanes seldom meet. Where they keep meeting, or the store is throttled, it uses fewer.
type Lanes struct {
	engine *engine.Engine
	lanes  int
	// begun says that it has stored some changes.
	begun bool
}

// BatchSize is how many events to give a [Lanes] at once.
const BatchSize = 500

// NewLanes returns them for an engine that is not live. Its Observe must be safe for several goroutines.
func NewLanes(e *engine.Engine) *Lanes { return &Lanes{engine: e, lanes: e.Store.Lanes()} }

// IsSerial reports whether the store takes one transaction at a time.
func (l *Lanes) IsSerial() bool { return l.engine.Store.Lanes() == 1 }

// Add is [engine.Engine.Add].
func (l *Lanes) Add(ctx context.Context, events []*event.Event) error {
	traces, changes := event.Split(events)
	err := l.inLanes(ctx, traces, func(ctx context.Context, lane []*event.Event) ([]*event.Event, error) {
		return lane, l.engine.AddTraces(ctx, lane)
	})
	if err != nil {
		return err
	}
	if !l.begun && len(changes) > 0 {
		// The first commit may note its basis, over which every lane would meet.
		first := min(len(changes), l.engine.Store.BatchSize())
		left, err := l.engine.AddChanges(ctx, changes[:first])
		if err != nil && !errors.Is(err, ledger.ErrConflict) {
			return err
		}
		changes, l.begun = slices.Concat(left, changes[first:]), true
	}
	return l.inLanes(ctx, changes, l.engine.AddChanges)
}

// inLanes shares events out to add, which returns with an error those that it may not have stored.
func (l *Lanes) inLanes(ctx context.Context, events []*event.Event, add func(context.Context, []*event.Event) ([]*event.Event, error)) error {
	for len(events) > 0 && ctx.Err() == nil {
		transactions := (len(events)-1)/l.engine.Store.BatchSize() + 1
		lanes := make([][]*event.Event, min(l.lanes, transactions))
		for _, ev := range events {
			i := int(crc32.ChecksumIEEE([]byte(laneKey(ev)))) % len(lanes)
			lanes[i] = append(lanes[i], ev)
		}
		var group errgroup.Group
		for i, lane := range lanes {
			group.Go(func() error {
				left, err := add(ctx, lane)
				lanes[i] = nil
				if errors.Is(err, ledger.ErrConflict) && len(lanes) > 1 {
					lanes[i], err = left, nil
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if events = slices.Concat(lanes...); len(events) > 0 {
			l.lanes /= 2
		} else {
			l.lanes = min(l.lanes+1, l.engine.Store.Lanes())
		}
	}
	return ctx.Err()
}

// laneKey is the same for events that write the same notes.
func laneKey(ev *event.Event) string {
	switch {
	case ev.Grant != nil:
		return ev.Grant.Session
	case ev.StackOp != nil:
		return ev.StackOp.Account
	}
	return ev.Facts.Subject()
}
