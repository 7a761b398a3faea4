package trace

import (
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/origin"
)

// traceLife is how long a live grant is kept if no change rests on it. Sessions last
// hours, but a change set may wait weeks for approval.
const traceLife = 30 * 24 * time.Hour

// meeting is the note through which changes and the records behind them find each other.
type meeting struct {
	Grants []origin.Grant `json:"grants,omitempty"`
	// Awaited says that changes wait here, which spares the other records a task.
	Awaited bool `json:"awaited,omitempty"`
	// Kept says that the note does not expire.
	Kept bool `json:"kept,omitempty"`
}

type point = work.Point[meeting]

const (
	byAccessKey ledger.Topic[meeting] = ledger.AccessKeys
	bySession   ledger.Topic[meeting] = ledger.Sessions
)

func keyPoint(accessKey string) point { return work.At(byAccessKey.Of(accessKey)) }

// namePoint has the grants of the sessions of one name that started in one span of seconds.
func namePoint(session string, started time.Time) point {
	return work.At(bySession.Of(started.Truncate(20*time.Second).Format("20060102T150405"), strings.ToLower(session)))
}

// sessionPoints returns where a session's grant may be found.
func sessionPoints(id cloudtrail.Identity) (points []point) {
	if id.AccessKey != "" {
		points = append(points, keyPoint(id.AccessKey))
	}
	if !id.Started.IsZero() {
		points = append(points, namePoint(id.ARN, id.Started))
	}
	return points
}

// grantPoints returns where a grant is kept.
func grantPoints(g *origin.Grant) []point {
	at := g.To.Assumed.Time
	points := sessionPoints(cloudtrail.Identity{AccessKey: g.AccessKey, ARN: g.Session, Started: at.Add(-origin.Skew)})
	return slices.Compact(append(points, namePoint(g.Session, at.Add(origin.Skew))))
}

func addresses(points []point) (all []ledger.Address) {
	for _, p := range points {
		all = append(all, p.Address)
	}
	return all
}

// maxGrants bounds a note when a fleet starts sessions of one name at once.
const maxGrants = 16

// addGrant returns when the grant may be let go, or the zero time.
func (t *Tracer) addGrant(g *origin.Grant, live bool) time.Time {
	expires := t.now.Add(traceLife)
	kept := !live
	for _, p := range grantPoints(g) {
		was, _ := p.Get(t.tx)
		now := meeting{withGrant(was.Grants, *g), was.Awaited, was.Kept || was.Awaited || !live}
		kept = kept || now.Kept
		switch isNews := !change.Alike(was.Grants, now.Grants); {
		case isNews && now.Awaited:
			p.Tell(t.agenda, now, work.Span{})
		case isNews && !now.Kept:
			p.PutUntil(t.tx, now, expires)
		case isNews || now.Kept != was.Kept:
			p.Put(t.tx, now)
		}
	}
	if kept {
		return time.Time{}
	}
	return expires
}

// withGrant returns grants in order of preference, with one in place of any other reading of its record.
func withGrant(grants []origin.Grant, g origin.Grant) []origin.Grant {
	grants = slices.DeleteFunc(slices.Clone(grants), func(old origin.Grant) bool {
		return old.To.Assumed.EventID == g.To.Assumed.EventID && (old.Final() == g.Final() || g.Final())
	})
	grants = append(grants, g)
	slices.SortFunc(grants, origin.Prefer)
	return grants[:min(len(grants), maxGrants)]
}

// chain traces a caller for the change at a position.
func (t *Tracer) chain(caller cloudtrail.Identity, position string) origin.Chain {
	return origin.Trace(caller, func(id cloudtrail.Identity) (origin.Grant, bool) {
		points := sessionPoints(id)
		grant, found, certain := findGrant(t.tx, id, nil)
		if !found {
			grant, found, certain = findGrant(t.tx, id, t.recalled)
		}
		if certain {
			t.keep(points[0], grant)
			return grant, true
		}
		for _, p := range points {
			t.await(p, position)
		}
		if found && len(t.held) < maxHeld {
			t.keepRecord(recordKey(grant.To.Assumed.Time, grant.To.Assumed.EventID))
		}
		return grant, found
	})
}

// findGrant returns the grant of a session, among those stored and some others.
// It is certain if no record to come could take its place.
func findGrant(tx *ledger.Tx, id cloudtrail.Identity, others []origin.Grant) (grant origin.Grant, found, certain bool) {
	tx.Prefetch(nil, addresses(sessionPoints(id)))
	candidates := func(p point) []origin.Grant {
		met, _ := p.Peek(tx)
		return slices.DeleteFunc(slices.Concat(met.Grants, others), func(g origin.Grant) bool { return !strings.EqualFold(g.Session, id.ARN) })
	}
	if id.AccessKey != "" {
		ofKey := slices.DeleteFunc(candidates(keyPoint(id.AccessKey)), func(g origin.Grant) bool { return g.AccessKey != id.AccessKey })
		if len(ofKey) > 0 {
			grant = slices.MinFunc(ofKey, origin.Prefer)
			return grant, true, grant.Final()
		}
	}
	if !id.Started.IsZero() {
		grant, found = origin.Closest(candidates(namePoint(id.ARN, id.Started)), id.Started)
	}
	return grant, found, false
}

// maxHeld keeps one change inside one transaction, since each note takes up to two of its items.
// Past it, in an account with dozens of sessions at work on stacks in an hour, only a rejudge traces the oldest.
const maxHeld = 36

// hold reports whether the change in hand has room to depend on a note.
func (t *Tracer) hold(p point) bool {
	if len(t.held) < maxHeld {
		t.held[p] = true
	}
	return t.held[p]
}

// keep stops a grant from expiring. Only the first change of a live session pays for that.
func (t *Tracer) keep(p point, g origin.Grant) {
	met, stored := p.Peek(t.tx)
	if stored && !met.Kept && t.hold(p) {
		met.Kept = true
		p.Put(t.tx, met)
		t.keepRecord(recordKey(g.To.Assumed.Time, g.To.Assumed.EventID))
	}
}

// await has the change at a position judged again if a record comes to a point.
func (t *Tracer) await(p point, position string) {
	if !t.hold(p) {
		return
	}
	met := p.Await(t.agenda, position)
	if !met.Awaited || !met.Kept {
		met.Awaited, met.Kept = true, true
		p.Put(t.tx, met)
	}
}
