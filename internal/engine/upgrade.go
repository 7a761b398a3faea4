package engine

import (
	"context"
	"errors"
	"time"

	"offtrail/internal/ledger"
)

// ErrNotUpgraded means that a ledger still has changes of format 1. Call [Engine.Upgrade].
var ErrNotUpgraded = errors.New("the ledger is still being upgraded from format 1, so its drift is not yet known; sweep goes on with that each minute, so try again shortly")

// CheckUpgraded returns [ErrNotUpgraded] while any change is still of format 1. What format 2 wrote can be read as it is.
func (e *Engine) CheckUpgraded(ctx context.Context) error {
	needed, err := e.hasFormat1(ctx)
	if needed {
		return ErrNotUpgraded
	}
	return err
}

// Upgrade brings a ledger to the present format, and does nothing to one that is there.
// The ledger can take events meanwhile. If it is interrupted, it goes on from where it was.
func (e *Engine) Upgrade(ctx context.Context, progress Progress) error {
	for _, step := range []struct {
		to      int
		upgrade func(context.Context, time.Time, func(int, time.Time) error) error
	}{{2, e.leaveFormat1}, {3, e.inferCoverage}} {
		s, _, err := statusKey.Load(ctx, e.Store)
		if err != nil {
			return err
		}
		if s.Format >= step.to {
			continue
		}
		passed := 0
		err = step.upgrade(ctx, s.Upgraded, func(changes int, next time.Time) error {
			passed += changes
			progress.tell(passed, next)
			return e.editStatus(ctx, func(s *status) { s.Upgraded = next })
		})
		if err != nil {
			return err
		}
		if err := e.editStatus(ctx, func(s *status) { s.Format, s.Upgraded = max(s.Format, step.to), time.Time{} }); err != nil {
			return err
		}
	}
	return nil
}

// StoredFormat returns the format that a ledger has been brought to, which is zero for a new one and for format 1.
func StoredFormat(ctx context.Context, store ledger.Store) (int, error) {
	s, _, err := statusKey.Load(ctx, store)
	return s.Format, err
}
