package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/history"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// Limits on what a decision holds.
const (
	maxReason = 500
	maxName   = 200
	// maxResolved keeps a resolution's record inside one item. More changes take more resolutions.
	maxResolved = 1000
)

// Request asks for a decision. It has one of its members.
type Request struct {
	Ack     *Acknowledgement `json:"ack,omitempty"`
	Except  *drift.Exception `json:"except,omitempty"`
	Resolve *Resolution      `json:"resolve,omitempty"`
}

// Decide records a decision as someone's, whomever the request names, and returns the id of its record.
func (e *Engine) Decide(ctx context.Context, by string, r Request) (id string, err error) {
	switch {
	case r.Ack != nil:
		r.Ack.By = by
		return e.ackByID(ctx, *r.Ack)
	case r.Except != nil:
		r.Except.By = by
		return e.Except(ctx, *r.Except)
	case r.Resolve != nil:
		r.Resolve.By = by
		return e.Resolve(ctx, *r.Resolve)
	}
	return "", errors.New("the request is for no decision that this release knows; use the CLI of the deployed one")
}

// decide records a decision, and returns its id.
func (e *Engine) decide(ctx context.Context, d event.Decision) (id string, err error) {
	if strings.TrimSpace(d.Reason) == "" || len(d.Reason) > maxReason {
		return "", fmt.Errorf("give a reason of at most %d characters", maxReason)
	}
	if len(d.Ticket) > maxName {
		return "", fmt.Errorf("give a ticket of at most %d characters", maxName)
	}
	d.Time, d.By = e.Now().UTC().Truncate(time.Microsecond), text.Clip(d.By, maxName)
	// A decision is announced whether or not the engine is live.
	live, ev := *e, d.Event()
	live.Live = true
	return ev.ID(), live.Add(ctx, []*event.Event{ev})
}

// Resolution closes drift by hand.
type Resolution struct {
	drift.Place
	// Status is Resolved or Codified.
	Status drift.Status
	// Fields are those to close. If there are none, all are.
	Fields             []string
	Reason, Ticket, By string
}

// Resolve closes the drift of the changes that are open on a resource now, and
// of none that comes afterwards. It returns the id of its record.
func (e *Engine) Resolve(ctx context.Context, r Resolution) (id string, err error) {
	if r.Status != drift.Resolved && r.Status != drift.Codified {
		return "", fmt.Errorf("drift can be closed as %s or %s, and not as %q", drift.Resolved, drift.Codified, r.Status)
	}
	open, err := ledger.View(ctx, e.Store, func(tx *ledger.Tx) []string { return history.Open(tx, r.Subject()).OpenChanges(r.Fields) })
	if err != nil {
		return "", err
	}
	if len(open) == 0 {
		return "", fmt.Errorf("%s has no drift to close; 'offtrail drift' lists what has", r.Resource)
	}
	for changes := range slices.Chunk(open, maxResolved) {
		id, err = e.decide(ctx, event.Decision{Action: event.Resolve, By: r.By, Place: r.Place, Reason: r.Reason, Ticket: r.Ticket, Status: r.Status, Fields: r.Fields, Changes: changes})
		if err != nil {
			return "", err
		}
	}
	return id, nil
}

// enact stores a decision, and gives it its effect. Doing so again changes nothing.
func (t *transaction) enact(p *pendingChange) {
	d, c := p.event.Decision, p.event.Facts
	switch {
	case d.Action == event.Except:
		t.exceptions.Grant(d.Exception(c.ID), t.now)
	case len(d.Changes) == 0:
		t.history(c.Subject()).Put(c.Time, drift.Step{Change: c.ID, Closes: new(resolutionOf(p.event))})
		t.pushSettle(&c, c.Subject())
	case p.old == nil:
		for _, id := range d.Changes {
			t.agenda.Push(work.Mark(c.Position(), id))
		}
	}
	if d.Action == event.Ack && d.Until.After(t.now) {
		noteOwned(t.tx, c.ID, d)
	}

	if d.Action == event.Resolve {
		c.Severity = max(c.Severity, t.gravestOf(d.Changes))
	}
	t.record(p, c, grounds{deserved: true})
}

func (t *transaction) gravestOf(ids []string) (gravest change.Severity) {
	t.tx.Prefetch(ids, nil)
	for _, id := range ids {
		if entry := t.tx.Entry(id); entry != nil {
			gravest = max(gravest, entry.Change.Severity)
		}
	}
	return gravest
}

func resolutionOf(ev *event.Event) drift.Resolution {
	d := ev.Decision
	return drift.Resolution{Closure: drift.Closure{Status: d.Status, Change: ev.ID(), Time: d.Time}, Fields: d.Fields}
}

// checkEnd refuses a time until which drift cannot be owned.
func (e *Engine) checkEnd(until time.Time) error {
	switch now, longest := e.Now(), e.Config.Drift.LongestException; {
	case until.Before(now.Add(-time.Minute)):
		return fmt.Errorf("%s has passed; give a time to come, or 0s to end an exception now", until.Format(time.RFC3339))
	case until.After(now.Add(longest.Duration)):
		return fmt.Errorf("an exception may last %s at most; give an earlier end, or raise drift.longest_exception in the config", longest)
	}
	return nil
}
