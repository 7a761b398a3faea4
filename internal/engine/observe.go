package engine

import (
	"slices"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/scans"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// observe judges a sighting. It is a change for as long as no record explains what it found.
func (t *transaction) observe(p *pendingChange) {
	c := p.event.Facts
	others := t.relatedTo(p.event)
	defer others.end()
	reading, h, step := t.tied(p, &c), t.locate(&c, placeOf(&c)), sightStep(p.event)
	step.Fresh = t.isFresh(p)
	visit := h.Visit(c.Time, step)
	in := kind.Circumstances{Before: visit, Others: others.get, Verdict: c.Verdict, Config: t.Config}
	visit.Explain(reading.Explained(visit.Found(), in))
	found := visit.Found()
	renamedTo := t.renamedTo(p.event, found, visit)
	if renamedTo != "" {
		found = kind.Difference{Deltas: []change.Delta{renaming(c.Resource, renamedTo)}}
	}
	if found.Any() {
		t.report(&c, reading, found, in)
	} else {
		c.Silent = true
		c.Summary = "A scan of " + p.event.Reading.Label + " found nothing that the records do not explain"
	}
	if renamedTo != "" {
		renamed := *p.event.Reading
		renamed.RenamedTo, c.RenamedTo = renamedTo, renamedTo
		p.event, visit = p.event.ReadAs(&renamed), h.Visit(c.Time, renameStep(&c, found.Deltas[0]))
	}
	visit.Step.Muted, visit.Step.Routine = t.mutedFields(&c), true
	if found.Any() {
		t.weigh(visit.Step, &c)
	}
	t.pushOthers(p)
	if p.old == nil && visit.Alters() || p.moved() {
		t.recallScans(placeOf(&c), c.Time, &step, p.moved())
	}
	if wasGone := p.old != nil && isFoundGone(&p.old.Change); wasGone || isFoundGone(&c) {
		t.sweepParts(&c, wasGone != isFoundGone(&c) || p.moved() || p.otherBasis)
	}
	t.pushSettle(&c, c.Subject())
	visit.End()
	t.record(p, c, grounds{deserved: c.Alert, mayClear: true})
}

// report words what a scan found. Where a recorded call may have caused it, only what is grave alerts.
func (t *transaction) report(c *change.Change, reading *kind.Reading, found kind.Difference, in kind.Circumstances) {
	t.interpret(c, reading.Observed(found), in)
	c.Order = map[kind.Life]change.Order{kind.Creates: change.Creation, kind.Deletes: change.Deletion}[found.Life]
	c.Alert = alerts(c, t.Config)
	// The listings of one scan are minutes apart.
	if suspect := reading.Suspect(in, c.Time.Add(-drift.Lag)); suspect.Change != "" && found.Life == "" {
		c.Alert = c.Alert && c.Severity >= change.High
		c.Summary += "; " + suspect.Action + " may have caused that"
		c.Reasons = append(slices.Clip(c.Reasons), "It may be a side effect of "+suspect.Action+" ("+suspect.Change+"), which no earlier scan has followed.")
	}
}

func isFoundGone(c *change.Change) bool {
	return c.Action == change.Observed && c.Order == change.Deletion
}

// isFresh reports whether a sighting's resource is known to be newer than an earlier scan of its place.
func (t *transaction) isFresh(p *pendingChange) bool {
	c, sight := &p.event.Facts, p.event.Reading.Sight
	where := c.InCluster()
	if p.named.Name != "" {
		where = p.named
	}
	place, everywhere := scans.FirstOf(t.tx, c.Resource, where.Account, where.Region)
	isAfter := func(first, at time.Time) bool { return !first.IsZero() && first.Before(at) }
	return isAfter(place, sight.Created) && isAfter(place, c.Time) || isAfter(everywhere, c.Time)
}

// renamedTo returns the key under which a scan lists a user or a group that it has found gone, or "".
func (t *transaction) renamedTo(ev *event.Event, found kind.Difference, before kind.Before) string {
	c := &ev.Facts
	if found.Life != kind.Deletes || !ev.Reading.Kind.CanBeRenamed() {
		return ""
	}
	id := before.Get(kind.IDMark).JSON().String()
	scope, _ := scans.ScopeOf(c.Resource, c.Account, c.Region)
	if scan := scope.WholeBefore(t.tx, c.Time.Add(time.Microsecond)); id != "" && scan != nil && scan.Time.Equal(c.Time) {
		return scan.KeyWithID(t.tx, id)
	}
	return ""
}

func renaming(from, to string) change.Delta {
	return change.Delta{Field: kind.NameField, Before: change.ValueOf(resource.Name(from)), After: change.ValueOf(resource.Name(to))}
}

func renameStep(c *change.Change, d change.Delta) drift.Step {
	st := stepOf(c, kind.Effect{Sets: []kind.Setting{{Field: d.Field, Value: d.After, Was: d.Before}}})
	st.Leaves, st.Inferred = true, true
	st.Marks = []kind.Setting{{Field: kind.FormerName(resource.Name(c.Resource)), Value: change.True}}
	return st
}
