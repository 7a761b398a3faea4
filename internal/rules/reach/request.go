package reach

import (
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/policy"
)

// request is a call that a principal might make.
type request struct {
	action string
	// on is the ARN that it is on, if that matters, and about the record of that, if it has one.
	on    string
	about *Resource
	// trust is the policy of a role that is to be assumed.
	trust *document
	// facts has the values of the condition keys that are particular to the call, in lower case. "" says that one is absent.
	facts map[string]string
}

// can asks the one evaluator whether the principal may make a call.
func (p *principal) can(r request) verdict {
	if r.trust == nil && !p.mayHave(r.action) {
		return verdict{}
	}
	policies := policy.Policies{Identity: p.identity}
	if !p.isServiceLinked() {
		policies.Controls = p.organization().controls(p.id)
	}
	if p.boundary != nil {
		policies.Boundary = new(p.boundary.asPolicy())
	}
	if r.trust != nil {
		policies.Resource, policies.Gatekeeper = r.trust.asPolicy(), true
		policies.ResourceControls = p.organization().resourceControls(resource.Account(r.on))
	}
	context := func(key string) policy.Fact { return p.fact(key, r) }
	d := policy.Decide(policy.Request{Principal: p.arn, Action: r.action, Resource: r.on, Context: context}, policies)
	v := verdict{answer: d.Allowed, assuming: d.RestsOn}
	if r.trust != nil {
		v.grant = r.trust.grant
	}
	for i := range p.identity {
		if d.By == &p.identity[i] {
			v.grant, v.by = latest(v.grant, p.documents[i].grant), p.documents[i].name
		}
	}
	return v
}

// canAny returns the verdict on the likeliest of some actions on anything, named for that action.
func (p *principal) canAny(actions []string) (best verdict) {
	for _, action := range actions {
		best = best.or(p.can(request{action: action}).named(action))
	}
	return best
}

// chosen match the keys whose values are the caller's to pick. A session that is yet to begin is after any date in a policy.
var chosen = []string{
	"sts:*", "aws:requesttag/*", "aws:tagkeys", "aws:requestedregion", "aws:useragent", "aws:referer", "aws:tokenissuetime", "aws:sourceidentity",
	"iam:associatedresourcearn", "lambda:*", "ec2:instancetype", "cloudformation:*", "eks:issuerurl", "eks:clientid",
}

// commonFact returns what is known of a key whoever calls.
func (g *Graph) commonFact(key string, r request) policy.Fact {
	if value, given := r.facts[key]; given {
		return factOf(value)
	}
	service, name, _ := strings.Cut(key, ":")
	switch tag, isTag := strings.CutPrefix(name, "resourcetag/"); {
	case isTag && r.about != nil && (service == "aws" || strings.HasPrefix(r.action, service+":") || service == "iam"):
		return tagFact(r.about, tag)
	case key == "aws:resourceaccount" && r.on != "":
		return policy.Is(resource.Account(r.on))
	case key == "aws:resourceorgid" && r.on != "":
		return g.organization().idFact(resource.Account(r.on))
	case key == "aws:securetransport":
		return policy.Is("true")
	case key == "aws:viaawsservice" || key == "aws:principalisawsservice":
		return policy.Is("false")
	case strings.HasPrefix(key, "aws:calledvia") || slices.Contains([]string{"aws:sourceaccount", "aws:sourcearn", "aws:sourceorgid"}, key):
		return policy.Is()
	}
	return policy.Fact{Chosen: glob.Any(chosen, key)}
}

func (p *principal) fact(key string, r request) policy.Fact {
	isAdministrator := p.node.Kind == Account
	switch tag, isTag := strings.CutPrefix(key, "aws:principaltag/"); {
	case isAdministrator && (isTag || key == "aws:principalarn"):
		return policy.Fact{Chosen: true}
	case isTag:
		return tagFact(p.record, tag)
	case key == "aws:principalarn":
		return policy.Is(p.arn)
	case key == "aws:principalaccount":
		return policy.Is(p.id)
	case key == "aws:principalorgid":
		return p.organization().idFact(p.id)
	case key == "aws:principalorgpaths":
		return p.organization().pathFact(p.id)
	case key == "aws:username":
		return factOf(text.When(p.node.Kind == User, resource.Name(p.arn)))
	case key == "aws:principaltype" && p.node.Kind == User:
		return policy.Is("User")
	case key == "aws:principaltype":
		return policy.Is("AssumedRole")
	}
	return p.commonFact(key, r)
}

func factOf(value string) policy.Fact {
	if value == "" {
		return policy.Is()
	}
	return policy.Is(value)
}

// tagFact takes a tag for absent only if a scan, or the record of the resource's making, has shown all of them.
func tagFact(r *Resource, key string) policy.Fact {
	for _, name := range r.members("tags") {
		if strings.EqualFold(name, key) {
			return policy.Is(r.text("tags." + name))
		}
	}
	return policy.Fact{Known: r.Fields["tags.*"].Known() || r.Sources[drift.Exists].Change != ""}
}
