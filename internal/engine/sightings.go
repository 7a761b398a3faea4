package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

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
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/survey"
)

// A scan is evidence about every resource that it lists, or shows to be missing.
// Its sighting of one gets a place in that resource's history only if it could
// tell the history something: when the scan is added, or when an earlier record comes late.

// AddListings stores what a scan found, and judges it. Scans may come in any
// order, and any number of times. After an import, call Settle.
func (e *Engine) AddListings(ctx context.Context, listings []survey.Listing) error {
	if err := e.CheckUpgraded(ctx); err != nil {
		return err
	}
	var seen record.Presences
	for _, l := range listings {
		scan, err := scans.Store(ctx, e.Store, l)
		if err != nil {
			return err
		}
		if err := e.judgeListing(ctx, l, scan.Cluster()); err != nil {
			return err
		}
		seen.Add(scan.Presence())
	}
	return coverage.Note(ctx, e.Store, coverage.Of(seen))
}

func (e *Engine) judgeListing(ctx context.Context, l survey.Listing, in resource.Cluster) error {
	if in.Name != "" && !in.IsPlaced() {
		known, _, err := namesake.Of(in.Name).Load(ctx, e.Store)
		if err != nil {
			return err
		}
		in = known.Place(in)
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

// sightingsAtOnce is what one read of DynamoDB brings.
const sightingsAtOnce = 100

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

// tells reports whether a sighting could tell its resource's history anything.
func tells(h *history.History, ev *event.Event) bool { return h.Learns(ev.Facts.Time, sightStep(ev)) }

func sightStep(ev *event.Event) drift.Step {
	c := &ev.Facts
	return drift.Step{Change: c.ID, Origin: c.Origin, Actor: c.Actor, Sight: ev.Reading.Sight, Marks: marksOn(ev.Reading, c.Resource)}
}

// observe judges a sighting. It is a change for as long as no record explains what it found.
func (t *transaction) observe(p *pendingChange) {
	c := p.event.Facts
	others := t.relatedTo(p.event)
	defer others.end()
	t.pushOthers(p)
	reading := t.tied(p, &c)
	visit := t.locate(&c, placeOf(&c)).Visit(c.Time, sightStep(p.event))
	if found := visit.Found(); found.Any() {
		t.interpret(&c, reading.Observed(found), kind.Circumstances{Before: visit, Others: others.get, Verdict: c.Verdict, Config: t.Config})
		c.Order = map[kind.Life]change.Order{kind.Creates: change.Creation, kind.Deletes: change.Deletion}[found.Life]
		visit.Step.Muted = t.mutedFields(&c)
		t.weigh(visit.Step, &c)
		c.Alert = alerts(&c, t.Config)
	} else {
		c.Silent, visit.Step.Routine = true, true
		c.Summary = "A scan of " + p.event.Reading.Label + " found nothing that the records do not explain"
	}
	if p.old == nil && visit.Alters() || p.moved() {
		t.recallScans(placeOf(&c), c.Time, visit.Step, p.moved())
	}
	t.pushSettle(&c, c.Subject())
	visit.End()
	t.record(p, c, grounds{deserved: c.Alert, mayClear: true})
}

// recallScans queues the scans that a new step in a resource's history may have given something to tell it.
// That is all later ones if the step has come from another history, since they were measured against that.
func (t *transaction) recallScans(place drift.Place, at time.Time, st *drift.Step, moved bool) {
	for _, scope := range t.scopesOf(place) {
		for _, scan := range t.scansTouchedBy(scope, place, at, st, moved) {
			t.agenda.Push(work.Recall(history.Instant(scan.Time), place.Subject(), scan.Name()))
		}
	}
}

func (t *transaction) scansTouchedBy(scope scans.Scope, place drift.Place, at time.Time, st *drift.Step, all bool) (touched []scans.Scan) {
	// That it was missing from the last whole scan shows that it has come since.
	isGone := st.Sight != nil && st.Sight.Gone
	if last := scope.WholeBefore(t.tx, at); last != nil && st.Life != kind.Creates && !isGone {
		if !t.history(place.Subject()).SeenWhole(last.Time, at) && last.Lacks(t.tx, place.Resource) {
			touched = append(touched, *last)
		}
	}
	settled, from := at.Add(drift.Lag), at
	if st.Sight != nil {
		settled, from = at, at.Add(time.Microsecond)
	}
	for scan := range scope.After(t.tx, from) {
		ev := scan.Sighting(t.tx, place.Resource)
		if ev == nil || ev.Reading.Sight.Unsettled {
			continue
		}
		touched = append(touched, scan)
		if scan.Time.After(settled) && !all {
			break
		}
	}
	return touched
}

// recall gives a stored scan's sighting its place in a history, if it now has something to tell.
func (t *transaction) recall(j work.Job) {
	h := t.history(j.History)
	for _, scope := range t.scopesOf(h.Place()) {
		scan, found := scope.Scans().Key(j.Scan).Peek(t.tx)
		if !found {
			continue
		}
		ev := scan.Sighting(t.tx, h.Place().Resource)
		if ev != nil && t.tx.Entry(ev.ID()) == nil && tells(h, ev) {
			t.arrivals[ev.ID()] = ev
			t.judge(ev.ID())
		}
	}
}
