package livetest

import (
	"fmt"
	"net/url"
	"strings"

	"offtrail/internal/testkit/testenv"
)

// answerQuery answers IAM and STS. A list that it does not know is empty.
func (a *Account) answerQuery(action, token string) string {
	switch action {
	case "GetCallerIdentity":
		return "<Account>" + testenv.Account + "</Account>"
	case "AssumeRole":
		return "<Credentials><AccessKeyId>ASSUMED_ACCOUNT</AccessKeyId><SecretAccessKey>s</SecretAccessKey><Expiration>2099-01-01T00:00:00Z</Expiration></Credentials>"

	case "ListRoles":
		return a.roles("Roles", token, func(i int) string {
			return fmt.Sprintf("<Description>Runs service %d</Description><MaxSessionDuration>3600</MaxSessionDuration>", i)
		})
	case "GetAccountAuthorizationDetails":
		return a.roles("RoleDetailList", token, roleDetail)
	}
	return ""
}

func (a *Account) roles(list, token string, more func(i int) string) string {
	items, next := a.page(a.Roles, token, func(i int) string {
		name := fmt.Sprint("r", i)
		trust := document(`{"Effect":"Allow","Action":["sts:AssumeRole","sts:TagSession"],"Principal":{"Service":"pods.eks.amazonaws.com"}}`)
		return fmt.Sprintf("<member><Path>/</Path><RoleName>%s</RoleName><RoleId>AROA%017d</RoleId><Arn>%s</Arn><CreateDate>2026-01-01T00:00:00Z</CreateDate>"+
			"<AssumeRolePolicyDocument>%s</AssumeRolePolicyDocument>%s</member>", name, i, roleARN(name), trust, more(i))
	})
	return fmt.Sprintf("<%s>%s</%[1]s><IsTruncated>%[3]t</IsTruncated><Marker>%s</Marker>", list, strings.Join(items, ""), next != "", next)
}

// roleDetail is that of a workload's role, with a policy of about a kilobyte.
func roleDetail(i int) string {
	var statements []string
	for j := range 5 {
		statements = append(statements, fmt.Sprintf(`{"Effect":"Allow","Action":["s3:GetObject","s3:PutObject","s3:ListBucket"],`+
			`"Resource":["arn:aws:s3:::service-%d-data-%d","arn:aws:s3:::service-%[1]d-data-%[2]d/*"]}`, i, j))
	}
	return "<RolePolicyList><member><PolicyName>own</PolicyName><PolicyDocument>" + document(statements...) + "</PolicyDocument></member></RolePolicyList>" +
		"<AttachedManagedPolicies><member><PolicyArn>arn:aws:iam::aws:policy/AWSXRayDaemonWriteAccess</PolicyArn></member></AttachedManagedPolicies>" +
		"<Tags><member><Key>team</Key><Value>shop</Value></member><member><Key>stage</Key><Value>production</Value></member></Tags>"
}

func document(statements ...string) string {
	return url.PathEscape(`{"Version":"2012-10-17","Statement":[` + strings.Join(statements, ",") + `]}`)
}
