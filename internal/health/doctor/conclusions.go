package doctor

import (
	"context"

	"offtrail/internal/engine"
	"offtrail/internal/engine/settings"
)

// conclusions checks that what the ledger says follows from this release's rules and the deployed config.
func (d *Doctor) conclusions(ctx context.Context) []Result {
	hub, _ := d.hub(ctx) // It has been read.
	r, err := d.staleness(ctx, hub)
	if err != nil {
		r = unreadLedger(hub.name, err)
	}
	return []Result{r}
}

func (d *Doctor) staleness(ctx context.Context, hub *stack) (Result, error) {
	store, err := d.ledger(hub)
	if err != nil {
		return Result{}, err
	}
	stored, found, err := settings.Load(ctx, store)
	if err != nil {
		return Result{}, err
	}
	if !found || !stored.Deployed {
		return result(Unknown, hub.name, "the functions have not stored their config in the ledger").
			fix("If this release has just been deployed, run doctor again in a minute. Otherwise deploy it."), nil
	}
	eng := &engine.Engine{Store: store}
	if eng.Config, err = stored.Config(); err != nil {
		return Result{}, err
	}
	stale, err := eng.Staleness(ctx)
	stale.Unsettled = false // A busy ledger always has a revision under way.
	if err != nil || stale.Due() {
		return result(Unknown, hub.name, "the ledger is being judged again, since %s", stale).
			fix("Run doctor again later; sweep goes on with it each minute, and `offtrail rejudge --ledger '%s'` does it now.", hub.outputs["Ledger"]), err
	}
	return result(Pass, hub.name, "every change was judged by this release's rules and the deployed config"), nil
}
