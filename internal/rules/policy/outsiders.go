package policy

import (
	"slices"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
)

// Outsiders words whom a trust or resource policy lets in, beyond some accounts and organizations.
func (p Policy) Outsiders(insiders ...string) []string {
	var found []string
	for _, s := range p {
		if !s.Allows() {
			continue
		}
		if s.NotPrincipal != nil {
			found = append(found, "everyone but a few")
		}
		for _, principal := range s.Principal["AWS"] {
			switch from := AccountOf(principal); {
			case principal == "*":
				found = append(found, s.everyone(insiders)...)
			case !slices.Contains(insiders, from) && !strings.HasPrefix(from, "AROA") && !strings.HasPrefix(from, "AIDA"):
				found = append(found, "account "+from+" ("+resource.Short(principal)+")")
			}
		}
		for _, user := range s.Principal["CanonicalUser"] {
			found = append(found, "canonical user "+user)
		}
		for _, provider := range s.Principal["Federated"] {
			if name := resource.Short(provider); !strings.HasPrefix(name, "saml-provider/") {
				issuer := strings.TrimPrefix(name, "oidc-provider/")
				if !s.pinsSubject(issuer) {
					found = append(found, "any subject of "+issuer)
				}
			}
		}
	}
	return set(found)
}

func organizationOf(idOrPath string) string {
	id, _, _ := strings.Cut(idOrPath, "/")
	return id
}

// narrowings are the condition keys that say whose a caller is, the narrowest first.
var narrowings = []struct {
	keys  []string
	owner func(value string) string
	words string
}{
	{
		[]string{"aws:PrincipalAccount", "aws:PrincipalArn", "kms:CallerAccount", "aws:SourceAccount", "aws:SourceArn", "aws:SourceOwner", "s3:DataAccessPointAccount"},
		AccountOf, "account ",
	},
	{[]string{"aws:PrincipalOrgID", "aws:PrincipalOrgPaths", "aws:SourceOrgID"}, organizationOf, "every account of "},
	{[]string{"aws:SourceVpc", "aws:SourceVpce"}, strings.TrimSpace, "everyone in "},
}

// everyone says what is left of "Principal": "*" after the statement's conditions.
func (s Statement) everyone(insiders []string) (found []string) {
	for _, n := range narrowings {
		for _, key := range n.keys {
			for _, values := range s.demands(key, false) {
				var outside []string
				for _, value := range values {
					if owner := n.owner(value); !slices.Contains(insiders, owner) {
						outside = append(outside, n.words+owner)
					}
				}
				if len(outside) == 0 {
					return nil
				}
				if found == nil && !glob.IsPattern(widest(strings.Join(outside, ""))) {
					found = outside
				}
			}
		}
	}
	if found == nil {
		return []string{"everyone"}
	}
	return found
}

func (s Statement) pinsSubject(issuer string) bool {
	tests := append(s.demands("*:sub", false), s.demands(issuer+":sub", true)...)
	if strings.HasPrefix(issuer, "cognito-identity.") {
		tests = append(tests, s.demands("*:aud", false)...) // There the audience is one identity pool.
	}
	return anyHasOnly(tests, pinsOwner)
}

// subjectForms say how issuers that serve everyone start a subject, and what ends its owner's name.
var subjectForms = []struct{ start, ends string }{{"repo:", "/@"}, {"project_path:", "/"}, {"organization:", ":"}}

// pinsOwner reports whether a pattern for subjects says whose they are. "repo:acme*" does not: anyone can be acme2.
func pinsOwner(subject string) bool {
	fixed, rest, starred := strings.Cut(widest(subject), "*")
	if !starred {
		return true
	}
	for _, form := range subjectForms {
		if owner, ok := strings.CutPrefix(fixed, form.start); ok || strings.HasPrefix(form.start, fixed) {
			return ok && strings.ContainsAny(owner, form.ends)
		}
	}
	isEveryPod := strings.HasPrefix("system:serviceaccount:", fixed) && strings.Trim(rest, "*:") == "" //nolint:gocritic // The pattern ends before the namespace.
	return !isEveryPod
}
