package catalog

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
)

const (
	onEntry          = " --cluster-name {cluster} --principal-arn {principal} "
	entryInTerraform = "eks:access-entry/{cluster_name}/{principal_arn}"
)

var (
	// EKS makes up a user name for an entry that is given none.
	accessSettings = restoredWith("eks update-access-entry"+onEntry,
		option{field("username", asText).terraform("user_name").mirrored(), "--username {value}", change.Absent},
		option{field("kubernetesGroups", asSet).checked(groupChecks...).terraform("kubernetes_groups").mirrored(), "--kubernetes-groups {json}", "[]"})
	entryType      = field("type", asText).terraform("type")
	accessPolicies = group("accessPolicies", Form{accessScope, accessScope}).restored(Restore{
		Set:   "eks associate-access-policy" + onEntry + "--policy-arn {member} --access-scope {scope}",
		Unset: "eks disassociate-access-policy" + onEntry + "--policy-arn {member}",
	})
)

var accessEntry = &Kind{
	Key:    "eks:access-entry/*",
	Parent: cluster,
	On:     namedAccessEntry,
	Fields: slices.Concat([]Field{eksTags}, accessSettings, []Field{entryType, accessPolicies}),
	Terraform: []TerraformType{
		whole("aws_eks_access_entry", entryInTerraform, "{cluster}:{principal}"),
		part("aws_eks_access_policy_association", entryInTerraform, "{cluster}#{principal}#{member}", accessPolicies.terraformMember("{policy_arn}", "access_scope")),
	},
	Live: &Live{
		Under: "accessEntry", ARN: "accessEntryArn", With: "associatedAccessPolicies", On: []string{"clusterName", "principalArn"}, Noise: []string{"modifiedAt"},
		Actions: []string{"eks:ListAccessEntries", "eks:DescribeAccessEntry", "eks:ListAssociatedAccessPolicies"},
		Sets: append(slices.Clip(accessSettings),
			liveEKSTags, entryType, accessPolicies.items("associatedAccessPolicies", "policyArn", "accessScope").allAt("associatedAccessPolicies")),
		// EKS lets in the roles of node groups and Fargate profiles, and its own.
		ByAWS: func(entry laxjson.Value) bool {
			return glob.Any([]string{"EC2*", "FARGATE*"}, entry.Key("type").String()) || strings.Contains(entry.Key("principalArn").String(), ":role/aws-service-role/")
		},
	},
	Calls: []Rule{
		{
			Name: "CreateAccessEntry", Life: Creates, Says: "let {principalArn|a principal} into {cluster}", Severity: change.Medium,
			Sets: append(slices.Clip(accessSettings), entryType, tags),
			Checks: []Check{{When: "the principal is in another account", Severity: change.High, Techniques: addsClusterRoles, Test: func(c *Call) string {
				account := resource.Account(c.Param("principalArn"))
				return text.When(account != "" && account != c.Account, "it is in account "+account)
			}}},
		},
		{Name: "UpdateAccessEntry", Says: "update {it}: {diff}", Severity: change.Medium, Sets: accessSettings},
		{Name: "DeleteAccessEntry", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
		{
			Name: "AssociateAccessPolicy", Says: "give {principalArn|a principal} {policyArn|a policy} in {cluster}", Severity: change.Medium,
			Sets: []Field{accessPolicies.member("policyArn", accessPolicies.valueAt("accessScope")).checked(
				FieldCheck{When: "it is an admin policy", Severity: change.High, Techniques: addsClusterRoles, Test: func(_ *Call, d change.Delta) string {
					return text.When(strings.HasSuffix(d.Field, "AdminPolicy"), "admin of "+scopeWords(d.After))
				}},
				FieldCheck{When: "it can run pods or read Secrets in kube-system", Severity: change.High, Techniques: addsClusterRoles, Test: reachesKubeSystem},
				FieldCheck{Test: func(_ *Call, d change.Delta) string { return "over " + scopeWords(d.After) }})},
		},
		{
			Name: "DisassociateAccessPolicy", Says: "take {policyArn|a policy} from {principalArn|a principal} in {cluster}", Severity: change.Medium,
			Sets: []Field{accessPolicies.memberIs("policyArn", change.Absent)},
		},
	},
}

var groupChecks = []FieldCheck{
	{When: "it joins system:masters", Severity: change.High, Techniques: addsClusterRoles, Test: func(c *Call, d change.Delta) string {
		words := added("joins")(c, d)
		return text.When(slices.Contains(without(d.After.JSON().Strings(), d.Before.JSON().Strings()), "system:masters"), words)
	}},
	{When: "it joins a group", Severity: change.Medium, Techniques: addsClusterRoles, Test: added("joins")},
}

// reachesKubeSystem is for the policies that lead to the service accounts there, any of which is as good as cluster-admin.
func reachesKubeSystem(_ *Call, d change.Delta) string {
	powers := map[string]string{"AmazonEKSEditPolicy": "run pods", "AmazonEKSAdminViewPolicy": "read Secrets", "AmazonEKSSecretReaderPolicy": "read Secrets"}
	power, scope := powers[resource.Name(d.Field)], d.After.JSON()
	covers := !scope.IsArray() || glob.Any(scope.Strings(), "kube-system")
	return text.When(power != "" && covers, "it can "+power+" in "+scopeWords(d.After))
}

// accessScope is "cluster", or a list of namespaces.
func accessScope(v laxjson.Value) change.Value {
	if strings.EqualFold(tfvalue.At(v, "type").String(), "namespace") {
		return change.SetOfItems(tfvalue.At(v, "namespaces"))
	}
	return change.ValueOf("cluster")
}

func scopeWords(scope change.Value) string {
	if scope.JSON().IsArray() {
		return "namespaces " + scope.String()
	}
	return "the whole cluster"
}
