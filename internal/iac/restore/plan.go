package restore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"offtrail/internal/engine/incident"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// Plan returns the steps that undo an incident, in order.
func Plan(ctx context.Context, store ledger.Store, in *incident.Incident) ([]Step, error) {
	standing, err := incident.Standing(ctx, store, in.Theirs())
	if err != nil {
		return nil, err
	}
	var steps []Step
	// What was done last goes back first.
	for _, r := range slices.Backward(standing) {
		more, err := From(ctx, store, r)
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	cuts, err := cutOff(ctx, store, in, standing)
	if err != nil {
		return nil, err
	}
	cuts = slices.DeleteFunc(cuts, func(cut Step) bool {
		return cut.Command != "" && slices.ContainsFunc(steps, func(s Step) bool { return strings.EqualFold(s.Command, cut.Command) })
	})
	steps = slices.Concat(cuts, steps, leftAlone(in))
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Or(cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.rank(), b.rank())) })
	return steps, nil
}

// rank puts AWS first, since that may be what lets the responder into a cluster, and then the namespaces that objects need.
func (s Step) rank() int {
	switch o, isObject := resource.ParseObject(s.Resource); {
	case !isObject:
		return 0
	case o.Kind == "namespaces":
		return 1
	}
	return 2
}

// From is [Of] with the ledger's records of the resource, and then some others.
func From(ctx context.Context, store ledger.Store, r *incident.Remnant, others ...string) (steps []Step, err error) {
	q := ledger.Query{Resource: r.Resource, Newest: true, Silent: true, Outcomes: []change.Outcome{change.Succeeded}}
	steps = Of(r, func(yield func(string) bool) {
		for entries, readErr := range ledger.Entries(ctx, store, q) {
			if err = readErr; err != nil || slices.ContainsFunc(entries, func(e ledger.Entry) bool { return !yield(e.Record) }) {
				return
			}
		}
		slices.Values(others)(yield)
	})
	return steps, err
}

// leftAlone names the changes that no step undoes, since they may be another's or name no resource.
func leftAlone(in *incident.Incident) (steps []Step) {
	for _, c := range in.Changes {
		step := Step{
			Place: drift.Place{Resource: c.Resource, Account: c.Account, Region: c.Region, Cluster: c.Cluster},
			Says:  "undo: " + text.Line(c.Summary), Changes: []string{c.ID}, Stage: Rename,
		}
		switch {
		case c.Outcome != change.Succeeded || c.Action.IsDecision() || c.Origin != change.Manual && in.IsDoubted(&c) && c.Reached == "":
		case in.IsDoubted(&c):
			step.Cannot = "it is more likely the work of " + text.Line(c.Who()) + "; if it is theirs, 'offtrail show' has its way back"
		case c.Resource == "" && c.Severity > change.Info:
			step.Cannot = "its record names no resource"
		}
		if step.Cannot != "" {
			steps = append(steps, step)
		}
	}
	return steps
}
