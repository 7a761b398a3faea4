package reach

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// account is one account's IAM.
type account struct {
	*Graph
	id   string
	node Node
	// records has its users and roles, groups and instance profiles, by key.
	records, groups, profiles map[string]*Resource
	// principals has those that have been read since they last changed, and holders indexes them all.
	principals map[string]*principal
	holders    map[holding]map[Node]*principal
	// unread has the keys of those that are yet to be read.
	unread map[string]bool
	root   *principal
}

// holding is an action, and the one ARN that it is allowed on, or "" for a pattern.
type holding struct{ action, arn string }

// account returns the one that an ARN is in.
func (g *Graph) account(arn string) *account {
	id := resource.Account(arn)
	if g.accounts[id] == nil {
		g.accounts[id] = &account{
			Graph: g, id: id, node: AccountNode(arn), records: map[string]*Resource{}, groups: map[string]*Resource{}, profiles: map[string]*Resource{},
			principals: map[string]*principal{}, holders: map[holding]map[Node]*principal{}, unread: map[string]bool{},
		}
	}
	return g.accounts[id]
}

func (a *account) arn(name string) string { return strings.TrimSuffix(a.node.Name, "root") + name }

// isScanned reports whether the graph has all of the account's roles.
func (a *account) isScanned() bool { return a.whole[a.arn("role/")] || a.whole[a.arn("user/")] }

func (a *account) setPrincipal(r, before *Resource) {
	a.records[r.Resource] = r
	if before.isThere() && r.isThere() && before.Remade.Equal(r.Remade) && !a.unread[r.Resource] {
		// Most edits are to statements that bear on no path.
		if known := a.principals[r.Resource]; known != nil && known.bearing() == a.readPrincipal(r).bearing() {
			return
		}
	}
	a.forget(r.Resource)
	if before.isThere() != r.isThere() || before != nil && !before.Remade.Equal(r.Remade) { // A cluster's entry for it may have died.
		for _, c := range a.clusters {
			c.forget()
		}
	}
	for field := range r.Fields {
		a.allStale = a.allStale || glob.Match(kind.FormerName("*"), field) && !before.isThere()
	}
}

func (a *account) setShared(r, before *Resource) {
	if strings.HasPrefix(resource.Short(r.Resource), "group/") {
		a.groups[r.Resource] = r
	}
	for key, p := range a.principals {
		if slices.Contains(p.uses, r.Resource) || p.usesEveryGroup || a.groups[r.Resource] != nil && !before.isThere() && p.node.Kind == User {
			a.forget(key)
		}
	}
}

func (a *account) setProfile(r, before *Resource) {
	a.profiles[r.Resource] = r
	roles := r.members("roles")
	if before != nil {
		roles = append(roles, before.members("roles")...)
	}
	for key, role := range a.records {
		if len(text.Without([]string{resource.Name(key)}, roles)) == 0 || role.Fields[iam.ProfilesMark].Present() && role.Fields[iam.ProfilesMark] != "[]" {
			a.forget(key)
		}
	}
}

// forget has a principal read again, and searched for again.
func (a *account) forget(key string) {
	a.unread[key], a.stale[principalNode(key)], a.stale[a.node] = true, true, true
	if known := a.principals[key]; known != nil {
		for _, p := range known.selves() {
			a.stale[p.node] = true
			for h := range p.holdings() {
				delete(a.holders[h], p.node)
			}
		}
	}
	delete(a.principals, key)
}

func (a *account) forgetAll() {
	for key := range a.records {
		a.forget(key)
	}
	a.root = nil
}

// read brings the account's principals up to date.
func (a *account) read() *account {
	for key := range a.unread {
		delete(a.unread, key)
		if !a.records[key].isThere() {
			continue
		}
		known := a.readPrincipal(a.records[key])
		known.alter()
		a.principals[key] = known
		for _, p := range known.selves() {
			a.stale[p.node] = true
			for h := range p.holdings() {
				if a.holders[h] == nil {
					a.holders[h] = map[Node]*principal{}
				}
				a.holders[h][p.node] = p
			}
		}
	}
	return a
}

// holding yields the principals that may be allowed an action on an ARN, or on anything if that is "".
func (a *account) holding(action, arn string) iter.Seq[*principal] {
	return func(yield func(*principal) bool) {
		wide := a.holders[holding{action, ""}]
		for _, p := range wide {
			if !yield(p) {
				return
			}
		}
		for node, p := range a.holders[holding{action, cmp.Or(arn, someARN)}] {
			if wide[node] == nil && !yield(p) {
				return
			}
		}
	}
}

// someARN stands in a [holding] for whichever single ARN an action is allowed on.
const someARN = "some"

// principal returns nil for a user or a role that the graph does not have.
func (g *Graph) principal(n Node) *principal {
	known := g.account(n.Name).principals[n.Name]
	if known == nil || n.Within == "" {
		return known
	}
	for _, p := range known.altered {
		if p.node == n {
			return p
		}
	}
	return nil
}

// administrator stands for whoever administers the account, and so can make a role of any name.
func (a *account) administrator() *principal {
	if a.root == nil {
		a.root = &principal{account: a, node: a.node, arn: a.arn("role/administrator"), record: &Resource{}}
		a.root.give(a.document("any policy", everything, Grant{}))
	}
	return a.root
}

// group returns the one that has, or had, a name.
func (a *account) group(name string) *Resource {
	if r := a.groups[resource.Key(a.arn("group/"+name))]; r.isThere() {
		return r
	}
	for _, key := range slices.Sorted(maps.Keys(a.groups)) {
		if r := a.groups[key]; r.isThere() && r.Fields[kind.FormerName(name)] == change.True {
			return r
		}
	}
	return nil
}

// hasProfile says whether an instance can be given a role.
func (a *account) hasProfile(role *principal) policy.Answer {
	for _, r := range a.profiles {
		if r.isThere() && len(text.Without([]string{resource.Name(role.arn)}, r.members("roles"))) == 0 {
			return policy.Yes
		}
	}
	listed := role.record.Fields[iam.ProfilesMark]
	for _, name := range listed.JSON().Strings() {
		r := a.profiles[resource.Key(a.arn("instance-profile/"+name))]
		if r == nil || !r.Gone && !r.Fields["roles."+resource.Name(role.arn)].Known() && !r.Fields["roles.*"].Known() {
			return policy.Yes
		}
	}
	if listed.Known() || a.whole[a.arn("instance-profile/")] || role.record.Sources[drift.Exists].Change != "" {
		return policy.No
	}
	return policy.Unknown
}
