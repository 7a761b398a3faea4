package ledger

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
)

// Where is the part of a query that is about place, and so applies to resources as well as to changes.
// It hides nothing that may concern a place: what has no known account or region is in them all.
type Where struct {
	// Resources are keys or patterns.
	Resources []string
	Clusters  []resource.Cluster
	// An account is selected if it is one of Accounts, or in one of Groups by GroupOf.
	Accounts, Groups []string
	GroupOf          func(account string) string
	Regions          []string
}

// Holds reports whether a change concerns the place.
func (w *Where) Holds(c *change.Change) bool {
	concerns := func(keyOrPattern string) bool {
		matches := func(key string) bool { return matchKey(keyOrPattern, key) }
		return matches(c.Resource) || slices.ContainsFunc(c.OtherResources, matches)
	}
	inAccounts := w.HasAccount(c.Account) || slices.ContainsFunc(c.OtherAccounts, w.HasAccount)
	inRegions := among(w.Regions, c.Region) || c.Region == "" || c.IsGlobal()
	inClusters := len(w.Clusters) == 0 || slices.ContainsFunc(w.Clusters, c.InCluster().MayBe)
	return inAccounts && inRegions && inClusters && anyOf(w.Resources, concerns)
}

// HasAccount reports whether an account is selected.
func (w *Where) HasAccount(account string) bool {
	if account == "" || len(w.Accounts)+len(w.Groups) == 0 {
		return true
	}
	return slices.Contains(w.Accounts, account) || len(w.Groups) > 0 && slices.Contains(w.Groups, w.GroupOf(account))
}

// HasResource reports whether a resource is in the place.
func (w *Where) HasResource(p drift.Place) bool {
	return w.Holds(&change.Change{Resource: p.Resource, Cluster: p.Cluster, Account: p.Account, Region: p.Region})
}

// HasDrift reports whether a drifted resource, or a change behind its drift, concerns the query's place and teams.
func (q *Query) HasDrift(row drift.Row) bool {
	return q.HasTeam(row.Team, row.Holder) && (q.HasResource(row.Place) || slices.ContainsFunc(row.Behind(), q.Holds))
}
