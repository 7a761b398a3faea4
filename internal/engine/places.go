package engine

import (
	"strings"

	"offtrail/internal/engine/namesake"
	"offtrail/internal/engine/scans"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
)

// place learns where a change's cluster is or, if its log does not say, applies what has been learnt.
func (t *transaction) place(p *pendingChange) {
	c := &p.event.Facts
	named := c.InCluster()
	isInside := c.Action.IsKubernetes() || resource.IsObject(c.Resource)
	switch {
	case named.Name == "" || p.event.Decision != nil:
	case named.IsPlaced():
		isGone := p.event.Reading.Sight != nil && p.event.Reading.Sight.Gone
		if isInside || c.Outcome == change.Succeeded && !isGone && strings.Contains(c.Resource, ":eks:") {
			namesake.Learn(t.agenda, named)
		}
	case isInside:
		if p.event.Reading.Sight != nil {
			namesake.NoteScan(t.tx, named)
		}
		matching := namesake.Of(named.Name).Await(t.agenda, c.Position()).Matching(named)
		if len(matching) == 1 {
			p.event, p.named = p.event.In(matching[0]), named
		}
		if len(matching) > 1 {
			p.event, p.ambiguous = p.event.Nowhere(), true
		}
	}
}

// moved reports whether a stored change is now to another thing than it was.
func (p *pendingChange) moved() bool {
	return p.old != nil && (p.old.Change.Subject() != p.event.Facts.Subject() || p.old.Context.Ambiguous != p.ambiguous)
}

// scopesOf returns those in which a resource may have been scanned: its own, and any that did not place its cluster.
func (t *transaction) scopesOf(place drift.Place) []scans.Scope {
	own, scanned := scans.ScopeOf(place.Resource, place.Account, place.Region)
	if !scanned {
		return nil
	}
	scopes := []scans.Scope{own}
	cluster := resource.Cluster{Name: place.Cluster, Account: place.Account, Region: place.Region}
	if !resource.IsObject(place.Resource) || !cluster.IsPlaced() {
		return scopes
	}
	known, _ := namesake.Of(cluster.Name).Peek(t.tx)
	for _, named := range known.Scanned {
		if known.Place(named) == cluster {
			scope, _ := scans.ScopeOf(place.Resource, named.Account, named.Region)
			scopes = append(scopes, scope)
		}
	}
	return scopes
}
