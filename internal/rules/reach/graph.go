package reach

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
)

// Graph is the resources at one time, and who can reach each of their targets.
type Graph struct {
	// resources are by subject.
	resources map[string]*Resource
	accounts  map[string]*account
	clusters  map[string]*cluster
	org       *organization
	// whole has the scopes that a scan has listed whole.
	whole    map[string]bool
	policies map[change.Value]*parsed

	wanted   func(target Node) bool
	searches map[Node]*search
	// stale has what must be searched again, and allStale says that everything must.
	stale    map[Node]bool
	allStale bool
}

// New returns an empty graph, which searches from the targets that are wanted.
func New(wanted func(target Node) bool) *Graph {
	return &Graph{
		resources: map[string]*Resource{}, accounts: map[string]*account{}, clusters: map[string]*cluster{}, whole: map[string]bool{},
		policies: map[change.Value]*parsed{}, wanted: wanted, searches: map[Node]*search{}, stale: map[Node]bool{},
	}
}

// Listed tells the graph that a scan has listed a scope whole, so that what it has not been given does not exist.
func (g *Graph) Listed(scope string) {
	if !g.whole[scope] && !resource.IsObject(scope) {
		g.whole[scope], g.allStale = true, true
	}
}

// Set gives the graph a resource as it now is.
func (g *Graph) Set(r *Resource) {
	before := g.resources[r.Subject()]
	g.resources[r.Subject()] = r
	name := resource.LocalName(r.Resource)
	switch noun, _, _ := strings.Cut(name, "/"); {
	case noun == "iam:role" || noun == "iam:user":
		g.account(r.Resource).setPrincipal(r, before)
	case noun == "iam:group" || noun == "iam:policy":
		g.setShared(r, before)
	case noun == "iam:instance-profile":
		g.account(r.Resource).setProfile(r, before)
	case strings.HasPrefix(name, "eks:") || strings.HasPrefix(name, "k8s:"):
		g.clusterOf(r).set(r)
	default:
		g.org, g.allStale = nil, true
	}
}

// setShared takes in a group or a managed policy, and has whoever has it read again.
func (g *Graph) setShared(r, before *Resource) {
	isPolicy := strings.HasPrefix(resource.Short(r.Resource), "policy/")
	if isPolicy && before.isThere() && r.isThere() && g.bearing(before) == g.bearing(r) {
		return
	}
	if resource.Account(r.Resource) != "aws" {
		g.account(r.Resource).setShared(r, before)
		return
	}
	for _, a := range g.accounts {
		a.setShared(r, before)
	}
}

// bearing returns all of a managed policy that can bear on a path.
func (g *Graph) bearing(r *Resource) string {
	var all []string
	for field, value := range r.Fields.All() {
		if field == "document" || strings.HasPrefix(field, "versions.") {
			value = g.parse(value).bearing
		}
		if value != "[]" {
			all = append(all, field, string(value))
		}
	}
	return strings.Join(all, "\n")
}

// Targets returns, in order, every account and cluster of which the graph knows anything.
func (g *Graph) Targets() (targets []Node) {
	for _, a := range g.accounts {
		if len(a.records) > 0 {
			targets = append(targets, a.node)
		}
	}
	for _, c := range g.clusters {
		if c.exists() {
			targets = append(targets, c.node)
		}
	}
	slices.SortFunc(targets, Node.Compare)
	return targets
}

// Access is whether, and how, a principal reaches a target.
type Access struct {
	Principal, Target Node
	// Path is nil if it no longer does.
	Path *Path
}

// Update mends the searches after some resources have been set. It returns each access that may have changed.
func (g *Graph) Update() (changed []Access) {
	if len(g.stale) == 0 && !g.allStale {
		return nil
	}
	if g.allStale {
		for _, a := range g.accounts {
			a.forgetAll()
		}
		for _, c := range g.clusters {
			c.forget()
		}
	}
	for _, a := range g.accounts {
		a.read()
	}
	for _, c := range g.clusters {
		c.read()
	}
	targets := slices.DeleteFunc(g.Targets(), func(target Node) bool { return !g.wanted(target) })
	for target, s := range g.searches {
		if !slices.Contains(targets, target) {
			delete(g.searches, target)
			changed = append(changed, s.end()...)
		}
	}
	for _, target := range targets {
		if g.searches[target] == nil {
			g.searches[target] = &search{Graph: g, target: target, paths: map[Node]*Path{}}
		}
		changed = append(changed, g.searches[target].mend()...)
	}
	g.stale, g.allStale = map[Node]bool{}, false
	return changed
}
