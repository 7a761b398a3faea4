package reach

import (
	"cmp"
	"maps"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/policy"
)

// The edges that cross between IAM and a cluster, mappings aside.

// entryOf returns a pattern for the ARN of a principal's entry, which ends in a random id.
func (c *cluster) entryOf(p *principal) string {
	noun, _, _ := strings.Cut(resource.Short(p.arn), "/")
	return strings.Replace(c.node.Name, ":cluster/", ":access-entry/", 1) + "/" + noun + "/" + p.id + "/" + resource.Name(p.arn) + "/*"
}

func (c *cluster) ask(p *principal, action, on string, facts map[string]string) verdict {
	r := request{action: action, on: on, facts: map[string]string{"aws:requestedregion": c.place.Region, "eks:clustername": c.place.Name, "eks:principalarn": p.arn}}
	if on == c.node.Name {
		r.about = c.own()
	}
	maps.Copy(r.facts, facts)
	return p.can(r)
}

// getsEntry says whether a principal has an entry, or can make one with some settings.
func (c *cluster) getsEntry(p *principal, settings map[string]string) verdict {
	facts := map[string]string{"eks:accessentrytype": "STANDARD", "eks:kubernetesgroups": "", "eks:username": ""}
	maps.Copy(facts, settings)
	if known := c.subjects[principalNode(p.node.Name)]; known != nil && known.hasEntry {
		if settings == nil {
			return allowed
		}
		return c.ask(p, "eks:UpdateAccessEntry", c.entryOf(p), facts)
	}
	v := c.ask(p, "eks:CreateAccessEntry", c.node.Name, facts)
	turnsOn := c.ask(p, "eks:UpdateClusterConfig", c.node.Name, map[string]string{"eks:authenticationmode": "API_AND_CONFIG_MAP"})
	switch {
	case c.mode() == authMapOnly:
		return v.and(turnsOn)
	case c.mode() == "" && len(c.partsLike("eks:access-entry/*")) == 0:
		return v.and(turnsOn.or(allowed.given(policy.Unknown, "the cluster's authentication mode")))
	}
	return v
}

// makesItselfAdmin tries each access policy that leads to cluster-admin.
func (c *cluster) makesItselfAdmin(p *principal) (best verdict) {
	for _, name := range []string{"AmazonEKSClusterAdminPolicy", "AmazonEKSAdminPolicy", "AmazonEKSEditPolicy"} {
		for _, scope := range [][2]string{{"cluster", ""}, {"namespace", "kube-system"}} {
			facts := map[string]string{
				"eks:policyarn": "arn:" + resource.Partition(c.place.Region) + ":eks::aws:cluster-access-policy/" + name, "eks:accessscope": scope[0], "eks:namespaces": scope[1],
			}
			if best = best.or(c.ask(p, "eks:AssociateAccessPolicy", c.entryOf(p), facts).named(name)); best.isCertain() {
				return best.and(c.getsEntry(p, nil))
			}
		}
	}
	return best.and(c.getsEntry(p, nil))
}

func (s *search) fromEKS(c *cluster) {
	if !c.place.IsPlaced() {
		return
	}
	a := s.account(c.node.Name)
	if s.wants(a.node, administers) {
		s.take(a.node, administers, c.makesItselfAdmin(a.administrator()))
	}
	for p := range a.holding("eks:AssociateAccessPolicy", "") {
		if s.wants(p.node, makesEntry) {
			s.take(p.node, makesEntry, c.makesItselfAdmin(p))
		}
	}
}

// takingName offers those who can come to be the user, or in the group, in hand.
func (s *search) takingName(c *cluster) {
	if !c.place.IsPlaced() {
		return
	}
	a, to := s.account(c.node.Name), s.at.from
	setting := map[string]string{"eks:username": to.Name}
	if to.Kind == KubeGroup {
		setting = map[string]string{"eks:kubernetesgroups": to.Name}
	}
	for _, action := range []string{"eks:CreateAccessEntry", "eks:UpdateAccessEntry"} {
		for p := range a.holding(action, "") {
			if s.wants(p.node, takesName) && (to.Kind == KubeGroup || !glob.Any([]string{"aws:*", "amazon:*", "iam:*"}, to.Name)) {
				s.take(p.node, takesName, c.getsEntry(p, setting))
			}
		}
	}
	for p := range a.holding("eks:AssociateIdentityProviderConfig", "") {
		s.take(p.node, bringsIssuer, c.ask(p, "eks:AssociateIdentityProviderConfig", c.node.Name, nil))
	}
}

// fromServiceAccounts offers those whose tokens a role's trust admits.
func (s *search) fromServiceAccounts(c *cluster, subjects []string, admits func(subject string) verdict) {
	for _, pattern := range subjects {
		for _, account := range c.serviceAccountsLike(pattern) {
			s.take(account, usesIRSA, admits(account.Name))
		}
	}
}

const podsService = "pods.eks.amazonaws.com"

func (s *search) fromCluster(c *cluster, role *principal) {
	for _, r := range c.associations {
		if resource.Key(cmp.Or(r.text("targetRoleArn"), r.text("roleArn"))) == role.node.Name {
			s.take(c.serviceAccount(r.text("namespace"), r.text("serviceAccount")), usesPodIdentity, c.associates(r, role))
		}
	}
	// Getting onto a node gives its role, and not the tokens that the role leads back to.
	if _, isNodes := c.nodeRoles[role.node.Name]; isNodes && s.at.steps[0].Edge != isNode {
		s.offer(Step{From: c.node, Edge: escapesToNode, it: "cluster-admin"})
		s.each(c, escapesToNode, func(sub *subject) verdict { return c.escapes(sub.own) })
	}
}

// associates says whether a pod identity gives its pods the last role of its chain.
func (c *cluster) associates(r *Resource, last *principal) verdict {
	first := c.principal(principalNode(resource.Key(r.text("roleArn"))))
	if first == nil {
		return allowed.given(policy.Unknown, "the trust of "+resource.Short(r.text("roleArn")))
	}
	isTagged := r.Fields["disableSessionTags"] != change.True
	facts := map[string]string{"aws:sourcearn": c.node.Name, "aws:sourceaccount": c.place.Account}
	for tag, value := range map[string]string{
		"eks-cluster-arn": c.node.Name, "eks-cluster-name": c.place.Name, "kubernetes-namespace": r.text("namespace"), "kubernetes-service-account": r.text("serviceAccount"),
	} {
		facts["aws:requesttag/"+tag] = text.When(isTagged, value)
	}
	v := first.trustsService(podsService, facts).and(verdict{answer: policy.Yes, grant: r.grant("roleArn", "targetRoleArn")})
	if isTagged {
		v = v.and(first.trustsServiceTo("sts:TagSession", podsService, facts))
	}
	if first.trust.unread {
		v = verdict{answer: policy.Yes, grant: r.grant("roleArn")}.given(policy.Unknown, first.trust.name)
	}
	if first != last {
		v = v.and(first.canAssume(last))
	}
	if narrowed := c.parse(r.Fields["policy"]); r.Fields["policy"].Present() && !narrowed.unread && !narrowed.IsAdmin() {
		if len(narrowed.holdings) == 0 {
			return verdict{}
		}
		return v.given(policy.Unknown, "that the association's policy allows the rest")
	}
	return v
}

// escapes finds a right by which a pod or a command gets at the node itself.
func (c *cluster) escapes(all rights) verdict {
	for _, r := range all {
		level := cmp.Or(c.object("", "namespaces", r.namespace), &Resource{}).text(enforcedLevel)
		isConfined := (level == "baseline" || level == "restricted") && !all.allow(r.namespace, "update patch", ":namespaces", r.namespace).isPossible()
		if v := (rights{r}).runsPods(r.namespace); v.isPossible() && !isConfined {
			return v
		}
	}
	return all.allow(wholeCluster, "create", ":persistentvolumes", "").or(all.allow(wholeCluster, "get create", ":nodes/proxy", "*"))
}
