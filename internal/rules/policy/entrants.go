package policy

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
)

// Kind is a kind of identity.
type Kind int

// The kinds.
const (
	IAM Kind = iota
	Service
	OIDC
	SAML
)

// Entrant is someone whom a trust policy lets in.
type Entrant struct {
	Kind Kind
	// Name is an ARN, a service, an OIDC subject, or a pattern for some.
	Name     string
	Provider string
	// Open says that this takes in strangers to any organization.
	Open bool
}

// Entrants lists whom a trust policy lets in. Of its conditions, only those on
// the caller's ARN, account and subject narrow the list, so it errs on the long side.
func Entrants(trust Policy) (all []Entrant) {
	for _, s := range trust {
		if !s.Allows() {
			continue
		}
		if s.Names("sts:AssumeRole") {
			for _, principal := range s.Principal["AWS"] {
				all = append(all, iamEntrants(s, principal)...)
			}
			for _, service := range s.Principal["Service"] {
				all = append(all, Entrant{Kind: Service, Name: service})
			}
			if s.NotPrincipal != nil {
				all = append(all, iamEntrants(s, "*")...)
			}
		}
		for _, provider := range s.Principal["Federated"] {
			all = append(all, federated(s, provider)...)
		}
	}
	slices.SortFunc(all, func(a, b Entrant) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(all)
}

func iamEntrants(s Statement, principal string) (all []Entrant) {
	account := AccountOf(principal)
	if !IsWholeAccount(principal) {
		return []Entrant{{Name: principal}}
	}
	for _, arn := range s.Named("aws:PrincipalArn") {
		parts := strings.SplitN(arn, ":", 6)
		switch {
		case len(parts) < 6:
			parts = strings.Split(anyoneIn(account), ":")
		case account != "*" && !like(parts[4], account):
			continue
		case account != "*":
			parts[4] = account
		}
		all = append(all, Entrant{Name: strings.Join(parts, ":"), Open: parts[4] == "*"})
	}
	if len(s.Named("aws:PrincipalArn")) == 0 {
		accounts := s.Named("aws:PrincipalAccount")
		if account != "*" || len(accounts) == 0 {
			accounts = []string{account}
		}
		for _, account := range accounts {
			all = append(all, Entrant{Name: anyoneIn(account), Open: account == "*"})
		}
	}
	for i := range all {
		if organizations := s.Named("aws:PrincipalOrgID"); all[i].Open && len(organizations) > 0 {
			all[i].Open, all[i].Provider = false, strings.Join(organizations, " or ")
		}
	}
	return all
}

func anyoneIn(account string) string { return "arn:*:iam::" + account + ":*" }

func federated(s Statement, provider string) (all []Entrant) {
	kind, name, _ := strings.Cut(resource.Short(provider), "/")
	if kind == "saml-provider" {
		if s.Names("sts:AssumeRoleWithSAML") {
			all = append(all, Entrant{Kind: SAML, Provider: name})
		}
		return all
	}
	if !s.Names("sts:AssumeRoleWithWebIdentity") {
		return nil
	}
	name = cmp.Or(name, provider)
	subjects := s.Named(name + ":sub")
	if len(subjects) == 0 {
		subjects = []string{"*"}
	}
	alone := Policy{{Effect: s.Effect, Principal: map[string][]string{"Federated": {provider}}, Condition: s.Condition}}
	for _, subject := range subjects {
		all = append(all, Entrant{Kind: OIDC, Name: subject, Provider: name, Open: glob.IsPattern(subject) && len(alone.Outsiders("")) > 0})
	}
	return all
}

// IsRole reports whether the entrant is one IAM role.
func (e Entrant) IsRole() bool {
	return e.Kind == IAM && strings.HasPrefix(resource.Short(e.Name), "role/") && !strings.ContainsAny(e.Name, "*?")
}

// Within reports whether one of assumed_by's patterns takes in all of the entrant:
// a * in its name is matched only by a *. As in a verdict, each kind of identity
// answers only to its own kind of pattern, and a SAML user is always a person.
func (e Entrant) Within(assumedBy []string) bool {
	return slices.ContainsFunc(assumedBy, func(pattern string) bool {
		isARN, isService := strings.HasPrefix(pattern, "arn:"), strings.HasSuffix(pattern, ".amazonaws.com")
		switch e.Kind {
		case Service:
			return glob.Match(pattern, e.Name)
		case OIDC:
			return !isARN && !isService && glob.Match(pattern, e.Name)
		case IAM:
			return glob.MatchFold(withoutPartition(pattern), withoutPartition(e.Name))
		}
		return false
	})
}

// withoutPartition lets ARNs be compared whichever leaves it open. No role is assumed across partitions.
func withoutPartition(arn string) string {
	if parts := strings.SplitN(arn, ":", 6); len(parts) == 6 && parts[0] == "arn" {
		return "arn::" + strings.Join(parts[2:], ":")
	}
	return arn
}

func (e Entrant) String() string {
	switch account := resource.Account(e.Name); {
	case e.Kind == SAML:
		return "users of SAML provider " + e.Provider
	case e.Kind == OIDC && e.Name == "*":
		return "any subject of " + e.Provider
	case e.Kind == OIDC:
		return "OIDC subject " + e.Name
	case e.Name == anyoneIn("*"):
		return "anyone in " + cmp.Or(e.Provider, "any account")
	case e.Name == anyoneIn(account):
		return "anyone whom account " + account + " allows"
	case e.Kind == IAM && account == "":
		return "a deleted principal (" + e.Name + ")"
	}
	return e.Name
}
