package catalog

import (
	"cmp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/policy"
)

// inOrganization locates by an id alone, since calls do not give the organization's.
func inOrganization(noun, prefix, answered string, params ...string) *Locator {
	return &Locator{Noun: noun, Label: labelled(noun), Find: func(r *cloudtrail.Record) string {
		id := cmp.Or(r.Param(params...), r.Response.Get(answered).String())
		return text.When(id != "", r.ARN("organizations", prefix+id))
	}}
}

var (
	guardContent = field("content", asPolicy).terraform("content").restoredBy("organizations update-policy --policy-id {name} --content {policy}")
	guardTargets = group("targets", asPresence).restored(Restore{
		Set:   "organizations attach-policy --policy-id {name} --target-id {member}",
		Unset: "organizations detach-policy --policy-id {name} --target-id {member}", Toggles: true,
	})
	guardType = field("type", asText)
	delegated = group("delegated", asPresence)
	parent    = field("parent", asText)
)

// isGuardRail reports whether a policy may be one that limits access. Others set tags, backups and the like.
func isGuardRail(c *Call) bool {
	kind := cmp.Or(c.Response.Get("policy.policySummary.type").String(), c.Before.Get(guardType.Name).JSON().String())
	return kind == "" || strings.HasSuffix(kind, "_CONTROL_POLICY")
}

var loosened = FieldCheck{When: "a control policy is loosened, or its earlier content is unknown", Severity: change.High, OfWrite: true, Test: func(c *Call, d change.Delta) string {
	before, after := policy.Of(d.Before), policy.Of(d.After)
	switch {
	case !isGuardRail(c):
		return ""
	case !d.Before.Known():
		return "its earlier content is unknown, so it may be looser"
	}
	dropped := listed("no longer denies", uncovered(before.Denials(), after.Denials()))
	return cmp.Or(either(dropped, listed("allows", uncovered(after.Grants(), before.Grants()))), text.When(!after.KeepsDenials(before), "a Deny may be narrower"))
}}

var organizationPolicy = &Kind{
	Key:    "organizations:policy/*",
	On:     inOrganization("organization policy", "policy/", "policy.policySummary.id", "policyId"),
	Fields: []Field{guardContent, guardTargets},
	Terraform: []TerraformType{
		whole("aws_organizations_policy", "organizations:policy/{id}", "{name}"),
		part("aws_organizations_policy_attachment", "organizations:policy/{policy_id}", "{member}:{name}", guardTargets.terraformMember("{target_id}", "target_id")),
	},
	Calls: inFamily(config.Organizations,
		Rule{Name: "CreatePolicy", Life: Creates, Says: "create {it}, named {name}", Severity: change.Low, Sets: []Field{guardType, guardContent}, Names: byName},
		Rule{Name: "UpdatePolicy", Says: "update {it}", Severity: change.Medium, Sets: []Field{guardContent.checked(loosened)}, Names: byName},
		Rule{Name: "DeletePolicy", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
		Rule{Name: "AttachPolicy", Says: "attach {it} to {targetId}", Severity: change.Medium, Sets: []Field{guardTargets.memberIs("targetId", change.True)}},
		Rule{
			Name: "DetachPolicy", Says: "detach {it} from {targetId}", Severity: change.Medium, Sets: []Field{guardTargets.memberIs("targetId", change.Absent)},
			Checks: []Check{{When: "it may be a service or resource control policy", Severity: change.High, Test: func(c *Call) string {
				return text.When(isGuardRail(c), "its limits no longer hold there")
			}}},
		},
	),
}

var callersAccount = &Locator{Noun: "account", Label: labelled("account"), Find: func(r *cloudtrail.Record) string {
	return r.ARN("organizations", "account/"+r.Account)
}}

var memberAccount = &Kind{
	Key: "organizations:account/*",
	On:  inOrganization("account", "account/", "createAccountStatus.accountId", "accountId"),
	Calls: inFamily(config.Organizations,
		Rule{Name: "MoveAccount", Says: "move {it} from {sourceParentId} to {destinationParentId}", Severity: change.Medium, Sets: []Field{parent.readBy(func(r *cloudtrail.Record) []Setting {
			return []Setting{{Field: parent.Name, Value: valueOf(r.Params.Key("destinationParentId")), Was: valueOf(r.Params.Key("sourceParentId"))}}
		})}},
		Rule{Name: "LeaveOrganization", On: callersAccount, Says: "take {it} out of its organization", Severity: change.High, Techniques: blindsLogs},
		Rule{Name: "RemoveAccountFromOrganization", Says: "remove {it} from the organization", Severity: change.High, Techniques: blindsLogs},
		Rule{Name: "CloseAccount", Says: "close {it}", Severity: change.High},
		Rule{
			Name: "RegisterDelegatedAdministrator", Says: "make {it} an administrator of {servicePrincipal}", Severity: change.High,
			Sets: []Field{delegated.memberIs("servicePrincipal", change.True)},
		},
		Rule{
			Name: "DeregisterDelegatedAdministrator", Says: "stop {it} administering {servicePrincipal}", Severity: change.Medium,
			Sets: []Field{delegated.memberIs("servicePrincipal", change.Absent)},
		},
	),
}

var (
	policyTypes     = group("policyTypes", asPresence)
	trustedServices = group("services", asPresence)
)

var organization = &Kind{
	Key: "organizations:organization",
	On:  ofRegion("the organization", "organizations", "organization"),
	Calls: inFamily(config.Organizations,
		Rule{Name: "EnablePolicyType", Says: "enable {policyType} in {it}", Severity: change.Low, Sets: []Field{policyTypes.memberIs("policyType", change.True)}},
		Rule{
			Name: "DisablePolicyType", Says: "disable {policyType} in {it}", Severity: change.Medium, Sets: []Field{policyTypes.memberIs("policyType", change.Absent)},
			Checks: []Check{{When: "it is a type of control policy", Severity: change.High, Test: func(c *Call) string {
				return text.When(strings.HasSuffix(c.Param("policyType"), "_CONTROL_POLICY"), "every such policy is detached")
			}}},
		},
		Rule{Name: "EnableAWSServiceAccess", Says: "let {servicePrincipal} act across {it}", Severity: change.Medium, Sets: []Field{trustedServices.memberIs("servicePrincipal", change.True)}},
		Rule{
			Name: "DisableAWSServiceAccess", Says: "stop {servicePrincipal} acting across {it}", Severity: change.Medium,
			Sets: []Field{trustedServices.memberIs("servicePrincipal", change.Absent)},
			Checks: []Check{{When: "it is CloudTrail", Severity: change.High, Techniques: blindsLogs, Test: func(c *Call) string {
				return text.When(c.Param("servicePrincipal") == "cloudtrail.amazonaws.com", "organization trails stop logging its members")
			}}},
		},
	),
}
