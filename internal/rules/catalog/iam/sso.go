package iam

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// Identity Center applies its edits to IAM as a service, so only its own records show who made them.

var (
	sessionDuration  = kind.Param("sessionDuration")
	customerPolicies = kind.GroupOf("customerPolicies", kind.AsPresence)
	inlinePolicy     = kind.FieldOf("inlinePolicy", kind.AsPolicy)
	assignments      = kind.GroupOf("assignments", kind.AsPresence)
)

var permissionSet = &kind.Kind{
	Key:      "sso:permissionSet/*",
	Harmless: []string{"instancearn", "targettype"},
	Live: &kind.Live{
		Under: "PermissionSet", ARN: "PermissionSetArn", With: "AccountAssignments",
		Actions: []string{"sso:ListInstances", "sso:ListPermissionSets", "sso:DescribePermissionSet", "sso:ListAccountsForProvisionedPermissionSet", "sso:ListAccountAssignments"},
		// Assignments are listed account by account, so only a scan of AWS knows that it has them all.
		Sets: []kind.Field{kind.Param("name"), sessionDuration, assignments.ReadBy(listedAssignments).WholeIf("OfEveryAccount")},
	},
	On: (&kind.Locator{
		Noun: "permission set", Find: kind.ByParam("permissionSetArn"),
		Label: func(name string) string { return "permission set " + resource.Name(name) },
	}).OrResponse("permissionSet.permissionSetArn"),
	Calls: []kind.Rule{
		{Name: "CreatePermissionSet", Life: kind.Creates, Says: "create {it}, named {name}", Severity: change.Medium, Sets: []kind.Field{kind.Param("name"), sessionDuration}, Names: kind.ByName},
		{Name: "UpdatePermissionSet", Says: "update {it}: {diff}", Severity: change.Low, Sets: []kind.Field{description, sessionDuration, kind.Param("relayState")}},
		{Name: "DeletePermissionSet", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{Name: "ProvisionPermissionSet", Says: "apply {it} to {targetId|all its accounts}", Severity: change.Info},
		{
			Name: "AttachManagedPolicyToPermissionSet", Says: "attach {managedPolicyArn|a policy} to {it}", Severity: change.Medium,
			Sets: []kind.Field{AttachedPolicies.MemberIs("managedPolicyArn", change.True).Checked(attachesAdmin)},
		},
		{
			Name: "DetachManagedPolicyFromPermissionSet", Says: "detach {managedPolicyArn|a policy} from {it}", Severity: change.Medium,
			Sets: []kind.Field{AttachedPolicies.MemberIs("managedPolicyArn", change.Absent)},
		},
		{
			Name: "AttachCustomerManagedPolicyReferenceToPermissionSet", Says: "attach policy {customerManagedPolicyReference.name} to {it}", Severity: change.Medium,
			Sets: []kind.Field{customerPolicies.MemberIs("customerManagedPolicyReference.name", change.True)},
		},
		{
			Name: "DetachCustomerManagedPolicyReferenceFromPermissionSet", Says: "detach policy {customerManagedPolicyReference.name} from {it}", Severity: change.Medium,
			Sets: []kind.Field{customerPolicies.MemberIs("customerManagedPolicyReference.name", change.Absent)},
		},
		{
			Name: "PutInlinePolicyToPermissionSet", Says: "replace the inline policy of {it}", Severity: change.Medium,
			Sets: []kind.Field{inlinePolicy.Checked(permissionChecks...)},
		},
		{
			Name: "DeleteInlinePolicyFromPermissionSet", Says: "delete the inline policy of {it}", Severity: change.Medium,
			Sets: []kind.Field{inlinePolicy.Is(change.Absent).Checked(permissionChecks...)},
		},
		{Name: "PutPermissionsBoundaryToPermissionSet", Says: "set the boundary of {it}: {diff}", Severity: change.Medium, Sets: []kind.Field{Boundary.Checked(liftsBoundary)}},
		{
			Name: "DeletePermissionsBoundaryFromPermissionSet", Says: "remove the permissions boundary of {it}", Severity: change.High, Techniques: kind.AddsRoles,
			Sets: []kind.Field{Boundary.Is(change.Absent)},
		},
		{
			Name: "CreateAccountAssignment", Says: "give {principalType} {principalId} {it} in account {targetId}", Severity: change.Medium, Techniques: kind.AddsRoles,
			Sets: assignment(change.True),
			Checks: []kind.Check{{When: "the set is known to hold an admin or wildcard grant, or a way to escalate", Severity: change.High, Test: func(c *kind.Call) string {
				return heldPower(c, c.Before)
			}}},
		},
		{Name: "DeleteAccountAssignment", Says: "take {it} in account {targetId} from {principalType} {principalId}", Severity: change.Medium, Sets: assignment(change.Absent)},
	},
}

func assignment(v change.Value) []kind.Field {
	return []kind.Field{assignments.ReadBy(func(r *cloudtrail.Record) []kind.Setting {
		if r.Param("principalId") == "" {
			return nil
		}
		return []kind.Setting{{Field: assignments.Of(r.Param("targetId") + "/" + r.Param("principalType") + "/" + r.Param("principalId")), Value: v}}
	})}
}

func listedAssignments(r *cloudtrail.Record) (settings []kind.Setting) {
	for _, a := range r.Params.Key("AccountAssignments").Items() {
		name := a.Key("AccountId").String() + "/" + a.Key("PrincipalType").String() + "/" + a.Key("PrincipalId").String()
		settings = append(settings, kind.Setting{Field: assignments.Of(name), Value: change.True})
	}
	return settings
}
