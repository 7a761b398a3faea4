package catalog

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
)

const ofRole principal = "role"

// TrustPolicy is the field that says who can assume a role.
const TrustPolicy = "trustPolicy"

var (
	sessionLimit = param("maxSessionDuration").elseReset("3600").terraform("max_session_duration").
			restored(Restore{
			Set: "iam update-role --role-name {name} --max-session-duration {value}",
			// AWS does not say whether the call keeps a description that it is not given.
			Options: []Option{{Field: description.Name, Words: "--description {value}"}}, Restates: true,
		})
	trustPolicy = field(TrustPolicy, asPolicy).checked(trustChecks...).terraform("assume_role_policy").
			restoredBy("iam update-assume-role-policy --role-name {name} --policy-document {policy}")
)

var role = &Kind{
	Key: "iam:role/*",
	On:  namedRole,
	Fields: []Field{
		iamPath, ofRole.boundary(), ofRole.tags(),
		description.restoredBy("iam update-role-description --role-name {name} --description {value}"),
		sessionLimit, trustPolicy,
		ofRole.attachedPolicies().terraformMembers("managed_policy_arns", flags).mirrored(),
		ofRole.inlinePolicies().terraformMembers("inline_policy", keyed("{name}", "policy", asPolicy)).mirrored(),
	},
	Terraform: slices.Concat([]TerraformType{
		whole("aws_iam_role", "iam:role/{name}", "{name}"),
		whole("aws_iam_service_linked_role", "iam:role/{name}", "", tags, description),
	}, ofRole.policyTypes()),
	Live: &Live{
		Under: "RoleDetailList", Lists: true, ARN: "Arn", Actions: []string{readsIAM, "iam:ListRoles"}, Noise: []string{"RoleLastUsed", "InstanceProfileList"},
		Sets: append(livePolicies("RolePolicyList"),
			iamPath, description, sessionLimit.at("MaxSessionDuration"), trustPolicy.at("AssumeRolePolicyDocument").respelled(principalsRespelled), liveBoundary, tags.allAt("")),
		ByAWS: func(role laxjson.Value) bool {
			return glob.Any([]string{"/aws-service-role/*", "/aws-reserved/*"}, role.Key("Path").String())
		},
	},
	Calls: slices.Concat(permissionRules("Role"), boundaryRules("Role"), tagRules("Role"), []Rule{
		{
			Name: "CreateRole", Life: Creates, Says: "create {it}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []Field{iamPath, description, sessionLimit, trustPolicy.at("assumeRolePolicyDocument"), boundary, tags},
		},
		{Name: "AcquireRole", Life: Creates, Says: "create {it} from {templateArn|a template}", Severity: change.Medium, Checks: altersTrustedPrincipal},
		{Name: "DeleteRole", Life: Deletes, Says: "delete {it}", Severity: change.Medium, Checks: altersTrustedPrincipal},
		{Name: "UpdateRole", Says: "update {it}: {diff}", Severity: change.Low, Sets: []Field{description, sessionLimit, param("maxSigninSessionDuration")}},
		{Name: "UpdateRoleDescription", Says: "update {it}: {diff}", Severity: change.Low, Sets: []Field{description}},
		{
			Name: "UpdateAssumeRolePolicy", Says: "replace the trust policy of {it}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []Field{trustPolicy.at("policyDocument")},
		},
		{Name: "CreateServiceLinkedRole", Life: Creates, Says: "create the service-linked role of {awsServiceName|a service}", Severity: change.Low},
		{Name: "DeleteServiceLinkedRole", Life: Deletes, Says: "start deleting service-linked {it}", Severity: change.Medium},
	}),
}
