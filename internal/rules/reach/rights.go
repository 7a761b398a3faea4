package reach

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/policy"
	"offtrail/internal/rules/rbac"
)

// right is some rules, and where they hold.
type right struct {
	// namespace is a name or a pattern, or "" for the whole cluster.
	namespace string
	rules     []rbac.Rule
	// role is the one that is bound, as a binding refers to it. unknown says that the ledger lacks its rules.
	role    string
	unknown bool
	verdict verdict
}

type rights []right

// wholeCluster is the namespace of what is in none.
const wholeCluster = ""

func (r right) holdsIn(namespace string) bool {
	return r.namespace == wholeCluster || namespace != wholeCluster && (glob.Match(r.namespace, namespace) || glob.Match(namespace, r.namespace))
}

// allow finds a right to one of some verbs on one of some resources, each GROUP:RESOURCE. name is an object's, "" for a new one, or * for any one.
func (all rights) allow(namespace, verbs, resources, name string) verdict {
	for _, r := range all {
		if !r.holdsIn(namespace) {
			continue
		}
		for _, rule := range r.rules {
			names := []string{name}
			if glob.IsPattern(name) {
				names = rule.Names()
			}
			for verb := range strings.FieldsSeq(verbs) {
				for qualified := range strings.FieldsSeq(resources) {
					if group, plural, _ := strings.Cut(qualified, ":"); rule.Allows(verb, group, plural, names) {
						return r.verdict
					}
				}
			}
		}
	}
	return verdict{}
}

const workloads = "apps:deployments apps:daemonsets apps:statefulsets apps:replicasets batch:jobs batch:cronjobs :replicationcontrollers"

func (all rights) runsPods(namespace string) verdict {
	return all.allow(namespace, "create", ":pods "+workloads, "").or(all.allow(namespace, "update patch", workloads, "*"))
}

func rulesOf(json string) []rbac.Rule { return rbac.RulesIn(change.Value(json)) }

// What Kubernetes' roles and EKS's access policies allow, as far as any edge asks.
var (
	adminRules = rulesOf(`[{"apiGroups":["*"],"resources":["*"],"verbs":["*"]}]`)
	editRules  = rulesOf(`[{"apiGroups":["","apps","batch"],"verbs":["get","list","create","update","patch"],"resources":["pods","pods/exec","pods/attach",
		"secrets","configmaps","deployments","daemonsets","statefulsets","replicasets","jobs","cronjobs"]},
		{"apiGroups":[""],"resources":["serviceaccounts"],"verbs":["impersonate"]}]`)
	secretRules = rulesOf(`[{"apiGroups":[""],"resources":["secrets"],"verbs":["get","list"]}]`)

	builtInRoles   = map[string][]rbac.Rule{"cluster-admin": adminRules, "admin": editRules, "edit": editRules, "view": nil}
	accessPolicies = map[string][]rbac.Rule{
		"AmazonEKSClusterAdminPolicy": adminRules, "AmazonEKSAdminPolicy": editRules, "AmazonEKSEditPolicy": editRules,
		"AmazonEKSAdminViewPolicy":    rulesOf(`[{"apiGroups":["*"],"resources":["*"],"verbs":["get","list","watch"]}]`),
		"AmazonEKSSecretReaderPolicy": secretRules, "AmazonEKSViewPolicy": nil,
	}
	// controllersPolicies are for Auto Mode, hybrid nodes and EKS's own roles.
	controllersPolicies = []string{"AmazonEKSAutoNode*", "AmazonEKSBlockStorage*", "AmazonEKSCompute*", "AmazonEKSLoadBalancing*", "AmazonEKSNetworking*", "AmazonEKSHybrid*", "*Insights*"}
)

func accessPolicy(name string, scope change.Value, grant Grant) (all rights) {
	rules, known := accessPolicies[name]
	namespaces := []string{wholeCluster}
	if scope.JSON().IsArray() {
		namespaces = scope.JSON().Strings()
	}
	for _, namespace := range namespaces {
		v := verdict{answer: policy.Yes, grant: grant, by: name + text.When(namespace != wholeCluster, " in "+namespace)}
		all = append(all, right{namespace: namespace, rules: rules, unknown: !known && !glob.Any(controllersPolicies, name), verdict: v})
	}
	return all
}

func (c *cluster) readBindings() {
	for _, r := range c.partsLike("k8s:*rolebindings" + kube.RBACGroup + "/*") {
		o, _ := resource.ParseObject(r.Resource)
		role := r.text(kube.RoleRef.Name)
		rules, ruled, known := c.rulesOf(o.Namespace, role)
		v := verdict{answer: policy.Yes, grant: latest(r.grant(kube.BoundSubjects.Name), ruled), by: role + " by binding " + o.Name + text.When(o.Namespace != "", " in "+o.Namespace)}
		for _, bound := range r.Fields[kube.BoundSubjects.Name].JSON().Strings() {
			s := c.subject(c.boundNode(bound, o.Namespace))
			s.own = append(s.own, right{namespace: o.Namespace, rules: rules, role: role, verdict: v})
			if !known && s.node.IsSomeone() && !strings.Contains(role, "/system:") {
				c.unknownRoles = text.Including(c.unknownRoles, cmp.Or(role, "the role of binding "+o.Name))
			}
		}
	}
}

func (c *cluster) boundNode(bound, namespace string) Node {
	noun, name, _ := strings.Cut(bound, "/")
	switch noun {
	case "Group":
		return c.named(KubeGroup, name)
	case "ServiceAccount":
		if own, account, hasOwn := strings.Cut(name, "/"); hasOwn {
			return c.serviceAccount(own, account)
		}
		return c.serviceAccount(namespace, name)
	}
	return c.named(KubeUser, name)
}

// rulesOf returns those of the role that a binding refers to, and what last changed them.
func (c *cluster) rulesOf(namespace, role string) (rules []rbac.Rule, grant Grant, known bool) {
	noun, name, _ := strings.Cut(role, "/")
	r := c.object(namespace, "roles"+kube.RBACGroup, name)
	if noun == "ClusterRole" {
		r = c.object("", "clusterroles"+kube.RBACGroup, name)
		rules, known = builtInRoles[name]
	}
	switch {
	case r == nil:
		return rules, grant, known
	case r.Gone:
		return nil, grant, true
	case r.Fields["aggregationRule"].Present():
		gathered, grant := c.aggregated(r, map[*Resource]bool{})
		return slices.Concat(rules, gathered), grant, true
	}
	written := r.Fields[kube.RoleRules.Name]
	if !written.Known() || written.IsDigest() {
		return rules, grant, known
	}
	return rbac.RulesIn(written), r.grant(kube.RoleRules.Name), true
}

// aggregated returns the rules of the ClusterRoles whose labels one selects.
func (c *cluster) aggregated(into *Resource, visited map[*Resource]bool) (rules []rbac.Rule, grant Grant) {
	visited[into], grant = true, into.grant("aggregationRule")
	selectors := into.Fields["aggregationRule"].JSON().Key("clusterRoleSelectors").Items()
	for _, r := range c.partsLike("k8s:-/clusterroles" + kube.RBACGroup + "/*") {
		selects := func(selector laxjson.Value) bool { return rbac.Selects(selector, r.Fields["labels"].JSON()) }
		if visited[r] || !slices.ContainsFunc(selectors, selects) {
			continue
		}
		more, changed := rbac.RulesIn(r.Fields[kube.RoleRules.Name]), r.grant(kube.RoleRules.Name, "labels")
		if r.Fields["aggregationRule"].Present() {
			more, changed = c.aggregated(r, visited)
		}
		rules, grant = append(rules, more...), latest(grant, changed)
	}
	return rules, grant
}

// Allows reports whether Kubernetes would let a user, who is in some groups, use a verb on GROUP:RESOURCE.
func (g *Graph) Allows(clusterKey, user string, groups []string, namespace, verb, qualified, name string) bool {
	c := g.clusters[clusterKey].read()
	var all rights
	for _, node := range c.standsAs(&subject{node: c.named(KubeUser, user), user: user, groups: groups}) {
		all = append(all, cmp.Or(c.subjects[node], &subject{}).own...)
	}
	return slices.Contains(groups, masters) || all.allow(namespace, verb, qualified, name).isPossible()
}
