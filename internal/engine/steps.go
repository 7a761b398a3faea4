package engine

import (
	"slices"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/history"
	"offtrail/internal/engine/work"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// inHistory puts a change that has its verdict in its resource's history, and
// has interpret say what it did, given the resource as it was, and which fields of that are muted.
func (t *transaction) inHistory(p *pendingChange, c *change.Change, reading *kind.Reading, interpret func(*kind.Reading, kind.Before) (muted []string)) history.Standing {
	t.pushOthers(p)
	if !hasHistory(c) {
		interpret(reading, kind.Fields{})
		return history.Standing{}
	}
	h := t.locate(c, placeOf(c))
	visit := h.Visit(c.Time, ownStep(c, reading))
	if asLogged := reading; asLogged.Rule.Knowing != nil {
		reading = asLogged.Knowing(visit)
		visit = h.Visit(c.Time, ownStep(c, reading))
		asLogged.Knowing(visit) // This shows the history which fields it depends on.
	}
	visit.Step.Muted = interpret(reading, visit)
	t.weigh(visit.Step, c)
	t.pushSettle(c, c.Subject())
	isNew := p.old == nil || p.cause == work.FullRecord || p.moved()
	if isNew && c.Outcome == change.Succeeded {
		t.recallScans(placeOf(c), c.Time, visit.Step, false)
	}
	if visit.Step.Life == kind.Deletes || reading.Life == kind.Deletes && p.moved() {
		t.sweepParts(c, p.moved() || p.otherBasis)
	}
	return visit.End()
}

func hasHistory(c *change.Change) bool { return c.Resource != "" }

func (t *transaction) expectMoment(c *change.Change) {
	if hasHistory(c) {
		t.history(c.Subject()).ExpectMoment(c.Time)
	}
}

func placeOf(c *change.Change) drift.Place {
	return drift.Place{Resource: c.Resource, Account: c.Account, Region: c.Region, Cluster: c.Cluster}
}

// locate opens the history of a resource that a change touches.
func (t *transaction) locate(c *change.Change, place drift.Place) *history.History {
	h := t.history(place.Subject())
	position := c.Position()
	if c.Action == change.Observed {
		position = "~" + position // Any call comes first, since the order of arrival decides which sightings are kept.
	}
	if h.Locate(place, position) {
		t.enrol(h)
	}
	return h
}

// ownStep returns what a change did to its own resource.
func ownStep(c *change.Change, reading *kind.Reading) drift.Step {
	if c.Outcome != change.Succeeded {
		return drift.Step{Change: c.ID}
	}
	if reading.MayHaveFailed {
		return stepOf(c, kind.Effect{})
	}
	st := stepOf(c, reading.Effect)
	st.Vague, st.Requested = reading.Vague, c.Requested
	st.Leaves = reading.RenamedTo != ""
	st.Container = st.Life == kind.Creates && containerName(c.Resource) != ""
	st.Marks = marksOn(reading, c.Resource)
	if len(c.Unmapped) > 0 {
		st.Action = c.Action.String()
	}
	if reading.Rule.Ripples || reading.Rule.Unknown || len(c.Unmapped) > 0 {
		suspect := kind.Suspect{Action: c.Action.String(), Change: c.ID}
		st.Marks = append(st.Marks, kind.Setting{Field: kind.SuspectMark, Value: change.ValueOf(suspect)})
	}
	if st.Life == kind.Creates && c.Controller != "" {
		st.Marks = append(st.Marks, kind.Setting{Field: kind.MakerMark, Value: change.ValueOf(c.Controller)})
	}
	return st
}

func stepOf(c *change.Change, effect kind.Effect) drift.Step {
	st := drift.Step{Change: c.ID, Origin: c.Origin, Effect: effect}
	if c.Origin == change.Manual {
		st.Actor = c.Actor
	}
	if !tellsEffect(c, effect) {
		st.Action = c.Action.String()
	}
	return st
}

func marksOn(reading *kind.Reading, key string) (marks []kind.Setting) {
	for _, mark := range reading.Marks {
		if mark.Resource == key {
			marks = append(marks, mark.Setting)
		}
	}
	return marks
}

// weigh adds to a step what keeps its change from opening drift.
func (t *transaction) weigh(st *drift.Step, c *change.Change) {
	if c.Outcome != change.Succeeded {
		return
	}
	st.Routine = c.Severity == change.Info || c.Deploy != ""
	if c.Origin == change.Manual {
		st.Resolutions = t.resolutionsOf(c)
	}
}

// otherSubjects returns the histories, besides its own, in which a change has a step.
func otherSubjects(ev *event.Event) []string {
	if ev.Facts.Outcome != change.Succeeded {
		return nil
	}
	subjects := []string{ev.Reading.RenamedTo}
	for _, other := range ev.Reading.Others {
		subjects = append(subjects, other.Resource)
	}
	for _, mark := range ev.Reading.Marks {
		subjects = append(subjects, mark.Resource)
	}
	subjects = slices.DeleteFunc(subjects, func(key string) bool { return key == "" || key == ev.Facts.Resource })
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

// pushOthers queues a change for the other histories that it bears on, or did when it was last judged.
func (t *transaction) pushOthers(p *pendingChange) {
	c := &p.event.Facts
	subjects := otherSubjects(p.event)
	if p.old != nil {
		subjects = append(subjects, p.old.Context.Others...)
		if was := &p.old.Change; hasHistory(was) && was.Subject() != c.Subject() {
			subjects = append(subjects, was.Subject())
		}
	}
	for _, subject := range subjects {
		t.agenda.Push(work.Extend(c.Position(), subject))
	}
}

// extend brings a change that has been judged to another resource's history.
func (t *transaction) extend(j work.Job) {
	entry := t.tx.Entry(j.Change())
	if entry == nil || t.eventOf(entry) == nil || entry.Change.Subject() == j.History {
		return
	}
	c := &entry.Change
	if st, ok := t.otherStep(c, t.eventOf(entry).Reading, j.History); ok && !entry.Context.Ambiguous {
		t.history(j.History).Put(c.Time, st)
	} else {
		t.history(j.History).Remove(c.Time, c.ID)
	}
	t.pushSettle(c, j.History)
}

// otherStep returns what a change did to a resource other than its own, if anything.
func (t *transaction) otherStep(c *change.Change, reading *kind.Reading, subject string) (drift.Step, bool) {
	st, place := drift.Step{Change: c.ID, Origin: c.Origin, Actor: c.Actor}, placeOf(c)
	target := slices.IndexFunc(reading.Others, func(other kind.Touched) bool { return other.Resource == subject })
	switch {
	case c.Outcome != change.Succeeded || reading.MayHaveFailed:
		return st, false
	case reading.RenamedTo == subject || c.RenamedTo == subject:
		st.Inferred = c.Action == change.Observed
		st.Arrives = t.history(c.Subject()).Leaving(c.Time, c.ID)
	case target >= 0:
		st = stepOf(c, reading.Others[target].Effect)
		if !reading.Around() {
			place.Cluster = reading.Others[target].Cluster
		}
	case (reading.Life == kind.Deletes || isFoundGone(c)) && sweeps(c, t.history(subject).Place()):
		return drift.Step{Change: c.ID, Swept: true}, true
	default:
		marks := marksOn(reading, subject)
		return drift.Step{Change: c.ID, Marks: marks}, len(marks) > 0
	}
	place.Resource = subject
	t.locate(c, place)
	st.Muted = t.mutedFields(c)
	t.weigh(&st, c)
	t.recallScans(place, c.Time, &st, false)
	return st, true
}

// settle hands on what a moment did, and queues whatever that alters.
func (t *transaction) settle(j work.Job) {
	left := t.history(j.History).Settle(j.Position, t.hasRoom)
	if t.dry {
		return // Its own changes are all that a dry run reports.
	}
	for _, id := range left.Stale {
		t.agenda.Push(work.Judge(j.Position + id))
		t.tx.Expect(decisions.Of(id).Own().Address)
	}
	for _, instant := range left.Unsettled {
		t.agenda.Push(work.Settle(instant, j.History))
	}
}

// tellsEffect reports whether a record shows anything of what its call did.
func tellsEffect(c *change.Change, effect kind.Effect) bool {
	return effect.Life != "" || slices.ContainsFunc(effect.Sets, func(s kind.Setting) bool {
		return s.Value.Known() && (!s.Implied || c.Action.IsKubernetes()) || s.From != ""
	})
}

// unmappedIn names what an update by hand may have set besides its fields. That opens drift on the call itself.
func unmappedIn(c *change.Change, reading *kind.Reading) []string {
	if c.Origin != change.Manual || c.Outcome != change.Succeeded || reading.Life != "" || !tellsEffect(c, reading.Effect) {
		return nil
	}
	names := reading.Unmapped()
	names = names[:min(len(names), maxUnmapped)]
	for i, name := range names {
		names[i] = text.Clip(text.Line(name), kind.MaxQuoted)
	}
	return names
}

// maxUnmapped bounds the names that a change lists. One is enough to open the drift.
const maxUnmapped = 20
