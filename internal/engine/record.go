package engine

import (
	"slices"

	"offtrail/internal/engine/pivot"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// record stores a change, unless it is as it was.
func (t *transaction) record(p *pendingChange, c change.Change, g grounds) {
	c.Group, c.Review = t.Config.Group(c.Account).Name, t.reviewOf(&c)
	if c.Review != nil && !c.Review.Until.IsZero() && hasHistory(&c) {
		for _, subject := range append(otherSubjects(p.event), c.Subject()) {
			t.history(subject).NoteOwned()
		}
	}
	entry := &ledger.Entry{Change: c, Record: p.event.Record, Context: ledger.Context{Imported: !t.Live}}
	update := Update{New: &entry.Change}
	if p.old != nil {
		entry.Context, update.Old = p.old.Context, &p.old.Change
		entry.Context.Imported = entry.Context.Imported && !p.nowLive
	}
	if p.old != nil && p.old.Change.Partial == c.Partial {
		entry.Record = p.old.Record // Later rules may have redacted it further, and evidence is written once.
	}
	if update.Flipped() {
		overturned := ledger.Revised{Verdict: p.old.Change.Verdict, Until: t.now, Cause: string(p.cause)}
		entry.Context.Earlier = withEarlier(entry.Context.Earlier, overturned)
	}
	entry.Context.Lineage, entry.Context.Basis, entry.Context.Others = p.lineage, t.basis, otherSubjects(p.event)
	entry.Context.Named, entry.Context.Ambiguous, entry.Context.MutedFields = p.named, p.ambiguous, nil

	unchanged := p.old != nil && change.Alike(&p.old.Change, &entry.Change)
	if unchanged && !g.newVersion && change.Alike(&p.old.Context, &entry.Context) {
		return
	}
	t.announce(p, entry, g)
	t.tx.PutEntry(entry)
	pivot.Note(t.tx, &entry.Change)
	if c.Silent { // No config bears on a scan that found nothing.
		t.noteBasis(ledger.Basis{Rules: t.basis.Rules})
	} else {
		t.noteBasis(t.basis)
	}
	if p.old == nil || p.old.Change.Severity != c.Severity {
		t.reweighResolutions(&c)
	}
	if !unchanged {
		t.updates = append(t.updates, update)
	}
}

// maxEarlier bounds the verdicts kept on one change: the first, and the latest.
const maxEarlier = 20

func withEarlier(earlier []ledger.Revised, overturned ledger.Revised) []ledger.Revised {
	earlier = append(slices.Clone(earlier), overturned)
	if len(earlier) > maxEarlier {
		earlier = slices.Delete(earlier, 1, 2)
	}
	return earlier
}

// Flipped reports whether the update revised a verdict, beyond its wording.
func (u Update) Flipped() bool {
	return u.Old != nil && (u.Old.Ruling() != u.New.Ruling() || u.Old.Actor != u.New.Actor)
}
