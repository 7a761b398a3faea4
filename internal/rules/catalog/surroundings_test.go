package catalog

import (
	"testing"

	"offtrail/internal/model/change"
)

func TestHowSecurityGroupWritesRead(t *testing.T) {
	const ssh = `{"ipProtocol":"tcp","fromPort":22,"toPort":22,"ipRanges":{"items":[{"cidrIp":"10.1.0.0/16"}]}}`
	rules := func(items string) string { return `{"groupId":"sg-1","ipPermissions":{"items":[` + items + `]}}` }
	edit := func(peer string) string {
		return `{"ModifySecurityGroupRulesRequest":{"GroupId":"sg-1","SecurityGroupRule":{"SecurityGroupRuleId":"sgr-1",` +
			`"SecurityGroupRule":{"IpProtocol":"udp","FromPort":53,"ToPort":53,"CidrIpv4":"` + peer + `"}}}}`
	}
	checkExamples(t, []example{
		{"ec2:RevokeSecurityGroupIngress", rules(ssh), nil, change.Info, "", "Closed security group sg-1 to 10.1.0.0/16 on tcp/22"},
		{
			"ec2:AuthorizeSecurityGroupEgress", rules(`{"ipProtocol":"-1","ipRanges":{"items":[{"cidrIp":"10.2.0.0/16"},{"cidrIp":"10.3.0.0/16"}]}},` + ssh), nil,
			change.Info, "", "Let security group sg-1 reach 10.2.0.0/16, 10.3.0.0/16 on all ports, 10.1.0.0/16 on tcp/22",
		},
		{"ec2:ModifySecurityGroupRules", edit("10.0.0.2/32"), nil, change.Info, "", "Edited the rules of security group sg-1: sgr-1 now allows udp/53 for 10.0.0.2/32"},
	})
}

func TestHowWritesOutsideIAMRead(t *testing.T) {
	checkExamples(t, []example{
		{"organizations:LeaveOrganization", "", nil, change.High, change.DisableLogs, "Took account 111122223333 out of its organization"},
		{"organizations:DetachPolicy", `{"policyId":"p-1","targetId":"ou-1"}`, nil, change.High, "", "Detached organization policy p-1 from ou-1"},
		{"rolesanywhere:CreateTrustAnchor", `{"name":"plant","enabled":false}`, nil, change.High, change.AddCredentials, "it is not enabled yet"},
	})
}
