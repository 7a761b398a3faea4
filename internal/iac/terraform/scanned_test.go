package terraform_test

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"offtrail/internal/iac/terraform"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/survey"
	tt "offtrail/internal/testkit/trailtest"
)

// Were a scan's spelling of a value read apart from a call's or a state's, it would alert on a change that nobody made.
func TestRecordScanAndStateAgreeOnEveryScannedField(t *testing.T) {
	all := examples()
	all[""] = append(all[""], scannedOnly()...)
	for _, kind := range catalog.Kinds() {
		for _, f := range scannedFields(kind) {
			t.Run(kind.Key+"/"+f.Name, func(t *testing.T) {
				checked := 0
				for typ, examples := range all {
					for _, e := range examples {
						for _, s := range e.settings(kind, f) {
							e.checkScan(t, typ, kind, s)
							checked++
						}
					}
				}
				if checked == 0 {
					t.Error("no example sets this field; add one to examples_test.go")
				}
			})
		}
	}
}

func scannedFields(k *kind.Kind) []kind.Field {
	switch {
	case k.Live != nil:
		// No call gives a template's latest version a value: it only lets a scan find one that has no record.
		return slices.DeleteFunc(slices.Clone(k.Live.Sets), func(f kind.Field) bool { return f.Name == "latestVersion" })
	case k.Object != nil:
		return k.Fields
	}
	return nil
}

func (e example) checkScan(t *testing.T, typ string, k *kind.Kind, s kind.Setting) {
	t.Helper()
	f, live := catalog.LiveField(e.made.Resource, s.Field), e.scan(t, k, s.Field)
	if f.Found.Moves && !live.Known() { // It is not kept.
		return
	}
	if !f.Agrees(s.Value, live) {
		t.Errorf("%s is %s in a call, and %s in a scan", s.Field, s.Value, live)
	}
	mapsField := func(candidate kind.TerraformType) bool {
		return candidate.Name == typ && slices.ContainsFunc(candidate.Fields, func(mapped kind.Field) bool { return mapped.Name == f.Name })
	}
	if !slices.ContainsFunc(k.Terraform, mapsField) {
		return
	}
	place := drift.Place{Resource: e.made.Resource, Account: tt.Account}
	same, other := e.state(t, typ, "$1"), e.state(t, typ, "$2")
	if inState := same.Value(place, s.Field); !inState.Known() {
		t.Errorf("a state's %s says nothing of %s", typ, s.Field)
	}
	if differences := same.Differences(place, drift.State{s.Field: {Known: drift.Known{Value: live}}, drift.Rest: {}}); len(differences) > 0 {
		t.Errorf("a state's %s differs from a scan: %+v", typ, differences)
	}
	if f.Agrees(other.Value(place, s.Field).Value, live) {
		t.Errorf("a state's %s that has another value for %s agrees with a scan's %s", typ, s.Field, live)
	}
}

// scan returns the value that a scan finds in a field of the example's resource.
func (e example) scan(t *testing.T, k *kind.Kind, name string) change.Value {
	t.Helper()
	s := survey.Survey{Now: func() time.Time { return tt.Start }, Account: tt.Account, Region: tt.Region, Cluster: "c"}
	var err error
	if k.Live == nil {
		err = s.Add(laxjson.Parse(e.live))
	} else {
		err = s.Put(k.Live.Under, cmp.Or(e.live, scanned()[k.Live.Under]))
	}
	listings := s.Listings()
	if err != nil || len(listings) != 1 || listings[0].Items[e.made.Resource] == "" {
		t.Fatalf("a scan does not find %s (%v): %+v", e.made.Resource, err, listings)
	}
	sight := survey.See(e.made.Resource, tt.Account, tt.Region, laxjson.Parse(listings[0].Items[e.made.Resource])).Sight
	for _, s := range sight.Values {
		if s.Field == name {
			return s.Value
		}
	}
	return ""
}

// state has the example's resource, with one side of each choice.
func (e example) state(t *testing.T, typ, side string) terraform.States {
	t.Helper()
	state, err := terraform.ReadState(fmt.Appendf(nil, `{"version":4,"terraform_version":"1.9.0","resources":[{"mode":"managed","type":%q,"name":"x","instances":[{"attributes":{%s}}]}]}`,
		typ, choice.ReplaceAllString(e.attrs, side)))
	if err != nil {
		t.Fatal(err)
	}
	state.Clusters = []string{"c"}
	return terraform.States{state}
}

func arn(service, name string) string { return resource.ARN(service, tt.Region, tt.Account, name) }

// scanned has, by [catalog.Live.Under], what AWS says of the resource that the examples' calls make.
func scanned() map[string]string {
	const (
		document = `{"Statement": [{"Resource": "*", "Action": ["s3:GetObject", "s3:PutObject"], "Effect": "Allow"}], "Version": "2012-10-17"}`
		tagged   = `"Tags":[{"Key":"team","Value":"a"}]`
		bounded  = `"Path":"/a/","PermissionsBoundary":{"PermissionsBoundaryType":"Policy","PermissionsBoundaryArn":"cap"},` + tagged
		active   = `"clusterName":"c","status":"ACTIVE",` + tagMap
		web      = `{"IpProtocol":"tcp","FromPort":443,"ToPort":443,"IpRanges":[{"CidrIp":"10.0.0.0/8","Description":null}],"UserIdGroupPairs":[]}`
	)
	encoded := strconv.Quote(url.PathEscape(document))
	policies := func(list string) string {
		return `"AttachedManagedPolicies":[{"PolicyName":"p","PolicyArn":"p"}],"` + list + `":[{"PolicyName":"p","PolicyDocument":` + encoded + `}]`
	}
	return map[string]string{
		"Policy": `{"PolicySummary":{"Arn":"arn:aws:organizations::` + tt.Account + `:policy/o-1/service_control_policy/p-1","Type":"SERVICE_CONTROL_POLICY"},` +
			`"Content":` + strconv.Quote(document) + `,"Targets":[{"TargetId":"ou-1"}]}`,
		"Accounts": `{"Arn":"arn:aws:organizations::` + tt.Account + `:account/o-1/444455556666","Id":"444455556666","Paths":["o-1/r-1/ou-1/444455556666/"]}`,
		"PermissionSet": `{"PermissionSetArn":"` + permissionSet + `","Name":"Admin","SessionDuration":"PT1H",` +
			`"AccountAssignments":[{"AccountId":"444455556666","PrincipalType":"GROUP","PrincipalId":"g-1"}]}`,
		"RoleDetailList": `{"Arn":"` + inIAM + `role/a/x","Description":"d","MaxSessionDuration":7200,"AssumeRolePolicyDocument":` + encoded + `,` + bounded + `,` + policies("RolePolicyList") + `}`,
		"UserDetailList": `{"Arn":"` + inIAM + `user/a/x","GroupList":["g"],"HasLoginProfile":true,"AccessKeyMetadata":[{"AccessKeyId":"K","Status":"Inactive"}],` +
			bounded + `,` + policies("UserPolicyList") + `}`,
		"GroupDetailList": `{"Arn":"` + inIAM + `group/a/x","Path":"/a/",` + policies("GroupPolicyList") + `}`,
		"Policies": `{"Arn":"` + inIAM + `policy/a/x","Path":"/a/","Description":"d",` + tagged + `,
			"PolicyVersionList":[{"VersionId":"v2","IsDefaultVersion":false,"Document":{}},{"VersionId":"v1","IsDefaultVersion":true,"Document":` + document + `}]}`,
		"InstanceProfiles":      `{"Arn":"` + inIAM + `instance-profile/a/x","Path":"/a/","Roles":[{"RoleName":"r"}],` + tagged + `}`,
		"OpenIDConnectProvider": `{"Arn":"` + inIAM + `oidc-provider/id.example","ClientIDList":["sts"],"ThumbprintList":["a","b"],` + tagged + `}`,
		"SAMLProvider":          `{"Arn":"` + inIAM + `saml-provider/x","SAMLMetadataDocument":"new",` + tagged + `}`,

		"cluster": `{"arn":"` + arn("eks", "cluster/c") + `","name":"c","version":"1.30","roleArn":"r","deletionProtection":true,` + active + `,
			"logging":{"clusterLogging":[{"types":["audit"],"enabled":true},{"types":["api","authenticator","controllerManager","scheduler"],"enabled":false}]},
			"resourcesVpcConfig":{"endpointPublicAccess":true,"endpointPrivateAccess":false,"publicAccessCidrs":["1.2.3.4/32","10.0.0.0/8"],
				"subnetIds":["a","b"],"securityGroupIds":["g","h"],"clusterSecurityGroupId":"sg-0","vpcId":"vpc-1"},
			"accessConfig":{"authenticationMode":"API"},"upgradePolicy":{"supportType":"STANDARD"},"zonalShiftConfig":{"enabled":true},
			"computeConfig":{"enabled":true,"nodePools":["general-purpose","system"]},"storageConfig":{"blockStorage":{"enabled":true}},
			"kubernetesNetworkConfig":{"serviceIpv4Cidr":"172.20.0.0/16","ipFamily":"ipv4","elasticLoadBalancing":{"enabled":true}},
			"remoteNetworkConfig":{"remoteNodeNetworks":[{"cidrs":["10.9.0.0/16"]}],"remotePodNetworks":[]},
			"controlPlaneScalingConfig":{"tier":"tier-xl"},"encryptionConfig":[{"resources":["secrets"],"provider":{"keyArn":"k"}}]}`,
		"nodegroup": `{"nodegroupArn":"` + arn("eks", "nodegroup/c/n/0a1b") + `",` + active + `,"scalingConfig":{"minSize":0,"maxSize":3,"desiredSize":2},
			"version":"1.30","releaseVersion":"1.30.1","launchTemplate":{"name":"t","version":"4","id":"lt-1"},"updateConfig":{"maxUnavailable":2,"updateStrategy":"DEFAULT"},
			"nodeRepairConfig":{"enabled":true},"warmPoolConfig":{"enabled":true,"minSize":1,"poolState":"STOPPED"},"instanceTypes":["m7g.large"],"amiType":"A","capacityType":"SPOT",
			"nodeRole":"r","subnets":["a","b"],"remoteAccess":{"ec2SshKey":"k","sourceSecurityGroups":null},"diskSize":50,
			"labels":{"tier":"web"},"taints":[{"key":"gpu","value":"yes","effect":"NO_SCHEDULE"}]}`,
		"addon": `{"addonArn":"` + arn("eks", "addon/c/coredns/0a1b") + `",` + active + `,"addonVersion":"v1","serviceAccountRoleArn":"r","configurationValues":"replicaCount: 3"}`,
		"fargateProfile": `{"fargateProfileArn":"` + arn("eks", "fargateprofile/c/f/0a1b") + `",` + active + `,
			"podExecutionRoleArn":"r","subnets":["a","b"],"selectors":[{"namespace":"shop","labels":{"a_b":"c"}}]}`,
		"accessEntry": `{"accessEntryArn":"` + arn("eks", "access-entry/c/role/"+tt.Account+"/ops/0a1b") + `","principalArn":"` + ops + `",` + tagMap + `,
			"type":"STANDARD","username":"u","kubernetesGroups":["a","b"],"associatedAccessPolicies":[{"policyArn":"view","accessScope":{"type":"namespace","namespaces":["a","b"]}}]}`,
		"association": `{"associationArn":"` + arn("eks", "podidentityassociation/c/a-1") + `","namespace":"shop","serviceAccount":"api",` + tagMap + `,
			"roleArn":"r","targetRoleArn":"t","disableSessionTags":true,"policy":` + strconv.Quote(document) + `}`,
		"identityProviderConfig.oidc": `{"identityProviderConfigArn":"` + arn("eks", "identityproviderconfig/c/oidc/o/0a1b") + `",` + active + `}`,

		"trailList": `{"TrailARN":"` + arn("cloudtrail", "trail/t") + `","IsLogging":false,"IsMultiRegionTrail":true,"IncludeGlobalServiceEvents":false,"LogFileValidationEnabled":true,
			"IsOrganizationTrail":false,"S3BucketName":"b","SnsTopicName":"` + arn("sns", "n") + `","KmsKeyId":"` + arn("kms", "key/k") + `",
			"CloudWatchLogsLogGroupArn":"g:*","CloudWatchLogsRoleArn":"r","InsightSelectors":[{"InsightType":"ApiCallRateInsight"}],
			"EventSelectors":[{"ReadWriteType":"WriteOnly","IncludeManagementEvents":true,"ExcludeManagementEventSources":["kms.amazonaws.com"],
				"DataResources":[{"Type":"AWS::S3::Object","Values":["arn:aws:s3"]}]}]}`,
		"logGroups": `{"arn":"` + arn("logs", "log-group:/g:*") + `","retentionInDays":1}`,

		"SecurityGroups": `{"GroupId":"sg-1",` + tagged + `,"IpPermissionsEgress":[` + web + `],
			"IpPermissions":[` + web + `,{"IpProtocol":"-1","UserIdGroupPairs":[{"UserId":"` + tt.Account + `","GroupId":"sg-1"}]}]}`,
		"LatestLaunchTemplateVersion": `{"LaunchTemplateId":"lt-1","LaunchTemplateData":{"ImageId":"ami-1","InstanceType":"m7g.large","KeyName":"k",
			"IamInstanceProfile":{"Arn":"p","Name":"n"},"MetadataOptions":{"HttpTokens":"required","HttpEndpoint":""},"SecurityGroupIds":["sg-1","sg-2"],"UserData":"` + userData + `"}}`,
		"AutoScalingGroups": `{"AutoScalingGroupARN":"` + arn("autoscaling", "autoScalingGroup:0a1b:autoScalingGroupName/g") + `","MinSize":0,"MaxSize":3,"DesiredCapacity":2,
			"LaunchTemplate":{"LaunchTemplateId":"lt-1","Version":"4"},"SuspendedProcesses":[{"ProcessName":"Launch"}],
			"ScheduledUpdateGroupActions":[{"ScheduledActionName":"night","MaxSize":0,"Recurrence":"0 20 * * *","StartTime":"2026-12-01T20:00:00Z"}],` + tagged + `}`,
		"KeyMetadata": `{"Arn":"` + arn("kms", "key/k") + `","Enabled":false,"KeyState":"PendingDeletion","KeyRotationEnabled":true,"Policy":` + strconv.Quote(document) + `}`,
		"TrailBucket": `{"Name":"b","BucketPolicy":` + strconv.Quote(document) + `}`,
	}
}

const permissionSet = "arn:aws:sso:::permissionSet/ssoins-1/ps-1"

// scannedOnly set the scanned fields that no Terraform type maps.
func scannedOnly() []example {
	const set = `"permissionSetArn":"` + permissionSet + `"`
	return []example{
		{made: call("sso:CreatePermissionSet", `{`+set+`,"name":"Admin","sessionDuration":"PT1H"}`)},
		{made: call("sso:CreateAccountAssignment", `{`+set+`,"targetId":"444455556666","principalType":"GROUP","principalId":"g-1"}`)},
		{made: call("organizations:CreatePolicy", `{"policyId":"p-1","type":"SERVICE_CONTROL_POLICY"}`)},
		{made: call("organizations:MoveAccount", `{"accountId":"444455556666","destinationParentId":"ou-1"}`)},
	}
}
