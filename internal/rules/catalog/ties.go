package catalog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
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
func (t Ties) Adds(other Ties) bool { return change.ValueOf(t.With(other)) != change.ValueOf(t) }

// Any reports whether a cluster or a trail depends on the resource.
func (t Ties) Any() bool { return len(t.Clusters)+len(t.Trails) > 0 }

// owners words them: "cluster prod".
func (t Ties) owners() string {
	return strings.Replace(either(listed("cluster", t.Clusters), listed("trail", t.Trails)), "; ", " and ", 1)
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
func (r *Reading) Around() bool { return r.rule != nil && r.rule.around && r.Resource != "" }

// Shows returns the ties that the record shows, by resource key. known are those of its own resource,
// which pass to all that it uses.
func (r *Reading) Shows(known Ties) map[string]Ties {
	if r.record == nil || r.outcome != change.Succeeded {
		return nil
	}
	shown := map[string]Ties{}
	own := known.With(r.ownTies())
	own.Names = nil
	for _, arn := range r.Uses {
		shown[resource.Key(arn)] = own
	}
	if r.rule.around {
		for _, touched := range append([]Touched{{Target: r.Target}}, r.Others...) {
			shown[touched.Resource] = r.ownTies()
		}
	}
	if r.rule.Names != nil {
		if name := r.rule.Names(r.record); !strings.HasPrefix(name, "HIDDEN_DUE") {
			shown[resource.Name(r.Resource)] = Ties{}.With(Ties{Names: []string{name}})
		}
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
	clusters := []string{ClusterOf(r.Resource)}
	for _, name := range []string{resource.Name(r.Resource), r.record.Param("groupName", "CreateLaunchTemplateRequest.LaunchTemplateName")} {
		if m := namedForCluster.FindStringSubmatch(name); m != nil && r.rule.around {
			clusters = append(clusters, m[1]+m[2])
		}
	}
	for _, o := range r.offered {
		tag, isTag := tags.Member(o.Field)
		if !isTag || !o.Value.Present() || !r.rule.around {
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
	name, isTrail := strings.CutPrefix(LocalName(r.Resource), "cloudtrail:trail/")
	return Ties{}.With(Ties{Clusters: clusters, Trails: []string{when(isTrail, name)}})
}

// Mentions returns the ids in the record for which the ledger may know a name.
func (r *Reading) Mentions() (ids []string) {
	if r.rule == nil || r.record == nil || !slices.Contains(opaqueServices, r.record.Service) {
		return nil
	}
	ids = []string{resource.Name(r.Resource)}
	for _, param := range []string{"principalId", "memberId.userId", "member.memberId", "targetId", "sourceParentId", "destinationParentId"} {
		ids = append(ids, r.record.Param(param))
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" || len(id) > maxQuoted })
}

// opaqueServices know things by ids that say nothing to a reader.
var opaqueServices = []string{"sso", "identitystore", "sso-directory", "organizations", "rolesanywhere"}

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

// around returns rules for a resource that matters only through what uses it. Untied, it is info.
func around(family config.Family, rules ...Rule) []Rule {
	for i := range rules {
		rules[i].around = true
	}
	return inFamily(family, rules...)
}

// inFamily returns rules that the config can turn off together.
func inFamily(family config.Family, rules ...Rule) []Rule {
	for i := range rules {
		rules[i].family = family
	}
	return rules
}

// ofTrail and ofCluster are checks that apply where one depends on the resource.
func ofTrail(severity change.Severity, words string) Check {
	return Check{When: "a trail depends on it", Severity: severity, Techniques: blindsLogs, Test: func(c *Call) string {
		return when(len(c.ties.Trails) > 0 && !c.Restates(), words)
	}}
}

func ofCluster(severity change.Severity, words string) Check {
	return Check{When: "a cluster depends on it", Severity: severity, Test: func(c *Call) string {
		return when(len(c.ties.Clusters) > 0 && !c.Restates(), words)
	}}
}

// arnsOf returns the ARN of each name that is not one already.
func arnsOf(r *cloudtrail.Record, service, prefix string, names ...string) (arns []string) {
	for _, name := range names {
		switch {
		case name == "" || strings.Contains(name, "alias/"): // No record says which key an alias is.
		case strings.HasPrefix(name, "arn:"):
			arns = append(arns, name)
		default:
			arns = append(arns, r.ARN(service, prefix+name))
		}
	}
	return arns
}

// clusterUses reads a call's parameters and answer, or a scan's content.
func clusterUses(r *cloudtrail.Record) (arns []string) {
	for _, c := range []laxjson.Value{r.Params, r.Response.Key("cluster")} {
		network := c.Key("resourcesVpcConfig")
		groups := append(network.Key("securityGroupIds").Strings(), network.Key("clusterSecurityGroupId").String())
		arns = append(arns, arnsOf(r, "ec2", securityGroupPrefix, groups...)...)
		for _, encrypted := range c.Key("encryptionConfig").Items() {
			arns = append(arns, arnsOf(r, "kms", keyPrefix, encrypted.Get("provider.keyArn").String())...)
		}
	}
	return arns
}

func nodegroupUses(r *cloudtrail.Record) (arns []string) {
	for _, n := range []laxjson.Value{r.Params, r.Response.Key("nodegroup")} {
		var groups []string
		for _, g := range n.Get("resources.autoScalingGroups").Items() {
			groups = append(groups, g.Key("name").String())
		}
		// EKS makes the group after it has answered, and names it for the end of the node group's ARN.
		if parts := strings.Split(n.Key("nodegroupArn").String(), "/"); len(parts) == 4 && groups == nil {
			groups = []string{"eks-" + parts[2] + "-" + parts[3]}
		}
		arns = slices.Concat(arns, arnsOf(r, "autoscaling", scalingGroupPrefix, groups...),
			arnsOf(r, "ec2", launchTemplatePrefix, n.Get("launchTemplate.id").String()),
			arnsOf(r, "ec2", securityGroupPrefix, n.Get("resources.remoteAccessSecurityGroup").String()))
	}
	return arns
}

func trailUses(r *cloudtrail.Record) []string {
	key := cmp.Or(r.Response.Key("kmsKeyId").String(), r.Param("kmsKeyId"))
	return append(arnsOf(r, "kms", keyPrefix, key), arnsOf(r, "s3", "", r.Param("s3BucketName"), r.Response.Key("s3BucketName").String())...)
}
