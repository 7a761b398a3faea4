package trace

import (
	"strings"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/origin"
)

// A deploy of offtrail changes many of its parts. The stack's own rule gives
// one notice of the stack operation, so those changes are stored without an alert.

// DeployOf returns the operation on one of offtrail's stacks that an event is part of, or "".
func (t *Tracer) DeployOf(e *event.Event) string {
	c := &e.Facts
	t.await(stacksPoint(c.Account), c.Position())
	for op := range t.opsBetween(ofAccounts.Of(c.Account), c.Time.Add(-origin.Overlap), c.Time) {
		r := t.resolve(op)
		sameHands := r.role == resource.Key(e.Caller.Principal()) || r.role == "" && op.Caller.ARN == e.Caller.ARN
		if name := strings.TrimPrefix(r.stack, "StackSet-"); sameHands && strings.HasPrefix(name, catalog.OwnPrefix) {
			return op.Call + " on stack " + r.stack
		}
	}
	return ""
}
