package reach

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// trustedAccounts returns those whose principals a trust may let in. "*" stands for any.
func trustedAccounts(trust policy.Policy) (ids []string) {
	for _, e := range policy.Entrants(trust) {
		if id := resource.Account(e.Name); e.Kind == policy.IAM && id != "" {
			ids = text.Including(ids, cmp.Or(text.When(resource.IsAccount(id), id), "*"))
		}
	}
	return ids
}

func (p *principal) canAssume(role *principal) verdict {
	if role.node.Kind != Role {
		return verdict{}
	}
	trust := role.trust
	// A trust keeps the unique id of whom it names, so it does not let in another of that name.
	if p.record.Remade.After(role.record.Sources[iam.TrustPolicy].Time) {
		trust.parsed = &parsed{Policy: trust.Without(p.arn)}
	}
	for _, named := range role.named() {
		if strings.Contains(named, ":user/") && p.record.Fields[kind.FormerName(resource.Name(named))] == change.True && resource.Account(named) == p.id ||
			resource.Key(named) == p.node.Name && !p.record.Fields["path"].Known() && !strings.EqualFold(named, p.arn) {
			trust.parsed = &parsed{Policy: trust.Renaming(named, p.arn)}
		}
	}
	return p.can(request{action: "sts:AssumeRole", on: role.arn, about: role.record, trust: &trust}).named("")
}

// named returns the principals that the role's trust allows by name.
func (p *principal) named() (arns []string) {
	for _, s := range p.trust.Policy {
		if s.Allows() {
			arns = append(arns, s.Principal[policy.AWS]...)
		}
	}
	return arns
}

// admits asks the role's trust about a caller that has no policies of its own.
func (p *principal) admits(as, caller, action string, context policy.Context) verdict {
	if !slices.ContainsFunc(p.trust.Policy, func(s policy.Statement) bool { return slices.Contains(s.Principal[as], caller) }) {
		return verdict{}
	}
	policies := policy.Policies{Resource: p.trust.asPolicy(), ResourceControls: p.organization().resourceControls(p.id)}
	d := policy.Decide(policy.Request{As: as, Principal: caller, Action: action, Resource: p.arn, Context: context}, policies)
	return verdict{answer: d.Allowed, assuming: d.RestsOn, grant: p.trust.grant}
}

func (p *principal) trustsService(name string, facts map[string]string) verdict {
	return p.trustsServiceTo("sts:AssumeRole", name, facts)
}

func (p *principal) trustsServiceTo(action, name string, facts map[string]string) verdict {
	return p.admits(policy.Services, name, action, func(key string) policy.Fact {
		value, given := facts[key]
		switch {
		case given:
			return factOf(value)
		case key == "aws:sourceaccount":
			return policy.Is(p.id)
		case key == "aws:sourceorgid":
			return p.organization().idFact(p.id)
		case key == "aws:principalisawsservice":
			return policy.Is("true")
		case key == "aws:sourcearn": // The caller names what it makes.
			return policy.Fact{Chosen: true}
		}
		return p.commonFact(key, request{on: p.arn, about: p.record})
	})
}

func (s *search) intoRole(role *principal) {
	try := func(caller *principal) {
		if caller != nil && caller.node.Name != role.node.Name && s.wants(caller.node, assumesRole) {
			s.take(caller.node, assumesRole, caller.canAssume(role))
		}
	}
	for _, arn := range role.named() {
		if strings.Contains(arn, ":iam::") && !policy.IsWholeAccount(arn) {
			for _, caller := range s.account(arn).called(arn) {
				try(caller)
			}
		}
		if arn == "*" { // In its own account, that is enough by itself.
			for _, caller := range role.principals {
				try(caller)
			}
		}
	}
	for _, a := range s.accounts {
		if !slices.Contains(role.trusts, a.id) && !slices.Contains(role.trusts, "*") {
			continue
		}
		for caller := range a.holding("sts:AssumeRole", role.arn) {
			try(caller)
		}
		if a.id != role.id && len(a.records) > 0 && s.wants(a.node, administers) {
			s.take(a.node, administers, a.administrator().canAssume(role))
		}
	}
	s.fromOutside(role)
	s.fromProviders(role)
	s.fromDirectory(role)
	for _, c := range s.clusters {
		s.fromCluster(c.read(), role)
	}
}

// called returns the principal that has, or had, an ARN, and its altered selves.
func (a *account) called(arn string) []*principal {
	if p := a.principals[resource.Key(arn)]; p != nil {
		return p.selves()
	}
	for _, p := range a.principals {
		if strings.Contains(arn, ":user/") && p.record.Fields[kind.FormerName(resource.Name(arn))] == change.True {
			return p.selves()
		}
	}
	return nil
}

// strangersAccount stands for one that no policy names.
const strangersAccount = "000000000000"

// fromOutside offers the accounts that the ledger has not scanned. Their owners can allow themselves anything.
func (s *search) fromOutside(role *principal) {
	if len(role.trusts) == 0 || len(role.trusts) == 1 && role.trusts[0] == role.id {
		return
	}
	for _, e := range policy.Entrants(role.trust.Policy) {
		id := resource.Account(e.Name)
		if e.Kind != policy.IAM || id == "" {
			continue
		}
		ids := []string{id}
		if !resource.IsAccount(id) {
			ids = append(s.organization().members(), strangersAccount)
		}
		for _, id := range ids {
			s.fromAccount(role, id, resource.Short(e.Name))
		}
	}
}

func (s *search) fromAccount(role *principal, id, name string) {
	a := s.account(strings.Replace(role.account.node.Name, role.id, id, 1))
	if id == role.id || a.isScanned() {
		return
	}
	from, stranger := Node{Kind: OutsideAccount, Name: a.node.Name}, *a.administrator()
	if id == strangersAccount {
		from = Node{Kind: Anyone, Name: "*"}
	}
	if name != "*" {
		stranger.arn = a.arn(filled(name))
	}
	s.take(from, assumesRole, stranger.canAssume(role).named(text.When(name != "*", ", as its "+name)))
}

// fromProviders offers whoever an OIDC or a SAML provider vouches for, the clusters that the graph has aside.
func (s *search) fromProviders(role *principal) {
	for _, statement := range role.trust.Policy {
		for _, provider := range statement.Principal[policy.Federated] {
			issuer := strings.TrimPrefix(resource.Short(provider), "oidc-provider/")
			switch {
			case !statement.Allows() || !s.hasProvider(provider):
			case strings.HasPrefix(issuer, "saml-provider/"):
				v := role.admits(policy.Federated, provider, "sts:AssumeRoleWithSAML", role.tokenFacts("saml", ""))
				s.take(Node{Kind: SAMLProvider, Name: resource.Key(provider)}, federates, v.named("SAML"))
			default:
				s.fromIssuer(role, provider, issuer, statement.Named(issuer+":sub"))
			}
		}
	}
}

func (g *Graph) hasProvider(arn string) bool {
	key := resource.Key(arn)
	if r := g.resources[key]; r != nil {
		return !r.Gone
	}
	noun, _, _ := strings.Cut(key, "/")
	return !g.whole[noun+"/"]
}

func (s *search) fromIssuer(role *principal, provider, issuer string, subjects []string) {
	if len(subjects) == 0 {
		subjects = []string{"*"}
	}
	admits := func(subject string) verdict {
		return role.admits(policy.Federated, provider, "sts:AssumeRoleWithWebIdentity", role.tokenFacts(issuer, subject))
	}
	for _, c := range s.clusters {
		if c.issuer() == issuer {
			s.fromServiceAccounts(c.read(), subjects, admits)
			return
		}
	}
	for _, subject := range subjects {
		s.take(Node{Kind: OIDCSubject, Name: cmp.Or(text.When(subject != "*", subject), issuer+":*")}, federates, admits(subject).named(issuer))
	}
}

// tokenFacts are those of a token whose holder picks its claims, and a subject that matches a pattern.
func (p *principal) tokenFacts(issuer, subject string) policy.Context {
	return func(key string) policy.Fact {
		claim, isClaim := strings.CutPrefix(key, strings.ToLower(issuer)+":")
		if isClaim && claim == "sub" && subject != "" {
			return policy.Is(filled(subject))
		}
		if isClaim {
			return policy.Fact{Chosen: true}
		}
		return p.commonFact(key, request{on: p.arn, about: p.record})
	}
}
