package eks

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/kind"
)

var podSettings = []kind.Field{
	eksRole.RestoredBy("eks update-pod-identity-association --cluster-name {cluster} --association-id {name} --role-arn {value}"),
	kind.FieldOf("targetRoleArn", kind.AsText).InTerraform("target_role_arn"),
	kind.Param("disableSessionTags").InTerraform("disable_session_tags").Mirrored(),
	kind.FieldOf("policy", kind.AsPolicy).InTerraform("policy"),
}

var podIdentity = &kind.Kind{
	Key: "eks:podidentityassociation/*",
	Lifecycle: kind.Lifecycle{
		Delete: "eks delete-pod-identity-association --cluster-name {cluster} --association-id {name}",
		Create: "eks create-pod-identity-association --cluster-name {cluster}",
		Needs: []kind.Option{
			{Field: "namespace", Words: "--namespace {value}"}, {Field: "serviceAccount", Words: "--service-account {value}"}, {Field: "roleArn", Words: "--role-arn {value}"},
		},
	},
	Parent: cluster,
	On: inCluster("pod identity", "podidentityassociation", func(r *cloudtrail.Record) string {
		return cmp.Or(r.Param("associationId"), r.Response.Get("association.associationId").String())
	}),
	Fields: slices.Concat([]kind.Field{eksTags}, podSettings),
	Terraform: []kind.TerraformType{
		kind.Whole("aws_eks_pod_identity_association", "eks:podidentityassociation/{cluster_name}/{association_id}", "{cluster},{name}"),
	},
	Live: &kind.Live{
		Under: "association", ARN: "associationArn", Created: "createdAt", Actions: []string{"eks:ListPodIdentityAssociations", "eks:DescribePodIdentityAssociation"}, Noise: []string{"modifiedAt"},
		Sets:  slices.Concat(kind.Params("namespace", "serviceAccount"), podSettings, []kind.Field{liveEKSTags}),
		ByAWS: func(association laxjson.Value) bool { return association.Key("ownerArn").String() != "" }, // An add-on's.
	},
	Calls: []kind.Rule{
		{
			Name: "CreatePodIdentityAssociation", Life: kind.Creates, Says: "give service account {namespace}/{serviceAccount} {roleArn|a role} in {cluster}",
			Severity: change.Medium, Sets: slices.Concat(kind.Params("namespace", "serviceAccount"), podSettings, []kind.Field{kind.Tags}), Checks: podGetsTrustedRole,
		},
		{Name: "UpdatePodIdentityAssociation", Says: "update {it}: {diff}", Severity: change.Medium, Sets: podSettings, Checks: podGetsTrustedRole},
		{Name: "DeletePodIdentityAssociation", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
	},
}

var podGetsTrustedRole = []kind.Check{{When: "the role is a configured pipeline's or controller's", Severity: change.Critical, Techniques: kind.AddsRoles, Test: func(c *kind.Call) string {
	return text.When(!c.Restates(), cmp.Or(iam.TrustedAs(c.Config, c.Param("roleArn"), true), iam.TrustedAs(c.Config, c.Param("targetRoleArn"), true)))
}}}
