package policy

import (
	"fmt"
	"strings"
	"testing"
)

func TestEscalations(t *testing.T) {
	const self, iam = "arn:aws:iam::111122223333:user/sam", "arn:aws:iam::111122223333:"
	statement := func(effect, actions, resource, condition string) string {
		return fmt.Sprintf(`{"Effect":%q,"Action":["%s"],"Resource":%q,"Condition":{%s}}`, effect, strings.ReplaceAll(actions, " ", `","`), resource, condition)
	}
	allow := func(actions, resource string) string { return statement("Allow", actions, resource, "") }
	passAny, lambda := allow("iam:PassRole", "*"), allow("lambda:CreateFunction", "*")
	for name, tc := range map[string]struct {
		statements []string
		want       string
	}{
		"a role to Lambda":      {[]string{passAny, lambda}, "pass any role to Lambda"},
		"by patterns":           {[]string{allow("IAM:Pass?o*", iam+"role/*"), allow("EC2:Run*", "*")}, "pass any role to EC2"},
		"nothing to run it":     {[]string{passAny, allow("lambda:InvokeFunction", "*")}, ""},
		"one role":              {[]string{allow("iam:PassRole", iam+"role/app-*"), lambda}, ""},
		"to another service":    {[]string{statement("Allow", "iam:PassRole", "*", `"StringEquals":{"iam:PassedToService":"rds.amazonaws.com"}`), lambda}, ""},
		"denied":                {[]string{passAny, lambda, statement("Deny", "iam:*", "*", "")}, ""},
		"denied only sometimes": {[]string{passAny, lambda, statement("Deny", "iam:*", "*", `"Bool":{"aws:SecureTransport":"false"}`)}, "pass any role to Lambda"},
		"denied on one role":    {[]string{passAny, lambda, statement("Deny", "iam:PassRole", iam+"role/admin", "")}, "pass any role to Lambda"},
		"one's own keys":        {[]string{allow("iam:*AccessKey*", iam+"user/${aws:username}"), allow("iam:CreateLoginProfile", self)}, ""},
		"someone else's keys":   {[]string{allow("iam:CreateAccessKey", iam+"user/admin")}, "make access keys for other users"},
		"on another service":    {[]string{allow("iam:CreateAccessKey", "arn:aws:s3:::*")}, ""},
		"a policy's version":    {[]string{allow("iam:SetDefaultPolicyVersion", "arn:aws:iam::*:policy/*")}, "rewrite managed policies"},
		"inside a boundary":     {[]string{statement("Allow", "iam:PutRolePolicy", "*", `"StringEquals":{"iam:PermissionsBoundary":"b"}`)}, ""},
		"an access entry":       {[]string{allow("eks:AssociateAccessPolicy", "arn:aws:eks:*:*:access-entry/prod/*")}, "make an EKS access entry an admin"},
		"one's own policies":    {[]string{allow("iam:AttachUserPolicy", iam+"user/${aws:username}")}, "give users any permission"},
		"by a name's end":       {[]string{allow("iam:CreateAccessKey", iam+"*/admin")}, "make access keys for other users"},
		"by a ?":                {[]string{allow("iam:PassRole", iam+"role/?*"), lambda}, "pass any role to Lambda"},
		"all but IAM":           {[]string{`{"Effect":"Allow","NotAction":["iam:*","eks:*"],"Resource":"*"}`}, ""},
	} {
		p, ok := Parse("[" + strings.Join(tc.statements, ",") + "]")
		if got := strings.Join(p.Escalations(Setting{Self: self}), "; "); !ok || got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestAConditionIsAFenceOnlyIfItKeepsAdminOut(t *testing.T) {
	const aws, ours, eks = "arn:aws:iam::aws:policy/", "arn:aws:iam::111122223333:policy/", "arn:aws:eks::aws:cluster-access-policy/"
	const attach, associate = "iam:AttachRolePolicy", "eks:AssociateAccessPolicy"
	known := Setting{Content: func(arn string) Policy {
		return map[string]Policy{ours + "all": allow(`"Action":"*","Resource":"*"`)}[arn]
	}}
	for _, tc := range []struct {
		actions, operator, key, values string
		fenced                         bool
	}{
		{attach, "ArnEquals", "iam:PolicyARN", aws + "ReadOnlyAccess", true},
		{attach, "ArnEquals", "iam:PolicyARN", aws + "ReadOnlyAccess " + aws + "IAMFullAccess", false},
		{attach, "ArnLike", "iam:PolicyARN", aws + "service-role/*", true},
		{attach, "ArnLike", "iam:PolicyARN", aws + "*Access", false},
		{attach, "ArnLike", "iam:PolicyARN", "arn:*:iam::*:policy/Administrator?ccess", false},
		{attach, "StringLike", "iam:PolicyARN", "*", false},
		{attach, "StringEquals", "iam:PolicyARN", "--password REDACTED", false},
		{attach, "StringEquals", "iam:PolicyARN", "${aws:PrincipalTag/policy}", false},
		{attach, "ArnEquals", "iam:PolicyARN", ours + "unseen", true},
		{attach, "ArnEquals", "iam:PolicyARN", ours + "all", false},
		{attach, "ArnLike", "iam:PolicyARN", ours + "*", false},
		{attach, "ArnLike", "iam:PolicyARN", ours + "app-*", true},
		{attach + " iam:CreatePolicy", "ArnLike", "iam:PolicyARN", ours + "app-*", false},
		{attach, "ArnNotEquals", "iam:PolicyARN", aws + "AdministratorAccess", false},
		{"iam:PutRolePolicy", "ForAllValues:ArnEquals", "iam:PolicyARN", aws + "ReadOnlyAccess", false},
		{attach, "StringEquals", "iam:PermissionsBoundary", ours + "cap", true},
		{attach, "StringEquals", "iam:PermissionsBoundary", ours + "all", false},
		{attach, "StringEquals", "iam:PermissionsBoundary", aws + "AdministratorAccess", false},
		{attach, "StringEqualsIfExists", "iam:PermissionsBoundary", ours + "cap", false},
		{"iam:DeleteRolePermissionsBoundary", "StringEquals", "iam:PermissionsBoundary", ours + "cap", false},
		{associate, "StringEquals", "eks:policyArn", eks + "AmazonEKSViewPolicy", true},
		{associate, "StringEquals", "eks:policyArn", eks + "AmazonEKSClusterAdminPolicy", false},
		{associate, "StringLike", "eks:policyArn", eks + "*", false},
	} {
		condition := map[string]map[string][]string{tc.operator: {tc.key: strings.Fields(tc.values)}}
		p := Policy{{Effect: "Allow", Action: strings.Fields(tc.actions), Resource: []string{"*"}, Condition: condition}}
		if got := p.Escalations(known); (len(got) == 0) != tc.fenced {
			t.Errorf("%s if %v: got %q", tc.actions, condition, got)
		}
	}
}
