package reach

import (
	"cmp"
	"maps"
	"slices"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/eks"
)

// Missing is something without which the graph may lack a path.
type Missing struct{ What, Remedy string }

// Missing names what the graph lacks to know all who can reach a target.
func (g *Graph) Missing(target Node) (all []Missing) {
	if target.Kind == Cluster {
		c := g.clusters[target.Name].read()
		all = c.missing()
		if !c.place.IsPlaced() {
			return all
		}
	}
	a := g.account(target.Name).read()
	if !a.isScanned() {
		return append(all, Missing{"No scan has listed the roles of account " + a.id, "run 'offtrail scan' there"})
	}
	var unread []string
	for _, key := range slices.Sorted(maps.Keys(a.principals)) {
		for _, d := range a.principals[key].documents {
			if d.unread && !a.principals[key].isServiceLinked() {
				unread = text.Including(unread, cmp.Or(resource.Name(d.arn), d.name))
			}
		}
	}
	if len(unread) > 0 {
		all = append(all, Missing{text.Listed("In account "+a.id+", nothing is taken to be granted by policies whose text is unknown:", unread), "run 'offtrail scan' there"})
	}
	return all
}

func (c *cluster) missing() (all []Missing) {
	name := "cluster " + c.place.Name
	switch c.mode() {
	case "":
		all = append(all, Missing{"The authentication mode of " + name + " is unknown", "run 'offtrail scan' in its account and region"})
	case authMapOnly:
		if !c.own().Fields[eks.CreatorMark].Known() {
			all = append(all, Missing{"Whoever made " + name + " administers it, and only the record of that says who", "ingest the trail of the day on which it was made"})
		}
	}
	if len(c.unknownRoles) > 0 {
		all = append(all, Missing{text.Listed("In "+name+", the rules are unknown of", c.unknownRoles), "scan its Kubernetes objects"})
	}
	return all
}
