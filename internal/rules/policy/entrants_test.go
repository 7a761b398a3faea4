package policy

import (
	"strings"
	"testing"
)

func TestEntrants(t *testing.T) {
	const github = "token.actions.githubusercontent.com"
	trust := func(action, principal, condition string) string {
		return `{"Effect":"Allow","Action":"sts:` + action + `","Principal":{` + principal + `},"Condition":{` + condition + `}}`
	}
	iam := func(principal, condition string) string {
		return trust("AssumeRole", `"AWS":"`+principal+`"`, condition)
	}
	oidc := func(operator, subject string) string {
		return trust("AssumeRoleWithWebIdentity", `"Federated":"arn:aws:iam::111122223333:oidc-provider/`+github+`"`,
			`"`+operator+`":{"`+github+`:sub":"`+subject+`"}`)
	}
	for name, c := range map[string]struct{ statements, want string }{
		"a role, twice":          {iam(role, "") + "," + iam(role, `"Bool":{"aws:SecureTransport":"true"}`), role},
		"an account":             {iam("444455556666", ""), "anyone whom account 444455556666 allows"},
		"everyone":               {iam("*", ""), "anyone in any account (open)"},
		"an organization":        {iam("*", `"StringEquals":{"aws:PrincipalOrgID":"o-1"}`), "anyone in o-1"},
		"narrowed to an account": {iam("*", `"StringEquals":{"aws:PrincipalAccount":"444455556666"}`), "anyone whom account 444455556666 allows"},
		"narrowed to a role":     {iam("111122223333", `"ArnLike":{"aws:PrincipalArn":"arn:aws:iam::*:role/app"}`), role},
		"narrowed to nobody":     {iam("444455556666", `"ArnEquals":{"aws:PrincipalArn":"`+role+`"}`), ""},
		"not narrowed by a Not":  {iam("*", `"ArnNotEquals":{"aws:PrincipalArn":"`+role+`"}`), "anyone in any account (open)"},
		"a deleted role":         {iam("AROAGONE", ""), "a deleted principal (AROAGONE)"},
		"a denial":               {strings.Replace(iam(role, ""), "Allow", "Deny", 1), ""},
		"another action":         {trust("TagSession", `"AWS":"*"`, ""), ""},
		"a service":              {trust("*", `"Service":"ec2.amazonaws.com"`, ""), "ec2.amazonaws.com"},
		"SAML":                   {trust("AssumeRoleWithSAML", `"Federated":"arn:aws:iam::111122223333:saml-provider/okta"`, ""), "users of SAML provider okta"},
		"one repository":         {oidc("StringLike", "repo:acme/infra:*"), "OIDC subject repo:acme/infra:*"},
		"any repository":         {oidc("StringLike", "repo:*"), "OIDC subject repo:* (open)"},
		"all subjects but one":   {oidc("StringNotEquals", "repo:a/b"), "any subject of " + github + " (open)"},
	} {
		var got []string
		for _, entrant := range Entrants(document(t, "trust", c.statements).Policy) {
			words := entrant.String()
			if entrant.Open {
				words += " (open)"
			}
			got = append(got, words)
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		kind          Kind
		name, pattern string
		want          bool
	}{
		{IAM, role, "arn:aws:iam::111122223333:role/A*", true},
		{IAM, "arn:*:iam::111122223333:*", "arn:aws:iam::111122223333:*", true},
		{IAM, "arn:*:iam::111122223333:*", role, false},
		{Service, "ec2.amazonaws.com", "ec2.amazonaws.com", true},
		{OIDC, "repo:acme/infra:ref:main", "repo:acme/*", true},
		{OIDC, "repo:acme/*", "repo:acme/infra:ref:main", false},
		{OIDC, "ec2.amazonaws.com", "ec2.amazonaws.com", false},
		{OIDC, role, role, false},
		{SAML, "", "*", false},
	} {
		if got := (Entrant{Kind: c.kind, Name: c.name}).Within([]string{c.pattern}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
