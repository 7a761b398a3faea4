package eks

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/around"
	"offtrail/internal/rules/kind"
)

const updateNodegroup = "eks update-nodegroup-config --cluster-name {cluster} --nodegroup-name {name} "

var (
	nodegroupSizes = kind.RestoredTogether(updateNodegroup+"--scaling-config {members}",
		kind.Param("scalingConfig.desiredSize").InTerraform("scaling_config.desired_size").OftenIgnored().Moving(),
		kind.Param("scalingConfig.minSize").InTerraform("scaling_config.min_size"),
		kind.Param("scalingConfig.maxSize").InTerraform("scaling_config.max_size"))
	nodegroupVersion = []kind.Field{
		// A call that names no version takes the latest, and its response says which that is.
		eksVersion.ElseAnswered(updateParam("Version")).ElseAnswered(kind.Under("nodegroup.version")),
		kind.FieldOf("releaseVersion", kind.AsText).ElseAnswered(updateParam("ReleaseVersion")).ElseAnswered(kind.Under("nodegroup.releaseVersion")).InTerraform("release_version").Mirrored(),
		kind.FieldOf("launchTemplate.version", kind.AsText).ElseAnswered(updateParam("LaunchTemplateVersion")).InTerraform("launch_template.version").Respelled(kind.Resolved),
	}
	nodegroupUpkeep = []kind.Field{
		kind.FieldOf("updateConfig", kind.AsBlock).InTerraform("update_config").Mirrored().RestoredBy(updateNodegroup + "--update-config {json}"),
		kind.FieldOf("nodeRepairConfig", kind.AsBlock).InTerraform("node_repair_config").Mirrored(),
		kind.Param("warmPoolConfig"),
	}
	// nodegroupMake is what cannot be changed once the node group is made.
	nodegroupMake = []kind.Field{
		kind.FieldOf("instanceTypes", kind.AsSet).InTerraform("instance_types").Mirrored(), kind.FieldOf("amiType", kind.AsText).InTerraform("ami_type").Mirrored(),
		kind.FieldOf("capacityType", kind.AsText).InTerraform("capacity_type").Mirrored(), kind.FieldOf("nodeRole", kind.AsText).InTerraform("node_role_arn"),
		kind.FieldOf("subnets", kind.AsSet).InTerraform("subnet_ids"), kind.FieldOf("remoteAccess", kind.AsBlock).InTerraform("remote_access"), kind.Param("diskSize").InTerraform("disk_size").Mirrored(),
	}
	nodeLabels = kind.GroupOf("labels", kind.AsText).MembersInTerraform("labels", kind.Pairs).Restored(kind.Restore{
		Set:   updateNodegroup + `--labels {"addOrUpdateLabels":{{key}:{json}}}`,
		Unset: updateNodegroup + `--labels {"removeLabels":[{key}]}`,
	})
	nodeTaints = kind.GroupOf("taints", kind.AsText).MembersInTerraform("taint", kind.Keyed("{key}:{effect}", "value", kind.AsText))
)

var nodegroup = &kind.Kind{
	Key:       "eks:nodegroup/*",
	Lifecycle: kind.Lifecycle{Delete: "eks delete-nodegroup --cluster-name {cluster} --nodegroup-name {name}"},
	Parent:    cluster,
	On:        namedNodegroup,
	// A node group's template cannot be swapped, and a taint is removed whatever its value.
	Ripples: true, Harmless: []string{"force", "launchtemplate.id", "launchtemplate.name", "taints.removetaints.value"},
	Fields: slices.Concat([]kind.Field{eksTags}, nodegroupSizes, nodegroupVersion, nodegroupUpkeep, nodegroupMake, []kind.Field{nodeLabels, nodeTaints}),
	Terraform: []kind.TerraformType{
		kind.Whole("aws_eks_node_group", "eks:nodegroup/{cluster_name}/{node_group_name}", "{cluster}:{name}"),
	},
	Live: &kind.Live{
		Under: "nodegroup", ARN: "nodegroupArn", Created: "createdAt", Actions: []string{"eks:ListNodegroups", "eks:DescribeNodegroup"}, Noise: []string{"health", "modifiedAt"}, Uses: nodegroupUses,
		Sets: slices.Concat(followingSizes(), nodegroupVersion, kind.AllRespelled(kind.FilledIn, nodegroupUpkeep...), nodegroupMake,
			[]kind.Field{liveEKSTags, nodeLabels.Entries("labels", "").AllAt("labels"), taints("taints", "").AllAt("")}),
	},
	Calls: []kind.Rule{
		{
			Name: "CreateNodegroup", Life: kind.Creates, Says: "create {it}", Severity: change.Medium, Uses: nodegroupUses,
			Sets: slices.Concat(nodegroupSizes, nodegroupUpkeep, nodegroupVersion, nodegroupMake,
				[]kind.Field{nodeLabels.Entries("labels", ""), taints("taints", ""), kind.Tags}),
		},
		{
			Name: "UpdateNodegroupConfig", Says: "update {it}: {diff}", Severity: change.Medium, Async: true,
			Sets: slices.Concat(nodegroupSizes, nodegroupUpkeep, []kind.Field{nodeLabels.Entries("labels.addOrUpdateLabels", "labels.removeLabels"), taints("taints.addOrUpdateTaints", "taints.removeTaints")}),
		},
		{Name: "UpdateNodegroupVersion", Says: "upgrade {it}: {diff}", Severity: change.Medium, Async: true, Sets: rollout, Checks: forced, Uses: nodegroupUses},
		{Name: "DeleteNodegroup", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium, Uses: nodegroupUses},
	},
}

// taints has a field for each key and effect.
func taints(add, remove string) kind.Field {
	return nodeTaints.ReadBy(func(r *cloudtrail.Record) (settings []kind.Setting) {
		for _, path := range []string{add, remove} {
			for _, taint := range r.Params.Get(path).Items() {
				setting := kind.Setting{Field: nodeTaints.Of(taint.Key("key").String() + ":" + taint.Key("effect").String()), Value: change.Absent}
				if path == add {
					setting.Value = change.ValueOf(taint.Key("value").String())
				}
				settings = append(settings, setting)
			}
		}
		return settings
	})
}

func nodegroupUses(r *cloudtrail.Record) (arns []string) {
	for _, n := range []laxjson.Value{r.Params, r.Response.Key("nodegroup")} {
		var groups []string
		for _, g := range n.Get("resources.autoScalingGroups").Items() {
			groups = append(groups, g.Key("name").String())
		}
		// EKS makes the group after it has answered, and names it for the end of the node group's ARN.
		if parts := strings.Split(n.Key("nodegroupArn").String(), "/"); len(parts) == 4 && groups == nil {
			groups = []string{"eks-" + parts[2] + "-" + parts[3]}
		}
		arns = slices.Concat(arns, kind.ArnsOf(r, "autoscaling", around.ScalingGroupPrefix, groups...),
			kind.ArnsOf(r, "ec2", around.LaunchTemplatePrefix, n.Get("launchTemplate.id").String()),
			kind.ArnsOf(r, "ec2", around.SecurityGroupPrefix, n.Get("resources.remoteAccessSecurityGroup").String()))
	}
	return arns
}

// rollout is what UpdateNodegroupVersion sets. A template's image brings its own versions, which the answer leaves out.
var rollout = []kind.Field{nodegroupVersion[0].OrUnforeseen(rollsTemplate), nodegroupVersion[1].OrUnforeseen(rollsTemplate), nodegroupVersion[2]}

func rollsTemplate(r *cloudtrail.Record) bool { return r.Params.Key("launchTemplate").Exists() }

// followingSizes are those that EKS copies from a node group's Auto Scaling group.
func followingSizes() (sizes []kind.Field) {
	for _, f := range nodegroupSizes {
		sizes = append(sizes, f.Following(func(c *kind.Call, d change.Delta) bool {
			return slices.ContainsFunc(nodegroupUses(c.Record), func(arn string) bool {
				return strings.Contains(arn, around.ScalingGroupPrefix) && around.HasSize(c.Related(arn), around.ScalingSize(d.Field), d.After)
			})
		}))
	}
	return sizes
}
