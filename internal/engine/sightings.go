package engine

import (
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/history"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/work"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// A scan is evidence about every resource that it lists, or shows to be missing.
// Its sighting of one gets a place in that resource's history only if it could
// tell the history something: when the scan is added, or when an earlier record comes late.

// tells reports whether a sighting could tell its resource's history anything.
func tells(h *history.History, ev *event.Event) bool { return h.Learns(ev.Facts.Time, sightStep(ev)) }

func sightStep(ev *event.Event) drift.Step {
	c := &ev.Facts
	return drift.Step{Change: c.ID, Origin: c.Origin, Actor: c.Actor, Sight: ev.Reading.Sight, Marks: marksOn(ev.Reading, c.Resource)}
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
