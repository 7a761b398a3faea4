package terraform_test

import (
	"maps"
	"strconv"
	"strings"

	"offtrail/internal/iac/terraform"
	"offtrail/internal/rules/catalog"
	tt "offtrail/internal/testkit/trailtest"
)

const (
	tagList = `"tags":[{"key":"team","value":"a"}]`
	tagMap  = `"tags":{"team":"a"}`
	tagsAll = `"tags_all":{"team":"<a|b>"}`
	// userData has each character of base64 that URL encoding would alter.
	userData = "IyEvYmluL3NoCmVjaG8gPj4+Pz8/Cg=="
	inIAM    = "arn:aws:iam::" + tt.Account + ":"
	ops      = inIAM + "role/ops"
)

// One policy, in two spellings.
var (
	policyText   = `{"Version":"2012-10-17","Statement":{"Effect":"Allow","Action":["s3:PutObject","s3:GetObject"],"Resource":["*"]}}`
	policyInCall = strconv.Quote(policyText)
	policyInCode = strconv.Quote(`{"Statement":[{"Action":["s3:GetObject","s3:<Put|Delete>Object"],"Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}`)
)

// examples are by Terraform type, which is "" for fields that none has.
func examples() map[string][]example {
	all := iamExamples()
	maps.Copy(all, eksExamples())
	maps.Copy(all, logExamples())
	maps.Copy(all, kubeExamples())
	maps.Copy(all, surroundingExamples())
	all["aws_default_security_group"] = all["aws_security_group"]
	all[""] = append(unmappedExamples(), example{
		made: call("autoscaling:PutScheduledUpdateGroupAction", `{"autoScalingGroupName":"g","scheduledActionName":"night","maxSize":0,"recurrence":"0 20 * * *"}`),
	})
	return all
}

func iamExamples() map[string][]example {
	const (
		bounded   = `"path":"/a/","permissionsBoundary":"cap",` + tagList
		inBounds  = `"name":"x","path":"/<a|b>/","permissions_boundary":"<cap|>",` + tagsAll
		described = `"description":"<d|>",`
	)
	role := call("iam:CreateRole", `{"roleName":"x","description":"d","maxSessionDuration":7200,"assumeRolePolicyDocument":`+policyInCall+`,`+bounded+`}`)
	joins := call("iam:AddUserToGroup", `{"userName":"x","groupName":"g"}`)
	all := map[string][]example{
		"aws_iam_role": {
			{made: role, attrs: inBounds + `,` + described + `"max_session_duration":<7200|3600>,"assume_role_policy":` + policyInCode},
			{made: call("iam:DeleteRolePermissionsBoundary", `{"roleName":"x"}`), attrs: `"name":"x","permissions_boundary":"<|cap>"`, live: `{"Arn":"` + inIAM + `role/x"}`},
			{made: call("iam:AttachRolePolicy", `{"roleName":"x","policyArn":"p"}`), attrs: `"name":"x","managed_policy_arns":["<p|q>"]`},
			{
				made:  call("iam:PutRolePolicy", `{"roleName":"x","policyName":"p","policyDocument":`+policyInCall+`}`),
				attrs: `"name":"x","inline_policy":[{"name":"p","policy":` + policyInCode + `}]`,
			},
		},
		"aws_iam_service_linked_role": {{made: role, attrs: `"name":"x",` + described + tagsAll}},
		"aws_iam_user":                {{made: call("iam:CreateUser", `{"userName":"x",`+bounded+`}`), attrs: inBounds}},
		"aws_iam_group":               {{made: call("iam:CreateGroup", `{"groupName":"x","path":"/a/"}`), attrs: `"name":"x","path":"/<a|b>/"`}},
		"aws_iam_policy": {{
			made:  call("iam:CreatePolicy", `{"policyName":"x","path":"/a/","description":"d","policyDocument":`+policyInCall+`,`+tagList+`}`),
			attrs: `"name":"x","path":"/<a|b>/",` + described + tagsAll + `,"policy":` + policyInCode,
		}},
		"aws_iam_instance_profile": {
			{made: call("iam:CreateInstanceProfile", `{"instanceProfileName":"x","path":"/a/",`+tagList+`}`), attrs: `"name":"x","path":"/<a|b>/",` + tagsAll},
			{made: call("iam:AddRoleToInstanceProfile", `{"instanceProfileName":"x","roleName":"r"}`), attrs: `"name":"x","role":"<r|s>"`},
		},
		"aws_iam_openid_connect_provider": {{
			made:  call("iam:CreateOpenIDConnectProvider", `{"url":"https://id.example","clientIDList":["sts"],"thumbprintList":["b","a"],`+tagList+`}`),
			attrs: `"url":"id.example","client_id_list":["<sts|web>"],"thumbprint_list":["a","<b|c>"],` + tagsAll,
		}},
		"aws_iam_saml_provider": {{
			made:  call("iam:CreateSAMLProvider", `{"name":"x","sAMLMetadataDocument":"new",`+tagList+`}`),
			attrs: `"name":"x","saml_metadata_document":"<new|old>",` + tagsAll,
		}},
		"aws_iam_user_group_membership": {{made: joins, attrs: `"user":"x","groups":["<g|h>"]`}},
		"aws_iam_group_membership":      {{made: joins, attrs: `"group":"g","users":["w","<x|y>"]`}},
		"aws_iam_access_key": {{
			made:  call("iam:UpdateAccessKey", `{"userName":"x","accessKeyId":"K","status":"Inactive"}`),
			attrs: `"user":"x","id":"K","status":"<Inactive|Active>"`,
		}},
		"aws_iam_account_password_policy": {{
			made: call("iam:UpdateAccountPasswordPolicy", `{"minimumPasswordLength":14,"requireSymbols":true}`),
			attrs: `"minimum_password_length":<14|8>,"max_password_age":<0|90>,"password_reuse_prevention":<0|5>,"hard_expiry":<false|true>,"require_symbols":<true|false>,
				"allow_users_to_change_password":<false|true>,"require_lowercase_characters":<false|true>,"require_uppercase_characters":<false|true>,"require_numbers":<false|true>`,
		}},
		"aws_iam_user_login_profile": {{made: call("iam:CreateLoginProfile", `{"userName":"x"}`), attrs: `"user":"<x|y>"`}},
	}
	for _, title := range []string{"Role", "User", "Group"} {
		noun := strings.ToLower(title)
		attach := call("iam:Attach"+title+"Policy", `{"`+noun+`Name":"x","policyArn":"p"}`)
		put := call("iam:Put"+title+"Policy", `{"`+noun+`Name":"x","policyName":"p","policyDocument":`+policyInCall+`}`)
		prefix := "aws_iam_" + noun
		all["aws_iam_policy_attachment"] = append(all["aws_iam_policy_attachment"], example{made: attach, attrs: `"` + noun + `s":["w","<x|y>"],"policy_arn":"p"`})
		all[prefix+"_policy_attachment"] = []example{{made: attach, attrs: `"` + noun + `":"x","policy_arn":"<p|q>"`}}
		all[prefix+"_policy_attachments_exclusive"] = []example{{made: attach, attrs: `"` + noun + `_name":"x","policy_arns":["<p|q>"]`}}
		all[prefix+"_policy"] = []example{{made: put, attrs: `"` + noun + `":"x","name":"p","policy":` + policyInCode}}
		// A list of names cannot show that the code has the document.
		all[prefix+"_policies_exclusive"] = []example{{made: put, attrs: `"` + noun + `_name":"x","policy_names":["<p|q>"]`, agreed: terraform.Unseen}}
	}
	return all
}

func eksExamples() map[string][]example {
	const inCluster, entry = `"cluster_name":"c",` + tagsAll + `,`, `"principal_arn":"` + ops + `",`
	return map[string][]example{
		"aws_eks_cluster": {{
			made: call("eks:CreateCluster", `{"name":"c","version":"1.30","roleArn":"r","deletionProtection":true,`+tagMap+`,
				"logging":{"clusterLogging":[{"types":["audit"],"enabled":true},{"types":["api"],"enabled":false}]},
				"resourcesVpcConfig":{"endpointPublicAccess":true,"endpointPrivateAccess":"false","publicAccessCidrs":["10.0.0.0/8","1.2.3.4/32"],
					"subnetIds":["b","a"],"securityGroupIds":["h","g"]},
				"accessConfig":{"authenticationMode":"API"},"upgradePolicy":{"supportType":"STANDARD"},"zonalShiftConfig":{"enabled":true},
				"computeConfig":{"enabled":true,"nodePools":["system","general-purpose"]},"storageConfig":{"blockStorage":{"enabled":true}},
				"kubernetesNetworkConfig":{"elasticLoadBalancing":{"enabled":true}},"remoteNetworkConfig":{"remoteNodeNetworks":[{"cidrs":["10.9.0.0/16"]}]},
				"controlPlaneScalingConfig":{"tier":"tier-xl"},"encryptionConfig":[{"resources":["secrets"],"provider":{"keyArn":"k"}}]}`),
			attrs: `"name":"c","version":"<1.30|1.31>","role_arn":"<r|s>","deletion_protection":<true|false>,` + tagsAll + `,"enabled_cluster_log_types":["<audit|api>"],
				"vpc_config":[{"endpoint_public_access":<true|false>,"endpoint_private_access":<false|true>,"public_access_cidrs":["<1.2.3.4/32|0.0.0.0/0>","10.0.0.0/8"],
					"subnet_ids":["a","<b|c>"],"security_group_ids":["g","<h|i>"]}],"access_config":[{"authentication_mode":"<API|CONFIG_MAP>"}],
				"upgrade_policy":[{"support_type":"<STANDARD|EXTENDED>"}],"zonal_shift_config":[{"enabled":<true|false>}],
				"compute_config":[{"enabled":true,"node_pools":["general-purpose","<system|gpu>"],"node_role_arn":""}],"storage_config":[{"block_storage":[{"enabled":<true|false>}]}],
				"kubernetes_network_config":[{"elastic_load_balancing":[{"enabled":<true|false>}]}],"control_plane_scaling_config":[{"tier":"<tier-xl|standard>"}],
				"remote_network_config":[{"remote_node_networks":[{"cidrs":["10.<9|8>.0.0/16"]}],"remote_pod_networks":[]}],
				"encryption_config":[{"provider":[{"key_arn":"<k|l>"}],"resources":["secrets"]}]`,
		}},
		"aws_eks_node_group": {{
			made: call("eks:CreateNodegroup", `{"name":"c","nodegroupName":"n","scalingConfig":{"desiredSize":2,"minSize":0,"maxSize":3},`+tagMap+`,
				"version":"1.30","releaseVersion":"1.30.1","launchTemplate":{"version":"4"},"updateConfig":{"maxUnavailable":2},"nodeRepairConfig":{"enabled":true},
				"instanceTypes":["m7g.large"],"amiType":"A","capacityType":"SPOT","nodeRole":"r","subnets":["b","a"],"remoteAccess":{"ec2SshKey":"k"},"diskSize":50,
				"warmPoolConfig":{"enabled":true,"minSize":1},				"labels":{"tier":"web"},"taints":[{"key":"gpu","value":"yes","effect":"NO_SCHEDULE"}]}`),
			attrs: inCluster + `"node_group_name":"n","scaling_config":[{"desired_size":<2|5>,"min_size":<0|1>,"max_size":<3|9>}],
				"version":"<1.30|1.31>","release_version":"1.30.<1|2>","launch_template":[{"version":"<4|5>"}],"node_repair_config":[{"enabled":<true|false>}],
				"update_config":[{"max_unavailable":<2|1>,"max_unavailable_percentage":0,"update_strategy":""}],
				"instance_types":["m7g.<large|xlarge>"],"ami_type":"<A|B>","capacity_type":"<SPOT|ON_DEMAND>","node_role_arn":"<r|s>","subnet_ids":["a","<b|c>"],
				"remote_access":[{"ec2_ssh_key":"<k|l>","source_security_group_ids":[]}],"disk_size":<50|20>,
				"labels":{"tier":"<web|db>"},"taint":[{"key":"gpu","value":"<yes|no>","effect":"NO_SCHEDULE"}]`,
		}},
		"aws_eks_addon": {{
			made: call("eks:CreateAddon", `{"name":"c","addonName":"coredns","addonVersion":"v1","serviceAccountRoleArn":"r","configurationValues":"replicaCount: 3",
				"podIdentityAssociations":[{"serviceAccount":"s","roleArn":"r"}],`+tagMap+`}`),
			attrs: inCluster + `"addon_name":"coredns","addon_version":"<v1|v2>","service_account_role_arn":"<r|>","configuration_values":"{\"replicaCount\": <3|2>}",
				"pod_identity_association":[{"role_arn":"<r|s>","service_account":"s"}]`,
		}},
		"aws_eks_fargate_profile": {{
			made:  call("eks:CreateFargateProfile", `{"name":"c","fargateProfileName":"f","podExecutionRoleArn":"r","subnets":["b","a"],"selectors":[{"namespace":"shop","labels":{"a_b":"c"}}],`+tagMap+`}`),
			attrs: inCluster + `"fargate_profile_name":"f","pod_execution_role_arn":"<r|s>","subnet_ids":["a","<b|c>"],"selector":[{"namespace":"<shop|db>","labels":{"a_b":"c"}}]`,
		}},
		"aws_eks_access_entry": {{
			made:  call("eks:CreateAccessEntry", `{"name":"c","principalArn":"`+ops+`","type":"STANDARD","username":"u","kubernetesGroups":["b","a"],`+tagMap+`}`),
			attrs: inCluster + entry + `"type":"<STANDARD|EC2>","user_name":"<u|v>","kubernetes_groups":["a","<b|c>"]`,
		}},
		"aws_eks_access_policy_association": {{
			made:  call("eks:AssociateAccessPolicy", `{"name":"c","principalArn":"`+ops+`","policyArn":"view","accessScope":{"type":"namespace","namespaces":["b","a"]}}`),
			attrs: `"cluster_name":"c",` + entry + `"policy_arn":"view","access_scope":[{"type":"<namespace|cluster>","namespaces":["a","b"]}]`,
		}},
		"aws_eks_pod_identity_association": {{
			made: answered("eks:CreatePodIdentityAssociation", `{"name":"c","namespace":"shop","serviceAccount":"api","roleArn":"r","targetRoleArn":"t","disableSessionTags":true,"policy":`+policyInCall+`,`+tagMap+`}`,
				`{"association":{"associationId":"a-1"}}`),
			attrs: inCluster + `"association_id":"a-1","role_arn":"<r|s>","target_role_arn":"<t|>","disable_session_tags":<true|false>,"policy":` + policyInCode,
		}},
		"aws_eks_identity_provider_config": {{
			made:  call("eks:AssociateIdentityProviderConfig", `{"name":"c","oidc":{"identityProviderConfigName":"o"},`+tagMap+`}`),
			attrs: inCluster + `"oidc":[{"identity_provider_config_name":"o"}]`,
		}},
	}
}

func logExamples() map[string][]example {
	return map[string][]example{
		"aws_cloudtrail": {{made: call("cloudtrail:StopLogging", `{"name":"t"}`), attrs: `"name":"t","enable_logging":<false|true>`}, {
			made: call("cloudtrail:UpdateTrail", `{"name":"t","isMultiRegionTrail":true,"includeGlobalServiceEvents":false,"enableLogFileValidation":true,"isOrganizationTrail":false,
				"s3BucketName":"b","s3KeyPrefix":"","snsTopicName":"n","kmsKeyId":"k","cloudWatchLogsLogGroupArn":"g:*","cloudWatchLogsRoleArn":"r"}`),
			attrs: `"name":"t","is_multi_region_trail":<true|false>,"include_global_service_events":<false|true>,"enable_log_file_validation":<true|false>,
				"is_organization_trail":<false|true>,"s3_bucket_name":"<b|c>","s3_key_prefix":<null|"p">,"sns_topic_name":"<n|>","kms_key_id":"<k|>",
				"cloud_watch_logs_group_arn":"<g:*|>","cloud_watch_logs_role_arn":"<r|>"`,
		}},
		"aws_cloudwatch_log_group": {
			{made: call("logs:PutRetentionPolicy", `{"logGroupName":"/g","retentionInDays":1}`), attrs: `"name":"/g","retention_in_days":<1|0>`},
			{made: call("logs:DeleteRetentionPolicy", `{"logGroupName":"/g"}`), attrs: `"name":"/g","retention_in_days":<0|1>`, live: `{"arn":"` + arn("logs", "log-group:/g:*") + `"}`},
		},
	}
}

func kubeExamples() map[string][]example {
	const (
		rbac     = "rbac.authorization.k8s.io"
		labelled = `"metadata":{"labels":{"team":"a"}},`
		inShop   = `"metadata":[{"name":"x","namespace":"shop","labels":{"team":"<a|b>"}}],`
		rules    = labelled + `"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["list","get"]}]`
		rule     = `"rule":[{"api_groups":[""],"resource_names":[],"resources":["pods"],"verbs":["get","<list|watch>"]}]`
		binding  = labelled + `"roleRef":{"apiGroup":"` + rbac + `","kind":"ClusterRole","name":"edit"},"subjects":[{"apiGroup":"` + rbac + `","kind":"User","name":"dana"}]`
		bound    = `"role_ref":[{"api_group":"` + rbac + `","kind":"ClusterRole","name":"<edit|view>"}],"subject":[{"kind":"User","name":"<dana|sam>","namespace":"default"}]`
		security = "pod-security.kubernetes.io/"
	)
	inNone := strings.Replace(inShop, `"namespace":"shop",`, "", 1)
	awsAuth := []example{update("configmaps", "", "kube-system", "aws-auth", labelled+
		`"data":{"mapRoles":"- rolearn: r\n  groups: [b, a]\n","mapUsers":"- userarn: u\n  username: dana\n","mapAccounts":"- '1'\n"}`,
		`"metadata":[{"name":"aws-auth","namespace":"kube-system","labels":{"team":"<a|b>"}}],
			"data":{"mapRoles":"- groups: [a, <b|c>]\n  rolearn: r\n","mapUsers":"- {username: <dana|sam>, userarn: u}","mapAccounts":"- '<1|2>'\n"}`,
	)}
	return map[string][]example{
		"kubernetes_role":                 {update("roles", rbac, "shop", "x", rules, inShop+rule)},
		"kubernetes_cluster_role":         {update("clusterroles", rbac, "", "x", rules, inNone+rule)},
		"kubernetes_role_binding":         {update("rolebindings", rbac, "shop", "x", binding, inShop+bound)},
		"kubernetes_cluster_role_binding": {update("clusterrolebindings", rbac, "", "x", binding, inNone+bound)},
		"kubernetes_config_map":           awsAuth,
		"kubernetes_config_map_data":      awsAuth,
		"kubernetes_namespace": {update("namespaces", "", "", "x", `"metadata":{"labels":{"team":"a","kubernetes.io/metadata.name":"x",
				"`+security+`enforce":"baseline","`+security+`audit":"baseline","`+security+`warn":"baseline"}}`,
			`"metadata":[{"name":"x","labels":{"team":"<a|b>",
				"`+security+`enforce":"<baseline|restricted>","`+security+`audit":"<baseline|restricted>","`+security+`warn":"<baseline|restricted>"}}]`,
		)},
		"kubernetes_network_policy": {update("networkpolicies", "networking.k8s.io", "shop", "x", labelled+`"spec":{"podSelector":{},"policyTypes":["Ingress"],
				"ingress":[{"ports":[{"protocol":"TCP","port":80}],"from":[{"podSelector":{"matchLabels":{"app_name":"web"}}}]}]}`,
			inShop+`"spec":[{"pod_selector":[{"match_expressions":[],"match_labels":{}}],"policy_types":["Ingress"],"egress":[],
				"ingress":[{"ports":[{"protocol":"TCP","port":"<80|443>","end_port":0}],
				"from":[{"ip_block":[],"namespace_selector":[],"pod_selector":[{"match_expressions":[],"match_labels":{"app_name":"web"}}]}]}]}]`,
		)},
	}
}

func surroundingExamples() map[string][]example {
	const (
		web    = `"ipPermissions":{"items":[{"ipProtocol":"6","fromPort":443,"toPort":443,"ipRanges":{"items":[{"cidrIp":"10.1.2.3/8"}]}}]}`
		inline = `[{"protocol":"tcp","from_port":443,"to_port":<443|444>,"cidr_blocks":["10.0.0.0/8"],"self":false}]`
		older  = `"security_group_id":"sg-1","protocol":"tcp","from_port":443,"to_port":<443|444>,"cidr_blocks":["10.0.0.0/8"]`
		newer  = `"security_group_id":"sg-1","security_group_rule_id":"sgr-1","ip_protocol":"tcp","from_port":443,"to_port":<443|444>,"cidr_ipv4":"10.0.0.0/8"`
		itself = `"ipPermissions":{"items":[{"ipProtocol":"-1","groups":{"items":[{"groupId":"sg-1"}]}}]}`
	)
	in, out := call("ec2:AuthorizeSecurityGroupIngress", `{"groupId":"sg-1",`+web+`}`), call("ec2:AuthorizeSecurityGroupEgress", `{"groupId":"sg-1",`+web+`}`)
	edited := example{attrs: newer, made: call("ec2:ModifySecurityGroupRules", `{"ModifySecurityGroupRulesRequest":{"GroupId":"sg-1",
		"SecurityGroupRule":{"tag":1,"SecurityGroupRuleId":"sgr-1","SecurityGroupRule":{"IpProtocol":"tcp","FromPort":443,"ToPort":443,"CidrIpv4":"10.0.0.0/8"}}}}`)}
	keyPolicy := example{made: call("kms:PutKeyPolicy", `{"keyId":"k","policy":`+policyInCall+`}`), attrs: `"key_id":"k","policy":` + policyInCode}
	bucketPolicy := []example{{made: call("s3:PutBucketPolicy", `{"bucketName":"b","bucketPolicy":`+policyText+`}`), attrs: `"bucket":"b","policy":` + policyInCode}}
	return map[string][]example{
		"aws_security_group": {
			{made: in, attrs: `"id":"sg-1","ingress":` + inline},
			{made: out, attrs: `"id":"sg-1","egress":` + inline},
			{made: call("ec2:AuthorizeSecurityGroupIngress", `{"groupId":"sg-1",`+itself+`}`), attrs: `"id":"sg-1","ingress":[{"protocol":"-1","from_port":0,"to_port":0,"self":<true|false>}]`},
			{made: call("ec2:CreateTags", `{"resourcesSet":{"items":[{"resourceId":"sg-1"}]},"tagSet":{"items":[{"key":"team","value":"a"}]}}`), attrs: `"id":"sg-1",` + tagsAll},
		},
		"aws_security_group_rule":             {{made: in, attrs: `"type":"ingress",` + older}, {made: out, attrs: `"type":"egress",` + older}},
		"aws_vpc_security_group_ingress_rule": {{made: in, attrs: newer}, edited},
		"aws_vpc_security_group_egress_rule":  {{made: out, attrs: newer}, edited},
		"aws_launch_template": {{
			made: answered("ec2:CreateLaunchTemplate", `{"CreateLaunchTemplateRequest":{"LaunchTemplateName":"t","TagSpecification":{"tag":1,"Tag":{"tag":1,"Key":"team","Value":"a"}},
				"LaunchTemplateData":{"ImageId":"ami-1","InstanceType":"m7g.large","KeyName":"k","IamInstanceProfile":{"Arn":"p","Name":"n"},"MetadataOptions":{"HttpTokens":"required"},
				"SecurityGroupId":[{"tag":1,"content":"sg-2"},{"tag":2,"content":"sg-1"}],"UserData":"`+userData+`"}}}`,
				`{"CreateLaunchTemplateResponse":{"launchTemplate":{"launchTemplateId":"lt-1"}}}`),
			attrs: `"id":"lt-1","image_id":"ami-<1|2>","instance_type":"m7g.<large|xlarge>","key_name":"<k|l>","iam_instance_profile":[{"arn":"<p|q>","name":"<n|o>"}],
				"metadata_options":[{"http_tokens":"<required|optional>"}],"vpc_security_group_ids":["sg-1","sg-<2|3>"],"user_data":"<` + userData + `|ZXhpdAo=>",` + tagsAll,
		}, {
			made:  call("ec2:ModifyLaunchTemplate", `{"ModifyLaunchTemplateRequest":{"LaunchTemplateId":"lt-1","SetDefaultVersion":2}}`),
			attrs: `"id":"lt-1","default_version":<2|1>`,
		}},
		"aws_autoscaling_group": {{
			made: call("autoscaling:CreateAutoScalingGroup", `{"autoScalingGroupName":"g","minSize":0,"maxSize":3,"desiredCapacity":2,
				"launchTemplate":{"launchTemplateId":"lt-1","version":"4"},`+tagList+`}`),
			attrs: `"name":"g","min_size":<0|1>,"max_size":<3|9>,"desired_capacity":<2|5>,"launch_template":[{"id":"lt-<1|2>","version":"<4|5>"}],"tag":[{"key":"team","value":"<a|b>"}]`,
		}, {
			made:  call("autoscaling:SuspendProcesses", `{"autoScalingGroupName":"g","scalingProcesses":["Launch"]}`),
			attrs: `"name":"g","suspended_processes":["<Launch|Terminate>"]`,
		}},
		"aws_kms_key": {
			keyPolicy,
			{made: call("kms:DisableKey", `{"keyId":"k"}`), attrs: `"key_id":"k","is_enabled":<false|true>`},
			{made: call("kms:EnableKeyRotation", `{"keyId":"k"}`), attrs: `"key_id":"k","enable_key_rotation":<true|false>`},
		},
		"aws_kms_key_policy":   {keyPolicy},
		"aws_s3_bucket":        bucketPolicy,
		"aws_s3_bucket_policy": bucketPolicy,
		"aws_organizations_policy": {{
			made: call("organizations:UpdatePolicy", `{"policyId":"p-1","content":`+policyInCall+`}`), attrs: `"id":"p-1","content":` + policyInCode,
		}},
		"aws_organizations_policy_attachment": {{
			made: call("organizations:AttachPolicy", `{"policyId":"p-1","targetId":"ou-1"}`), attrs: `"policy_id":"p-1","target_id":"ou-<1|2>"`,
		}},
	}
}

func unmappedExamples() []example {
	all := []example{
		{made: call("kms:ScheduleKeyDeletion", `{"keyId":"k"}`)},
		{made: call("cloudtrail:PutInsightSelectors", `{"trailName":"t","insightSelectors":[{"insightType":"ApiCallRateInsight"}]}`)},
		{made: call("cloudtrail:PutEventSelectors", `{"trailName":"t","eventSelectors":[{"readWriteType":"WriteOnly",
			"excludeManagementEventSources":["kms.amazonaws.com"],"dataResources":[{"type":"AWS::S3::Object","values":["arn:aws:s3"]}]}]}`)},
	}
	// Admission's kinds differ in name, and are all read alike.
	for _, kind := range catalog.Kinds() {
		if kind.Object == nil || kind.Terraform != nil {
			continue
		}
		name, group, _ := strings.Cut(kind.Object.Resource, ".")
		namespace := "shop"
		if strings.HasPrefix(kind.Key, "k8s:-/") {
			namespace = ""
		}
		all = append(all, update(name, group, namespace, "x", `"metadata":{"labels":{"team":"a"}},"spec":{"failurePolicy":"Fail","rules":[{"name":"b"},{"name":"a"}]},
			"webhooks":[{"name":"w","failurePolicy":"Fail","clientConfig":{"url":"https://w.example","caBundle":"AAAA"}}]`, ""))
	}
	return all
}
