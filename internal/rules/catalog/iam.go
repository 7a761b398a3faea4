package catalog

import "offtrail/internal/model/change"

var (
	namedRole         = named("role", "iam", "role/", "roleName").orResponse("role.arn")
	namedUser         = named("user", "iam", "user/", "userName")
	namedGroup        = named("group", "iam", "group/", "groupName")
	namedPolicy       = named("policy", "iam", "policy/", "policyArn", "policyName")
	namedProfile      = named("instance profile", "iam", "instance-profile/", "instanceProfileName")
	namedOIDCProvider = named("OIDC provider", "iam", "oidc-provider/", "openIDConnectProviderArn", "url")
	anyIAM            = firstOf("IAM resource", namedProfile, namedRole, namedUser, namedGroup, namedPolicy, namedOIDCProvider)
)

// The fields that several of IAM's kinds have.
var (
	iamName          = param(NameField)
	iamPath          = field("path", asText).terraform("path")
	description      = field("description", asText).terraform("description")
	boundary         = field("permissionsBoundary", asOptional).terraform("permissions_boundary")
	attachedPolicies = group("attachedPolicies", asPresence)
	inlinePolicies   = group("inlinePolicies", asPolicy)
	resourcePolicy   = field("resourcePolicy", asPolicy)
)

// iamTags returns the tags of a role, user or policy, which the flag picks in a command.
func iamTags(noun, flag string) Field {
	return tags.restored(Restore{
		Set:   "iam tag-" + noun + " " + flag + ` --tags [{"Key":{key},"Value":{json}}]`,
		Unset: "iam untag-" + noun + " " + flag + " --tag-keys [{key}]",
	})
}

// readsIAM is the one call that lists users, groups, roles and policies, with all that is attached to them.
const readsIAM = "iam:GetAccountAuthorizationDetails"

var liveBoundary = boundary.at("PermissionsBoundary.PermissionsBoundaryArn").orNone(change.Absent).optional()

// livePolicies are those of a role, user or group, whose inline ones are in a list of this name.
func livePolicies(inline string) []Field {
	return []Field{
		attachedPolicies.items("AttachedManagedPolicies", "PolicyArn", "").allAt(""),
		inlinePolicies.items(inline, "PolicyName", "PolicyDocument").allAt(""),
	}
}

// iamKinds are IAM's, and Identity Center's permission sets.
var iamKinds = []*Kind{
	role, user, iamGroup, managedPolicy, instanceProfile, oidcProvider, samlProvider, workloadProvider, workloadTemplate,
	mfaDevice, serverCertificate, iamAccount, passwordPolicy, delegation, permissionSet, secret,
}
