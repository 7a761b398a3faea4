package engine

import (
	"context"
	"slices"
	"time"

	"offtrail/internal/engine/exception"
	"offtrail/internal/engine/pivot"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/rules/kind"
)

// format1Step is the little that an upgrade needs of a step of format 1.
type format1Step struct {
	Drift struct {
		Muted []string `json:"muted"`
	} `json:"drift"`
}

// carryOver puts a change of format 1 in its history, as it was judged.
func (t *transaction) carryOver(p *pendingChange) {
	entry := *p.old
	c := &entry.Change
	c.Resource = p.event.Facts.Resource
	if entry.Context.Basis != format1 {
		steps := ledger.Topic[format1Step](ledger.Format1History).Of(p.old.Change.Subject())
		oldStep, _ := steps.Key(c.Position()).Peek(t.tx)
		entry.Context.MutedFields = oldStep.Drift.Muted
		// Nothing writes these any more.
		steps.Key(c.Position()).DeleteBlind(t.tx)
		steps.Own().DeleteBlind(t.tx)
		ledger.Sharded[struct{}](ledger.Format1Drifted).Key(string(steps)).DeleteBlind(t.tx)
	}
	entry.Context.Basis, entry.Context.Others = format1, otherSubjects(p.event)
	c.Account, c.Region, entry.Context.Named, entry.Context.Ambiguous = p.event.Facts.Account, p.event.Facts.Region, p.named, p.ambiguous
	standing := t.inHistory(p, c, p.event.Reading, func(reading *kind.Reading, before kind.Before) []string {
		reading.Assess(kind.Circumstances{Before: before, Verdict: c.Verdict, Config: t.Config}) // This shows the history which fields it depends on.
		return entry.Context.MutedFields
	})
	c.Order, c.KeysBehind, c.Review = standing.Order, entry.Context.Lineage.KeysBehind(), t.reviewOf(c)
	c.RolesBehind = entry.Context.Lineage.RolesBehind()
	t.tx.PutEntry(&entry)
	pivot.Note(t.tx, c)
	t.noteBasis(format1)
}

// keepsConclusions reports whether what format 1 said of a change is to stand.
func (t *transaction) keepsConclusions(p *pendingChange) bool {
	isOld := p.old != nil && p.old.Context.Basis.Rules <= format1.Rules
	return isOld && p.cause != work.FullRecord && !p.nowLive && (t.agenda.Cause == work.Upgrade || t.ConfigGuessed)
}

// format1 is the basis of what a ledger of format 1 concluded.
var format1 = ledger.Basis{Rules: 1}

// hasFormat1 reports whether any change is still of format 1.
func (e *Engine) hasFormat1(ctx context.Context) (bool, error) {
	s, _, err := statusKey.Load(ctx, e.Store)
	if err != nil || s.Format > 1 {
		return false, err
	}
	if slices.Contains(s.Bases, format1) {
		return true, nil // An upgrade has begun.
	}
	for entries, err := range ledger.Entries(ctx, e.Store, ledger.Query{}) {
		if err != nil || slices.ContainsFunc(entries, func(entry ledger.Entry) bool { return entry.Context.Basis == ledger.Basis{} }) {
			return err == nil, err
		}
	}
	return false, nil
}

// leaveFormat1 builds each resource's history from the stored changes, and leaves what those
// say as it is: format 1 does not name the config that judged them, and nothing old may alert.
func (e *Engine) leaveFormat1(ctx context.Context, from time.Time, pageDone func(int, time.Time) error) error {
	if err := ledger.Update(ctx, e.Store, exception.Upgrade); err != nil {
		return err
	}
	if err := e.newRun(work.Upgrade).judgeAll(ctx, ledger.Query{Since: from}, pageDone); err != nil {
		return err
	}
	// An interrupted upgrade may have left jobs. Format 1's own tasks wait for [Engine.Settle].
	return e.settle(ctx, func(left work.Task) bool { return left.List == "" || left.Deletion != "" })
}
