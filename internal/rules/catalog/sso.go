package catalog

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
)

// Identity Center applies its edits to IAM as a service, so only its own records show who made them.

var (
	sessionDuration  = param("sessionDuration")
	customerPolicies = group("customerPolicies", asPresence)
	inlinePolicy     = field("inlinePolicy", asPolicy)
	assignments      = group("assignments", asPresence)
)

var permissionSet = &Kind{
	Key: "sso:permissionSet/*",
	On: (&Locator{
		Noun: "permission set", Find: byParam("permissionSetArn"),
		Label: func(name string) string { return "permission set " + resource.Name(name) },
	}).orResponse("permissionSet.permissionSetArn"),
	Calls: []Rule{
		{Name: "CreatePermissionSet", Life: Creates, Says: "create {it}, named {name}", Severity: change.Medium, Sets: []Field{param("name"), sessionDuration}, Names: byName},
		{Name: "UpdatePermissionSet", Says: "update {it}: {diff}", Severity: change.Low, Sets: []Field{description, sessionDuration, param("relayState")}},
		{Name: "DeletePermissionSet", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
		{Name: "ProvisionPermissionSet", Says: "apply {it} to {targetId|all its accounts}", Severity: change.Info},
		{
			Name: "AttachManagedPolicyToPermissionSet", Says: "attach {managedPolicyArn|a policy} to {it}", Severity: change.Medium,
			Sets: []Field{attachedPolicies.memberIs("managedPolicyArn", change.True).checked(attachesAdmin)},
		},
		{
			Name: "DetachManagedPolicyFromPermissionSet", Says: "detach {managedPolicyArn|a policy} from {it}", Severity: change.Medium,
			Sets: []Field{attachedPolicies.memberIs("managedPolicyArn", change.Absent)},
		},
		{
			Name: "AttachCustomerManagedPolicyReferenceToPermissionSet", Says: "attach policy {customerManagedPolicyReference.name} to {it}", Severity: change.Medium,
			Sets: []Field{customerPolicies.memberIs("customerManagedPolicyReference.name", change.True)},
		},
		{
			Name: "DetachCustomerManagedPolicyReferenceFromPermissionSet", Says: "detach policy {customerManagedPolicyReference.name} from {it}", Severity: change.Medium,
			Sets: []Field{customerPolicies.memberIs("customerManagedPolicyReference.name", change.Absent)},
		},
		{
			Name: "PutInlinePolicyToPermissionSet", Says: "replace the inline policy of {it}", Severity: change.Medium,
			Sets: []Field{inlinePolicy.checked(permissionChecks...)},
		},
		{
			Name: "DeleteInlinePolicyFromPermissionSet", Says: "delete the inline policy of {it}", Severity: change.Medium,
			Sets: []Field{inlinePolicy.is(change.Absent).checked(permissionChecks...)},
		},
		{Name: "PutPermissionsBoundaryToPermissionSet", Says: "set the boundary of {it}: {diff}", Severity: change.Medium, Sets: []Field{boundary.checked(liftsBoundary)}},
		{
			Name: "DeletePermissionsBoundaryFromPermissionSet", Says: "remove the permissions boundary of {it}", Severity: change.High, Techniques: addsRoles,
			Sets: []Field{boundary.is(change.Absent)},
		},
		{
			Name: "CreateAccountAssignment", Says: "give {principalType} {principalId} {it} in account {targetId}", Severity: change.Medium, Techniques: addsRoles,
			Sets: assignment(change.True),
			Checks: []Check{{When: "the set is known to hold an admin or wildcard grant, or a way to escalate", Severity: change.High, Test: func(c *Call) string {
				return heldPower(c, c.Before)
			}}},
		},
		{Name: "DeleteAccountAssignment", Says: "take {it} in account {targetId} from {principalType} {principalId}", Severity: change.Medium, Sets: assignment(change.Absent)},
	},
}

func assignment(v change.Value) []Field {
	return []Field{assignments.readBy(func(r *cloudtrail.Record) []Setting {
		if r.Param("principalId") == "" {
			return nil
		}
		return []Setting{{Field: assignments.of(r.Param("targetId") + "/" + r.Param("principalType") + "/" + r.Param("principalId")), Value: v}}
	})}
}
