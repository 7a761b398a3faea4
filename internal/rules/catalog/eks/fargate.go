package eks

import (
	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

var (
	podExecutionRole = kind.FieldOf("podExecutionRoleArn", kind.AsText).InTerraform("pod_execution_role_arn")
	fargateSelectors = kind.FieldOf("selectors", kind.AsBlocks).InTerraform("selector")
	fargateSubnets   = kind.FieldOf("subnets", kind.AsSet).InTerraform("subnet_ids")
)

var fargateProfile = &kind.Kind{
	Key:       "eks:fargateprofile/*",
	Lifecycle: kind.Lifecycle{Delete: "eks delete-fargate-profile --cluster-name {cluster} --fargate-profile-name {name}"},
	Parent:    cluster,
	On:        namedFargateProfile,
	Fields:    []kind.Field{eksTags, podExecutionRole, fargateSelectors, fargateSubnets},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_eks_fargate_profile", "eks:fargateprofile/{cluster_name}/{fargate_profile_name}", "{cluster}:{name}"),
	},
	Live: &kind.Live{
		Under: "fargateProfile", ARN: "fargateProfileArn", Created: "createdAt", Actions: []string{"eks:ListFargateProfiles", "eks:DescribeFargateProfile"}, Noise: []string{"health"},
		Sets: []kind.Field{liveEKSTags, podExecutionRole, fargateSelectors, fargateSubnets.Respelled(func(given, _ change.Value) bool { return given == "[]" })},
	},
	Calls: []kind.Rule{
		{Name: "CreateFargateProfile", Life: kind.Creates, Says: "create {it}", Severity: change.Medium, Sets: []kind.Field{podExecutionRole, fargateSelectors, fargateSubnets, kind.Tags}},
		{Name: "DeleteFargateProfile", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
	},
}
