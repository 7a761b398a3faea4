package engine

import (
	"slices"

	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// firstUse is the earliest change that a pipeline made with an unapproved version. Its topic lists them all.
type firstUse struct {
	Position string `json:"position"`
	// Announced says that a live change has alerted for the version.
	Announced bool `json:"announced,omitempty"`
}

// checkVersions marks a pipeline's change that used unapproved versions. It
// reports whether the change is the earliest with one of them, and so alerts,
// and whether that is still news.
func (t *transaction) checkVersions(p *pendingChange, c *change.Change) (first, news bool) {
	group := t.Config.Group(c.Account)
	if c.Origin == change.Pipeline && c.Outcome == change.Succeeded {
		c.Unapproved = group.Approved.RejectsCaller(c.Tool)
	}
	if p.old != nil {
		for _, version := range p.old.Change.Unapproved {
			if !slices.Contains(c.Unapproved, version) {
				t.withdrawUse(firstUseOf(group.Name, version), c.Position())
			}
		}
	}
	for _, version := range c.Unapproved {
		point := firstUseOf(group.Name, version)
		was := point.Await(t.agenda, c.Position())
		use := was
		if was.Position == "" || c.Position() < was.Position {
			use.Position = c.Position()
		}
		if was.Position != "" && use.Position != was.Position {
			t.agenda.Push(work.Judge(was.Position))
		}
		// An import may hold the earliest use, and must not cost the version its alert.
		if p.mayPublish(t.Live) && !use.Announced {
			use.Announced, news = true, true
		}
		first = first || use.Position == c.Position()
		if use != was {
			point.Put(t.tx, use)
		}
	}
	return first, news
}

// withdrawUse takes out a change that proves not to be a pipeline's use of a version. If it was the first, the next is.
func (t *transaction) withdrawUse(first work.Point[firstUse], position string) {
	first.Leave(t.agenda, position)
	use, _ := first.Get(t.tx)
	if use.Position == position {
		use.Position = ""
		first.Tell(t.agenda, use, work.Span{From: position})
	}
}

// firstUseOf is where every change waits that was made with an unapproved version in a group of accounts.
func firstUseOf(group, version string) work.Point[firstUse] {
	return work.At(ledger.Topic[firstUse](ledger.Versions).Of(group, version))
}
