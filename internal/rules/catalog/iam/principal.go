package iam

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

// principal is "role", "user" or "group". IAM and Terraform treat the three alike but for that word.
type principal string

// command fills the * of an IAM command's name, and names the principal to it.
func (p principal) command(name string) string {
	return "iam " + strings.Replace(name, "*", string(p), 1) + " --" + string(p) + "-name {name}"
}

func (p principal) tags() kind.Field { return iamTags(string(p), "--"+string(p)+"-name {name}") }

func (p principal) boundary() kind.Field {
	return Boundary.Restored(kind.Restore{Set: p.command("put-*-permissions-boundary") + " --permissions-boundary {value}", Unset: p.command("delete-*-permissions-boundary")})
}

func (p principal) attachedPolicies() kind.Field {
	const policyARN = " --policy-arn {member}"
	return AttachedPolicies.Restored(kind.Restore{Set: p.command("attach-*-policy") + policyARN, Unset: p.command("detach-*-policy") + policyARN, Toggles: true})
}

func (p principal) inlinePolicies() kind.Field {
	const name = " --policy-name {member}"
	return InlinePolicies.Restored(kind.Restore{Set: p.command("put-*-policy") + name + " --policy-document {policy}", Unset: p.command("delete-*-policy") + name})
}

// policyTypes are the Terraform types that manage its policies.
func (p principal) policyTypes() []kind.TerraformType {
	noun := string(p)
	prefix := "aws_iam_" + noun
	keyIn := func(attr string) string { return "iam:" + noun + "/{" + attr + "}" }
	attachment := AttachedPolicies.MemberInTerraform("{policy_arn}", "policy_arn")
	return []kind.TerraformType{
		kind.Part(prefix+"_policy_attachment", keyIn(noun), "{name}/{member}", attachment),
		kind.Part("aws_iam_policy_attachment", keyIn(noun+"s"), "", attachment),
		kind.Part(prefix+"_policy_attachments_exclusive", keyIn(noun+"_name"), "", AttachedPolicies.MembersInTerraform("policy_arns", kind.Flags)),
		kind.Part(prefix+"_policy", keyIn(noun), "{name}:{member}", InlinePolicies.MemberInTerraform("{name}", "policy")),
		// An exclusive list of names removes other policies, and says nothing of their documents.
		kind.Part(prefix+"_policies_exclusive", keyIn(noun+"_name"), "", InlinePolicies.MembersInTerraform("policy_names", kind.NamesOnly)),
	}
}

// permissionRules are the four calls that attach, detach, put and delete the policies of a role, user or group.
func permissionRules(holder string) []kind.Rule {
	attached := func(v change.Value) []kind.Field {
		return []kind.Field{AttachedPolicies.MemberIs("policyArn", v).Checked(attachesAdmin, quarantines, attachesPower)}
	}
	inline := func(f kind.Field) []kind.Field {
		return []kind.Field{f.Checked(slices.Insert(slices.Clone(permissionChecks), 1, quarantines)...)}
	}
	return []kind.Rule{
		{Name: "Attach" + holder + "Policy", Says: "attach {policyArn|a policy} to {it}", Severity: change.Medium, Sets: attached(change.True), Checks: altersTrustedPrincipal},
		{Name: "Detach" + holder + "Policy", Says: "detach {policyArn|a policy} from {it}", Severity: change.Medium, Sets: attached(change.Absent), Checks: altersTrustedPrincipal},
		{Name: "Put" + holder + "Policy", Says: "put inline policy {policyName} on {it}", Severity: change.Medium, Sets: inline(InlinePolicies.MemberAt("policyName", InlinePolicies.ValueAt("policyDocument"))), Checks: altersTrustedPrincipal},
		{Name: "Delete" + holder + "Policy", Says: "delete inline policy {policyName} of {it}", Severity: change.Medium, Sets: inline(InlinePolicies.MemberIs("policyName", change.Absent)), Checks: altersTrustedPrincipal},
	}
}

func boundaryRules(holder string) []kind.Rule {
	return []kind.Rule{
		{
			Name: "Put" + holder + "PermissionsBoundary", Says: "set the boundary of {it} to {permissionsBoundary}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []kind.Field{Boundary.Checked(liftsBoundary)},
		},
		{
			Name: "Delete" + holder + "PermissionsBoundary", Says: "remove the permissions boundary of {it}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []kind.Field{Boundary.Is(change.Absent).Checked(liftsBoundary)},
		},
	}
}

func (p principal) lifecycle(needs ...kind.Option) kind.Lifecycle {
	return kind.Lifecycle{Delete: p.command("delete-*"), Holds: true, Create: p.command("create-*"), Needs: needs, Takes: takesPath, Reserved: reservedRoles}
}

var reservedRoles = map[string]kind.Lifecycle{
	"*:role/awsservicerolefor*": {Delete: "iam delete-service-linked-role --role-name {name}"},
	"*:role/awsreservedsso_*":   {},
}

var takesPath = []kind.Option{{Field: iamPath.Name, Words: "--path {value}"}}

func (p principal) name() kind.Field {
	return iamName.RestoredBy(p.command("update-*") + " --new-" + string(p) + "-name {value}")
}
