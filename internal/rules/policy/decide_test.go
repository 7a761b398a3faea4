package policy

import (
	"slices"
	"strings"
	"testing"
)

const (
	role   = "arn:aws:iam::111122223333:role/app"
	secret = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:cert-AbCdEf"
	read   = "secretsmanager:GetSecretValue"

	allowAll     = `{"Effect":"Allow","Action":"*","Resource":"*"}`
	denyAll      = `{"Effect":"Deny","Action":"*","Resource":"*"}`
	allowOther   = `{"Effect":"Allow","Action":"s3:*","Resource":"*"}`
	admitRole    = `{"Effect":"Allow","Action":"*","Resource":"*","Principal":{"AWS":"` + role + `"}}`
	admitAccount = `{"Effect":"Allow","Action":"*","Resource":"*","Principal":{"AWS":"arn:aws:iam::111122223333:root"}}`
)

func document(t *testing.T, name, statements string) Document {
	t.Helper()
	parsed, ok := Parse("[" + statements + "]")
	if !ok {
		t.Fatalf("not a policy: %s", statements)
	}
	return Document{Name: name, Policy: parsed}
}

// decide asks whether a role with these statements can read the secret. It is
// known to have one tag; whether it comes through a VPC is not known.
func decide(t *testing.T, statements string) Decision {
	t.Helper()
	request := Request{
		Principal: role, Action: read, Resource: secret,
		Context: Listed(map[string]string{"aws:PrincipalTag/team": "data", "aws:SecureTransport": "true"}, "aws:PrincipalTag/"),
	}
	return Decide(request, Policies{Identity: []Document{document(t, "own", statements)}})
}

func TestActionsAndResources(t *testing.T) {
	for scope, want := range map[string]Answer{
		`"Action":"` + read + `","Resource":"` + secret + `"`:      Yes,
		`"Action":"SecretsManager:get*","Resource":"*"`:            Yes,
		`"Action":"secretsmanager:Get","Resource":"*"`:             No,
		`"NotAction":"iam:*","Resource":"*"`:                       Yes,
		`"NotAction":"secretsmanager:*","Resource":"*"`:            No,
		`"Action":"*","Resource":"arn:*:cert-??????"`:              Yes,
		`"Action":"*","Resource":"arn:*:cert-?????"`:               No,
		`"Action":"*","Resource":"arn:*:CERT-*"`:                   No,
		`"Action":"*","Resource":"arn:*:c.rt-*"`:                   No,
		`"Action":"*","NotResource":"arn:*:other-*"`:               Yes,
		`"Action":"*","NotResource":"arn:*:cert-*"`:                No,
		`"Action":"*","Resource":"arn:*:secret:${aws:username}-*"`: Unknown,
		`"Action":"*","Resource":"arn:aws:s3:::${aws:username}"`:   No,
	} {
		if got := decide(t, `{"Effect":"Allow",`+scope+`}`); got.Allowed != want {
			t.Errorf("%s: got %+v, want %d", scope, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	const team, absent, unknown = `"aws:PrincipalTag/team"`, `"aws:PrincipalTag/site"`, `"aws:SourceVpc"`
	for condition, holds := range map[string]Answer{
		`"StringEquals":{` + team + `:["web","data"]}`:       Yes,
		`"StringEquals":{"AWS:principaltag/team":"data"}`:    Yes,
		`"StringEquals":{` + team + `:"Data"}`:               No,
		`"StringEquals":{` + team + `:"d*"}`:                 No,
		`"StringEqualsIgnoreCase":{` + team + `:"Data"}`:     Yes,
		`"StringLike":{` + team + `:"d*"}`:                   Yes,
		`"StringNotEquals":{` + team + `:["web","data"]}`:    No,
		`"StringNotLike":{` + team + `:"w*"}`:                Yes,
		`"Bool":{"aws:SecureTransport":true}`:                Yes,
		`"StringEquals":{` + absent + `:"x"}`:                No,
		`"StringNotEquals":{` + absent + `:"x"}`:             Yes,
		`"StringEqualsIfExists":{` + absent + `:"x"}`:        Yes,
		`"StringEqualsIfExists":{` + team + `:"x"}`:          No,
		`"ForAllValues:StringLike":{` + absent + `:"x"}`:     Yes,
		`"ForAllValues:StringLike":{` + team + `:"x"}`:       No,
		`"ForAnyValue:StringNotEquals":{` + absent + `:"x"}`: No,
		`"Null":{` + absent + `:"true"}`:                     Yes,
		`"Null":{` + team + `:"true"}`:                       No,
		`"StringEquals":{` + unknown + `:"x"}`:               Unknown,
		`"NumericLessThan":{` + team + `:"3"}`:               Unknown,

		`"StringEquals":{` + unknown + `:"x",` + team + `:"web"}`:              No,
		`"StringEquals":{` + team + `:"data"},"Null":{` + absent + `:"false"}`: No,
	} {
		rest := `"Action":"*","Resource":"*","Condition":{` + condition + `}}`
		if got := decide(t, `{"Effect":"Allow",`+rest); got.Allowed != holds {
			t.Errorf("allow if %s: got %+v, want %d", condition, got, holds)
		}
		if got := decide(t, allowAll+`,{"Effect":"Deny",`+rest); got.Allowed != Yes-holds {
			t.Errorf("deny if %s: got %+v, want %d", condition, got, Yes-holds)
		}
	}
}

func TestPoliciesTogether(t *testing.T) {
	deny := func(statement string) string { return strings.Replace(statement, "Allow", "Deny", 1) }
	const inVPC = `{"Effect":"Allow","Action":"*","Resource":"*","Condition":{"StringEquals":{"aws:SourceVpc":"vpc-1"}}}`
	for name, c := range map[string]struct {
		own, boundary, resource string
		foreign, key            bool
		grant, want             Answer
		why                     string
	}{
		"nothing":                        {want: No, why: "no policy allows it"},
		"a denial wins":                  {own: allowAll + "," + denyAll, resource: admitRole, want: No, why: "own denies it"},
		"an unknown key":                 {own: inVPC, want: Unknown, why: "aws:SourceVpc"},
		"a sure grant beside a doubtful": {own: inVPC + "," + allowAll, want: Yes},
		"the resource names the role":    {resource: admitRole, want: Yes},
		"it names only the account":      {resource: admitAccount, want: No, why: "no policy"},
		"it denies the role":             {own: allowAll, resource: deny(admitRole), want: No, why: "resource denies it"},
		"it denies the account":          {own: allowAll, resource: deny(admitAccount), want: No, why: "resource denies it"},
		"within a boundary":              {own: allowAll, boundary: allowAll, want: Yes},
		"outside a boundary":             {own: allowAll, boundary: allowOther, want: No, why: "boundary does not allow it"},
		"a boundary grants nothing":      {boundary: allowAll, want: No, why: "no policy"},
		"a boundary limits a named role": {resource: admitRole, boundary: allowOther, want: No, why: "boundary"},
		"across accounts, both":          {foreign: true, own: allowAll, resource: admitAccount, want: Yes},
		"across accounts, the role":      {foreign: true, own: allowAll, want: No, why: "across accounts"},
		"across accounts, the resource":  {foreign: true, resource: admitRole, want: No, why: "across accounts"},
		"a key that says nothing":        {key: true, own: allowAll, want: No, why: "admits neither"},
		"a key that delegates":           {key: true, own: allowAll, resource: admitAccount, want: Yes},
		"a key that names the role":      {key: true, resource: admitRole, want: Yes},
		"a key's grant":                  {key: true, grant: Yes, want: Yes},
		"a constrained grant":            {key: true, grant: Unknown, want: Unknown, why: "constraints"},
	} {
		request := Request{Principal: role, Action: read, Resource: secret}
		if c.foreign {
			request.Resource = strings.Replace(secret, "111122223333", "444455556666", 1)
		}
		policies := Policies{
			Identity: []Document{document(t, "own", c.own)}, Resource: document(t, "resource", c.resource), Gatekeeper: c.key, Granted: c.grant,
		}
		if c.boundary != "" {
			policies.Boundary = new(document(t, "boundary", c.boundary))
		}
		got := Decide(request, policies)
		if got.Allowed != c.want || !strings.Contains(got.Reason(), c.why) || (got.Reason() == "") != (c.why == "") {
			t.Errorf("%s: got %+v, want %d because %q", name, got, c.want, c.why)
		}
	}
}

func TestWildcardsAreNamed(t *testing.T) {
	exact := strings.Replace(secret, "AbCdEf", "??????", 1)
	for scope, want := range map[string][]string{
		`"Action":"` + read + `","Resource":"` + exact + `"`:      nil,
		`"Action":"s3:*","Resource":"*"`:                          nil,
		`"Action":"` + read + `","Resource":"*"`:                  {"own allows " + read + " on *"},
		`"Action":"secretsmanager:*","Resource":"` + secret + `"`: {"own allows secretsmanager:*"},
		`"NotAction":"iam:*","NotResource":"x"`:                   {"own allows every action but iam:* on every resource but x"},
	} {
		own := Policies{Identity: []Document{document(t, "own", `{"Effect":"Allow",`+scope+`}`)}}
		if got := Wildcards(Request{Principal: role, Action: read, Resource: secret}, own); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", scope, got, want)
		}
	}
}

func TestAPatternInARequestIsTheCallersToPickFrom(t *testing.T) {
	const anyRole = "arn:aws:iam::111122223333:role/*"
	for statements, want := range map[string]Answer{
		`{"Effect":"Allow","Action":"*","Resource":"arn:aws:iam::*:role/app-*"}`:                Yes,
		`{"Effect":"Allow","Action":"*","Resource":"arn:aws:iam::*:user/*"}`:                    No,
		`{"Effect":"Allow","Action":"*","NotResource":"arn:aws:iam::*:role/admin"}`:             Yes,
		`{"Effect":"Allow","Action":"*","NotResource":"arn:aws:iam::*:role/*"}`:                 No,
		allowAll + `,{"Effect":"Deny","Action":"*","Resource":"arn:aws:iam::*:role/admin"}`:     Yes,
		allowAll + `,{"Effect":"Deny","Action":"*","Resource":"arn:aws:iam::*:role/*"}`:         No,
		allowAll + `,{"Effect":"Deny","Action":"*","NotResource":"arn:aws:iam::*:role/mine-*"}`: Yes,
	} {
		got := Decide(Request{Principal: role, Action: "iam:CreateRole", Resource: anyRole}, Policies{Identity: []Document{document(t, "own", statements)}})
		if got.Allowed != want {
			t.Errorf("%s: got %+v, want %d", statements, got, want)
		}
	}
}

func TestWhatGrantsNothingCanStillStopARequest(t *testing.T) {
	const user = "arn:aws:iam::111122223333:user/kim"
	all, other, denial := document(t, "all", allowAll), document(t, "other", allowOther), document(t, "denial", denyAll)
	own := []Document{all}
	admits := func(principal string) Document {
		return document(t, "trust", strings.Replace(admitRole, role, principal, 1))
	}
	for name, c := range map[string]struct {
		caller   string
		policies Policies
		want     Answer
	}{
		"every level allows":           {role, Policies{Identity: own, Controls: [][]Document{{all}, {other, all}}}, Yes},
		"one level does not":           {role, Policies{Identity: own, Controls: [][]Document{{all}, {other}}}, No},
		"one level denies":             {role, Policies{Identity: own, Controls: [][]Document{{all, denial}}}, No},
		"a resource control denies":    {role, Policies{Identity: own, ResourceControls: []Document{denial}}, No},
		"a session policy":             {role, Policies{Identity: own, Session: &other}, No},
		"a boundary that was not read": {role, Policies{Identity: own, Boundary: &Document{Unread: true}}, Unknown},
		"a named user's boundary":      {user, Policies{Resource: admits(user), Boundary: &other}, Yes},
		"a boundary, and everyone":     {role, Policies{Resource: admits("*"), Boundary: &other}, Yes},
		"a boundary that denies":       {user, Policies{Resource: admits(user), Boundary: &denial}, No},
	} {
		if got := Decide(Request{Principal: c.caller, Action: read, Resource: secret}, c.policies); got.Allowed != c.want {
			t.Errorf("%s: got %+v, want %d", name, got, c.want)
		}
	}
}
