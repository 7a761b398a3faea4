package iam

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

const ofUser principal = "user"

var userGroups = kind.GroupOf("groups", kind.AsPresence).Restored(kind.Restore{
	Set:     "iam add-user-to-group --user-name {name} --group-name {member}",
	Unset:   "iam remove-user-from-group --user-name {name} --group-name {member}",
	Toggles: true,
})

var user = &kind.Kind{
	Key:       "iam:user/*",
	Harmless:  ofACredential,
	Lifecycle: ofUser.lifecycle(),
	On:        namedUser,
	Fields:    []kind.Field{iamPath, ofUser.name(), ofUser.boundary(), ofUser.tags(), ofUser.attachedPolicies(), ofUser.inlinePolicies(), userGroups, accessKeys, consoleAccess},
	Terraform: slices.Concat([]kind.TerraformType{kind.Whole("aws_iam_user", "iam:user/{name}", "{name}")}, ofUser.policyTypes(), []kind.TerraformType{
		kind.Part("aws_iam_user_group_membership", "iam:user/{user}", "{name}/{member}", userGroups.MembersInTerraform("groups", kind.Flags).WhenUnlisted("")),
		kind.Part("aws_iam_group_membership", "iam:user/{users}", "", userGroups.MemberInTerraform("{group}", "group")),
		kind.Part("aws_iam_access_key", "iam:user/{user}", "{member}", accessKeys.MemberInTerraform("{id}", "status")),
		kind.Part("aws_iam_user_login_profile", "iam:user/{user}", "{name}", consoleAccess.InTerraform("user")),
	}),
	Live: &kind.Live{
		Under: "UserDetailList", Lists: true, ARN: "Arn", Marks: marksScanned, ID: "UserId", Created: "CreateDate", Actions: []string{readsIAM, "iam:ListAccessKeys", "iam:GetLoginProfile"},
		Sets: append(livePolicies("UserPolicyList"),
			iamPath, liveBoundary, liveTags, userGroups.Items("GroupList", "", "").AllAt("").Renamable(groupRenamed),
			accessKeys.Items("AccessKeyMetadata", "AccessKeyId", "Status").AllAt("AccessKeyMetadata"), consoleAccess.Computed(hasLoginProfile).Optional()),
	},
	Calls: slices.Concat(permissionRules("User"), boundaryRules("User"), kind.TagRules("User"), credentialRules, []kind.Rule{
		{
			Name: "CreateUser", Life: kind.Creates, Says: "create {it}", Severity: change.Medium, Techniques: kind.CreatesAccount, Marks: marksID(namedUser, "user.userId"), Checks: altersTrustedPrincipal,
			Sets: []kind.Field{iamName.At("userName").Unremarkable(), iamPath, Boundary, kind.Tags},
		},
		{Name: "DeleteUser", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium, Checks: altersTrustedPrincipal},
		{
			Name: "UpdateUser", Says: "rename {it}: {diff}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []kind.Field{iamName.At("newUserName"), iamPath.At("newPath")},
		},
		{
			Name: "AddUserToGroup", Says: "add {it} to group {groupName}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []kind.Field{userGroups.MemberIs("groupName", change.True).Checked(joinsPower)},
		},
		{
			Name: "RemoveUserFromGroup", Says: "remove {it} from group {groupName}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []kind.Field{userGroups.MemberIs("groupName", change.Absent)},
		},
	}),
}

func hasLoginProfile(r *cloudtrail.Record) change.Value {
	return map[change.Value]change.Value{change.True: change.True, change.False: change.Absent}[kind.ValueOf(r.Params.Key("HasLoginProfile"))]
}

// groupRenamed reports whether a user has only come to be listed under another name of one group.
func groupRenamed(c *kind.Call, d change.Delta) bool {
	wasCalled := func(group, former string) bool {
		return c.Related(resource.Key(c.ARN("iam", "group/"+group))).Get(kind.FormerName(former)) == change.True
	}
	name, _ := userGroups.Member(d.Field)
	listed := c.Params.Key("GroupList").Strings()
	if d.After == change.Absent {
		return slices.ContainsFunc(listed, func(group string) bool { return wasCalled(group, name) })
	}
	for field, value := range c.Before.All() {
		former, isGroup := userGroups.Member(field)
		if isGroup && value == change.True && len(text.Without([]string{former}, listed)) > 0 && wasCalled(name, former) {
			return true
		}
	}
	return false
}
