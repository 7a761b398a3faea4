package reach

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/policy"
	"offtrail/internal/rules/rbac"
)

const (
	masters      = "system:masters"
	inKubeSystem = serviceAccountPrefix + "kube-system:*"
	rbacAPI      = "rbac.authorization.k8s.io:"
	// enforcedLevel is the field of a namespace that has its Pod Security level.
	enforcedLevel = "labels.pod-security.kubernetes.io/enforce"
)

// each offers an edge from every subject that passes a test.
func (s *search) each(c *cluster, e *Edge, test func(*subject) verdict) {
	for _, sub := range c.ordered {
		if s.wants(sub.node, e) {
			s.take(sub.node, e, test(sub))
		}
	}
}

// jointly returns a test of what takes two rights, which may come through two groups. One that a group has alone is that group's.
func (c *cluster) jointly(test func(rights) verdict) func(*subject) verdict {
	return func(sub *subject) verdict {
		if v := test(sub.own); v.isPossible() {
			return v
		}
		for _, node := range c.standsAs(sub) {
			if other := c.subjects[node]; other != nil && test(other.own).isPossible() {
				return verdict{}
			}
		}
		if sub.mappedBy.isPossible() {
			return test(sub.all).and(sub.mappedBy)
		}
		return test(sub.all)
	}
}

func (s *search) intoCluster(c *cluster) {
	s.offer(Step{From: c.named(KubeGroup, masters), Edge: isClusterAdmin, it: "a place above RBAC"})
	s.offer(Step{From: c.named(ServiceAccount, inKubeSystem), Edge: isInSystem})
	if creator, is := c.hiddenCreator(); is {
		c.seen[creator] = true
		s.offer(Step{From: creator, Edge: madeCluster, Grant: c.own().grant()})
	}
	s.each(c, isClusterAdmin, func(sub *subject) verdict { return sub.own.allow(wholeCluster, "*", "*:*", "") })
	s.each(c, isInSystem, func(sub *subject) verdict {
		if namespace, _ := sub.node.serviceAccount(); sub.node.Kind == ServiceAccount && namespace == "kube-system" {
			return allowed
		}
		return verdict{}
	})
	s.each(c, editsAuthMap, func(sub *subject) verdict {
		v := sub.own.allow("kube-system", "update patch", ":configmaps", kube.AWSAuth)
		if !c.authMap().isThere() {
			creates := sub.own.allow("kube-system", "create", ":configmaps", "")
			if c.authMap() == nil {
				creates = creates.given(policy.Unknown, "that there is no aws-auth")
			}
			v = v.or(creates)
		}
		return v.and(c.readsAuthMap())
	})
	s.each(c, binds, c.jointly(func(r rights) verdict { return c.bindsAdmin(r, wholeCluster) }))
	s.each(c, escalatesRole, c.jointly(func(r rights) verdict { return r.escalates(wholeCluster) }))
	s.fromEKS(c)
}

// bindsAdmin finds the rights to bind a role with which one can do as one likes in a namespace.
func (c *cluster) bindsAdmin(r rights, namespace string) verdict {
	bindings, roles := "rolebindings", []string{"cluster-admin", "admin", "edit"}
	if namespace == wholeCluster {
		bindings, roles = "clusterrolebindings", roles[:1]
	}
	writes := r.allow(namespace, "create", rbacAPI+bindings, "")
	if !writes.isPossible() {
		return writes
	}
	for _, role := range c.partsLike("k8s:-/clusterroles" + kube.RBACGroup + "/*") {
		held := rights{{rules: rbac.RulesIn(role.Fields[kube.RoleRules.Name]), verdict: allowed}}
		if held.allow(wholeCluster, "*", "*:*", "").isPossible() || namespace != wholeCluster && held.runsPods(namespace).isPossible() {
			roles = append(roles, resource.Name(role.Resource))
		}
	}
	for _, role := range roles {
		if v := r.allow(namespace, "bind", rbacAPI+"clusterroles", role); v.isPossible() {
			return v.and(writes)
		}
	}
	return verdict{}
}

// escalates finds the rights to add rules to a role that is held in a namespace.
func (all rights) escalates(namespace string) verdict {
	everyones := right{role: "ClusterRole/system:basic-user"}
	for _, held := range append(slices.Clip(all), everyones) {
		noun, name, isBound := strings.Cut(held.role, "/")
		where, roles := wholeCluster, rbacAPI+"clusterroles"
		if noun == "Role" {
			where, roles = held.namespace, rbacAPI+"roles"
		}
		if !isBound || !held.holdsIn(namespace) {
			continue
		}
		if v := all.allow(where, "escalate", roles, name).and(all.allow(where, "update patch", roles, name)); v.isPossible() {
			return v
		}
	}
	return verdict{}
}

func (s *search) intoSubject(c *cluster) {
	to := s.at.from
	s.fromMapping(c)
	s.each(c, impersonates, c.jointly(func(r rights) verdict {
		if to.Kind == KubeUser {
			return r.allow(wholeCluster, "impersonate", ":users", to.Name)
		}
		asSomeone := r.allow(wholeCluster, "impersonate", ":users", "*").or(r.allow("*", "impersonate", ":serviceaccounts", "*"))
		return r.allow(wholeCluster, "impersonate", ":groups", to.Name).and(asSomeone)
	}))
	if !isReserved(to.Name) {
		s.takingName(c)
	}
	if namespace, holdsThem := strings.CutPrefix(to.Name, "system:serviceaccounts"); to.Kind == KubeGroup && (holdsThem || to.Name == "system:authenticated") {
		namespace = cmp.Or(strings.TrimPrefix(text.When(holdsThem, namespace), ":"), "*")
		for _, account := range c.serviceAccountsLike(serviceAccountPrefix + namespace + ":*") {
			s.offer(Step{From: account, Edge: isInGroup})
		}
	}
}

// serviceAccountsLike returns the node for a pattern, and each service account with rights that it matches.
func (c *cluster) serviceAccountsLike(pattern string) []Node {
	if !glob.Match(pattern, serviceAccountPrefix+"*:*") && !strings.HasPrefix(pattern, serviceAccountPrefix) {
		return nil
	}
	namespace, name := Node{Name: text.When(strings.HasPrefix(pattern, serviceAccountPrefix), pattern)}.serviceAccount()
	nodes := []Node{c.serviceAccount(cmp.Or(namespace, "*"), cmp.Or(name, "*"))}
	for _, sub := range c.ordered {
		if sub.node.Kind == ServiceAccount && glob.Match(pattern, sub.node.Name) {
			nodes = append(nodes, sub.node)
		}
	}
	return nodes
}

func (s *search) intoServiceAccount(c *cluster) {
	namespace, name := s.at.from.serviceAccount()
	own := func(e *Edge, test func(rights) verdict) {
		s.each(c, e, func(sub *subject) verdict { return test(sub.own) })
	}
	s.offer(Step{From: c.node, Edge: ownsAll})
	s.fromMapping(c)
	own(runsPod, func(r rights) verdict { return r.runsPods(namespace) })
	own(mintsToken, func(r rights) verdict { return r.allow(namespace, "create", ":serviceaccounts/token", name) })
	s.each(c, makesSecret, c.jointly(func(r rights) verdict {
		return r.allow(namespace, "create", ":secrets", "").and(r.allow(namespace, "get list watch", ":secrets", "*"))
	}))
	s.each(c, binds, c.jointly(func(r rights) verdict { return c.bindsAdmin(r, namespace) }))
	s.each(c, escalatesRole, c.jointly(func(r rights) verdict { return r.escalates(namespace) }))
	// Impersonating gives no token, so it leads on only inside the cluster.
	if s.at.rest.from.isInCluster() || s.at.rest.from.Kind == Cluster {
		own(impersonates, func(r rights) verdict { return r.allow(namespace, "impersonate", ":serviceaccounts", name) })
	}
	own(readsSecrets, func(r rights) verdict { return r.allow(namespace, "get list watch", ":secrets", "") })
	own(entersPod, func(r rights) verdict {
		enters := r.allow(namespace, "create", ":pods/exec :pods/attach", "*").or(r.allow(namespace, "update patch", ":pods :pods/ephemeralcontainers", "*"))
		return enters.or(r.allow(wholeCluster, "get create", ":nodes/proxy", "*"))
	})
	own(hooksPods, func(r rights) verdict {
		const webhooks = "admissionregistration.k8s.io:mutatingwebhookconfigurations"
		return r.allow(wholeCluster, "create", webhooks, "").or(r.allow(wholeCluster, "update patch", webhooks, "*"))
	})
	own(mayHaveIt, func(all rights) verdict {
		if i := slices.IndexFunc(all, func(r right) bool { return r.unknown && r.holdsIn(namespace) }); i >= 0 {
			return all[i].verdict
		}
		return verdict{}
	})
	for key, grant := range c.nodeRoles {
		if role, exists := c.mapped(key); key != "" && exists {
			c.seen[role] = true
			s.offer(Step{From: role, Edge: isNode, Grant: grant})
		}
	}
}
