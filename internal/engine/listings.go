package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/history"
	"offtrail/internal/engine/namesake"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/record"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/survey"
)

// sightingsAtOnce is what one read of DynamoDB brings.
const sightingsAtOnce = 100

// finishScans judges stored scans, and only then counts their days as covered.
func (e *Engine) finishScans(ctx context.Context, stored []scans.Unjudged, listing func(int) (survey.Listing, error)) error {
	var seen record.Presences
	asBegun := *e
	for i, scan := range stored {
		l, err := listing(i)
		if err != nil {
			return err
		}
		asBegun.Live = e.Live && scan.Live
		if err := asBegun.judgeListing(ctx, l, scan.Cluster()); err != nil {
			return err
		}
		if err := scans.NoteAccounts(ctx, e.Store, l); err != nil {
			return err
		}

		if scan.Precedes { // What later scans took for a baseline may have come since this one.
			later := ledger.Query{Since: scan.Time, Actions: []string{change.Observed.String()}}
			if err := e.newRun(work.Import).judgeAll(ctx, later, nil); err != nil {
				return err
			}
		}
		seen.Add(scan.Presence())
	}
	if err := coverage.Note(ctx, e.Store, coverage.Of(seen)); err != nil {
		return err
	}
	return scans.Judged(ctx, e.Store, stored)
}

// finishStored is [Engine.finishScans] for those that list finds in the ledger.
func (e *Engine) finishStored(ctx context.Context, list func(*ledger.Tx) []scans.Unjudged) error {
	stored, err := ledger.View(ctx, e.Store, list)
	if err != nil {
		return err
	}
	return e.finishScans(ctx, stored, func(i int) (survey.Listing, error) { return ledger.View(ctx, e.Store, stored[i].Listing) })
}

// LacksBuiltIn returns the key of an object that Kubernetes made for itself, that the ledger knows of and that a listing lacks, or "".
// A whole list would have it.
func (e *Engine) LacksBuiltIn(ctx context.Context, l survey.Listing) (string, error) {
	object, isObject := resource.ParseObject(l.Scope)
	if !isObject {
		return "", nil
	}
	in, err := e.placed(ctx, resource.Cluster{Name: object.Cluster, Account: l.Account, Region: l.Region})
	if err != nil {
		return "", err
	}
	keys, err := e.keysIn(ctx, l, in)
	if err != nil {
		return "", err
	}
	return ledger.View(ctx, e.Store, func(tx *ledger.Tx) string {
		for _, key := range keys[len(l.Items):] {
			state := history.Open(tx, resource.Subject(key, in.Account, in.Region)).State()
			if state.Present() && state.Get(kind.BuiltInMark).Value == change.True {
				return key
			}
		}
		return ""
	})
}

// placed returns a cluster with its place, if that has been learnt.
func (e *Engine) placed(ctx context.Context, c resource.Cluster) (resource.Cluster, error) {
	if c.Name == "" || c.IsPlaced() {
		return c, nil
	}
	known, _, err := namesake.Of(c.Name).Load(ctx, e.Store)
	return known.Place(c), err
}

// AddListings stores what a scan found, and judges it. Scans may come in any
// order, and any number of times. After an import, call Settle.
func (e *Engine) AddListings(ctx context.Context, listings []survey.Listing) error {
	if err := e.CheckUpgraded(ctx); err != nil || len(listings) == 0 {
		return err
	}
	// One that is stored after a later one has everything since judged again.
	listings = slices.SortedStableFunc(slices.Values(listings), func(a, b survey.Listing) int { return a.Time.Compare(b.Time) })
	stored := make([]scans.Unjudged, len(listings))
	for i, l := range listings {
		var err error
		if stored[i], err = scans.Store(ctx, e.Store, l, e.Live); err != nil {
			return err
		}
	}
	return e.finishScans(ctx, stored, func(i int) (survey.Listing, error) { return listings[i], nil })
}

func (e *Engine) judgeListing(ctx context.Context, l survey.Listing, in resource.Cluster) error {
	in, err := e.placed(ctx, in)
	if err != nil {
		return err
	}
	keys, err := e.keysIn(ctx, l, in)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(keys, sightingsAtOnce) {
		if err := e.addSightings(ctx, l, in, batch); err != nil {
			return err
		}
	}
	return nil
}

// keysIn returns the keys of the resources that a listing shows something of.
func (e *Engine) keysIn(ctx context.Context, l survey.Listing, in resource.Cluster) ([]string, error) {
	keys := slices.Sorted(maps.Keys(l.Items))
	if !l.Whole {
		return keys, nil
	}
	known, err := ledger.View(ctx, e.Store, func(tx *ledger.Tx) []string { return history.Subjects(tx, l.Scope, "") })
	for _, subject := range known {
		key := resource.KeyOf(subject)
		if _, listed := l.Items[key]; !listed && resource.Subject(key, in.Account, in.Region) == subject {
			keys = append(keys, key)
		}
	}
	return keys, err
}

func (e *Engine) addSightings(ctx context.Context, l survey.Listing, in resource.Cluster, keys []string) error {
	var events []*event.Event
	var subjects []string
	for _, key := range keys {
		sighting := event.Sighting{Resource: key, Account: l.Account, Region: l.Region, Time: l.Time, Content: json.RawMessage(l.Items[key])}
		if ev := sighting.Event(); ev != nil {
			events, subjects = append(events, ev), append(subjects, resource.Subject(key, in.Account, in.Region))
		}
	}
	telling, err := ledger.View(ctx, e.Store, func(tx *ledger.Tx) (telling []*event.Event) {
		for i, h := range history.OpenAll(tx, subjects) {
			if tells(h, events[i]) || showsNewTies(tx, events[i]) {
				telling = append(telling, events[i])
			}
		}
		return telling
	})
	if err != nil {
		return err
	}
	return e.Add(ctx, telling)
}
