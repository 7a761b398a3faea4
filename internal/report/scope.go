package report

import (
	"slices"
	"strings"

	"offtrail/internal/iac/inventory"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
)

// Scope narrows drift, exceptions and the inventory to a query's resource, cluster, accounts
// and regions. Its other filters are about changes, and do not apply.
func (in *Input) Scope(q ledger.Query) {
	in.Drift = slices.DeleteFunc(in.Drift, func(r drift.Row) bool { return !q.HasDrift(r) })
	in.Inventory = slices.DeleteFunc(in.Inventory, func(r inventory.Row) bool { return !r.IsIn(q) })
	in.Exceptions = slices.DeleteFunc(in.Exceptions, func(e drift.Exception) bool {
		return !slices.ContainsFunc(in.Drift, func(r drift.Row) bool { return e.Covers(r.Resource) }) &&
			!slices.ContainsFunc(in.Changes, func(c change.Change) bool { return !c.Action.IsDecision() && e.Covers(c.Resource) }) &&
			(len(q.Teams) > 0 || q.NamesCaller() || !concerns(e, q))
	})
}

// concerns judges by its name alone an exception under which nothing has happened yet.
func concerns(e drift.Exception, q ledger.Query) bool {
	account := resource.Account(e.Resource)
	inAccount := account == "" || q.HasAccount(account) || glob.IsPattern(account) && len(q.Groups) > 0 ||
		slices.ContainsFunc(q.Accounts, func(id string) bool { return glob.Match(account, id) })
	_, path, _ := strings.Cut(resource.Short(e.Resource), "/")
	cluster, _, _ := strings.Cut(path, "/")
	if object, ok := strings.CutPrefix(e.Resource, "k8s:"); ok {
		cluster, _, _ = strings.Cut(object, "/")
	}
	inCluster := len(q.Clusters) == 0 || e.Resource == "*" ||
		!strings.Contains(e.Resource, ":iam:") && slices.ContainsFunc(q.Clusters, func(c resource.Cluster) bool { return glob.Match(cluster, c.Name) })
	isNamed := func(name string) bool { return e.Covers(name) || glob.MatchFold(name, e.Resource) }
	return inAccount && inCluster && (len(q.Resources) == 0 || slices.ContainsFunc(q.Resources, isNamed))
}
