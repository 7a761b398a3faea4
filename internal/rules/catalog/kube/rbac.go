package kube

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/origin"
	"offtrail/internal/rules/rbac"
)

// RBACGroup ends the name of each of RBAC's kinds.
const RBACGroup = ".rbac.authorization.k8s.io"

var rbacKinds = []*kind.Kind{
	namespacedObject(rbacObject("roles", "Role"), RoleRules).ManagedAs("kubernetes_role"),
	ClusterObject(rbacObject("clusterroles", "ClusterRole", joinsBuiltIn), RoleRules, aggregation).ManagedAs("kubernetes_cluster_role"),
	namespacedObject(rbacObject("rolebindings", "RoleBinding"), RoleRef, BoundSubjects).ManagedAs("kubernetes_role_binding"),
	ClusterObject(rbacObject("clusterrolebindings", "ClusterRoleBinding"), RoleRef, BoundSubjects).ManagedAs("kubernetes_cluster_role_binding"),
}

func rbacObject(plural, noun string, written ...kind.Check) kind.Object {
	return kind.Object{
		Resource: plural + RBACGroup, Noun: noun, Severity: change.Medium,
		Made: written, Updated: append(slices.Clip(written), editsSystemRole), Removed: []kind.Check{editsSystemRole},
	}
}

// RoleRules is what a Role or a ClusterRole allows.
var RoleRules = kind.Field{
	Name: "rules", Object: kind.ObjectPath{Keys: []string{"rules"}, Spell: asItIs}, Form: rulesForm,
	Checks: []kind.FieldCheck{
		{
			When:     "it adds a wildcard, escalate, bind or impersonate; or a ClusterRole can exec, proxy to nodes, read Secrets or mint tokens",
			Severity: change.High, Techniques: kind.AddsClusterRoles,
			Test: func(c *kind.Call, d change.Delta) string {
				return rbac.Gravity(rbac.GainedRules(d), c.Kube.Namespace == "")
			},
		},
		{Test: func(_ *kind.Call, d change.Delta) string {
			return text.Either(rbac.WordRules("allows", rbac.GainedRules(d)), rbac.WordRules("no longer allows", rbac.GainedRules(kind.Reversed(d))))
		}},
	},
}.ShapedInTerraform("rule", manifest("rule"))

var editsSystemRole = kind.Check{When: "it is one of Kubernetes' own, changed by hand", Severity: change.High, Test: func(c *kind.Call) string {
	byHand := c.Verdict.Origin == change.Manual && !c.Restates()
	return text.When(byHand && strings.HasPrefix(c.Kube.Name, "system:"), "it is one of Kubernetes' own")
}}

// joinsBuiltIn is for a ClusterRole whose rules go to everyone who has admin, edit or view.
var joinsBuiltIn = kind.Check{When: "a grave one is aggregated into a built-in role", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(c *kind.Call) string {
	into := func(labels change.Value) (roles []string) {
		for key, value := range labels.JSON().Members() {
			if role, ok := strings.CutPrefix(key, "rbac.authorization.k8s.io/aggregate-to-"); ok && value.True() {
				roles = append(roles, role)
			}
		}
		return roles
	}
	roles, rules := into(c.After(labels)), change.Delta{Before: c.Before.Get(RoleRules.Name), After: c.After(RoleRules)}
	if len(text.Without(roles, into(c.Before.Get(labels.Name)))) > 0 {
		rules.Before = "" // All its rules are new to that role.
	}
	grave := rbac.Gravity(rbac.GainedRules(rules), true)
	if rules.After.IsDigest() && !rules.Before.Same(rules.After) {
		grave = "may allow anything"
	}
	return text.When(len(roles) > 0 && grave != "", "it is aggregated into "+strings.Join(roles, ", ")+", which now "+grave)
}}

var aggregation = kind.Field{Name: "aggregationRule", Object: kind.ObjectPath{Keys: []string{"aggregationRule"}}, Form: kind.Form{API: kind.OrAbsent}, Checks: []kind.FieldCheck{{
	When: "it gathers the rules of cluster-admin", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(_ *kind.Call, d change.Delta) string {
		return text.When(slices.ContainsFunc(d.After.JSON().Key("clusterRoleSelectors").Items(), selectsClusterAdmin), "it gathers the rules of cluster-admin")
	},
}}}

// selectsClusterAdmin reports whether a selector matches the one label that cluster-admin has.
func selectsClusterAdmin(selector laxjson.Value) bool {
	return rbac.Selects(selector, laxjson.Parse(`{"kubernetes.io/bootstrapping":"rbac-defaults"}`))
}

// RoleRef is the role that a binding grants.
var RoleRef = kind.Field{Name: "roleRef", Object: kind.ObjectPath{Keys: []string{"roleRef"}, Fixed: true, Spell: spellReference}, Form: kind.Form{API: kindAndName}}.ShapedInTerraform("role_ref", first)

// BoundSubjects is whom a binding grants it.
var BoundSubjects = kind.Field{Name: "subjects", Object: kind.ObjectPath{Keys: []string{"subjects"}, Spell: spellSubjects}, Form: kind.Form{API: kind.Each(kindAndName)}, Checks: []kind.FieldCheck{
	{When: "it grants cluster-admin, or admin or edit over kube-system", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(c *kind.Call, d change.Delta) string {
		role := c.After(RoleRef).String()
		overSystem := c.Kube.Namespace == "" || c.Kube.Namespace == "kube-system"
		admin := role == "ClusterRole/cluster-admin" || overSystem && (role == "ClusterRole/admin" || role == "ClusterRole/edit")
		return text.When(admin, kind.WordItems(grants(c), laxjson.Value.String)(c, d))
	}},
	{When: "it binds system:masters or the anonymous", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(c *kind.Call, d change.Delta) string {
		return kind.WordItems(grants(c), func(subject laxjson.Value) string {
			return text.When(slices.Contains([]string{"Group/system:masters", "Group/system:unauthenticated", "User/system:anonymous"}, subject.String()), subject.String())
		})(c, d)
	}},
	{When: "it binds a role of the control plane's to anyone else", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(c *kind.Call, d change.Delta) string {
		outsider := func(subject laxjson.Value) string { return text.When(!isComponent(subject.String()), subject.String()) }
		return text.When(glob.Any(controlPlaneRoles, c.After(RoleRef).String()), kind.WordItems(grants(c), outsider)(c, d))
	}},
	{When: "its role is known to be grave", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(c *kind.Call, d change.Delta) string {
		bound := kind.WordItems(grants(c), laxjson.Value.String)(c, d)
		if bound == "" {
			return ""
		}
		rules := boundRules(c)
		grave := cmp.Or(text.When(rules.IsDigest(), "is too large to be judged"), rbac.Gravity(rbac.RulesIn(rules), c.Kube.Namespace == ""))
		return text.When(grave != "", bound+"; that role "+grave)
	}},
	{Test: func(c *kind.Call, d change.Delta) string {
		return kind.GainedAndLost(grants(c), laxjson.Value.String).Test(c, d)
	}},
}}.ShapedInTerraform("subject", asIs)

var controlPlaneRoles = []string{
	"ClusterRole/system:controller:*", "ClusterRole/system:kube-controller-manager", "ClusterRole/system:kube-scheduler", "ClusterRole/system:volume-scheduler",
	"ClusterRole/system:node", "ClusterRole/system:kubelet-api-admin", "ClusterRole/eks:*-manager", "ClusterRole/eks:*-controller",
}

// isComponent reports whether a binding's subject, as kindAndName gives it, is part of the cluster itself.
func isComponent(subject string) bool {
	kind, name, _ := strings.Cut(subject, "/")
	if kind == "ServiceAccount" {
		name = "system:serviceaccount:" + strings.Replace(name, "/", ":", 1)
	}
	return name == "system:nodes" || strings.HasPrefix(name, "eks:") || origin.IsComponent(name)
}

// boundRules returns the rules of a binding's role, if the ledger knows them.
func boundRules(c *kind.Call) change.Value {
	kind, name, known := strings.Cut(c.After(RoleRef).String(), "/")
	if !known {
		return ""
	}
	role := resource.Object{Cluster: c.Cluster, Kind: "clusterroles" + RBACGroup, Name: name}
	if kind == "Role" {
		role.Namespace, role.Kind = c.Kube.Namespace, "roles"+RBACGroup
	}
	return c.Related(text.Line(role.Key())).Get(RoleRules.Name)
}

func grants(c *kind.Call) string {
	return "grants " + cmp.Or(strings.TrimPrefix(c.After(RoleRef).JSON().String(), "ClusterRole/"), "its role") + " to"
}

// kindAndName is "User/dana", or "ServiceAccount/shop/orders".
func kindAndName(v laxjson.Value) change.Value {
	if !v.Exists() {
		return change.Absent
	}
	kind := v.Key("kind").String()
	isGlobal := kind == "User" || kind == "Group" // Kubernetes keeps a namespace on those, and ignores it.
	parts := []string{kind, text.When(!isGlobal, v.Key("namespace").String()), v.Key("name").String()}
	return change.ValueOf(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "/"))
}

// rulesForm makes the order of rules, and of what each lists, count for nothing.
var rulesForm = kind.Form{API: kind.Each(func(rule laxjson.Value) change.Value {
	lists := map[string]change.Value{}
	for key, list := range rule.Members() {
		lists[key] = change.SetOfItems(list)
	}
	return change.ValueOf(lists)
})}

func asItIs(v change.Value) any { return v }

// spellReference is the inverse of kindAndName.
func spellReference(v change.Value) any {
	kind, name, _ := strings.Cut(v.JSON().String(), "/")
	if kind != "ServiceAccount" {
		return map[string]string{"apiGroup": RBACGroup[1:], "kind": kind, "name": name}
	}
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		return map[string]string{"kind": kind, "namespace": namespace, "name": name}
	}
	return map[string]string{"kind": kind, "name": name}
}

func spellSubjects(v change.Value) any {
	subjects := []any{}
	for _, subject := range v.JSON().Items() {
		subjects = append(subjects, spellReference(change.Value(subject.Raw())))
	}
	return subjects
}
