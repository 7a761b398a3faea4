package catalog

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/cloudtrail"
)

const updateNodegroup = "eks update-nodegroup-config --cluster-name {cluster} --nodegroup-name {name} "

var (
	nodegroupSizes = restoredTogether(updateNodegroup+"--scaling-config {members}",
		param("scalingConfig.desiredSize").terraform("scaling_config.desired_size").oftenIgnored().moving(),
		param("scalingConfig.minSize").terraform("scaling_config.min_size"),
		param("scalingConfig.maxSize").terraform("scaling_config.max_size"))
	nodegroupVersion = []Field{
		// A call that names no version takes the latest, and its response says which that is.
		eksVersion.elseAnswered(updateParam("Version")).elseAnswered(under("nodegroup.version")),
		field("releaseVersion", asText).elseAnswered(updateParam("ReleaseVersion")).elseAnswered(under("nodegroup.releaseVersion")).terraform("release_version").mirrored(),
		field("launchTemplate.version", asText).elseAnswered(updateParam("LaunchTemplateVersion")).terraform("launch_template.version").respelled(resolved),
	}
	nodegroupUpkeep = []Field{
		field("updateConfig", asBlock).terraform("update_config").mirrored().restoredBy(updateNodegroup + "--update-config {json}"),
		field("nodeRepairConfig", asBlock).terraform("node_repair_config").mirrored(),
		param("warmPoolConfig"),
	}
	// nodegroupMake is what cannot be changed once the node group is made.
	nodegroupMake = []Field{
		field("instanceTypes", asSet).terraform("instance_types").mirrored(), field("amiType", asText).terraform("ami_type").mirrored(),
		field("capacityType", asText).terraform("capacity_type").mirrored(), field("nodeRole", asText).terraform("node_role_arn"),
		field("subnets", asSet).terraform("subnet_ids"), field("remoteAccess", asBlock).terraform("remote_access"), param("diskSize").terraform("disk_size").mirrored(),
	}
	nodeLabels = group("labels", asText).terraformMembers("labels", pairs).restored(Restore{
		Set:   updateNodegroup + `--labels {"addOrUpdateLabels":{{key}:{json}}}`,
		Unset: updateNodegroup + `--labels {"removeLabels":[{key}]}`,
	})
	nodeTaints = group("taints", asText).terraformMembers("taint", keyed("{key}:{effect}", "value", asText))
)

var nodegroup = &Kind{
	Key:    "eks:nodegroup/*",
	Parent: cluster,
	On:     namedNodegroup,
	Fields: slices.Concat([]Field{eksTags}, nodegroupSizes, nodegroupVersion, nodegroupUpkeep, nodegroupMake, []Field{nodeLabels, nodeTaints}),
	Terraform: []TerraformType{
		whole("aws_eks_node_group", "eks:nodegroup/{cluster_name}/{node_group_name}", "{cluster}:{name}"),
	},
	Live: &Live{
		Under: "nodegroup", ARN: "nodegroupArn", Actions: []string{"eks:ListNodegroups", "eks:DescribeNodegroup"}, Noise: []string{"health", "modifiedAt"}, Uses: nodegroupUses,
		Sets: slices.Concat(nodegroupSizes, nodegroupVersion, allRespelled(filledIn, nodegroupUpkeep...), nodegroupMake,
			[]Field{liveEKSTags, nodeLabels.entries("labels", "").allAt("labels"), taints("taints", "").allAt("")}),
	},
	Calls: []Rule{
		{
			Name: "CreateNodegroup", Life: Creates, Says: "create {it}", Severity: change.Medium, Uses: nodegroupUses,
			Sets: slices.Concat(nodegroupSizes, nodegroupUpkeep, nodegroupVersion, nodegroupMake,
				[]Field{nodeLabels.entries("labels", ""), taints("taints", ""), tags}),
		},
		{
			Name: "UpdateNodegroupConfig", Says: "update {it}: {diff}", Severity: change.Medium, Async: true,
			Sets: slices.Concat(nodegroupSizes, nodegroupUpkeep, []Field{nodeLabels.entries("labels.addOrUpdateLabels", "labels.removeLabels"), taints("taints.addOrUpdateTaints", "taints.removeTaints")}),
		},
		{Name: "UpdateNodegroupVersion", Says: "upgrade {it}: {diff}", Severity: change.Medium, Async: true, Sets: nodegroupVersion, Checks: forced, Uses: nodegroupUses},
		{Name: "DeleteNodegroup", Life: Deletes, Says: "delete {it}", Severity: change.Medium, Uses: nodegroupUses},
	},
}

// taints has a field for each key and effect.
func taints(add, remove string) Field {
	return nodeTaints.readBy(func(r *cloudtrail.Record) (settings []Setting) {
		for _, path := range []string{add, remove} {
			for _, taint := range r.Params.Get(path).Items() {
				setting := Setting{Field: nodeTaints.of(taint.Key("key").String() + ":" + taint.Key("effect").String()), Value: change.Absent}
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
		arns = slices.Concat(arns, arnsOf(r, "autoscaling", scalingGroupPrefix, groups...),
			arnsOf(r, "ec2", launchTemplatePrefix, n.Get("launchTemplate.id").String()),
			arnsOf(r, "ec2", securityGroupPrefix, n.Get("resources.remoteAccessSecurityGroup").String()))
	}
	return arns
}
