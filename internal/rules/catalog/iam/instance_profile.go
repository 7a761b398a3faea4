package iam

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

var profileRoles = kind.GroupOf("roles", kind.AsPresence).MembersInTerraform("role", kind.Flags).Restored(kind.Restore{
	Set:     "iam add-role-to-instance-profile --instance-profile-name {name} --role-name {member}",
	Unset:   "iam remove-role-from-instance-profile --instance-profile-name {name} --role-name {member}",
	Toggles: true,
})

var instanceProfile = &kind.Kind{
	Key: "iam:instance-profile/*",
	Lifecycle: kind.Lifecycle{
		Delete: "iam delete-instance-profile --instance-profile-name {name}", Holds: true,
		Create: "iam create-instance-profile --instance-profile-name {name}", Takes: takesPath,
	},
	On:     namedProfile,
	Fields: []kind.Field{iamPath, kind.Tags, profileRoles},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_iam_instance_profile", "iam:instance-profile/{name}", "{name}"),
	},
	Live: &kind.Live{
		Under: "InstanceProfiles", Lists: true, ARN: "Arn", ID: "InstanceProfileId", Created: "CreateDate", Actions: []string{"iam:ListInstanceProfiles"},
		Sets: []kind.Field{iamPath, kind.Tags.AllAt("Tags"), profileRoles.Items("Roles", "RoleName", "").AllAt("")},
	},
	Calls: slices.Concat(kind.TagRules("InstanceProfile"), []kind.Rule{
		{Name: "CreateInstanceProfile", Life: kind.Creates, Says: "create {it}", Severity: change.Low, Sets: []kind.Field{iamPath, kind.Tags}},
		{Name: "DeleteInstanceProfile", Life: kind.Deletes, Says: "delete {it}", Severity: change.Low},
		{
			Name: "AddRoleToInstanceProfile", Says: "add role {roleName} to {it}", Severity: change.Medium,
			Sets: []kind.Field{profileRoles.MemberIs("roleName", change.True)},
		},
		{
			Name: "RemoveRoleFromInstanceProfile", Says: "remove role {roleName} from {it}", Severity: change.Medium,
			Sets: []kind.Field{profileRoles.MemberIs("roleName", change.Absent)},
		},
	}),
}
