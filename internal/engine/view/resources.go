package view

import (
	"context"
	"iter"
	"slices"
	"time"

	"offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
)

// Resource is one as the ledger knows it.
type Resource struct {
	drift.Place
	State drift.State
}

// All yields every resource that the ledger has heard of, as it is now, in order of key.
func All(ctx context.Context, store ledger.Store) iter.Seq2[Resource, error] {
	listed := func(tx *ledger.Tx) []string { return history.Subjects(tx, "", "") }
	return history.Each(ctx, store, listed, func(h *history.History) Resource { return Resource{h.Place(), h.State()} })
}

// Parts returns what was in a cluster at a time, or is now if that is zero.
func Parts(ctx context.Context, store ledger.Store, cluster drift.Place, at time.Time) (parts []Resource, _ error) {
	listed := func(tx *ledger.Tx) []string {
		return slices.Collect(history.Parts.Of(resource.ClusterName(cluster.Resource)).Names(tx, ledger.Span{}))
	}
	for r, err := range history.Each(ctx, store, listed, func(h *history.History) Resource { return Resource{h.Place(), h.StateAt(at)} }) {
		if err != nil {
			return nil, err
		}
		// An audit log need not say where its cluster is.
		if r.State.Present() && (r.Account == "" || r.Account == cluster.Account) && (r.Region == "" || r.Region == cluster.Region) {
			parts = append(parts, r)
		}
	}
	return parts, nil
}
