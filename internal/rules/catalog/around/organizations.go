package around

import (
	"cmp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// inOrganization locates by an id alone, since calls do not give the organization's.
func inOrganization(noun, prefix, answered string, params ...string) *kind.Locator {
	return &kind.Locator{Noun: noun, Label: kind.Labelled(noun), Find: func(r *cloudtrail.Record) string {
		id := cmp.Or(r.Param(params...), r.Response.Get(answered).String())
		return text.When(id != "", r.ARN("organizations", prefix+id))
	}}
}

var (
	guardContent = kind.FieldOf("content", kind.AsPolicy).InTerraform("content").RestoredBy("organizations update-policy --policy-id {name} --content {policy}")
	guardTargets = kind.GroupOf("targets", kind.AsPresence).Restored(kind.Restore{
		Set:   "organizations attach-policy --policy-id {name} --target-id {member}",
		Unset: "organizations detach-policy --policy-id {name} --target-id {member}", Toggles: true,
	})
	guardType = kind.FieldOf("type", kind.AsText)
	delegated = kind.GroupOf("delegated", kind.AsPresence)
	parent    = kind.FieldOf("parent", kind.AsText)
)

// isGuardRail reports whether a policy may be one that limits access. Others set tags, backups and the like.
func isGuardRail(c *kind.Call) bool {
	kind := cmp.Or(c.Response.Get("policy.policySummary.type").String(), c.Before.Get(guardType.Name).JSON().String())
	return kind == "" || strings.HasSuffix(kind, "_CONTROL_POLICY")
}

var loosened = kind.FieldCheck{When: "a control policy is loosened, or its earlier content is unknown", Severity: change.High, OfWrite: true, Test: func(c *kind.Call, d change.Delta) string {
	before, after := policy.Of(d.Before), policy.Of(d.After)
	switch {
	case !isGuardRail(c):
		return ""
	case !d.Before.Known():
		return "its earlier content is unknown, so it may be looser"
	}
	dropped := text.Listed("no longer denies", iam.Uncovered(before.Denials(), after.Denials()))
	return cmp.Or(text.Either(dropped, text.Listed("allows", iam.Uncovered(after.Grants(), before.Grants()))), text.When(!after.KeepsDenials(before), "a Deny may be narrower"))
}}

var organizationPolicy = &kind.Kind{
	Key:    "organizations:policy/*",
	On:     inOrganization("organization policy", "policy/", "policy.policySummary.id", "policyId"),
	Fields: []kind.Field{guardContent, guardTargets},
	Live: &kind.Live{
		Under: "Policy", ARN: "PolicySummary.Arn", With: "Targets",
		Actions: []string{"organizations:ListPolicies", "organizations:DescribePolicy", "organizations:ListTargetsForPolicy"},
		Sets:    []kind.Field{guardContent, guardType.At("PolicySummary.Type"), guardTargets.Items("Targets", "TargetId", "").AllAt("Targets")},
		// Organizations attaches its own to each new account and unit.
		ByAWS: func(content laxjson.Value) bool { return content.Get("PolicySummary.AwsManaged").True() },
	},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_organizations_policy", "organizations:policy/{id}", "{name}"),
		kind.Part("aws_organizations_policy_attachment", "organizations:policy/{policy_id}", "{member}:{name}", guardTargets.MemberInTerraform("{target_id}", "target_id")),
	},
	Calls: kind.InFamily(config.Organizations,
		kind.Rule{Name: "CreatePolicy", Life: kind.Creates, Says: "create {it}, named {name}", Severity: change.Low, Sets: []kind.Field{guardType, guardContent}, Names: kind.ByName},
		kind.Rule{Name: "UpdatePolicy", Says: "update {it}", Severity: change.Medium, Sets: []kind.Field{guardContent.Checked(loosened)}, Names: kind.ByName},
		kind.Rule{Name: "DeletePolicy", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		kind.Rule{Name: "AttachPolicy", Says: "attach {it} to {targetId}", Severity: change.Medium, Sets: []kind.Field{guardTargets.MemberIs("targetId", change.True)}},
		kind.Rule{
			Name: "DetachPolicy", Says: "detach {it} from {targetId}", Severity: change.Medium, Sets: []kind.Field{guardTargets.MemberIs("targetId", change.Absent)},
			Checks: []kind.Check{{When: "it may be a service or resource control policy", Severity: change.High, Test: func(c *kind.Call) string {
				return text.When(isGuardRail(c), "its limits no longer hold there")
			}}},
		},
	),
}

var callersAccount = &kind.Locator{Noun: "account", Label: kind.Labelled("account"), Find: func(r *cloudtrail.Record) string {
	return r.ARN("organizations", "account/"+r.Account)
}}

var memberAccount = &kind.Kind{
	Key: "organizations:account/*",
	Live: &kind.Live{
		Under: "Accounts", ARN: "Arn", Actions: []string{"organizations:DescribeOrganization", "organizations:ListAccounts", "organizations:ListParents"},
		Sets: []kind.Field{parent.Computed(listedParent)}, Marks: marksAccount,
	},
	On: inOrganization("account", "account/", "createAccountStatus.accountId", "accountId"),
	Calls: kind.InFamily(config.Organizations,
		kind.Rule{Name: "MoveAccount", Says: "move {it} from {sourceParentId} to {destinationParentId}", Severity: change.Medium, Sets: []kind.Field{parent.ReadBy(func(r *cloudtrail.Record) []kind.Setting {
			return []kind.Setting{{Field: parent.Name, Value: kind.ValueOf(r.Params.Key("destinationParentId")), Was: kind.ValueOf(r.Params.Key("sourceParentId"))}}
		})}},
		kind.Rule{Name: "LeaveOrganization", On: callersAccount, Says: "take {it} out of its organization", Severity: change.High, Techniques: kind.BlindsLogs},
		kind.Rule{Name: "RemoveAccountFromOrganization", Says: "remove {it} from the organization", Severity: change.High, Techniques: kind.BlindsLogs},
		kind.Rule{Name: "CloseAccount", Says: "close {it}", Severity: change.High},
		kind.Rule{
			Name: "RegisterDelegatedAdministrator", Says: "make {it} an administrator of {servicePrincipal}", Severity: change.High,
			Sets: []kind.Field{delegated.MemberIs("servicePrincipal", change.True)},
		},
		kind.Rule{
			Name: "DeregisterDelegatedAdministrator", Says: "stop {it} administering {servicePrincipal}", Severity: change.Medium,
			Sets: []kind.Field{delegated.MemberIs("servicePrincipal", change.Absent)},
		},
	),
}

var (
	policyTypes     = kind.GroupOf("policyTypes", kind.AsPresence)
	trustedServices = kind.GroupOf("services", kind.AsPresence)
)

var organization = &kind.Kind{
	Key: "organizations:organization",
	On:  kind.OfRegion("the organization", "organizations", "organization"),
	Calls: kind.InFamily(config.Organizations,
		kind.Rule{Name: "EnablePolicyType", Says: "enable {policyType} in {it}", Severity: change.Low, Sets: []kind.Field{policyTypes.MemberIs("policyType", change.True)}},
		kind.Rule{
			Name: "DisablePolicyType", Says: "disable {policyType} in {it}", Severity: change.Medium, Sets: []kind.Field{policyTypes.MemberIs("policyType", change.Absent)},
			Checks: []kind.Check{{When: "it is a type of control policy", Severity: change.High, Test: func(c *kind.Call) string {
				return text.When(strings.HasSuffix(c.Param("policyType"), "_CONTROL_POLICY"), "every such policy is detached")
			}}},
		},
		kind.Rule{Name: "EnableAWSServiceAccess", Says: "let {servicePrincipal} act across {it}", Severity: change.Medium, Sets: []kind.Field{trustedServices.MemberIs("servicePrincipal", change.True)}},
		kind.Rule{
			Name: "DisableAWSServiceAccess", Says: "stop {servicePrincipal} acting across {it}", Severity: change.Medium,
			Sets: []kind.Field{trustedServices.MemberIs("servicePrincipal", change.Absent)},
			Checks: []kind.Check{{When: "it is CloudTrail", Severity: change.High, Techniques: kind.BlindsLogs, Test: func(c *kind.Call) string {
				return text.When(c.Param("servicePrincipal") == "cloudtrail.amazonaws.com", "organization trails stop logging its members")
			}}},
		},
	),
}

// What a scan shows of an account in an organization.
const (
	// PathMark has the ids from the organization's down to its own: "o-1/r-1/ou-1/111122223333/".
	PathMark = "(path)"
	// NameMark has its name, and ActiveMark says whether it is open.
	NameMark   = "(name)"
	ActiveMark = "(active)"
)

func pathOf(r *cloudtrail.Record) string { return cmp.Or(r.Params.Key("Paths").Strings()...) }

func listedParent(r *cloudtrail.Record) change.Value {
	if ids := strings.Split(strings.Trim(pathOf(r), "/"), "/"); len(ids) > 2 {
		return change.ValueOf(ids[len(ids)-2])
	}
	return ""
}

func marksAccount(r *cloudtrail.Record) (marks []kind.Mark) {
	mark := func(field string, value any) {
		marks = append(marks, kind.Mark{Resource: resource.Key(r.Param("Arn")), Setting: kind.Setting{Field: field, Value: change.ValueOf(value)}})
	}
	mark(NameMark, r.Param("Name"))
	mark(ActiveMark, r.Param("State", "Status") == "ACTIVE")
	if pathOf(r) != "" {
		mark(PathMark, pathOf(r))
	}
	return marks
}
