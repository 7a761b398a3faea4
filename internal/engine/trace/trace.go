// Package trace keeps the records of sessions and stack operations, and follows
// a caller back through them. They may arrive after the changes that they explain,
// so a change that lacks one waits under the note where it would be.
package trace

import (
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/origin"
)

// Tracer works within one transaction.
type Tracer struct {
	agenda *work.Agenda
	tx     *ledger.Tx
	cfg    *config.Config
	now    time.Time

	operations map[string]operation // by event id
	// bareUntil has, by a stack's topic, a time up to which nothing may have set its role.
	bareUntil map[operations]time.Time
	// held has the notes that the change in hand has waited under or kept.
	held map[point]bool
	// recalled has the grants in that change's earlier lineage.
	recalled []origin.Grant
}

// New returns a tracer for a transaction.
func New(agenda *work.Agenda, cfg *config.Config, now time.Time) *Tracer {
	return &Tracer{
		agenda: agenda, tx: agenda.Tx, cfg: cfg, now: now,
		operations: map[string]operation{}, bareUntil: map[operations]time.Time{}, held: map[point]bool{},
	}
}

// Add keeps events that are not changes, in place of anything else that was concluded from their records.
// A session that is seen live is let go after a month, unless a verdict has come to rest on it.
func (t *Tracer) Add(events []*event.Event, live bool) {
	for _, e := range events {
		if e.Grant != nil {
			t.tx.Expect(addresses(grantPoints(e.Grant))...)
		} else {
			t.tx.Expect(homeKey(*e.StackOp).Address, stacksPoint(e.StackOp.Account).Address)
		}
		t.tx.Expect(recordKey(e.Facts.Time, e.ID()).Address)
	}
	for _, e := range events {
		var expires time.Time
		if e.Grant != nil {
			expires = t.addGrant(e.Grant, live)
		} else {
			t.addStackOp(*e.StackOp)
		}
		t.addRecord(e, expires)
	}
}

// Keys returns the notes that tracing a change is sure to read.
func Keys(e *event.Event) []ledger.Address {
	if caller := (origin.Link{Identity: e.Caller}); !caller.Traceable() && !caller.HasToken() {
		return nil
	}
	return addresses(sessionPoints(e.Caller))
}

// Lineage returns who is behind a change, as far as the records show. Its earlier
// lineage, if it has one, stands in for the grants that format 1 let expire.
func (t *Tracer) Lineage(e *event.Event, earlier origin.Lineage) origin.Lineage {
	clear(t.held)
	t.recalled = earlier.Grants()
	l := origin.Lineage{Chain: t.chain(e.Caller, e.Facts.Position()), Kube: e.Kube}
	if l.Chain.IsExecutionRole() {
		l.Stacks = t.stackUses(e.Caller.Account, e.Caller.Principal(), &e.Facts)
	} else if handler := l.Chain.CustomResource(t.cfg); handler != nil {
		l.Stacks = t.stackUses(handler[0].Account, anyRole, &e.Facts)
	}
	return l
}
