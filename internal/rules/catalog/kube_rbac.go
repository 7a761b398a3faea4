package catalog

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/origin"
)

const rbac = ".rbac.authorization.k8s.io"

var rbacKinds = []*Kind{
	namespacedObject(rbacObject("roles", "Role"), roleRules).managedAs("kubernetes_role"),
	clusterObject(rbacObject("clusterroles", "ClusterRole", joinsBuiltIn), roleRules, aggregation).managedAs("kubernetes_cluster_role"),
	namespacedObject(rbacObject("rolebindings", "RoleBinding"), roleRef, boundSubjects).managedAs("kubernetes_role_binding"),
	clusterObject(rbacObject("clusterrolebindings", "ClusterRoleBinding"), roleRef, boundSubjects).managedAs("kubernetes_cluster_role_binding"),
}

func rbacObject(plural, noun string, written ...Check) Object {
	return Object{
		Resource: plural + rbac, Noun: noun, Severity: change.Medium,
		Made: written, Updated: append(slices.Clip(written), editsSystemRole), Removed: []Check{editsSystemRole},
	}
}

var roleRules = Field{
	Name: "rules", Object: ObjectPath{Keys: []string{"rules"}}, Form: rulesForm,
	Checks: []FieldCheck{
		{
			When:     "it adds a wildcard, escalate, bind or impersonate; or a ClusterRole can exec, proxy to nodes, read Secrets or mint tokens",
			Severity: change.High, Techniques: addsClusterRoles,
			Test: func(c *Call, d change.Delta) string { return gravity(gainedRules(d), c.Kube.Namespace == "") },
		},
		{Test: func(_ *Call, d change.Delta) string {
			return either(wordRules("allows", gainedRules(d)), wordRules("no longer allows", gainedRules(reversed(d))))
		}},
	},
}.terraformShaped("rule", manifest("rule"))

var editsSystemRole = Check{When: "it is one of Kubernetes' own, changed by hand", Severity: change.High, Test: func(c *Call) string {
	byHand := c.Verdict.Origin == change.Manual && !c.Restates()
	return text.When(byHand && strings.HasPrefix(c.Kube.Name, "system:"), "it is one of Kubernetes' own")
}}

// joinsBuiltIn is for a ClusterRole whose rules go to everyone who has admin, edit or view.
var joinsBuiltIn = Check{When: "a grave one is aggregated into a built-in role", Severity: change.High, Techniques: addsClusterRoles, Test: func(c *Call) string {
	into := func(labels change.Value) (roles []string) {
		for key, value := range labels.JSON().Members() {
			if role, ok := strings.CutPrefix(key, "rbac.authorization.k8s.io/aggregate-to-"); ok && value.True() {
				roles = append(roles, role)
			}
		}
		return roles
	}
	roles, rules := into(c.After(labels)), change.Delta{Before: c.Before.Get(roleRules.Name), After: c.After(roleRules)}
	if len(without(roles, into(c.Before.Get(labels.Name)))) > 0 {
		rules.Before = "" // All its rules are new to that role.
	}
	grave := gravity(gainedRules(rules), true)
	if rules.After.IsDigest() && !rules.Before.Same(rules.After) {
		grave = "may allow anything"
	}
	return text.When(len(roles) > 0 && grave != "", "it is aggregated into "+strings.Join(roles, ", ")+", which now "+grave)
}}

var aggregation = Field{Name: "aggregationRule", Object: ObjectPath{Keys: []string{"aggregationRule"}}, Form: Form{API: orAbsent}, Checks: []FieldCheck{{
	When: "it gathers the rules of cluster-admin", Severity: change.High, Techniques: addsClusterRoles, Test: func(_ *Call, d change.Delta) string {
		return text.When(slices.ContainsFunc(d.After.JSON().Key("clusterRoleSelectors").Items(), selectsClusterAdmin), "it gathers the rules of cluster-admin")
	},
}}}

// selectsClusterAdmin reports whether a selector matches the one label that cluster-admin has.
func selectsClusterAdmin(selector laxjson.Value) bool {
	const label, labelValue = "kubernetes.io/bootstrapping", "rbac-defaults"
	for key, value := range selector.Key("matchLabels").Members() {
		if key != label || value.String() != labelValue {
			return false
		}
	}
	return !slices.ContainsFunc(selector.Key("matchExpressions").Items(), func(test laxjson.Value) bool {
		exists := test.Key("key").String() == label
		isIn := exists && slices.Contains(test.Key("values").Strings(), labelValue)
		passes := map[string]bool{"Exists": exists, "DoesNotExist": !exists, "In": isIn, "NotIn": !isIn}
		return !passes[test.Key("operator").String()]
	})
}

var roleRef = Field{Name: "roleRef", Object: ObjectPath{Keys: []string{"roleRef"}}, Form: Form{API: kindAndName}}.terraformShaped("role_ref", first)

var boundSubjects = Field{Name: "subjects", Object: ObjectPath{Keys: []string{"subjects"}}, Form: Form{API: each(kindAndName)}, Checks: []FieldCheck{
	{When: "it grants cluster-admin, or admin or edit over kube-system", Severity: change.High, Techniques: addsClusterRoles, Test: func(c *Call, d change.Delta) string {
		role := c.After(roleRef).String()
		overSystem := c.Kube.Namespace == "" || c.Kube.Namespace == "kube-system"
		admin := role == "ClusterRole/cluster-admin" || overSystem && (role == "ClusterRole/admin" || role == "ClusterRole/edit")
		return text.When(admin, wordItems(grants(c), laxjson.Value.String)(c, d))
	}},
	{When: "it binds system:masters or the anonymous", Severity: change.High, Techniques: addsClusterRoles, Test: func(c *Call, d change.Delta) string {
		return wordItems(grants(c), func(subject laxjson.Value) string {
			return text.When(slices.Contains([]string{"Group/system:masters", "Group/system:unauthenticated", "User/system:anonymous"}, subject.String()), subject.String())
		})(c, d)
	}},
	{When: "it binds a role of the control plane's to anyone else", Severity: change.High, Techniques: addsClusterRoles, Test: func(c *Call, d change.Delta) string {
		outsider := func(subject laxjson.Value) string { return text.When(!isComponent(subject.String()), subject.String()) }
		return text.When(glob.Any(controlPlaneRoles, c.After(roleRef).String()), wordItems(grants(c), outsider)(c, d))
	}},
	{When: "its role is known to be grave", Severity: change.High, Techniques: addsClusterRoles, Test: func(c *Call, d change.Delta) string {
		bound := wordItems(grants(c), laxjson.Value.String)(c, d)
		if bound == "" {
			return ""
		}
		rules := boundRules(c)
		grave := cmp.Or(text.When(rules.IsDigest(), "is too large to be judged"), gravity(rulesIn(rules), c.Kube.Namespace == ""))
		return text.When(grave != "", bound+"; that role "+grave)
	}},
	{Test: func(c *Call, d change.Delta) string { return gainedAndLost(grants(c), laxjson.Value.String).Test(c, d) }},
}}.terraformShaped("subject", asIs)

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
func boundRules(c *Call) change.Value {
	kind, name, known := strings.Cut(c.After(roleRef).String(), "/")
	if !known {
		return ""
	}
	role := resource.Object{Cluster: c.Cluster, Kind: "clusterroles" + rbac, Name: name}
	if kind == "Role" {
		role.Namespace, role.Kind = c.Kube.Namespace, "roles"+rbac
	}
	return c.Related(text.Line(role.Key())).Get(roleRules.Name)
}

func grants(c *Call) string {
	return "grants " + cmp.Or(strings.TrimPrefix(c.After(roleRef).JSON().String(), "ClusterRole/"), "its role") + " to"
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
var rulesForm = Form{API: each(func(rule laxjson.Value) change.Value {
	lists := map[string]change.Value{}
	for key, list := range rule.Members() {
		lists[key] = change.SetOfItems(list)
	}
	return change.ValueOf(lists)
})}
