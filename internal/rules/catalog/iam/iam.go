// Package iam describes identities, policies and Identity Center's grants.
package iam

import (
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

var (
	namedRole         = kind.Named("role", "iam", "role/", "roleName").OrResponse("role.arn")
	namedUser         = kind.Named("user", "iam", "user/", "userName")
	namedGroup        = kind.Named("group", "iam", "group/", "groupName")
	namedPolicy       = kind.Named("policy", "iam", "policy/", "policyArn", "policyName")
	namedProfile      = kind.Named("instance profile", "iam", "instance-profile/", "instanceProfileName")
	namedOIDCProvider = kind.Named("OIDC provider", "iam", "oidc-provider/", "openIDConnectProviderArn", "url")
	// Any finds the resource of a call that has no rule.
	Any = kind.FirstOf("IAM resource", namedProfile, namedRole, namedUser, namedGroup, namedPolicy, namedOIDCProvider)
)

// The fields that several of IAM's kinds have.
var (
	iamName          = kind.Param(kind.NameField)
	iamPath          = kind.FieldOf("path", kind.AsText).InTerraform("path")
	description      = kind.FieldOf("description", kind.AsText).InTerraform("description")
	Boundary         = kind.FieldOf("permissionsBoundary", kind.AsOptional).InTerraform("permissions_boundary")
	AttachedPolicies = kind.GroupOf("attachedPolicies", kind.AsPresence)
	InlinePolicies   = kind.GroupOf("inlinePolicies", kind.AsPolicy)
	resourcePolicy   = kind.FieldOf("resourcePolicy", kind.AsPolicy)
)

// iamTags returns the tags of a role, user or policy, which the flag picks in a command.
func iamTags(noun, flag string) kind.Field {
	return kind.Tags.Restored(kind.Restore{
		Set:   "iam tag-" + noun + " " + flag + ` --tags [{"Key":{key},"Value":{json}}]`,
		Unset: "iam untag-" + noun + " " + flag + " --tag-keys [{key}]",
	})
}

// readsIAM is the one call that lists users, groups, roles and policies, with all that is attached to them.
const readsIAM = "iam:GetAccountAuthorizationDetails"

var liveBoundary = Boundary.At("PermissionsBoundary.PermissionsBoundaryArn").OrNone(change.Absent).Optional()

// livePolicies are those of a role, user or group, whose inline ones are in a list of this name.
func livePolicies(inline string) []kind.Field {
	return []kind.Field{
		AttachedPolicies.Items("AttachedManagedPolicies", "PolicyArn", "").AllAt(""),
		InlinePolicies.Items(inline, "PolicyName", "PolicyDocument").AllAt(""),
	}
}

// Kinds are IAM's, and Identity Center's permission sets.
var Kinds = []*kind.Kind{
	role, user, iamGroup, managedPolicy, instanceProfile, oidcProvider, samlProvider, workloadProvider, workloadTemplate,
	mfaDevice, serverCertificate, iamAccount, passwordPolicy, delegation, permissionSet, secret,
}

// liveTags are a user's or a role's, whose keys IAM compares in any case.
var liveTags = kind.Tags.AllAt("").Renamable(func(c *kind.Call, d change.Delta) bool {
	live := change.Absent
	for _, s := range kind.Tags.Read(c.Record) {
		if strings.EqualFold(s.Field, d.Field) {
			live = s.Value
		}
	}
	for field, value := range c.Before.All() {
		if field != d.Field && strings.EqualFold(field, d.Field) && value == live {
			return true
		}
	}
	// The key was last written in this spelling, and IAM shows another.
	return live == d.Before
})

// marksID keeps the name that a create gives, and the unique id with which it answers, at a path.
func marksID(on *kind.Locator, path string) func(*cloudtrail.Record) []kind.Mark {
	return func(r *cloudtrail.Record) []kind.Mark {
		marks := marksSpelling(on.Find(r))
		if id := r.Response.Get(path).String(); id != "" {
			marks = append(marks, kind.Mark{Resource: on.Target(r).Resource, Setting: kind.Setting{Field: kind.IDMark, Value: change.ValueOf(id)}})
		}
		return marks
	}
}

// What a scan or a create shows of a user, a group, a role or a policy, besides its fields.
const (
	// SpellingMark has a name that is not all in lower case. Policies match it as it is spelled.
	SpellingMark = "(spelling)"
	// ProfilesMark has the names of a role's instance profiles.
	ProfilesMark = "(profiles)"
)

func marksSpelling(arn string) []kind.Mark {
	if name := resource.Name(arn); name != strings.ToLower(name) {
		return []kind.Mark{{Resource: resource.Key(arn), Setting: kind.Setting{Field: SpellingMark, Value: change.ValueOf(name)}}}
	}
	return nil
}

func marksScanned(r *cloudtrail.Record) []kind.Mark {
	marks := marksSpelling(r.Param("Arn"))
	if profiles := r.Params.Key("InstanceProfileList"); profiles.Exists() {
		marks = append(marks, kind.Mark{Resource: resource.Key(r.Param("Arn")), Setting: kind.Setting{Field: ProfilesMark, Value: change.SetOfItems(profiles)}})
	}
	return marks
}
