package engine

import (
	"slices"
	"strings"

	"offtrail/internal/alert/pace"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/exception"
	"offtrail/internal/engine/history"
	"offtrail/internal/engine/namesake"
	"offtrail/internal/engine/pivot"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/team"
	"offtrail/internal/engine/trace"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/eks"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/origin"
)

// pendingChange is a change that is being judged, for the first time or again.
type pendingChange struct {
	event   *event.Event
	lineage origin.Lineage
	old     *ledger.Entry
	cause   work.Cause
	// nowLive marks an imported change that has come as a live event too.
	nowLive bool
	// otherBasis says that old was concluded by other rules, or under another config.
	otherBasis bool
	// named is its cluster as its log named it, if that has been placed since. ambiguous says that it could be several.
	named     resource.Cluster
	ambiguous bool
}

// keysOf returns the notes that judging an event is likely to read.
func (t *transaction) keysOf(ev *event.Event) []ledger.Address {
	c := &ev.Facts
	keys := slices.Concat(trace.Keys(ev), pivot.Keys(c), []ledger.Address{decisions.Of(c.ID).Own().Address})
	if t.Live {
		keys = append(keys, pace.Keys(c)...)
	}
	if t.asked[c.Subject()] { // The rest are the same for all of a resource's changes.
		return keys
	}
	t.asked[c.Subject()] = true
	keys = append(keys, containerKeys(c.Resource)...)
	keys = append(keys, history.Address(c.Subject()), exception.Listed.Address, statusKey.Address)
	if ev.Reading.Around() {
		keys = append(keys, tiesOf(c.Resource).Address)
	}

	if c.Cluster != "" {
		keys = append(keys, namesake.Of(c.Cluster).Address)
	}
	if t.Live {
		keys = append(keys, team.Keys(placeOf(c))...)

		keys = append(keys, scans.Accounts.Key(c.Account).Address)

	}
	if scope, scanned := scans.ScopeOf(c.Resource, c.Account, c.Region); scanned {
		keys = append(keys, scope.Address())
	}
	return keys
}

// prefetchStored reads at once what judging stored changes again will need.
func (t *transaction) prefetchStored(ids []string) {
	t.tx.Prefetch(ids, nil)
	var events []*event.Event
	var keys []ledger.Address
	for _, id := range ids {
		if entry := t.tx.Entry(id); entry != nil && t.eventOf(entry) != nil {
			events, keys = append(events, t.eventOf(entry)), append(keys, t.keysOf(t.eventOf(entry))...)
		}
	}
	t.tx.Prefetch(nil, keys)
	// A head vouches only for the moments that are read after it.
	for _, ev := range events {
		t.expectMoment(&ev.Facts)
	}
}

// pending returns the change of an id, or nil if there is nothing to judge.
func (t *transaction) pending(id string) *pendingChange {
	arrival := t.arrivals[id]
	delete(t.arrivals, id)
	p := &pendingChange{event: arrival, old: t.tx.Entry(id), cause: t.agenda.Cause}
	if p.old != nil {
		// Evidence is written once, so another copy of a stored record is used only for what it adds.
		p.event = t.eventOf(p.old)
		p.nowLive, p.otherBasis = arrival != nil && t.Live, p.old.Context.Basis != t.basis
	}
	if p.event == nil {
		return nil
	}
	if arrival != nil && p.event.With(arrival) != p.event {
		p.event, p.cause = p.event.With(arrival), work.FullRecord
	}
	t.parsed[id] = p.event
	t.place(p)
	t.resolveAlias(p)
	return p
}

// judge draws every conclusion about a change, and stores what is new.
func (t *transaction) judge(id string) {
	p := t.pending(id)
	switch {
	case p == nil:
	case p.event.Decision != nil:
		t.enact(p)
	case p.event.Reading.Sight != nil:
		t.observe(p)
	case t.keepsConclusions(p):
		t.carryOver(p)
	default:
		t.conclude(p)
	}
}

func (t *transaction) conclude(p *pendingChange) {
	c := p.event.Facts
	var earlier origin.Lineage
	if p.old != nil {
		earlier = p.old.Context.Lineage
	}
	p.lineage = t.tracer.Lineage(p.event, earlier)

	others := t.relatedTo(p.event)
	defer others.end()
	if role, ok := p.lineage.Chain.MayBeClusterRole(); ok {
		p.lineage.ClusterRoleOf = others.get(resource.Key(role)).Get(eks.ClusterMark).JSON().String()
	}
	unsettled := t.attribute(&c, p.lineage)
	c.Reasons = append(c.Reasons, p.event.Facts.Reasons...)
	if c.Partial {
		c.Reasons = append(c.Reasons, "This is from an export that has no sure "+text.Clip(text.Line(p.event.Lacks), 200)+"; ingest the full record to replace it.")
	}
	if p.event.MayBeDeploy() {
		c.Deploy = t.tracer.DeployOf(p.event)
	}
	reading := t.tied(p, &c)
	if !t.isRoutine(c, reading) { // The search is slow, and its only use is to open drift.
		c.Unmapped = unmappedIn(&c, reading)
	}
	standing := t.inHistory(p, &c, reading, func(reading *kind.Reading, before kind.Before) []string {
		t.interpret(&c, reading, kind.Circumstances{Before: before, Others: others.get, Verdict: c.Verdict, Config: t.Config})
		return t.mutedFields(&c)
	})
	c.Order, c.Overwrites = standing.Order, standing.Overwrites
	firstUse, newVersion := t.checkVersions(p, &c)

	g := grounds{deserved: alerts(&c, t.Config), newVersion: newVersion}
	// What is critical, or alerts whoever did it, does not wait, unless it may prove part of a deploy.
	g.mayClear = unsettled && !impairs(&c) && c.Severity < change.Critical || p.event.MayBeDeploy()
	c.Alert = g.deserved || firstUse
	t.record(p, c, g)
}

// isRoutine reports whether a change is to something that nothing depends on, and that the config makes no more of.
func (t *transaction) isRoutine(c change.Change, reading *kind.Reading) bool {
	c.Severity = change.Info
	return reading.IsUntied() && t.Config.SeverityOf(&c) == change.Info
}

// attribute gives a change its verdict, and reports whether a record to come could overturn it.
func (t *transaction) attribute(c *change.Change, l origin.Lineage) (unsettled bool) {
	ruling := origin.Judge(t.Config, l, c.Time)
	c.Verdict, c.Principal = ruling.Verdict, l.Chain[0].Principal()
	if l.Kube != nil {
		c.Principal = l.Kube.Name
	}
	c.KeysBehind, c.RolesBehind = l.KeysBehind(), l.RolesBehind()
	if c.Origin == change.Pipeline {
		c.Run = origin.RunOf(t.Config, l, c.Pipeline)
	}
	return ruling.Open
}

// interpret says what a change did, and what the config and the exceptions make of that.
func (t *transaction) interpret(c *change.Change, reading *kind.Reading, in kind.Circumstances) {
	meaning := reading.Assess(in)
	c.Summary, c.Diff, c.Severity, c.Techniques = meaning.Summary, meaning.Diff, meaning.Severity, meaning.Techniques
	c.Severity = t.Config.SeverityOf(c)
	concerns := reading.Concerns(c.Account, c.Diff, in.Before)
	c.OtherResources, c.OtherAccounts, c.RenamedTo = concerns.Resources, concerns.Accounts, reading.RenamedTo
	if len(c.Unmapped) > 0 {
		c.Summary = strings.TrimSuffix(c.Summary, ": values restated") + "; " + text.Clip(text.Listed("it also sets", c.Unmapped), 200)
	}
	c.Muted = len(c.Diff) > 0 && len(c.Unmapped) == 0 && reading.Life == "" && len(t.mutedFields(c)) == len(c.Diff)
	if c.Origin != change.Manual {
		return
	}
	c.Exception = t.exceptions.TermsFor(c, t.changedFields(c, reading))
}

func (t *transaction) mutedFields(c *change.Change) (fields []string) {
	for _, d := range c.Diff {
		if t.Config.Muted(c.Resource, d.Field) {
			fields = append(fields, d.Field)
		}
	}
	return fields
}

// changedFields names what a change drifts, as an exception's fields are matched against it.
func (t *transaction) changedFields(c *change.Change, reading *kind.Reading) (fields []string) {
	if reading.Life != "" {
		fields = []string{drift.Exists}
	}
	for _, d := range c.Diff {
		if !t.Config.Muted(c.Resource, d.Field) {
			fields = append(fields, d.Field)
		}
	}
	if fields == nil || len(c.Unmapped) > 0 {
		return append(fields, c.Action.String())
	}
	return fields
}
