package iam

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

const ofGroup principal = "group"

var iamGroup = &kind.Kind{
	Key:       "iam:group/*",
	Lifecycle: ofGroup.lifecycle(),
	On:        namedGroup,
	Fields:    []kind.Field{iamPath, ofGroup.name(), ofGroup.attachedPolicies(), ofGroup.inlinePolicies()},
	Terraform: slices.Concat([]kind.TerraformType{kind.Whole("aws_iam_group", "iam:group/{name}", "{name}")}, ofGroup.policyTypes()),
	Live: &kind.Live{
		Under: "GroupDetailList", Lists: true, ARN: "Arn", Marks: marksScanned, ID: "GroupId", Created: "CreateDate", Actions: []string{readsIAM},
		Sets: append(livePolicies("GroupPolicyList"), iamPath),
	},
	Calls: slices.Concat(permissionRules("Group"), []kind.Rule{
		{Name: "CreateGroup", Life: kind.Creates, Says: "create {it}", Severity: change.Low, Marks: marksID(namedGroup, "group.groupId"), Sets: []kind.Field{iamName.At("groupName").Unremarkable(), iamPath}},
		{Name: "DeleteGroup", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{Name: "UpdateGroup", Says: "rename {it}: {diff}", Severity: change.Low, Sets: []kind.Field{iamName.At("newGroupName"), iamPath.At("newPath")}},
	}),
}
