package kind

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Ties is what is known of a resource apart from its state: what depends on it, and what people call it.
// A tie holds for all time, so that it does not matter when its record comes.
type Ties struct {
	Clusters []string `json:"clusters,omitempty"`
	Trails   []string `json:"trails,omitempty"`
	Names    []string `json:"names,omitempty"`
}

const (
	// maxTies keeps a summary short, and a shared resource's note small.
	maxTies = 5
	// maxTieName is the longest name that a trail can have, and longer than any cluster's.
	maxTieName = 128
)

// With returns the ties of both, whichever came first.
func (t Ties) With(other Ties) Ties {
	union := func(a, b []string) []string {
		all := slices.DeleteFunc(slices.Concat(a, b), func(s string) bool { return s == "" || len(s) > maxTieName })
		slices.Sort(all)
		all = slices.Compact(all)
		return all[:min(len(all), maxTies)]
	}
	return Ties{union(t.Clusters, other.Clusters), union(t.Trails, other.Trails), union(t.Names, other.Names)}
}

// Adds reports whether other has anything that t lacks.
func (t Ties) Adds(other Ties) bool {
	both := t.With(other)
	return !slices.Equal(both.Clusters, t.Clusters) || !slices.Equal(both.Trails, t.Trails) || !slices.Equal(both.Names, t.Names)
}

// Any reports whether a cluster or a trail depends on the resource.
func (t Ties) Any() bool { return len(t.Clusters)+len(t.Trails) > 0 }

// owners words them: "cluster prod".
func (t Ties) owners() string {
	return strings.Replace(text.Either(text.Listed("cluster", t.Clusters), text.Listed("trail", t.Trails)), "; ", " and ", 1)
}

// ConfiguredTies returns those that a config gives a resource.
func ConfiguredTies(cfg *config.Config, key string) (ties Ties) {
	for _, tie := range cfg.Ties {
		if tie.Holds(key) {
			ties = ties.With(Ties{Clusters: []string{tie.Cluster}, Trails: []string{tie.Trail}})
		}
	}
	return ties
}

// Around reports whether the resource matters only through what uses it.
func (r *Reading) Around() bool { return r.Rule != nil && r.Rule.Around && r.Resource != "" }

// IsUntied reports whether the resource matters only through what uses it, and nothing is known to.
func (r *Reading) IsUntied() bool { return r.Around() && !r.ties.Any() }

// Shows returns the ties that the record shows, by resource key. known are those of its own resource,
// which pass to all that it uses.
func (r *Reading) Shows(known Ties) map[string]Ties {
	if r.Record == nil || r.outcome != change.Succeeded {
		return nil
	}
	shown := map[string]Ties{}
	own := known.With(r.ownTies())
	own.Names = nil
	for _, arn := range r.Uses {
		shown[resource.Key(arn)] = own
	}
	if r.Rule.Around {
		for _, touched := range append([]Touched{{Target: r.Target}}, r.Others...) {
			shown[touched.Resource] = r.ownTies()
		}
	}
	if r.Rule.Names != nil {
		if name := r.Rule.Names(r.Record); !strings.HasPrefix(name, "HIDDEN_DUE") {
			shown[resource.Name(r.Resource)] = Ties{}.With(Ties{Names: []string{name}})
		}
	}
	if r.Rule.Alias != nil {
		id, meaning := r.Rule.Alias(r.Record)
		shown[id] = Ties{}.With(Ties{Names: []string{meaning}})
	}
	maps.DeleteFunc(shown, func(key string, ties Ties) bool { return key == "" || len(key) > 900 || !(Ties{}).Adds(ties) })
	return shown
}

var (
	// clusterTags have a cluster's name as their value, and clusterTagPrefixes have it after them.
	clusterTags = []string{
		"aws:eks:cluster-name", "eks:cluster-name", "eks:eks-cluster-name", "alpha.eksctl.io/cluster-name",
		"karpenter.sh/discovery", "karpenter.k8s.aws/cluster", "elbv2.k8s.aws/cluster",
	}
	clusterTagPrefixes = []string{"kubernetes.io/cluster/"}
	namedForCluster    = regexp.MustCompile(`^(?:eks-cluster-sg-(.+)-\d+|eksctl-(.+?)-(?:cluster|nodegroup)-.+)$`)
)

// ownTies returns what the record's resource is or belongs to, by its key, its name and its tags.
func (r *Reading) ownTies() Ties {
	clusters := []string{resource.ClusterOf(r.Resource)}
	for _, name := range []string{resource.Name(r.Resource), r.Record.Param("groupName", "CreateLaunchTemplateRequest.LaunchTemplateName")} {
		if m := namedForCluster.FindStringSubmatch(name); m != nil && r.Rule.Around {
			clusters = append(clusters, m[1]+m[2])
		}
	}
	for _, o := range r.Offered {
		tag, isTag := Tags.Member(o.Field)
		if !isTag || !o.Value.Present() || !r.Rule.Around {
			continue
		}
		if slices.Contains(clusterTags, tag) {
			clusters = append(clusters, o.Value.JSON().String())
		}
		for _, prefix := range clusterTagPrefixes {
			if name, ok := strings.CutPrefix(tag, prefix); ok {
				clusters = append(clusters, name)
			}
		}
	}
	name, isTrail := strings.CutPrefix(resource.LocalName(r.Resource), "cloudtrail:trail/")
	return Ties{}.With(Ties{Clusters: clusters, Trails: []string{text.When(isTrail, name)}})
}

// Mentions returns the ids in the record for which the ledger may know a name.
func (r *Reading) Mentions() (ids []string) {
	if r.Rule == nil || r.Record == nil || !slices.Contains(opaqueServices, r.Record.Service) {
		return nil
	}
	ids = []string{resource.Name(r.Resource)}
	for _, param := range []string{"principalId", "memberId.userId", "member.memberId", "targetId", "sourceParentId", "destinationParentId"} {
		ids = append(ids, r.Record.Param(param))
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" || len(id) > MaxQuoted })
}

// opaqueServices know things by ids that say nothing to a reader.
var opaqueServices = []string{"sso", "identitystore", "identitystore-scim", "sso-directory", "organizations", "rolesanywhere"}

// Tied returns the reading in the light of its resource's ties, and of the names behind ids.
func (r *Reading) Tied(ties Ties, names map[string]string) *Reading {
	tied := *r
	tied.ties, tied.names = ties, names
	if ties.Any() {
		tied.Cluster = cmp.Or(ties.Clusters...)
		tied.Label += " of " + ties.owners()
	}
	return &tied
}

// withNames puts in a summary the name behind each id that has one.
func (r *Reading) withNames(summary string) string {
	var pairs []string
	for _, id := range slices.Sorted(maps.Keys(r.names)) {
		if !strings.Contains(summary, "named "+r.names[id]) {
			pairs = append(pairs, " "+id, " "+r.names[id]+" ("+id+")")
		}
	}
	if pairs == nil {
		return summary
	}
	return strings.NewReplacer(pairs...).Replace(summary)
}

// TrailMark is the field that names the trail which delivers to a log group or bucket.
const TrailMark = "trail"

// TrailHeld says which trail's logs the call's resource holds, going by its mark or else by its name.
func TrailHeld(c *Call, namedLikeOne bool) string {
	if name := c.Before.Get(TrailMark); name.Known() {
		return "it holds the logs of trail " + name.String()
	}
	return text.When(namedLikeOne, "by its name it holds a trail's logs")
}
