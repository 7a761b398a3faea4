package catalog

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
)

// principal is "role", "user" or "group". IAM and Terraform treat the three alike but for that word.
type principal string

// command fills the * of an IAM command's name, and names the principal to it.
func (p principal) command(name string) string {
	return "iam " + strings.Replace(name, "*", string(p), 1) + " --" + string(p) + "-name {name}"
}

func (p principal) tags() Field { return iamTags(string(p), "--"+string(p)+"-name {name}") }

func (p principal) boundary() Field {
	return boundary.restored(Restore{Set: p.command("put-*-permissions-boundary") + " --permissions-boundary {value}", Unset: p.command("delete-*-permissions-boundary")})
}

func (p principal) attachedPolicies() Field {
	const policyARN = " --policy-arn {member}"
	return attachedPolicies.restored(Restore{Set: p.command("attach-*-policy") + policyARN, Unset: p.command("detach-*-policy") + policyARN, Toggles: true})
}

func (p principal) inlinePolicies() Field {
	const name = " --policy-name {member}"
	return inlinePolicies.restored(Restore{Set: p.command("put-*-policy") + name + " --policy-document {policy}", Unset: p.command("delete-*-policy") + name})
}

// policyTypes are the Terraform types that manage its policies.
func (p principal) policyTypes() []TerraformType {
	noun := string(p)
	prefix := "aws_iam_" + noun
	keyIn := func(attr string) string { return "iam:" + noun + "/{" + attr + "}" }
	attachment := attachedPolicies.terraformMember("{policy_arn}", "policy_arn")
	return []TerraformType{
		part(prefix+"_policy_attachment", keyIn(noun), "{name}/{member}", attachment),
		part("aws_iam_policy_attachment", keyIn(noun+"s"), "", attachment),
		part(prefix+"_policy_attachments_exclusive", keyIn(noun+"_name"), "", attachedPolicies.terraformMembers("policy_arns", flags)),
		part(prefix+"_policy", keyIn(noun), "{name}:{member}", inlinePolicies.terraformMember("{name}", "policy")),
		// An exclusive list of names removes other policies, and says nothing of their documents.
		part(prefix+"_policies_exclusive", keyIn(noun+"_name"), "", inlinePolicies.terraformMembers("policy_names", namesOnly)),
	}
}

// permissionRules are the four calls that attach, detach, put and delete the policies of a role, user or group.
func permissionRules(kind string) []Rule {
	attached := func(v change.Value) []Field {
		return []Field{attachedPolicies.memberIs("policyArn", v).checked(attachesAdmin, quarantines, attachesPower)}
	}
	inline := func(f Field) []Field {
		return []Field{f.checked(slices.Insert(slices.Clone(permissionChecks), 1, quarantines)...)}
	}
	return []Rule{
		{Name: "Attach" + kind + "Policy", Says: "attach {policyArn|a policy} to {it}", Severity: change.Medium, Sets: attached(change.True), Checks: altersTrustedPrincipal},
		{Name: "Detach" + kind + "Policy", Says: "detach {policyArn|a policy} from {it}", Severity: change.Medium, Sets: attached(change.Absent), Checks: altersTrustedPrincipal},
		{Name: "Put" + kind + "Policy", Says: "put inline policy {policyName} on {it}", Severity: change.Medium, Sets: inline(inlinePolicies.member("policyName", inlinePolicies.valueAt("policyDocument"))), Checks: altersTrustedPrincipal},
		{Name: "Delete" + kind + "Policy", Says: "delete inline policy {policyName} of {it}", Severity: change.Medium, Sets: inline(inlinePolicies.memberIs("policyName", change.Absent)), Checks: altersTrustedPrincipal},
	}
}

func boundaryRules(kind string) []Rule {
	return []Rule{
		{
			Name: "Put" + kind + "PermissionsBoundary", Says: "set the boundary of {it} to {permissionsBoundary}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []Field{boundary.checked(liftsBoundary)},
		},
		{
			Name: "Delete" + kind + "PermissionsBoundary", Says: "remove the permissions boundary of {it}", Severity: change.Medium, Checks: altersTrustedPrincipal,
			Sets: []Field{boundary.is(change.Absent).checked(liftsBoundary)},
		},
	}
}
