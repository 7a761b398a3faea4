// Package namesake knows where the clusters of each name are. An audit log and kubectl's list need not say.
package namesake

import (
	"slices"

	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/resource"
)

// Clusters are those of one name.
type Clusters struct {
	Placed []resource.Cluster `json:"placed,omitempty"`
	// Scanned has the ways in which scans have named one without placing it.
	Scanned []resource.Cluster `json:"scanned,omitempty"`
}

const byName ledger.Topic[Clusters] = ledger.Namesakes

// Of returns where the changes wait that know their cluster only by its name.
func Of(name string) work.Point[Clusters] { return work.At(byName.Of(name)) }

// Matching returns those that a cluster may be.
func (all Clusters) Matching(c resource.Cluster) []resource.Cluster {
	return slices.DeleteFunc(slices.Clone(all.Placed), func(placed resource.Cluster) bool { return !placed.MayBe(c) })
}

// Place returns the only cluster that one can be, or else that one as it is.
func (all Clusters) Place(c resource.Cluster) resource.Cluster {
	if matching := all.Matching(c); len(matching) == 1 {
		return matching[0]
	}
	return c
}

// Learn notes a cluster whose place is known.
func Learn(a *work.Agenda, c resource.Cluster) {
	known, _ := Of(c.Name).Peek(a.Tx)
	if !slices.Contains(known.Placed, c) {
		known.Placed = append(known.Placed, c)
		Of(c.Name).Tell(a, known, work.Span{})
	}
}

// NoteScan notes how a scan has named a cluster that it did not place.
func NoteScan(tx *ledger.Tx, c resource.Cluster) {
	known, _ := Of(c.Name).Peek(tx)
	if !slices.Contains(known.Scanned, c) {
		known.Scanned = append(known.Scanned, c)
		Of(c.Name).Put(tx, known)
	}
}
