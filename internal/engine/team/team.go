// Package team says whose a resource is, or was. It is a view of the config and of the tags in the histories,
// so it stores nothing, and a late scan or a new config applies at once.
package team

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// holders returns the places that can give a resource its team: its own, its namespace's and its cluster's.
func holders(p drift.Place) []drift.Place {
	all := []drift.Place{p}
	if namespace := kube.NamespaceOf(p.Resource); namespace != "" {
		all = append(all, drift.Place{Resource: namespace, Account: p.Account, Region: p.Region})
	}
	if cluster := (resource.Cluster{Name: p.Cluster, Account: p.Account, Region: p.Region}); cluster.Name != "" && cluster.IsPlaced() && cluster.String() != p.Resource {
		all = append(all, drift.Place{Resource: cluster.String(), Account: p.Account})
	}
	return all
}

// Keys returns the notes that finding a resource's team reads.
func Keys(p drift.Place) (keys []ledger.Address) {
	for _, holder := range holders(p) {
		keys = append(keys, history.Address(holder.Subject()))
	}
	return keys
}

// tagIn returns the key of the tag or the label that a field is, if it is one.
func tagIn(field string) (string, bool) {
	group, key, _ := strings.Cut(field, ".")
	return key, group == "tags" || group == "labels"
}

// TagsOf returns a resource's tags and labels, by their keys in lower case.
func TagsOf(fields kind.Fields) map[string]string {
	tags := map[string]string{}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		switch key, isTag := tagIn(field); {
		case !isTag || !fields[field].Present():
		case key != "":
			tags[strings.ToLower(key)] = fields[field].JSON().String()
		default:
			for key, value := range fields[field].JSON().Members() {
				tags[strings.ToLower(key)] = value.String()
			}
		}
	}
	return tags
}

// Decides reports whether a field bears on a resource's team.
func Decides(teams config.Teams, field string) bool {
	key, isTag := tagIn(field)
	return isTag && (key == "" || teams.GoBy(key))
}

func placeOf(c *change.Change) drift.Place {
	return drift.Place{Resource: c.Resource, Account: c.Account, Region: c.Region, Cluster: c.Cluster}
}

// AtOnce returns the team of a change that is being judged, from its diff and from what is there now.
func AtOnce(tx *ledger.Tx, teams config.Teams, c *change.Change) string {
	with := func(side func(change.Delta) change.Value) string {
		for i, holder := range holders(placeOf(c)) {
			fields := history.Open(tx, holder.Subject()).State().Values()
			for _, d := range c.Diff {
				if i == 0 {
					fields[d.Field] = side(d)
				}
			}
			if name := teams.Of(holder.Resource, holder.Account, TagsOf(fields)); name != "" {
				return name
			}
		}
		return ""
	}
	return cmp.Or(with(func(d change.Delta) change.Value { return d.Before }), with(func(d change.Delta) change.Value { return d.After }))
}
