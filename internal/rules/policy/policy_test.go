package policy

import (
	"net/url"
	"strings"
	"testing"
)

func TestLayoutOrderAndSidDoNotMatter(t *testing.T) {
	const a = `{"Version":"2012-10-17","Statement":[{"Sid":"x","Effect":"Allow","Action":["s3:Put*","s3:Get*"],"Resource":"*"},{"Effect":"Deny","Action":"iam:*"}]}`
	const b = `{ "Statement": [ {"Action":["iam:*"],"Effect":"Deny"}, {"Resource":["*"],"Action":["s3:Get*","s3:Put*"],"Effect":"Allow"} ] }`
	if Value(a) != Value(b) || Value(a) != Value(url.PathEscape(b)) || Value(a) == Value(strings.Replace(b, "Deny", "Allow", 1)) {
		t.Errorf("got %s and %s", Value(a), Value(b))
	}
}

func allow(rest string) Policy {
	p, _ := Parse(`{"Statement":{"Effect":"Allow",` + rest + `}}`)
	return p
}

func TestBroad(t *testing.T) {
	for statement, want := range map[string]string{
		`"Action":"*:*","Resource":"*"`:                    "every action on every resource",
		`"Action":["s3:*","ec2:Describe*"],"Resource":"*"`: "s3:* on every resource",
		`"Action":"s3:*","Resource":"arn:aws:s3:::mine/*"`: "",
		`"Action":"s3:?*","Resource":"arn:*"`:              "s3:?* on every resource",
		`"NotAction":"iam:*","Resource":"*"`:               "all but iam:* on every resource",
		`"Action":"*","Resource":"*","Effect":"Deny"`:      "",
	} {
		if got := strings.Join(allow(statement).Broad(), "; "); got != want {
			t.Errorf("%s: got %q", statement, got)
		}
	}
}

func TestADenyOfOneLetterIsNoDenyOfAll(t *testing.T) {
	p, _ := Parse(`[{"Effect":"Allow","Action":"s3:*","Resource":"*"},{"Effect":"Deny","Action":"s3:?","Resource":"*"}]`)
	if got := p.Broad(); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}

func TestOutsiders(t *testing.T) {
	const oidc = `"Principal":{"Federated":"arn:aws:iam::111:oidc-provider/ci.example"},"Condition":`
	for statement, want := range map[string]string{
		`"Principal":"*"`: "everyone",
		`"Principal":{"AWS":["arn:aws:iam::111:root","222"],"Service":"ec2.amazonaws.com"}`:        "account 222 (222)",
		`"Principal":"*","Condition":{"StringEquals":{"aws:PrincipalAccount":"111"}}`:              "",
		`"Principal":"*","Condition":{"StringNotEquals":{"aws:PrincipalAccount":"111"}}`:           "everyone",
		`"Principal":"*","Condition":{"StringEquals":{"aws:PrincipalOrgID":"o-1"}}`:                "every account of o-1",
		oidc + `{"StringEquals":{"ci.example:aud":"sts"}}`:                                         "any subject of ci.example",
		`"Principal":"*","Condition":{"ForAllValues:StringEquals":{"aws:PrincipalAccount":"111"}}`: "everyone",
		`"Principal":"*","Condition":{"ArnLike":{"aws:SourceArn":"arn:aws:sns:*:111:*"}}`:          "",
		`"Principal":"*","Condition":{"StringEquals":{"kms:CallerAccount":["111","222"]}}`:         "account 222",
		`"Principal":{"CanonicalUser":"79a5"}`:                                                     "canonical user 79a5",
		oidc + `{"StringLike":{"ci.example:sub":"repo:acme*"}}`:                                    "any subject of ci.example",
		oidc + `{"StringLike":{"ci.example:sub":"r?*"}}`:                                           "any subject of ci.example",
		oidc + `{"StringLike":{"ci.example:sub":"system:serviceaccount:*:*"}}`:                     "any subject of ci.example",
		oidc + `{"StringLike":{"ci.example:sub":"system:serviceaccount:*:app"}}`:                   "",
		oidc + `{"ForAllValues:StringEquals":{"ci.example:sub":"repo:acme/a"}}`:                    "",
		oidc + `{"ForAllValues:StringEquals":{"other.example:sub":"repo:acme/a"}}`:                 "any subject of ci.example",
		oidc + `{"StringLike":{"ci.example:sub":"repo:*"}}`:                                        "any subject of ci.example",
		oidc + `{"StringLike":{"ci.example:sub":"repo:acme/*"}}`:                                   "",
	} {
		if got := strings.Join(allow(statement).Outsiders("111"), "; "); got != want {
			t.Errorf("%s: got %q", statement, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"", "{", "%7B%", `[[1],null]`, `{"Statement":"x"}`,
		`{"Statement":[{"Effect":"Allow","Principal":{"AWS":["*"],"Federated":1},"Action":"[","Condition":{"a":{"b:sub":[true]}}}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, document string) {
		p, ok := Parse(document)
		_, _, _, _ = p.Broad(), p.Outsiders("1"), p.Denials(), p.Grants()
		if v := Value(document); !v.Known() || ok && len(Of(v)) > len(p) {
			t.Errorf("%q became %s", document, v)
		}
	})
}
