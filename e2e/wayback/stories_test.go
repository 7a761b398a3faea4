package wayback_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"offtrail/internal/testkit/testenv"
)

// notEmulated are the restore commands that moto lacks.
var notEmulated = []string{
	"cloudtrail start-logging", // It does not take a trail's ARN.
	"eks associate-access-policy", "eks disassociate-access-policy", "eks update-access-entry", "eks update-addon", "eks update-pod-identity-association",
	"iam add-client-id-to-open-id-connect-provider", "iam remove-client-id-from-open-id-connect-provider",
	"iam put-user-permissions-boundary", "iam delete-user-permissions-boundary",
	"iam update-service-specific-credential", "iam delete-service-specific-credential", "iam update-group",
}

// notTold are those that would need real key material or a device, and those that e2e/cluster runs.
var notTold = []string{
	"iam update-ssh-public-key", "iam delete-ssh-public-key", "iam update-signing-certificate", "iam delete-signing-certificate", "iam deactivate-mfa-device",
	"iam delete-access-key", "iam delete-login-profile", "iam update-user",
}

const inIAM = "arn:aws:iam::" + testenv.Account + ":"

func document(statement string) string {
	return strconv.Quote(`{"Version": "2012-10-17", "Statement": [{"Sid": "AsWritten", "Effect": "Allow", ` + statement + `}]}`)
}

var (
	reads, writes = document(`"Action": ["s3:ListBucket", "s3:GetObject"], "Resource": "*"`), document(`"Action": "s3:*", "Resource": "*"`)
	trustsEC2     = document(`"Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}`)
	trustsAnyone  = document(`"Action": "sts:AssumeRole", "Principal": {"AWS": "*"}`)
	ownerOnly     = document(`"Action": "kms:*", "Resource": "*", "Principal": {"AWS": "` + inIAM + `root"}`)
	openToAll     = document(`"Action": "kms:*", "Resource": "*", "Principal": {"AWS": "*"}`)
	delivers      = document(`"Action": "s3:PutObject", "Resource": "arn:aws:s3:::audit/*", "Principal": {"Service": "cloudtrail.amazonaws.com"}`)
)

// about fills IT in each call.
func about(it string, calls ...string) []string {
	for i := range calls {
		calls[i] = strings.ReplaceAll(calls[i], "IT", it)
	}
	return calls
}

// withPolicies adds to the story of a role, user or group all that can be done to its policies.
func withPolicies(kind, name string, s story) story {
	it := `"` + strings.ToLower(kind) + `Name":"` + name + `"`
	kept, other := `"policyArn":"`+inIAM+`policy/`+name+`Kept"`, `"policyArn":"`+inIAM+`policy/`+name+`Other"`
	s.made = about(it, slices.Concat(s.made, []string{
		`iam:CreatePolicy {"policyName":"` + name + `Kept","policyDocument":` + reads + `}`,
		`iam:CreatePolicy {"policyName":"` + name + `Other","policyDocument":` + writes + `}`,
		`iam:Attach` + kind + `Policy {IT,` + kept + `}`,
		`iam:Put` + kind + `Policy {IT,"policyName":"own","policyDocument":` + reads + `}`,
	})...)
	s.byHand = about(it, slices.Concat(s.byHand, []string{
		`iam:Detach` + kind + `Policy {IT,` + kept + `}`,
		`iam:Attach` + kind + `Policy {IT,` + other + `}`,
		`iam:Put` + kind + `Policy {IT,"policyName":"own","policyDocument":` + writes + `}`,
		`iam:Put` + kind + `Policy {IT,"policyName":"hotfix","policyDocument":` + writes + `}`,
	})...)
	noun := strings.ToLower(kind)
	named := " --" + noun + "-name " + name
	s.read = all(s.read, "aws iam list-attached-"+noun+"-policies"+named, "aws iam list-"+noun+"-policies"+named, "aws iam get-"+noun+"-policy --policy-name own"+named)
	return s
}

// all prints what several commands do, as one list.
func all(commands ...string) string {
	return "echo [; " + strings.Join(commands, "; echo ,; ") + "; echo ]"
}

const (
	team      = `"tags":[{"key":"team","value":"shop"}]`
	retagged  = `"tags":[{"key":"team","value":"it's mine"},{"key":"extra","value":"x"}]`
	provider  = inIAM + "oidc-provider/id.example.com"
	cluster   = "arn:aws:eks:" + testenv.Region + ":" + testenv.Account + ":cluster/prod"
	nodegroup = `"clusterName":"pool","nodegroupName":"workers"`
)

var stories = []story{
	withPolicies("Role", "Orders", story{
		made: []string{`iam:CreateRole {IT,"path":"/apps/","description":"Takes orders","assumeRolePolicyDocument":` + trustsEC2 + `,` + team + `}`},
		byHand: []string{
			`iam:UpdateAssumeRolePolicy {IT,"policyDocument":` + trustsAnyone + `}`,
			`iam:UpdateRoleDescription {IT,"description":"Mine"}`,
			`iam:TagRole {IT,` + retagged + `}`,
			`iam:PutRolePermissionsBoundary {IT,"permissionsBoundary":"` + inIAM + `policy/OrdersKept"}`,
			`iam:DeleteRolePermissionsBoundary {IT}`,
		},
		read: "aws iam get-role --role-name Orders",
	}),
	withPolicies("User", "Sam", story{
		made: []string{`iam:CreateUser {IT,` + team + `}`, `iam:CreateAccessKey {IT}`, `iam:CreateGroup {"groupName":"Staff"}`, `iam:CreateGroup {"groupName":"Admins"}`, `iam:AddUserToGroup {IT,"groupName":"Staff"}`},
		byHand: []string{
			`iam:TagUser {IT,` + retagged + `}`,
			`iam:UpdateAccessKey {IT,"accessKeyId":"KEY","status":"Inactive"}`,
			`iam:RemoveUserFromGroup {IT,"groupName":"Staff"}`,
			`iam:AddUserToGroup {IT,"groupName":"Admins"}`,
		},
		read: all("aws iam list-user-tags --user-name Sam", "aws iam list-access-keys --user-name Sam", "aws iam list-groups-for-user --user-name Sam"),
	}),
	withPolicies("Group", "Ops", story{made: []string{`iam:CreateGroup {IT}`}, read: "aws iam get-group --group-name Ops"}),
	{
		made:   []string{`iam:CreateRole {"roleName":"Batch","assumeRolePolicyDocument":` + trustsEC2 + `}`},
		byHand: []string{`iam:UpdateRole {"roleName":"Batch","maxSessionDuration":43200}`},
		read:   "aws iam get-role --role-name Batch --query Role.MaxSessionDuration",
	},
	{
		made: []string{`iam:CreatePolicy {"policyName":"Shared","path":"/teams/","policyDocument":` + reads + `,` + team + `}`},
		byHand: about(`"policyArn":"`+inIAM+`policy/teams/Shared"`,
			`iam:CreatePolicyVersion {IT,"setAsDefault":true,"policyDocument":`+writes+`}`, `iam:TagPolicy {IT,`+retagged+`}`),
		read: all("aws iam list-policy-tags --policy-arn "+inIAM+"policy/teams/Shared",
			"aws iam list-policy-versions --policy-arn "+inIAM+"policy/teams/Shared --query 'Versions[?IsDefaultVersion].Document'"),
	},
	{
		made: about(`"instanceProfileName":"Nodes"`, `iam:CreateInstanceProfile {IT}`,
			`iam:CreateRole {"roleName":"Node","assumeRolePolicyDocument":`+trustsEC2+`}`, `iam:CreateRole {"roleName":"Admin","assumeRolePolicyDocument":`+trustsEC2+`}`,
			`iam:AddRoleToInstanceProfile {IT,"roleName":"Node"}`),
		byHand: about(`"instanceProfileName":"Nodes"`, `iam:RemoveRoleFromInstanceProfile {IT,"roleName":"Node"}`, `iam:AddRoleToInstanceProfile {IT,"roleName":"Admin"}`),
		read:   "aws iam get-instance-profile --instance-profile-name Nodes",
	},
	{
		made:   []string{`iam:CreateOpenIDConnectProvider {"url":"https://id.example.com","thumbprintList":["` + strings.Repeat("a", 40) + `"]}`},
		byHand: []string{`iam:UpdateOpenIDConnectProviderThumbprint {"openIDConnectProviderArn":"` + provider + `","thumbprintList":["` + strings.Repeat("b", 40) + `"]}`},
		read:   "aws iam get-open-id-connect-provider --open-id-connect-provider-arn " + provider,
	},
	{
		made:   []string{`iam:UpdateAccountPasswordPolicy {"minimumPasswordLength":14,"requireSymbols":true,"maxPasswordAge":90}`},
		byHand: []string{`iam:UpdateAccountPasswordPolicy {"minimumPasswordLength":8,"maxPasswordAge":90}`},
		read:   "aws iam get-account-password-policy",
	},
	{
		made: []string{`eks:CreateCluster {"name":"prod","roleArn":"` + inIAM + `role/eks","tags":{"team":"shop"},"resourcesVpcConfig":{"endpointPublicAccess":false},` +
			`"logging":{"clusterLogging":[{"types":["audit"],"enabled":true}]}}`},
		byHand: []string{
			`eks:UpdateClusterConfig {"name":"prod","logging":{"clusterLogging":[{"types":["audit"],"enabled":false}]}}`,
			`eks:UpdateClusterConfig {"name":"prod","resourcesVpcConfig":{"endpointPublicAccess":true}}`,
			`eks:TagResource {"resourceArn":"` + cluster + `","tags":{"team":"mine","extra":"x"}}`,
		},
		read: "aws eks describe-cluster --name prod --query 'cluster.[logging,resourcesVpcConfig,tags]'",
	},
	{
		made: []string{
			`eks:CreateCluster {"name":"pool","roleArn":"` + inIAM + `role/eks","resourcesVpcConfig":{}}`,
			`eks:CreateNodegroup {` + nodegroup + `,"nodeRole":"` + inIAM + `role/node","subnets":["s"],"labels":{"tier":"web"},"scalingConfig":{"minSize":1,"maxSize":4,"desiredSize":2}}`,
		},
		byHand: about(nodegroup, `eks:UpdateNodegroupConfig {IT,"scalingConfig":{"minSize":5,"maxSize":9,"desiredSize":7}}`,
			`eks:UpdateNodegroupConfig {IT,"labels":{"addOrUpdateLabels":{"tier":"db","extra":"x"}}}`),
		read: "aws eks describe-nodegroup --cluster-name pool --nodegroup-name workers --query 'nodegroup.[scalingConfig,labels]'",
	},
	{
		needs: "aws s3 mb s3://logs; aws s3 mb s3://elsewhere",
		made: []string{
			`cloudtrail:CreateTrail {"name":"main","s3BucketName":"logs","s3KeyPrefix":"all","isMultiRegionTrail":true,"enableLogFileValidation":true}`,
		},
		byHand: []string{
			`cloudtrail:UpdateTrail {"name":"main","s3BucketName":"elsewhere","s3KeyPrefix":"none","isMultiRegionTrail":false,"enableLogFileValidation":false}`,
		},
		read: "aws cloudtrail get-trail --name main",
	},
	{
		made:   about(`"logGroupName":"/aws/eks/prod/cluster"`, `logs:CreateLogGroup {IT}`, `logs:PutRetentionPolicy {IT,"retentionInDays":365}`, `logs:DeleteRetentionPolicy {IT}`),
		byHand: about(`"logGroupName":"/aws/eks/prod/cluster"`, `logs:PutRetentionPolicy {IT,"retentionInDays":90}`, `logs:PutRetentionPolicy {IT,"retentionInDays":1}`),
		read:   "aws logs describe-log-groups",
	},
	{
		needs: "aws ec2 create-security-group --group-name nodes --description nodes --query GroupId --output text",
		made: about(`"groupId":"NEEDED"`, `ec2:AuthorizeSecurityGroupIngress {IT,`+rule(443, "10.0.0.0/8")+`}`, `ec2:AuthorizeSecurityGroupEgress {IT,`+rule(53, "10.0.0.2/32")+`}`,
			`ec2:CreateTags {"resources":["NEEDED"],`+team+`}`, `ec2:DeleteTags {"resources":["NEEDED"],"tags":[{"key":"extra"}]}`),
		byHand: about(`"groupId":"NEEDED"`,
			`ec2:AuthorizeSecurityGroupIngress {IT,`+rule(22, "0.0.0.0/0")+`}`, `ec2:RevokeSecurityGroupIngress {IT,`+rule(443, "10.0.0.0/8")+`}`,
			`ec2:AuthorizeSecurityGroupEgress {IT,`+rule(25, "0.0.0.0/0")+`}`, `ec2:RevokeSecurityGroupEgress {IT,`+rule(53, "10.0.0.2/32")+`}`,
			`ec2:CreateTags {"resources":["NEEDED"],`+retagged+`}`),
		read: "aws ec2 describe-security-groups --group-ids NEEDED",
	},
	{
		needs: "aws ec2 create-launch-template --launch-template-name pool --launch-template-data ImageId=ami-12c6146b,InstanceType=m5.large",
		made: []string{`autoscaling:CreateAutoScalingGroup {"autoScalingGroupName":"pool","launchTemplate":{"launchTemplateName":"pool"},` +
			`"availabilityZones":["` + testenv.Region + `a"],"minSize":1,"maxSize":2,"desiredCapacity":1}`},
		byHand: about(`"autoScalingGroupName":"pool"`, `autoscaling:UpdateAutoScalingGroup {IT,"minSize":0,"maxSize":0,"desiredCapacity":0}`,
			`autoscaling:SuspendProcesses {IT,"scalingProcesses":["Launch"]}`, `autoscaling:ResumeProcesses {IT,"scalingProcesses":["Launch"]}`),
		read: "aws autoscaling describe-auto-scaling-groups --query 'AutoScalingGroups[].[MinSize,MaxSize,DesiredCapacity,SuspendedProcesses]'",
	},
	{
		needs: "aws kms create-key --query KeyMetadata.KeyId --output text",
		made:  about(`"keyId":"NEEDED"`, `kms:EnableKey {IT}`, `kms:EnableKeyRotation {IT}`, `kms:PutKeyPolicy {IT,"policyName":"default","policy":`+ownerOnly+`}`),
		byHand: about(`"keyId":"NEEDED"`, `kms:DisableKeyRotation {IT}`, `kms:EnableKeyRotation {IT}`, `kms:PutKeyPolicy {IT,"policyName":"default","policy":`+openToAll+`}`,
			`kms:DisableKey {IT}`, `kms:EnableKey {IT}`, `kms:ScheduleKeyDeletion {IT}`),
		read: all("aws kms describe-key --key-id NEEDED --query KeyMetadata.KeyState", "aws kms get-key-rotation-status --key-id NEEDED",
			"aws kms get-key-policy --key-id NEEDED --policy-name default --query Policy --output text"),
	},
	{
		needs:  "aws s3 mb s3://audit",
		made:   []string{`s3:DeleteBucketPolicy {"bucketName":"audit"}`},
		byHand: about(`"bucketName":"audit"`, `s3:PutBucketPolicy {IT,"bucketPolicy":`+delivers+`}`, `s3:DeleteBucketPolicy {IT}`, `s3:PutBucketPolicy {IT,"bucketPolicy":`+delivers+`}`),
		read:   "aws s3api get-bucket-policy --bucket audit 2>/dev/null || echo null",
	},
	{
		needs: "aws ec2 create-launch-template --launch-template-name nodes --launch-template-data InstanceType=m5.large >/dev/null; " +
			"aws ec2 create-launch-template-version --launch-template-name nodes --launch-template-data InstanceType=m5.xlarge --query LaunchTemplateVersion.LaunchTemplateId --output text",
		made:   []string{`ec2:ModifyLaunchTemplate {"launchTemplateId":"NEEDED","defaultVersion":"1"}`},
		byHand: []string{`ec2:ModifyLaunchTemplate {"launchTemplateId":"NEEDED","defaultVersion":"2"}`},
		read:   "aws ec2 describe-launch-templates --launch-template-ids NEEDED",
	},
	{
		needs: "aws organizations create-organization >/dev/null; " +
			"aws organizations create-policy --name fence --description fence --type SERVICE_CONTROL_POLICY --content {} --query Policy.PolicySummary.Id --output text",
		made: about(`"policyId":"NEEDED"`, `organizations:UpdatePolicy {IT,"content":`+reads+`}`),
		byHand: about(`"policyId":"NEEDED"`, `organizations:UpdatePolicy {IT,"content":`+writes+`}`,
			`organizations:AttachPolicy {IT,"targetId":"`+testenv.Account+`"}`, `organizations:DetachPolicy {IT,"targetId":"`+testenv.Account+`"}`),
		read: all("aws organizations describe-policy --policy-id NEEDED --query Policy.Content --output text", "aws organizations list-targets-for-policy --policy-id NEEDED"),
	},
}

// rule gives one of a security group's.
func rule(port int, peer string) string {
	return fmt.Sprintf(`"ipPermissions":[{"ipProtocol":"tcp","fromPort":%d,"toPort":%[1]d,"ipRanges":[{"cidrIp":%q}]}]`, port, peer)
}
