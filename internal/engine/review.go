package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// Ack records a review of some changes, and returns the id of its record. Of the review it takes all but Time and Self.
func (e *Engine) Ack(ctx context.Context, changes []change.Change, r change.Review) (id string, err error) {
	if i := slices.IndexFunc(changes, func(c change.Change) bool { return c.Action.IsDecision() }); i >= 0 {
		return "", fmt.Errorf("%s is itself a decision, and takes no acknowledgement", changes[i].ID)
	}
	if !r.Until.IsZero() {
		if err := e.checkEnd(r.Until); err != nil {
			return "", err
		}
	}
	for batch := range slices.Chunk(changes, maxResolved) {
		d := event.Decision{Action: event.Ack, By: r.By, Place: commonPlace(batch), Reason: r.Reason, Ticket: r.Ticket, Incident: r.Incident, Until: r.Until.UTC().Truncate(time.Second)}
		for _, c := range batch {
			d.Changes = append(d.Changes, c.ID)
		}
		if id, err = e.decide(ctx, d); err != nil {
			return "", err
		}
	}
	return id, nil
}

// Acknowledgement is a review of the changes with some ids.
type Acknowledgement struct {
	Changes []string `json:"changes"`
	change.Review
}

func (e *Engine) ackByID(ctx context.Context, a Acknowledgement) (id string, err error) {
	entries, _, err := e.Store.Read(ctx, a.Changes, nil)
	if err != nil {
		return "", err
	}
	if len(entries) == 0 || len(entries) != len(a.Changes) {
		return "", fmt.Errorf("the ledger has %d of the %s to acknowledge", len(entries), text.Count(len(a.Changes), "change"))
	}
	changes := make([]change.Change, len(entries))
	for i, entry := range entries {
		changes[i] = entry.Change
	}
	slices.SortFunc(changes, func(x, y change.Change) int { return change.Compare(&x, &y) })
	return e.Ack(ctx, changes, a.Review)
}

// commonPlace returns as much of a place as some changes share.
func commonPlace(changes []change.Change) drift.Place {
	common := placeOf(&changes[0])
	keep := func(shared *string, own string) {
		if *shared != own {
			*shared = ""
		}
	}
	for _, c := range changes {
		keep(&common.Resource, c.Resource)
		keep(&common.Account, c.Account)
		keep(&common.Region, c.Region)
		keep(&common.Cluster, c.Cluster)
	}
	return common
}

// decided is a decision as it is noted on each change that it names. An acknowledgement closes nothing, so it has no status.
type decided struct {
	drift.Resolution
	Review change.Review `json:"review"`
}

// markDecided notes a decision on one of its changes, and has that judged again.
func (t *transaction) markDecided(j work.Job) {
	entry := t.tx.Entry(j.Change())
	if entry == nil || t.eventOf(entry) == nil {
		return
	}
	ev, key := t.eventOf(entry), decisions.Of(j.Decided).Own()
	all, _ := key.Get(t.tx)
	if slices.ContainsFunc(all, func(d decided) bool { return d.Change == ev.ID() }) {
		return
	}
	d := ev.Decision
	all = append(all, decided{resolutionOf(ev), change.Review{By: d.By, Reason: d.Reason, Ticket: d.Ticket, Time: d.Time, Until: d.Until, Incident: d.Incident}})
	slices.SortFunc(all, func(a, b decided) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Change, b.Change)) })
	key.Put(t.tx, all)
	if named := t.tx.Entry(j.Decided); named != nil {
		t.agenda.Push(work.Judge(named.Change.Position()))
	}
}

func (t *transaction) decisionsOn(c *change.Change) []decided {
	all, _ := decisions.Of(c.ID).Own().Peek(t.tx)
	return all
}

func (t *transaction) resolutionsOf(c *change.Change) (closing []drift.Resolution) {
	for _, d := range t.decisionsOn(c) {
		if d.Status != "" {
			closing = append(closing, d.Resolution)
		}
	}
	return closing
}

// reviewOf returns a change's latest review, or nil. One by its maker does not displace another person's,
// and closing an incident's drift does not approve it. Drift stays owned until the time that was last given.
func (t *transaction) reviewOf(c *change.Change) (latest *change.Review) {
	var until time.Time
	for _, d := range t.decisionsOn(c) {
		review := d.Review
		review.Self = c.IsBy(review.By)
		until = cmp.Or(review.Until, until)
		switch {
		case review.Incident:
			latest, until = &review, time.Time{}
		case latest != nil && latest.Incident && (d.Status != "" || review.Self):
			until = time.Time{}
		case latest == nil || latest.Self || !review.Self:
			latest = &review
		}
		latest.Until = until
	}
	return latest
}

// decisions has, by a change's id, those that reviewed it or closed its drift.
const decisions ledger.Topic[[]decided] = ledger.Resolved

// reweighResolutions has the decisions that closed a change's drift judged again, since each is as grave as what it closes.
func (t *transaction) reweighResolutions(c *change.Change) {
	for _, r := range t.resolutionsOf(c) {
		t.agenda.Push(work.Job{Kind: work.Judging, Position: change.Position(r.Time, r.Change), Cause: work.Decision})
	}
}
