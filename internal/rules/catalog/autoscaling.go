package catalog

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

const (
	scalingGroupPrefix = "autoScalingGroupName/"
	updateScalingGroup = "autoscaling update-auto-scaling-group --auto-scaling-group-name {name}"
)

var (
	scalingSizes = restoredWith(updateScalingGroup,
		option{Field: param("minSize").terraform("min_size"), words: "--min-size {value}"},
		option{Field: param("maxSize").terraform("max_size"), words: "--max-size {value}"},
		option{Field: desiredCapacity, words: "--desired-capacity {value}"})
	desiredCapacity = param("desiredCapacity").terraform("desired_capacity").oftenIgnored().moving()
	scalingTemplate = field("launchTemplate.version", asText).terraform("launch_template.version").respelled(resolved)
	suspended       = group("suspended", asPresence).terraformMembers("suspended_processes", flags).restored(Restore{
		Set:   "autoscaling suspend-processes --auto-scaling-group-name {name} --scaling-processes {member}",
		Unset: "autoscaling resume-processes --auto-scaling-group-name {name} --scaling-processes {member}", Toggles: true,
	})
	scalingConfig = append(slices.Clip(scalingSizes), scalingTemplate)
)

var scalingGroup = &Kind{
	Key: "autoscaling:" + scalingGroupPrefix + "*",
	On: &Locator{Noun: "Auto Scaling group", Label: labelled("Auto Scaling group"), Find: func(r *cloudtrail.Record) string {
		tagged := firstItem(r.Params.Key("tags")).Key("resourceId").String()
		return cmp.Or(arnsOf(r, "autoscaling", scalingGroupPrefix, r.Param("autoScalingGroupName"), tagged, r.Response.Get("activity.autoScalingGroupName").String())...)
	}},
	Fields:    append(slices.Clip(scalingConfig), suspended, tags.terraformMembers("tag", keyed("{key}", "value", asText))),
	Terraform: []TerraformType{whole("aws_autoscaling_group", "autoscaling:autoScalingGroupName/{name}", "{name}")},
	Live: &Live{
		Under: "AutoScalingGroups", ARN: "AutoScalingGroupARN", Actions: []string{"autoscaling:DescribeAutoScalingGroups"},
		Noise: []string{"Instances", "DesiredCapacity", "PredictedCapacity", "WarmPoolSize"}, Uses: scalingGroupUses,
		Sets: append(slices.Clip(scalingConfig), suspended.items("SuspendedProcesses", "ProcessName", "").allAt("SuspendedProcesses"), tags),
	},
	Calls: around(config.AutoScaling,
		Rule{Name: "CreateAutoScalingGroup", Life: Creates, Says: "create {it}", Severity: change.Medium, Sets: append(slices.Clip(scalingConfig), tags), Uses: scalingGroupUses},
		Rule{
			Name: "UpdateAutoScalingGroup", Says: "update {it}: {diff}", Severity: change.Medium, Sets: scalingConfig, Uses: scalingGroupUses,
			Checks: []Check{{Test: func(c *Call) string { return text.When(c.Param("maxSize") == "0", "it can have no nodes") }}},
		},
		Rule{Name: "SetDesiredCapacity", Says: "resize {it}: {diff}", Severity: change.Medium, Sets: []Field{desiredCapacity}},
		Rule{Name: "SuspendProcesses", Says: "suspend {scalingProcesses|all processes} of {it}", Severity: change.Medium, Sets: []Field{processes(change.True)}},
		Rule{Name: "ResumeProcesses", Says: "resume {scalingProcesses|all processes} of {it}", Severity: change.Low, Sets: []Field{processes(change.Absent)}},
		Rule{Name: "CreateOrUpdateTags", Says: "tag {it}: {diff}", Severity: change.Low, Sets: []Field{tags}},
		Rule{Name: "DeleteTags", Says: "untag {it}: {diff}", Severity: change.Low, Sets: []Field{withoutValues(tags)}},
		Rule{Name: "PutScheduledUpdateGroupAction", Says: "schedule action {scheduledActionName} on {it}", Severity: change.Medium},
		Rule{Name: "DeleteAutoScalingGroup", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
	),
}

var allProcesses = strings.Fields(`AZRebalance AddToLoadBalancer AlarmNotification HealthCheck InstanceRefresh Launch
	RemoveFromLoadBalancerLowPriority ReplaceUnhealthy ScheduledActions Terminate`)

func processes(value change.Value) Field {
	f := suspended.readBy(func(r *cloudtrail.Record) (settings []Setting) {
		names := r.Params.Key("scalingProcesses").Strings()
		if len(names) == 0 && logsParameters(r) {
			names = allProcesses
		}
		for _, name := range names {
			settings = append(settings, Setting{Field: suspended.of(name), Value: value})
		}
		return settings
	})
	f.gives = value
	return f
}

func scalingGroupUses(r *cloudtrail.Record) []string {
	id := r.Param("launchTemplate.launchTemplateId", "mixedInstancesPolicy.launchTemplate.launchTemplateSpecification.launchTemplateId")
	return arnsOf(r, "ec2", launchTemplatePrefix, id)
}
