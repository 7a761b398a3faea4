package reach

import (
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// holdsAccount says whether a principal is allowed everything, and IAM's calls in particular, wherever it is.
func (p *principal) holdsAccount() verdict {
	if !p.mayHave(anyAction) {
		return verdict{}
	}
	// A control policy that lists the services in use leaves an administrator one.
	own := policy.Policies{Identity: p.identity}
	if p.boundary != nil {
		own.Boundary = new(p.boundary.asPolicy())
	}
	context := func(key string) policy.Fact { return p.fact(key, request{}) }
	d := policy.Decide(policy.Request{Principal: p.arn, Action: anyAction, Resource: p.account.arn("anything"), Context: context}, own)
	if d.Allowed == policy.No {
		return verdict{}
	}
	by := p.documents[slices.IndexFunc(p.documents, func(doc document) bool { return doc.name == d.By.Name })]
	inIAM := p.makesAdmin()
	if p.boundary == nil {
		inIAM = inIAM.or(p.canGrant(p))
	}
	return verdict{d.Allowed, d.RestsOn, by.grant, by.name}.and(inIAM)
}

// canGrant says whether the principal can give another any policy. It is named for the call.
func (p *principal) canGrant(to *principal) verdict {
	if to.isReserved() {
		return verdict{}
	}
	best := p.canGrantOn(to.noun(), to.arn, to.record)
	for _, group := range to.groups {
		v := p.canGrantOn("Group", group.arn(), group)
		best = best.or(v.named(v.by + " on " + resource.Short(group.Resource)))
	}
	return best
}

func (p *principal) canGrantOn(noun, arn string, r *Resource) verdict {
	put, attach := "iam:Put"+noun+"Policy", "iam:Attach"+noun+"Policy"
	ask := func(action, policyARN string) verdict {
		facts := map[string]string{"iam:permissionsboundary": r.text("permissionsBoundary"), "iam:policyarn": policyARN}
		return p.can(request{action: action, on: arn, about: r, facts: facts}).named(action)
	}
	best := ask(put, "")
	if best.isCertain() || !p.mayHave(attach) {
		return best
	}
	for _, candidate := range p.strongPolicies() {
		best = best.or(ask(attach, candidate))
	}
	return best
}

// strongPolicies returns managed policies that make an administrator, and that the principal's conditions may let it attach.
func (p *principal) strongPolicies() []string {
	aws := strings.Replace(p.account.arn("policy/"), p.id, "aws", 1)
	all := []string{aws + "AdministratorAccess", aws + "IAMFullAccess"}
	for _, d := range p.documents {
		for _, s := range d.Policy {
			for _, arn := range s.Named("iam:PolicyARN") {
				isOwnMaking := p.can(request{action: "iam:CreatePolicy", on: filled(arn)}).isCertain() && policy.AWSName(arn) == ""
				if isOwnMaking || p.managedPolicy(arn, Grant{}).IsAdmin() {
					all = append(all, filled(arn))
				}
			}
		}
	}
	return all
}

// filled returns something that a pattern matches.
func filled(pattern string) string { return strings.NewReplacer("*", "x", "?", "x").Replace(pattern) }

// makesAdmin says whether the principal can make a role or a user without a boundary, empower it, and become it.
func (p *principal) makesAdmin() (best verdict) {
	fresh := &Resource{Fields: kind.Fields{"tags.*": change.Absent}}
	for _, noun := range []string{"Role", "User"} {
		for _, arn := range p.newNames(noun) {
			v := p.can(request{action: "iam:Create" + noun, on: arn, facts: map[string]string{"iam:permissionsboundary": ""}})
			if !v.isPossible() {
				continue
			}
			becomes := allowed // It writes the role's trust, and can name an account of its own there.
			grants := p.canGrantOn(noun, arn, fresh)
			if noun == "User" {
				grants = grants.or(p.canFillNewGroup()).or(p.canFillStrongGroup())
				becomes = p.can(request{action: "iam:CreateAccessKey", on: arn}).or(p.can(request{action: "iam:CreateLoginProfile", on: arn}))
			}
			if best = best.or(v.and(grants).and(becomes).named("a " + strings.ToLower(noun))); best.isCertain() {
				return best
			}
		}
	}
	return best
}

// canFillNewGroup says whether the principal can make a group, give it any policy, and add a user to it.
func (p *principal) canFillNewGroup() (best verdict) {
	for _, arn := range p.newNames("Group") {
		makes, adds := p.can(request{action: "iam:CreateGroup", on: arn}), p.can(request{action: "iam:AddUserToGroup", on: arn})
		best = best.or(makes.and(adds).and(p.canGrantOn("Group", arn, &Resource{})))
	}
	return best
}

// canFillStrongGroup says whether the principal can add a user to a group that is, or that it can make, an administrator.
func (p *principal) canFillStrongGroup() (best verdict) {
	if !p.mayHave("iam:AddUserToGroup") {
		return best
	}
	for _, key := range slices.Sorted(maps.Keys(p.account.groups)) {
		group := p.account.groups[key]
		if !group.isThere() {
			continue
		}
		isStrong := p.canGrantOn("Group", group.arn(), group)
		if slices.ContainsFunc(p.policiesOf(group), func(d document) bool { return d.IsAdmin() }) {
			isStrong = allowed
		}
		best = best.or(isStrong.and(p.can(request{action: "iam:AddUserToGroup", on: group.arn()})))
	}
	return best
}

// newNames returns ARNs under which the principal's policies may let it make a role, a user or a group.
func (p *principal) newNames(noun string) (arns []string) {
	prefix := p.account.arn(strings.ToLower(noun) + "/")
	for _, d := range p.documents {
		for _, s := range d.Policy {
			if !s.Allows() || !s.Names("iam:Create"+noun) {
				continue
			}
			arns = text.Including(arns, prefix+"new")
			for _, pattern := range s.Resource {
				if _, name, isNamed := strings.Cut(pattern, ":"+strings.ToLower(noun)+"/"); isNamed {
					arns = text.Including(arns, prefix+filled(name))
				}
			}
		}
	}
	return arns
}

// directoryActions let someone assign a permission set, or add to one.
var directoryActions = []string{"sso:CreateAccountAssignment", "sso:PutInlinePolicyToPermissionSet", "sso:AttachManagedPolicyToPermissionSet"}

func (s *search) intoAccount(a *account) {
	for _, p := range a.holders[holding{anyAction, "held"}] {
		if s.wants(p.node, isAdmin) {
			s.take(p.node, isAdmin, p.admin)
		}
	}
	for _, action := range []string{"iam:CreateRole", "iam:CreateUser"} {
		for p := range a.holding(action, "") {
			if s.wants(p.node, makesAdmin) {
				s.take(p.node, makesAdmin, p.makesAdmin())
			}
		}
	}
	granters := map[Node]*principal{}
	for _, action := range grantActions {
		for p := range a.holding(action, "") {
			granters[p.node] = p
		}
	}
	for _, node := range slices.SortedFunc(maps.Keys(granters), Node.Compare) {
		s.throughGranter(granters[node])
	}
	for _, id := range a.organization().assignersOf(a.id) {
		for _, action := range directoryActions {
			for p := range s.account(strings.Replace(a.node.Name, a.id, id, 1)).holding(action, "") {
				s.take(p.node, editsDirectory, p.canAny(directoryActions))
			}
		}
		if id != a.id {
			s.take(AccountNode(strings.Replace(a.node.Name, a.id, id, 1)), editsDirectory, allowed.named("its administrators' rights"))
		}
	}
}

var grantActions = []string{
	"iam:PutUserPolicy", "iam:AttachUserPolicy", "iam:PutRolePolicy", "iam:AttachRolePolicy", "iam:PutGroupPolicy", "iam:AttachGroupPolicy", "iam:CreatePolicyVersion",
}

// throughGranter offers the paths that need two principals: one that grants, and one that it can become or that can become it.
func (s *search) throughGranter(granter *principal) {
	if known := s.paths[granter.node]; known != nil && known.Certain() && known.rest != nil && known.rest.from == s.at.from && len(known.steps) == 1 {
		return // Whoever can become it needs no more.
	}
	for _, key := range slices.Sorted(maps.Keys(granter.principals)) {
		other := granter.principals[key]
		if key == granter.node.Name || !s.wants(granter.node, empowers) && !s.wants(other.node, empowers) {
			continue
		}
		v := granter.canGrant(other).or(granter.canRewritePolicyOf(other))
		if !v.isPossible() {
			continue
		}
		if v = v.and(other.with(other.ownAnd(everything)...).holdsAccount()); !v.isPossible() {
			continue
		}
		grant := v.named(granter.node.Words()+", with "+v.by).step(other.node, empowers)
		if step, can := granter.stepTo(other); can {
			s.offer(step, grant)
		}
		if step, can := other.stepTo(granter); can && granter.node.Within == "" {
			s.offer(step, grant)
		}
	}
}

func (p *principal) canRewritePolicyOf(other *principal) (best verdict) {
	for _, d := range other.documents {
		best = best.or(p.canOnPolicy("iam:CreatePolicyVersion", d).named("iam:CreatePolicyVersion on " + d.name))
	}
	return best
}

func (p *principal) canOnPolicy(action string, d document) verdict {
	if d.managed == nil {
		return verdict{}
	}
	return p.can(request{action: action, on: d.arn, about: d.managed})
}
