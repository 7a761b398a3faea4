package reach

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
)

// A principal that can change its own policies has, in effect, other selves. Each is a node of its own,
// so that a boundary or a Deny which it cannot lift still holds there.

// maxAlterations is how many changes to itself a path may make in a row.
const maxAlterations = 2

// alter works out whether the principal is an administrator and, if not, what it can make of itself.
func (p *principal) alter() {
	p.admin = p.holdsAccount()
	round := []*principal{p}
	for range maxAlterations {
		var next []*principal
		for _, self := range round {
			if self.admin.isCertain() {
				return
			}
			next = append(next, self.alterations()...)
		}
		for _, self := range next {
			p.uses, p.usesEveryGroup = append(p.uses, self.uses...), p.usesEveryGroup || self.usesEveryGroup
		}
		p.altered, round = append(p.altered, next...), next
	}
}

// with returns the principal as it would be with other policies.
func (p *principal) with(documents ...document) *principal {
	other := *p
	other.altered, other.uses = nil, nil
	other.give(documents...)
	return &other
}

func (p *principal) ownAnd(text change.Value) []document {
	return append(slices.Clip(p.documents), p.document("that policy", text, Grant{}))
}

// replacing returns the principal's policies with another text in one of them.
func (p *principal) replacing(i int, text change.Value) []document {
	documents := slices.Clone(p.documents)
	documents[i].parsed = p.parse(text)
	return documents
}

func (p *principal) alterations() (all []*principal) {
	add := func(e *Edge, v verdict, altered func() *principal) {
		if !v.isPossible() {
			return
		}
		self := altered()
		self.by, self.node.Within = v.step(p.node, e), p.node.Within+"; "+e.Says+v.by
		self.admin = self.holdsAccount()
		all = append(all, self)
	}
	hasAll := slices.ContainsFunc(p.documents, func(d document) bool { return d.parsed == p.parse(everything) })
	if !hasAll {
		add(grantsItself, p.canGrant(p), func() *principal { return p.with(p.ownAnd(everything)...) })
	}
	for i, d := range p.documents {
		if !hasAll || d.denies {
			add(rewritesOwn, p.canOnPolicy("iam:CreatePolicyVersion", d).named(d.name), func() *principal { return p.with(p.replacing(i, everything)...) })
		}
		if v := p.canOnPolicy("iam:SetDefaultPolicyVersion", d); v.isPossible() && !hasAll {
			for _, id := range d.managed.members("versions") {
				add(restoresOld, v.named(id+" of "+d.name), func() *principal { return p.with(p.replacing(i, d.managed.Fields["versions."+id])...) })
			}
		}
	}
	if v, kept := p.canDropDenials(); len(kept) < len(p.documents) {
		add(liftsLimit, v, func() *principal { return p.with(kept...) })
	}
	if p.boundary != nil {
		add(liftsLimit, p.canLiftBoundary().named("its boundary"), func() *principal {
			self := p.with(p.documents...)
			self.boundary = nil
			return self
		})
	}
	if !p.mayHave("iam:AddUserToGroup") {
		return all
	}
	p.usesEveryGroup = true // A role cannot join one, but a user that it makes can.
	if p.node.Kind != User || hasAll {
		return all
	}
	add(makesGroup, p.canFillNewGroup().named("a group"), func() *principal { return p.with(p.ownAnd(everything)...) })
	for _, key := range slices.Sorted(maps.Keys(p.account.groups)) {
		if group := p.account.groups[key]; group.isThere() && !slices.Contains(p.groups, group) {
			add(joinsGroup, p.can(request{action: "iam:AddUserToGroup", on: group.arn()}).named(resource.Short(key)), func() *principal {
				self := p.with(slices.Concat(p.documents, p.policiesThrough(group, Grant{}))...)
				self.groups = append(slices.Clip(p.groups), group)
				return self
			})
		}
	}
	return all
}

func (p *principal) canOnItself(call string, facts map[string]string) verdict {
	if p.isReserved() {
		return verdict{}
	}
	facts["iam:permissionsboundary"] = cmp.Or(facts["iam:permissionsboundary"], p.record.text("permissionsBoundary"))
	return p.can(request{action: "iam:" + strings.Replace(call, "*", p.noun(), 1), on: p.arn, about: p.record, facts: facts})
}

func (p *principal) canLiftBoundary() verdict {
	replaced := p.canOnItself("Put*PermissionsBoundary", map[string]string{"iam:permissionsboundary": p.strongPolicies()[0]})
	return p.canOnItself("Delete*PermissionsBoundary", map[string]string{}).or(replaced).or(p.canOnPolicy("iam:CreatePolicyVersion", *p.boundary))
}

// canDropDenials returns the policies that are left when the principal has dropped those with a Deny that it can.
func (p *principal) canDropDenials() (v verdict, kept []document) {
	v = allowed
	for _, d := range p.documents {
		var drops verdict
		switch {
		case !d.denies:
		case d.group != "":
			drops = p.can(request{action: "iam:RemoveUserFromGroup", on: d.group})
		case d.arn != "":
			drops = p.canOnItself("Detach*Policy", map[string]string{"iam:policyarn": d.arn})
		default:
			drops = p.canOnItself("Delete*Policy", map[string]string{}).or(p.canOnItself("Put*Policy", map[string]string{}))
		}
		if drops.isPossible() {
			v = v.and(drops.named(d.name))
		} else {
			kept = append(kept, d)
		}
	}
	return v, kept
}
