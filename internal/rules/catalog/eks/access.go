package eks

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/kind"
)

const (
	onEntry          = " --cluster-name {cluster} --principal-arn {principal} "
	entryInTerraform = "eks:access-entry/{cluster_name}/{principal_arn}"
)

var (
	// EKS makes up a user name for an entry that is given none.
	accessSettings = kind.RestoredWith("eks update-access-entry"+onEntry,
		kind.OptionOf{Field: kind.FieldOf("username", kind.AsText).InTerraform("user_name").Mirrored(), Words: "--username {value}", Default: change.Absent},
		kind.OptionOf{Field: kind.FieldOf("kubernetesGroups", kind.AsSet).Checked(groupChecks...).InTerraform("kubernetes_groups").Mirrored(), Words: "--kubernetes-groups {json}", Default: "[]"})
	entryType = kind.FieldOf("type", kind.AsText).InTerraform("type")
	// AccessPolicies has the scope of each policy of an access entry.
	AccessPolicies = kind.GroupOf("accessPolicies", kind.Form{API: accessScope, Terraform: accessScope}).Restored(kind.Restore{
		Set:   "eks associate-access-policy" + onEntry + "--policy-arn {member} --access-scope {scope}",
		Unset: "eks disassociate-access-policy" + onEntry + "--policy-arn {member}",
	})
)

// AccessEntry lets an IAM principal into a cluster.
var AccessEntry = &kind.Kind{
	Key: "eks:access-entry/*",
	Lifecycle: kind.Lifecycle{
		Delete: "eks delete-access-entry" + onEntry, Create: "eks create-access-entry" + onEntry,
		Takes: append([]kind.Option{{Field: entryType.Name, Words: "--type {value}"}}, accessSettings[0].Restore.Options...),
	},
	Parent:   cluster,
	On:       namedAccessEntry,
	Harmless: []string{"accessscope.*"}, // Every type besides "namespace" means the same.
	Fields:   slices.Concat([]kind.Field{eksTags}, accessSettings, []kind.Field{entryType, AccessPolicies}),
	Terraform: []kind.TerraformType{
		kind.Whole("aws_eks_access_entry", entryInTerraform, "{cluster}:{principal}"),
		kind.Part("aws_eks_access_policy_association", entryInTerraform, "{cluster}#{principal}#{member}", AccessPolicies.MemberInTerraform("{policy_arn}", "access_scope")),
	},
	Live: &kind.Live{
		Under: "accessEntry", ARN: "accessEntryArn", Created: "createdAt", Expected: comesWithEntries, With: "associatedAccessPolicies", On: []string{"clusterName", "principalArn"}, Noise: []string{"modifiedAt"},
		Actions: []string{"eks:ListAccessEntries", "eks:DescribeAccessEntry", "eks:ListAssociatedAccessPolicies"},
		Sets: append(slices.Clip(accessSettings),
			liveEKSTags, entryType, AccessPolicies.Items("associatedAccessPolicies", "policyArn", "accessScope").AllAt("associatedAccessPolicies")),
		// EKS lets in the roles of node groups and Fargate profiles, and its own.
		ByAWS: func(entry laxjson.Value) bool {
			return glob.Any([]string{"EC2*", "FARGATE*"}, entry.Key("type").String()) || strings.Contains(entry.Key("principalArn").String(), ":role/aws-service-role/")
		},
	},
	Calls: []kind.Rule{
		{
			Name: "CreateAccessEntry", Life: kind.Creates, Says: "let {principalArn|a principal} into {cluster}", Severity: change.Medium,
			Sets: append(slices.Clip(accessSettings), entryType, kind.Tags),
			Checks: []kind.Check{{When: "the principal is in another account", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(c *kind.Call) string {
				account := resource.Account(c.Param("principalArn"))
				return text.When(account != "" && account != c.Account, "it is in account "+account)
			}}},
		},
		{Name: "UpdateAccessEntry", Says: "update {it}: {diff}", Severity: change.Medium, Sets: accessSettings},
		{Name: "DeleteAccessEntry", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{
			Name: "AssociateAccessPolicy", Says: "give {principalArn|a principal} {policyArn|a policy} in {cluster}", Severity: change.Medium,
			Sets: []kind.Field{AccessPolicies.MemberAt("policyArn", AccessPolicies.ValueAt("accessScope")).Checked(
				kind.FieldCheck{When: "it is an admin policy", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(_ *kind.Call, d change.Delta) string {
					return text.When(strings.HasSuffix(d.Field, "AdminPolicy"), "admin of "+ScopeWords(d.After))
				}},
				kind.FieldCheck{When: "it can run pods or read Secrets in kube-system", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: reachesKubeSystem},
				kind.FieldCheck{Test: func(_ *kind.Call, d change.Delta) string { return "over " + ScopeWords(d.After) }})},
		},
		{
			Name: "DisassociateAccessPolicy", Says: "take {policyArn|a policy} from {principalArn|a principal} in {cluster}", Severity: change.Medium,
			Sets: []kind.Field{AccessPolicies.MemberIs("policyArn", change.Absent).Granting()},
		},
	},
}

var groupChecks = []kind.FieldCheck{
	{When: "it joins system:masters", Severity: change.High, Techniques: kind.AddsClusterRoles, Test: func(c *kind.Call, d change.Delta) string {
		words := kind.Gained("joins")(c, d)
		return text.When(slices.Contains(text.Without(d.After.JSON().Strings(), d.Before.JSON().Strings()), "system:masters"), words)
	}},
	{When: "it joins a group", Severity: change.Medium, Techniques: kind.AddsClusterRoles, Test: kind.Gained("joins")},
}

// reachesKubeSystem is for the policies that lead to the service accounts there, any of which is as good as cluster-admin.
func reachesKubeSystem(_ *kind.Call, d change.Delta) string {
	powers := map[string]string{"AmazonEKSEditPolicy": "run pods", "AmazonEKSAdminViewPolicy": "read Secrets", "AmazonEKSSecretReaderPolicy": "read Secrets"}
	power, scope := powers[resource.Name(d.Field)], d.After.JSON()
	covers := !scope.IsArray() || glob.Any(scope.Strings(), "kube-system")
	return text.When(power != "" && covers, "it can "+power+" in "+ScopeWords(d.After))
}

// accessScope is "cluster", or a list of namespaces.
func accessScope(v laxjson.Value) change.Value {
	if strings.EqualFold(tfvalue.At(v, "type").String(), "namespace") {
		return change.SetOfItems(tfvalue.At(v, "namespaces"))
	}
	return change.ValueOf("cluster")
}

// ScopeWords says where an access policy applies.
func ScopeWords(scope change.Value) string {
	if scope.JSON().IsArray() {
		return "namespaces " + scope.String()
	}
	return "the whole cluster"
}
