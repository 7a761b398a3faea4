package catalog

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
	tt "offtrail/internal/testkit/trailtest"
)

func TestEveryWriteOfTheSDKHasARule(t *testing.T) {
	read := regexp.MustCompile(`^(Get|List|Describe|Simulate|Generate|Options$)`)
	for name, client := range map[string]reflect.Type{"eks": reflect.TypeFor[*eks.Client](), "iam": reflect.TypeFor[*iam.Client]()} {
		rules := registered.service(name).rules
		for method := range client.Methods() {
			if (rules[method.Name] == nil) != read.MatchString(method.Name) {
				t.Errorf("%s:%s: a write needs a rule, and a read must have none", name, method.Name)
			}
		}
		for call := range rules {
			if _, ok := client.MethodByName(call); !ok {
				t.Errorf("%s:%s is not in the SDK", name, call)
			}
		}
	}
}

func TestEKS(t *testing.T) {
	const update = "eks:UpdateClusterConfig"
	vpc := func(s string) string { return `{"name":"prod","resourcesVpcConfig":{` + s + `}}` }
	logsOff := func(kind string) string {
		return `{"name":"prod","logging":{"clusterLogging":[{"types":["` + kind + `"],"enabled":"false"}]}}`
	}
	access := func(policy string) string {
		return `{"name":"prod","principalArn":"arn%3Aaws%3Aiam%3A%3A111122223333%3Arole%2Fx","policyArn":"arn:aws:eks::aws:cluster-access-policy/` + policy + `"}`
	}
	office := kind.Fields{"resourcesVpcConfig.endpointPublicAccess": change.True, "resourcesVpcConfig.publicAccessCidrs": `["10.0.0.0/16"]`}
	checkExamples(t, []example{
		{update, logsOff("audit"), kind.Fields{"logging.audit": change.True}, change.High, change.DisableLogs, "Updated cluster prod: audit logs on → off"},
		{update, logsOff("audit"), kind.Fields{"logging.audit": change.False}, change.Medium, "", "values restated"},
		{update, logsOff("scheduler"), nil, change.Medium, change.DisableLogs, "scheduler logs → off"},
		{update, vpc(`"publicAccessCidrs":["10.0.0.0/8"]`), office, change.High, change.OpenFirewall, "endpoint opened to 10.0.0.0/8"},
		{update, vpc(`"endpointPublicAccess":true,"publicAccessCidrs":["10.0.1.0/24"]`), office, change.Medium, "", "10.0.0.0/16 → 10.0.1.0/24"},
		{update, vpc(`"endpointPublicAccess":true,"publicAccessCidrs":["10.0.1.0/24"]`), nil, change.Medium, "", "public endpoint → on"},
		{update, vpc(`"endpointPublicAccess":true,"publicAccessCidrs":["10.0.1.0/24"]`), kind.Fields{"resourcesVpcConfig.endpointPublicAccess": change.False}, change.High, change.OpenFirewall, "off → on"},
		{update, vpc(`"publicAccessCidrs":["0.0.0.0/1","128.0.0.0/1"]`), nil, change.High, change.OpenFirewall, "opened to 0.0.0.0/1"},
		{update, vpc(`"publicAccessCidrs":["0.0.0.0/2","64.0.0.0/2","128.0.0.0/2","192.0.0.0/2"]`), nil, change.High, change.OpenFirewall, "opened to 0.0.0.0/2"},
		{update, vpc(`"endpointPublicAccess":false,"publicAccessCidrs":["0.0.0.0/0"]`), nil, change.Medium, "", "public endpoint → off"},
		{update, `{"name":"prod","deletionProtection":false,"accessConfig":{"authenticationMode":"API"}}`, nil, change.Medium, "", "authentication mode → API; deletion protection → off"},
		{"eks:CreateCluster", vpc(`"endpointPublicAccess":true,"publicAccessCidrs":["0.0.0.0/0"]`), office, change.Medium, "", "Created cluster prod"},
		{"eks:UpdateNodegroupConfig", `{"clusterName":"prod","nodegroupName":"w","scalingConfig":{"desiredSize":9},"labels":{"removeLabels":["a"]}}`, kind.Fields{"scalingConfig.desiredSize": "3"}, change.Medium, "", "desiredSize 3 → 9; labels.a → none"},
		{"eks:DeleteAddon", `{"name":"prod","addonName":"aws-guardduty-agent"}`, nil, change.High, change.DisableTools, "Removed add-on aws-guardduty-agent in cluster prod"},
		{"eks:AssociateAccessPolicy", access("AmazonEKSClusterAdminPolicy"), nil, change.High, change.AddClusterRoles, "admin of the whole cluster"},
		{"eks:AssociateAccessPolicy", access("AmazonEKSAdminViewPolicy"), nil, change.High, change.AddClusterRoles, "can read Secrets"},
		{"eks:AssociateAccessPolicy", access("AmazonEKSViewPolicy"), nil, change.Medium, "", "Gave role/x"},
		{"eks:CreatePodIdentityAssociation", `{"name":"prod","namespace":"a","serviceAccount":"b","roleArn":"arn:aws:iam::111122223333:role/ci/apply"}`, nil, change.Critical, change.AddCloudRoles, "a/b role/ci/apply in cluster prod"},
	})
}

func TestIAM(t *testing.T) {
	quote := func(statement string) string {
		quoted, _ := json.Marshal(`{"Statement":[` + statement + `]}`)
		return string(quoted)
	}
	const admin, deny = `{"Effect":"Allow","Action":["*"],"Resource":["*"]}`, `{"Effect":"Deny","Action":["s3:*"]}`
	put := func(statement string) string {
		return `{"roleName":"app","policyName":"p","policyDocument":` + quote(statement) + `}`
	}
	const managed = `"policyArn":"arn:aws:iam::111122223333:policy/p"`
	checkExamples(t, []example{
		{"iam:PutRolePolicy", put(admin), nil, change.High, change.AddCloudRoles, "allows every action on every resource"},
		{"iam:PutRolePolicy", put(strings.ReplaceAll(admin, `["*"]`, ` "*" `)), kind.Fields{"inlinePolicies.p": "[" + admin + "]"}, change.Medium, "", "Put inline policy p on role app"},
		{"iam:DeleteRolePolicy", `{"roleName":"app","policyName":"p"}`, kind.Fields{"inlinePolicies.p": "[" + deny + "]"}, change.Medium, "", "no longer denies s3:*"},
		{"iam:CreatePolicyVersion", `{` + managed + `,"policyDocument":` + quote(admin) + `}`, nil, change.Medium, "", "not yet the default"},
		{"iam:SetDefaultPolicyVersion", `{` + managed + `,"versionId":"v2"}`, kind.Fields{"versions.v2": "[" + admin + "]"}, change.High, change.AddCloudRoles, "Switched policy p to version v2"},
		{"iam:DeleteUserPermissionsBoundary", `{"userName":"eli"}`, nil, change.High, change.AddCloudRoles, "boundary of user eli"},
		{"iam:CreateAccessKey", ``, nil, change.Low, "", "Created an access key for user sam"},
		{"iam:CreateLoginProfile", `{"userName":"eli"}`, nil, change.High, change.AddCredentials, "someone other than the caller"},
		{"iam:DeactivateMFADevice", `{"userName":"eli","serialNumber":"arn:aws:iam::111122223333:mfa/x"}`, nil, change.Medium, change.ModifyMFA, "from user eli"},
		{"iam:DetachRolePolicy", `{"roleName":"Apply",` + managed + `}`, nil, change.Critical, "", "trusted as pipeline infra"},
		{"iam:DetachRolePolicy", `{"roleName":"x",` + managed + `}`, nil, change.Medium, "", "Detached policy/p from role x"},
		{"iam:DetachRolePolicy", `{"roleName":"x",` + managed + `}`, kind.Fields{"path": `"/teams/"`}, change.Critical, "", "pipeline team"},
		{"iam:TagRole", `{"roleName":"apply","tags":[{"key":"a","value":"b"}]}`, nil, change.Low, "", "Tagged role apply: tags.a → b"},
		{"iam:CreateRole", `{"roleName":"Karpenter-evil"}`, nil, change.Critical, "", "controller karpenter"},
		{"iam:CreateRole", `{"roleName":"apply"}`, nil, change.Medium, "", "Created role apply"},
		{"iam:PutRolePolicy", `{"omitted":true,"reason":"too large"}`, nil, change.High, change.DisableLogs, "too large to be logged"},
		{"sso:AttachManagedPolicyToPermissionSet", `{"permissionSetArn":"arn:aws:sso:::permissionSet/i/ps-1","managedPolicyArn":"arn:aws:iam::aws:policy/AdministratorAccess"}`, nil, change.High, change.AddCloudRoles, "permission set ps-1"},
	})
}

func TestWhatACallLeavesUnsaid(t *testing.T) {
	read := func(action, params, response, denial string) *kind.Reading {
		r := cloudtrail.Parse(tt.User("sam").Calls("c", 0, action, params).JSON())
		r.Response = laxjson.Parse(response)
		if denial != "" {
			r.ErrorCode, r.ErrorMessage = "AccessDenied", denial
		}
		return Read(r, kind.Scope{})
	}
	for want, tc := range map[string]struct {
		reading *kind.Reading
		before  kind.Fields
	}{
		"serviceAccountRoleArn cni → ": {read("eks:UpdateAddon", `{"name":"prod","addonName":"cni","addonVersion":"v2"}`, "", ""), kind.Fields{"serviceAccountRoleArn": `"cni"`}},
		"kubernetesGroups ops → none":  {read("eks:UpdateAccessEntry", `{"name":"prod","principalArn":"arn:aws:iam::111122223333:role/r"}`, "", ""), kind.Fields{"kubernetesGroups": `["ops"]`}},
		"requireSymbols true → false":  {read("iam:UpdateAccountPasswordPolicy", `{"minimumPasswordLength":8}`, "", ""), kind.Fields{"requireSymbols": change.True}},
		"version 1.32 → 1.33": {
			read("eks:UpdateNodegroupVersion", `{"name":"prod","nodegroupName":"w"}`, `{"update":{"params":[{"type":"Version","value":"1.33"}]}}`, ""), kind.Fields{"version": `"1.32"`},
		},
		"flow log fl-1: also fl-2":         {read("ec2:DeleteFlowLogs", `{"DeleteFlowLogsRequest":{"FlowLogId":[{"content":"fl-1"},{"content":"fl-2"}]}}`, "", ""), nil},
		"add a user to group ops (denied)": {read("iam:AddUserToGroup", "", "", "not authorized to perform: iam:AddUserToGroup on resource: group ops because"), nil},
	} {
		if got := tc.reading.Assess(kind.Circumstances{Before: tc.before, Config: config.Default()}).Summary; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
