package trace

import (
	"slices"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/rules/origin"
)

// A deploy of offtrail changes many of its parts. The stack's own rule gives
// one notice of the stack operation, so those changes are stored without an alert.

// DeployOf returns the operation on one of offtrail's stacks that an event is part of, or "".
func (t *Tracer) DeployOf(e *event.Event) string {
	c := &e.Facts
	t.await(stacksPoint(c.Account), c.Position())
	var later []origin.StackOp
	for op := range t.opsBetween(ofAccounts.Of(c.Account), c.Time.Add(-origin.Overlap), c.Time) {
		r := t.resolve(op)
		sameHands := r.role == resource.Key(e.Caller.Principal()) || r.role == "" && op.Caller.ARN == e.Caller.ARN
		switch {
		case !sameHands:
		case !own.IsStack(r.stack, op.Region):
			later = append(later, op)
		case own.MayBeDeployedIn(e.Reading, op.Region, t.cfg) && !t.isRidden(op, later, c):
			return op.Call + " on stack " + r.stack
		}
	}
	return ""
}

// isRidden reports whether, since a deploy began, someone else has set its role to work by hand on another stack.
// The notice of the deploy says nothing of them.
func (t *Tracer) isRidden(deploy origin.StackOp, later []origin.StackOp, c *change.Change) bool {
	verdictOf := func(op origin.StackOp) change.Verdict {
		return origin.Judge(t.cfg, origin.Lineage{Chain: t.chain(op.Caller, c.Position())}, op.Time).Verdict
	}
	return slices.ContainsFunc(later, func(op origin.StackOp) bool {
		v := verdictOf(op)
		return v.Origin == change.Manual && v.Actor != verdictOf(deploy).Actor
	})
}
