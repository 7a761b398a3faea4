package reach

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/policy"
)

// principal is a user or a role, as it is or as it can alter itself.
type principal struct {
	*account
	node   Node
	arn    string
	record *Resource

	documents []document
	identity  []policy.Document
	boundary  *document
	groups    []*Resource
	trust     document
	// trusts has the other accounts that its trust may let in, or "*".
	trusts []string

	// uses has the keys of the groups and policies that it was read from.
	uses           []string
	usesEveryGroup bool

	// admin says whether it holds its account.
	admin verdict
	// altered has what it can make of itself. Each of those has the step that leads to it.
	altered []*principal
	by      Step
}

func (a *account) readPrincipal(r *Resource) *principal {
	p := &principal{account: a, node: principalNode(r.Resource), arn: r.arn(), record: r}
	documents := a.policiesOf(r)
	for _, name := range r.members("groups") {
		p.uses = append(p.uses, resource.Key(a.arn("group/"+name)))
		if group := a.group(name); group != nil {
			p.groups, p.uses = append(p.groups, group), append(p.uses, group.Resource)
			documents = append(documents, a.policiesThrough(group, r.grant("groups."+name))...)
		}
	}
	p.give(documents...)
	if arn := r.text("permissionsBoundary"); arn != "" {
		p.boundary = new(a.managedPolicy(arn, r.grant("permissionsBoundary")))
		documents = append(documents, *p.boundary)
	}
	for _, d := range documents {
		p.uses = append(p.uses, resource.Key(d.arn))
	}
	if p.node.Kind == Role {
		p.trust = a.document("the trust of "+p.node.Words(), r.Fields[iam.TrustPolicy], r.grant(iam.TrustPolicy))
		p.trusts = trustedAccounts(p.trust.Policy)
	}
	return p
}

func (p *principal) give(documents ...document) {
	p.documents, p.identity = documents, make([]policy.Document, len(documents))
	for i, d := range documents {
		p.identity[i] = d.asPolicy()
	}
}

// bearing returns all of the principal that can bear on a path.
func (p *principal) bearing() string {
	all := slices.Clone(p.uses)
	for field, value := range p.record.Fields.All() {
		if strings.HasPrefix(field, "inlinePolicies.") {
			if value = p.parse(value).bearing; value == "[]" || !p.record.Fields[field].Present() {
				continue
			}
		}
		all = append(all, field, string(value))
	}
	return strings.Join(all, "\n")
}

func (p *principal) selves() []*principal { return append([]*principal{p}, p.altered...) }

// holdings yields what the principal may be allowed. What an administrator can take, it takes as its account's.
func (p *principal) holdings() iter.Seq[holding] {
	return func(yield func(holding) bool) {
		if p.admin.isPossible() && !yield(holding{action: anyAction, arn: "held"}) {
			return
		}
		for _, d := range p.documents {
			for _, h := range d.holdings {
				if (!p.admin.isCertain() || h.action == "sts:AssumeRole" && p.node.Within == "") && !yield(h) {
					return
				}
			}
		}
	}
}

// mayHave reports whether some policy of the principal's allows an action on anything.
func (p *principal) mayHave(action string) bool {
	return slices.ContainsFunc(p.documents, func(d document) bool {
		return slices.ContainsFunc(d.holdings, func(h holding) bool { return h.action == action })
	})
}

// mayAdmit reports whether a principal of one of some accounts could become this one.
func (p *principal) mayAdmit(accounts []string) bool {
	return p == nil || slices.ContainsFunc(accounts, func(id string) bool {
		return id == p.id || slices.Contains(p.trusts, id) || slices.Contains(p.trusts, "*")
	})
}

// isReserved reports whether only AWS can alter or pass the role.
func (p *principal) isReserved() bool {
	return strings.Contains(p.arn, ":role/aws-reserved/") || p.isServiceLinked()
}

func (p *principal) isServiceLinked() bool { return strings.Contains(p.arn, ":role/aws-service-role/") }

func (p *principal) noun() string {
	if p.node.Kind == User {
		return "User"
	}
	return "Role"
}

// verdict is whether some calls are allowed, and by what.
type verdict struct {
	answer   policy.Answer
	assuming []string
	grant    Grant
	// by names the policy, or the call, that decided it.
	by string
}

var allowed = verdict{answer: policy.Yes}

func (v verdict) isPossible() bool { return v.answer != policy.No }
func (v verdict) isCertain() bool  { return v.answer == policy.Yes }

func (v verdict) and(other verdict) verdict {
	return verdict{min(v.answer, other.answer), slices.Concat(v.assuming, other.assuming), latest(v.grant, other.grant), cmp.Or(v.by, other.by)}
}

func (v verdict) or(other verdict) verdict {
	if other.answer > v.answer {
		return other
	}
	return v
}

// given returns the verdict once something else must be so too.
func (v verdict) given(answer policy.Answer, doubt string) verdict {
	if answer == policy.Unknown {
		return v.and(verdict{answer: answer, assuming: []string{doubt}})
	}
	return v.and(verdict{answer: answer})
}

func (v verdict) named(by string) verdict {
	v.by = by
	return v
}

func (v verdict) step(from Node, e *Edge) Step {
	return Step{From: from, Edge: e, Grant: v.grant, Assuming: v.assuming, it: v.by}
}

// take offers a step, if the verdict allows it.
func (s *search) take(from Node, e *Edge, v verdict) {
	if v.isPossible() {
		s.offer(v.step(from, e))
	}
}
