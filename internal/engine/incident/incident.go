// Package incident follows an intruder from some changes: whom they became, what they did as each, and what of that still stands.
// It stores nothing.
package incident

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/origin"
)

// Question is where an incident starts.
type Question struct {
	// Query selects the first changes, and Until also bounds all that is followed.
	ledger.Query
	// Onward adds the changes that were made with whatever those made or opened.
	Onward bool
	// Logs, if set, are searched for the identities' other records.
	Logs Logs
}

// Incident is all that follows from a question. Each list is oldest first.
type Incident struct {
	Identities []*Identity
	// Changes say how each was reached, unless the query selected it.
	Changes  []change.Change
	Activity []Activity
	// OfCaller says that the question named someone, who is therefore the intruder.
	OfCaller bool
	// doubted has the ids of the changes that are more likely another's.
	doubted map[string]bool
}

// IsDoubted reports whether a change came through an identity that they share with someone who was at work before them.
func (in *Incident) IsDoubted(c *change.Change) bool { return in.doubted[c.ID] }

// Theirs returns the changes that took effect, and are not doubted.
func (in *Incident) Theirs() []change.Change {
	return slices.DeleteFunc(slices.Clone(in.Changes), func(c change.Change) bool {
		return in.IsDoubted(&c) || c.Outcome != change.Succeeded || c.Action.IsDecision()
	})
}

// tracer is an incident while it grows.
type tracer struct {
	Question
	eng     *engine.Engine
	leads   *leads
	changes map[string]change.Change
	doubted map[string]bool
	// regulars says of an actor whether it made changes before the incident began.
	regulars  map[string]bool
	workloads workloads
	began     time.Time
}

// Trace answers a question.
func Trace(ctx context.Context, eng *engine.Engine, q Question) (*Incident, error) {
	q.Limit, q.Newest = 0, false
	t := &tracer{Question: q, eng: eng, leads: newLeads(), changes: map[string]change.Change{}, doubted: map[string]bool{}, regulars: map[string]bool{}}
	for _, key := range q.AccessKeys {
		t.leads.add(keyID(key), &Identity{Name: key, Kind: Key, AccessKey: key, Reached: "the key that was asked about", since: q.Since, passive: true})
	}
	if err := t.takeMatches(ctx); err != nil {
		return nil, err
	}
	var activity []Activity
	for {
		if err := t.readLedger(ctx); err != nil {
			return nil, err
		}
		if q.Logs == nil {
			break
		}
		// Logs come in any order, so what they add may bear on records that have passed.
		known := t.leads.version
		var err error
		if activity, err = t.readLogs(ctx); err != nil {
			return nil, err
		}
		if t.leads.version == known {
			break
		}
	}
	changes := slices.SortedFunc(maps.Values(t.changes), func(a, b change.Change) int { return change.Compare(&a, &b) })
	return &Incident{Identities: t.leads.list(), Changes: changes, Activity: activity, OfCaller: q.NamesCaller(), doubted: t.doubted}, eng.Teams().Label(ctx, changes)
}

// takeMatches starts from the changes that the query selects.
func (t *tracer) takeMatches(ctx context.Context) error {
	matches, err := ledger.Collect(t.eng.Find(ctx, t.Query))
	if err != nil {
		return err
	}
	ids := make([]string, len(matches))
	for i, c := range matches {
		ids[i], t.changes[c.ID] = c.ID, c
	}
	for batch := range slices.Chunk(ids, t.eng.Store.BatchSize()) {
		entries, _, err := t.eng.Store.Read(ctx, batch, nil)
		if err != nil {
			return err
		}
		slices.SortFunc(entries, func(a, b ledger.Entry) int { return change.Compare(&a.Change, &b.Change) })
		for _, entry := range entries {
			c := &entry.Change
			t.began = cmp.Or(t.began, c.Time)
			// A search by time or place also finds what pipelines and services did meanwhile.
			t.doubted[c.ID] = c.Origin != change.Manual && !t.NamesCaller()
			who := callerOf(&entry)
			by := t.leads.meet(who, t.firstMatching(who), nil, c.ID, t.doubted[c.ID])
			if err := t.open(ctx, openedBy(c, entry.Record), by, t.doubted[c.ID]); err != nil {
				return err
			}
		}
	}
	return nil
}

// firstMatching returns how much of a chain is the intruder's. Whoever is behind a stolen key is not.
func (t *tracer) firstMatching(who caller) int {
	for i, link := range slices.Backward(who.links) {
		if slices.Contains(t.AccessKeys, link.AccessKey) {
			return i
		}
	}
	return len(who.links) - 1
}

// readLedger passes over changes and sessions together, oldest first. A thing is made before it is used, so one pass finds every step.
func (t *tracer) readLedger(ctx context.Context) error {
	from := t.leads.earliest
	if t.NamesCaller() {
		from = t.Since
	} else if from.IsZero() {
		return nil
	}
	sessions := t.sessionsSince(ctx, from)
	defer sessions.stop()
	// Until some session leads anywhere, no change need be read.
	if err := sessions.while(func(at time.Time) bool { return t.leads.earliest.IsZero() || !at.After(t.leads.earliest) }); err != nil {
		return err
	}
	if t.Onward && !t.leads.earliest.IsZero() {
		for entries, err := range ledger.Entries(ctx, t.eng.Store, ledger.Query{Since: t.leads.earliest, Until: t.Until}) {
			if err != nil {
				return err
			}
			for _, entry := range entries {
				if err := sessions.while(func(at time.Time) bool { return !at.After(entry.Change.Time) }); err != nil {
					return err
				}
				if err := t.follow(ctx, &entry); err != nil {
					return err
				}
			}
		}
	}
	return sessions.while(func(time.Time) bool { return true })
}

// follow adds a change, if it was made through a lead.
func (t *tracer) follow(ctx context.Context, entry *ledger.Entry) error {
	c := entry.Change
	defer t.leads.followRename(&c)
	if _, isListed := t.changes[c.ID]; isListed || c.Action.Service == change.Offtrail {
		return nil
	}
	who := callerOf(entry)
	lead, at := t.leads.behind(who, active)
	if lead == nil {
		return nil
	}
	doubted, err := t.doubts(ctx, lead, who, c.Actor)
	if err != nil {
		return err
	}
	doubted = doubted || lead.Shared && c.Origin != change.Manual
	c.Reached = "through " + lead.Reached + text.When(lead.Shared, "; "+mayBeAnothers)
	t.changes[c.ID], t.doubted[c.ID] = c, doubted
	by := t.leads.meet(who, at, lead, c.ID, doubted)
	return t.open(ctx, append(openedBy(&c, entry.Record), who.servedBy(lead, c.ID)...), by, doubted)
}

const mayBeAnothers = "this use may be another's"

// doubts reports whether a use of a lead is more likely another's: it is shared, and its user is a person with a name or was at work before.
func (t *tracer) doubts(ctx context.Context, lead *Identity, who caller, actor string) (bool, error) {
	if lead.Doubted || !lead.Shared {
		return lead.Doubted, nil
	}
	if slices.ContainsFunc(who.links, func(l origin.Link) bool { return l.IsIdentityCenter() }) {
		return true, nil
	}
	isRegular, known := t.regulars[actor]
	if !known {
		earlier, err := ledger.Collect(t.eng.Store.Find(ctx, ledger.Query{Actors: []string{actor}, Until: cmp.Or(t.began, t.leads.earliest), Limit: 1}))
		if err != nil {
			return false, err
		}
		isRegular = len(earlier) > 0
		t.regulars[actor] = isRegular
	}
	return isRegular, nil
}

// open makes leads of what an identity has made or opened, and of the roles that come with a service account.
func (t *tracer) open(ctx context.Context, openings []opening, by *Identity, doubted bool) error {
	for _, o := range openings {
		o.Doubted, o.since = doubted, o.Time
		if by != nil {
			o.From, o.Shared = by.Name, o.Shared || doubted
		}
		if !t.leads.add(o.id, o.Identity) || o.Kind != ServiceAccount {
			continue
		}
		roles, err := t.workloads.rolesOf(ctx, t.eng.Store, o.Identity)
		if err != nil {
			return err
		}
		if err := t.open(ctx, roles, o.Identity, doubted); err != nil {
			return err
		}
	}
	return nil
}
