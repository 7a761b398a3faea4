package engine

import (
	"slices"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/history"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// maxRelated keeps a change inside one transaction. A group has at most ten managed policies.
const maxRelated = 12

// related shows the judge of a change other resources as they then were, such as
// the policy that it attaches. It leaves a step that does nothing in each
// history, so that a late record there has the change judged again.
type related struct {
	t      *transaction
	event  *event.Event
	visits map[string]*history.Visit
}

func (t *transaction) relatedTo(ev *event.Event) *related { return &related{t: t, event: ev} }

func (r *related) get(key string) kind.Before {
	c := &r.event.Facts
	subject := resource.Subject(key, c.Account, c.Region)
	if visit := r.visits[subject]; visit != nil {
		return visit
	}
	// A change has one step in a history, and in these it has another.
	if subject == c.Subject() || slices.Contains(otherSubjects(r.event), subject) {
		return kind.Fields{}
	}
	if len(r.visits) == maxRelated || len(key) > event.MaxResource {
		return kind.OutOfReach{}
	}
	if r.visits == nil {
		r.visits = map[string]*history.Visit{}
	}
	r.visits[subject] = r.t.history(subject).Visit(c.Time, drift.Step{Change: c.ID})
	return r.visits[subject]
}

func (r *related) end() {
	for subject, visit := range r.visits {
		visit.End()
		r.t.pushSettle(&r.event.Facts, subject)
	}
}
