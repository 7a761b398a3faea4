package iam

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/rules/kind"
)

const ofRole principal = "role"

// TrustPolicy is the field that says who can assume a role.
const TrustPolicy = "trustPolicy"

var (
	sessionLimit = kind.Param("maxSessionDuration").ElseReset("3600").InTerraform("max_session_duration").
			Restored(kind.Restore{
			Set: "iam update-role --role-name {name} --max-session-duration {value}",
			// Restating the description costs nothing, and not everything that speaks IAM's protocol keeps it.
			Options: []kind.Option{{Field: description.Name, Words: "--description {value}"}}, Restates: true,
		})
	// Trust is a role's trust policy.
	Trust = kind.FieldOf(TrustPolicy, kind.AsPolicy).Checked(TrustChecks...).InTerraform("assume_role_policy").
		RestoredBy("iam update-assume-role-policy --role-name {name} --policy-document {policy}")
)

var role = &kind.Kind{
	Key:       "iam:role/*",
	Lifecycle: ofRole.lifecycle(kind.Option{Field: TrustPolicy, Words: "--assume-role-policy-document {policy}"}),
	On:        namedRole,
	Fields: []kind.Field{
		iamPath, ofRole.boundary(), ofRole.tags(),
		description.RestoredBy("iam update-role-description --role-name {name} --description {value}"),
		sessionLimit, Trust,
		ofRole.attachedPolicies().MembersInTerraform("managed_policy_arns", kind.Flags).Mirrored(),
		ofRole.inlinePolicies().MembersInTerraform("inline_policy", kind.Keyed("{name}", "policy", kind.AsPolicy)).Mirrored(),
	},
	Terraform: slices.Concat([]kind.TerraformType{
		kind.Whole("aws_iam_role", "iam:role/{name}", "{name}"),
		kind.Whole("aws_iam_service_linked_role", "iam:role/{name}", "", kind.Tags, description),
	}, ofRole.policyTypes()),
	Live: &kind.Live{
		Under: "RoleDetailList", Lists: true, ARN: "Arn", ID: "RoleId", Created: "CreateDate", Actions: []string{readsIAM, "iam:ListRoles"}, Noise: []string{"RoleLastUsed"}, Trim: namesProfiles, Marks: marksScanned,
		Sets: append(livePolicies("RolePolicyList"),
			iamPath, description, sessionLimit.At("MaxSessionDuration"), Trust.At("AssumeRolePolicyDocument").Respelled(kind.PrincipalsRespelled).Following(kind.PrincipalsRenamed), liveBoundary, liveTags),
		ByAWS: func(role laxjson.Value) bool {
			return glob.Any([]string{"/aws-service-role/*", "/aws-reserved/*"}, role.Key("Path").String())
		},
	},
	Calls: slices.Concat(permissionRules("Role"), boundaryRules("Role"), kind.TagRules("Role"), []kind.Rule{
		{
			Name: "CreateRole", Life: kind.Creates, Says: "create {it}", Severity: change.Medium, Checks: altersTrustedPrincipal, Marks: marksID(namedRole, "role.roleId"),
			Sets: []kind.Field{iamPath, description, sessionLimit, Trust.At("assumeRolePolicyDocument"), Boundary, kind.Tags},
		},
		{Name: "AcquireRole", Life: kind.Creates, Says: "create {it} from {templateArn|a template}", Severity: change.Medium, Checks: altersTrustedPrincipal},
		{Name: "DeleteRole", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium, Checks: altersTrustedPrincipal},
		{Name: "UpdateRole", Says: "update {it}: {diff}", Severity: change.Low, Sets: []kind.Field{description, sessionLimit.At("maxSessionDuration"), kind.Param("maxSigninSessionDuration")}},
		{Name: "UpdateRoleDescription", Says: "update {it}: {diff}", Severity: change.Low, Sets: []kind.Field{description}},
		{
			Name: "UpdateAssumeRolePolicy", Says: "replace the trust policy of {it}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []kind.Field{Trust.At("policyDocument")},
		},
		{Name: "CreateServiceLinkedRole", Life: kind.Creates, Says: "create the service-linked role of {awsServiceName|a service}", Severity: change.Low},
		{Name: "DeleteServiceLinkedRole", Life: kind.Deletes, Says: "start deleting service-linked {it}", Severity: change.Medium},
	}),
}

// namesProfiles keeps only the names of a role's instance profiles, each of which repeats the role.
func namesProfiles(role map[string]any) bool {
	profiles, _ := role["InstanceProfileList"].([]any)
	for i, profile := range profiles {
		if members, isWhole := profile.(map[string]any); isWhole {
			profiles[i] = members["InstanceProfileName"]
		}
	}
	return true
}
