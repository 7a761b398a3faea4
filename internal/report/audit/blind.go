package audit

import (
	"context"
	"slices"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/history"
	"offtrail/internal/engine/view"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/eks"
	"offtrail/internal/rules/catalog/logging"
	"offtrail/internal/rules/drift"
)

// Blind is what the ledger could not see, as far as it knows.
type Blind struct {
	// First and Last are the times of the ledger's oldest and newest changes, in any place.
	First, Last time.Time
	// Monitored says that heartbeats are on record for some place in scope.
	Monitored bool
	Spots     []Spot
	// Unexplained are the differences that scans found, and that no record explains.
	Unexplained []change.Change
	// Incomplete counts the changes whose records were partial or cut short.
	Incomplete int
	// Unplaced counts those whose account is unknown. They are in every account's audit.
	Unplaced int
}

// Spot is a stretch of time in which changes may have gone unseen. Either end may be unknown.
type Spot struct {
	What, Where string
	From, To    time.Time
}

func (b *Blind) add(c change.Change) {
	if c.Action == change.Observed {
		b.Unexplained = append(b.Unexplained, c)
	}
	if c.Account == "" && !c.Action.IsDecision() {
		b.Unplaced++
	}
	if c.Partial || c.Gap {
		b.Incomplete++
	}
}

func (r *Report) findSilences(ctx context.Context, eng *engine.Engine) error {
	gaps, err := heartbeat.Monitor{Store: eng.Store, Now: eng.Now}.Gaps(ctx)
	heard := map[string]bool{}
	for _, gap := range gaps {
		if !r.Query.HasAccount(gap.Site.Account) {
			continue
		}
		r.Blind.Monitored, heard[gap.Site.Account] = true, true
		r.addSpot(Spot{"No heartbeat is on record", gap.Site.String(), gap.From, gap.To})
	}
	// An account that has never been heard has no gap of its own.
	for _, account := range r.namedAccounts(eng.Config) {
		if r.Blind.Monitored && !heard[account] {
			r.addSpot(Spot{What: "No heartbeat is on record", Where: account})
		}
	}
	return err
}

// namedAccounts returns those in scope that the query or the config gives by their ids.
func (r *Report) namedAccounts(cfg *config.Config) []string {
	ids := slices.Concat(r.Query.Accounts, cfg.Deploy.Accounts)
	for _, group := range cfg.Accounts {
		ids = append(ids, group.IDs...)
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !resource.IsAccount(id) || !r.Query.HasAccount(id) })
	slices.Sort(ids)
	return slices.Compact(ids)
}

// log is a source of records, and one way in which it can be off.
type log struct {
	resources, field, off string
	// anywhere marks one that can serve other accounts than its own.
	anywhere bool
}

const trails = "arn:*:cloudtrail:*:trail/*"

var logs = []log{
	{trails, drift.Exists, "A trail was deleted", true},
	{trails, logging.TrailLogging, "A trail was not logging", true},
	{trails, logging.TrailWrites, "A trail was deaf to management events", true},
	{"arn:*:eks:*:cluster/*", eks.AuditLogging, "A cluster's audit log was off", false},
}

func (r *Report) findStops(ctx context.Context, store ledger.Store, l log) error {
	subjects, err := view.Find(ctx, store, l.resources)
	if err != nil {
		return err
	}
	for spots, err := range history.Each(ctx, store, func(*ledger.Tx) []string { return subjects }, func(h *history.History) []Spot {
		if !l.anywhere && !r.Query.HasResource(h.Place()) {
			return nil
		}
		return l.stops(h)
	}) {
		if err != nil {
			return err
		}
		for _, spot := range spots {
			r.addSpot(spot)
		}
	}
	return nil
}

// stops returns each span in which a log was off, whenever that was.
func (l log) stops(h *history.History) (spots []Spot) {
	stop := Spot{What: l.off, Where: h.Place().Resource}
	for at, state := range h.Following(l.field) {
		off, known := l.isOff(state)
		switch {
		case off && stop.From.IsZero():
			stop.From = at
		case known && !off && !stop.From.IsZero():
			spots, stop.From = append(spots, Spot{stop.What, stop.Where, stop.From, at}), time.Time{}
		}
	}
	if !stop.From.IsZero() {
		spots = append(spots, stop)
	}
	return spots
}

func (l log) isOff(state drift.State) (off, known bool) {
	if l.field == drift.Exists {
		return state.Gone(), true
	}
	value := state.Get(l.field).Value
	return value == change.False, value.Known() || state.Gone()
}

func (r *Report) addSpot(s Spot) {
	if r.overlaps(s.From, s.To) {
		r.Blind.Spots = append(r.Blind.Spots, s)
	}
}

// Assess finds what the ledger could and could not see in the period.
func (r *Report) Assess(ctx context.Context, eng *engine.Engine) (err error) {
	if r.Evidence, err = evidence.Check(ctx, eng, r.question); err != nil {
		return err
	}
	if r.Blind.First, r.Blind.Last, err = eng.Period(ctx); err != nil {
		return err
	}
	if err := r.findSilences(ctx, eng); err != nil {
		return err
	}
	for _, log := range logs {
		if err := r.findStops(ctx, eng.Store, log); err != nil {
			return err
		}
	}
	return nil
}
