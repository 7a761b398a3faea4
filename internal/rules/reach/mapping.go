package reach

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/eks"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// mapped returns the node of an IAM principal that a cluster names. It reports false if that is known not to exist.
func (c *cluster) mapped(key string) (Node, bool) {
	a := c.account(key)
	switch r := a.records[key]; {
	case r != nil:
		return principalNode(key), !r.Gone
	case a.isScanned():
		return Node{}, false
	}
	return principalNode(key), true
}

func (c *cluster) readEntries() {
	for _, r := range c.partsLike("eks:access-entry/*") {
		key := kind.EntryPrincipal(r.Resource)
		node, exists := c.mapped(key)
		// An entry is tied to the unique id of its principal.
		if known := c.account(key).records[key]; !exists || known != nil && known.Remade.After(r.Sources[drift.Exists].Time) && !r.Sources[drift.Exists].Time.IsZero() {
			continue
		}
		s := c.subject(node)
		s.hasEntry, s.mappedBy = true, verdict{answer: policy.Yes, grant: r.grant("username", "kubernetesGroups"), by: "its access entry"}
		s.user, s.groups = withSession(cmp.Or(r.text("username"), c.defaultName(key)), key), r.Fields["kubernetesGroups"].JSON().Strings()
		for _, arn := range r.members("accessPolicies") {
			s.own = append(s.own, accessPolicy(resource.Name(arn), r.Fields["accessPolicies."+arn], r.grant("accessPolicies."+arn))...)
		}
	}
}

// defaultName is the user name that EKS gives an entry.
func (c *cluster) defaultName(key string) string {
	arn := key
	if r := c.account(key).records[key]; r != nil {
		arn = r.arn()
	}
	if principalNode(key).Kind == User {
		return arn
	}
	prefix, _, _ := strings.Cut(strings.Replace(arn, ":iam:", ":sts:", 1), ":role/")
	return prefix + ":assumed-role/" + resource.Name(arn) + "/{{SessionName}}"
}

// withSession fills in a mapped name. What a role's caller chooses becomes a *.
func withSession(template, key string) string {
	session := text.When(principalNode(key).Kind == Role, "*")
	return strings.NewReplacer("{{SessionName}}", session, "{{SessionNameRaw}}", session, "{{AccountID}}", resource.Account(key)).Replace(template)
}

func (c *cluster) readAuthMap() {
	r, v := c.authMap(), c.readsAuthMap()
	if !r.isThere() || !v.isPossible() {
		return
	}
	mapping := func(key, field string) *subject {
		node, exists := c.mapped(key)
		if entry := c.subjects[node]; !exists || entry != nil && entry.hasEntry {
			return &subject{}
		}
		s := c.subject(node)
		s.mappedBy = v.and(verdict{answer: policy.Yes, grant: r.grant(field), by: kube.AWSAuth})
		return s
	}
	for _, id := range accountIDs.FindAllString(r.text("mapAccounts"), -1) {
		a := c.account(resource.ARN("iam", c.place.Region, id, "root"))
		for key, known := range a.records {
			mapping(key, "mapAccounts").user = known.arn()
		}
		if !a.isScanned() {
			c.subject(Node{Kind: OutsideAccount, Name: a.node.Name}).mappedBy = v.and(verdict{answer: policy.Yes, grant: r.grant("mapAccounts"), by: kube.AWSAuth})
		}
	}
	for _, field := range []string{"mapRoles", "mapUsers"} {
		for _, row := range r.Fields[field].JSON().Items() {
			arn := row.First("rolearn", "userarn").String()
			key := resource.Key(arn)
			// A role is looked up without its path, so a row that has one matches nobody.
			if !strings.Contains(key, ":iam::") || !strings.Contains(key, "/") || principalNode(key).Kind == Role && !strings.EqualFold(arn, key) {
				continue
			}
			s := mapping(key, field)
			s.user, s.groups = withSession(cmp.Or(row.Key("username").String(), arn), key), nil
			for _, group := range row.Key("groups").Strings() {
				s.groups = append(s.groups, withSession(group, key))
			}
		}
	}
}

var accountIDs = regexp.MustCompile(`\b\d{12}\b`)

// hiddenCreator returns whoever made the cluster, if that still administers it with no entry to show so.
func (c *cluster) hiddenCreator() (Node, bool) {
	key := c.own().text(eks.CreatorMark)
	if key == "" {
		return Node{}, false
	}
	for part := range c.parts {
		if kind.EntryPrincipal(part) == key {
			return Node{}, false
		}
	}
	if c.mode() != authMapOnly && c.whole[strings.Replace(c.node.Name, ":cluster/", ":access-entry/", 1)+"/"] {
		return Node{}, false
	}
	return c.mapped(key)
}

// fromMapping offers the IAM principals that are the user, or in the group, in hand.
func (s *search) fromMapping(c *cluster) {
	to := s.at.from
	for _, sub := range c.ordered {
		names := sub.groups
		if to.Kind != KubeGroup {
			names = []string{sub.user}
		}
		switch {
		case !sub.mappedBy.isPossible():
		case slices.Contains(names, to.Name) || to.Name == "system:authenticated":
			s.take(sub.node, isMapped, sub.mappedBy)
		case slices.ContainsFunc(names, func(pattern string) bool { return isSessionName(pattern, to.Name) }):
			v := sub.mappedBy
			if strings.Contains(sub.node.Name, "/awsreservedsso_") {
				v = v.given(policy.Unknown, "that someone of that name has the permission set")
			}
			s.take(sub.node, picksName, v)
		}
	}
}

var sessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)

// isSessionName reports whether some name of a session makes a pattern into a name.
func isSessionName(pattern, name string) bool {
	chosen, matches := glob.FirstStar(pattern, name)
	return matches && glob.IsPattern(pattern) && sessionName.MatchString(chosen)
}
