package catalog

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

var podSettings = []Field{
	eksRole.restoredBy("eks update-pod-identity-association --cluster-name {cluster} --association-id {name} --role-arn {value}"),
	field("targetRoleArn", asText).terraform("target_role_arn"),
	param("disableSessionTags").terraform("disable_session_tags").mirrored(),
	field("policy", asPolicy).terraform("policy"),
}

var podIdentity = &Kind{
	Key:    "eks:podidentityassociation/*",
	Parent: cluster,
	On: inCluster("pod identity", "podidentityassociation", func(r *cloudtrail.Record) string {
		return cmp.Or(r.Param("associationId"), r.Response.Get("association.associationId").String())
	}),
	Fields: slices.Concat([]Field{eksTags}, podSettings),
	Terraform: []TerraformType{
		whole("aws_eks_pod_identity_association", "eks:podidentityassociation/{cluster_name}/{association_id}", "{cluster},{name}"),
	},
	Live: &Live{
		Under: "association", ARN: "associationArn", Actions: []string{"eks:ListPodIdentityAssociations", "eks:DescribePodIdentityAssociation"}, Noise: []string{"modifiedAt"},
		Sets:  slices.Concat(params("namespace", "serviceAccount"), podSettings, []Field{liveEKSTags}),
		ByAWS: func(association laxjson.Value) bool { return association.Key("ownerArn").String() != "" }, // An add-on's.
	},
	Calls: []Rule{
		{
			Name: "CreatePodIdentityAssociation", Life: Creates, Says: "give service account {namespace}/{serviceAccount} {roleArn|a role} in {cluster}",
			Severity: change.Medium, Sets: slices.Concat(params("namespace", "serviceAccount"), podSettings, []Field{tags}), Checks: podGetsTrustedRole,
		},
		{Name: "UpdatePodIdentityAssociation", Says: "update {it}: {diff}", Severity: change.Medium, Sets: podSettings, Checks: podGetsTrustedRole},
		{Name: "DeletePodIdentityAssociation", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
	},
}

var podGetsTrustedRole = []Check{{When: "the role is a configured pipeline's or controller's", Severity: change.Critical, Techniques: addsRoles, Test: func(c *Call) string {
	return text.When(!c.Restates(), cmp.Or(trustedAs(c.Config, c.Param("roleArn"), true), trustedAs(c.Config, c.Param("targetRoleArn"), true)))
}}}
