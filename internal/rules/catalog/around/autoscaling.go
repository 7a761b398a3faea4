package around

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

const (
	ScalingGroupPrefix = "autoScalingGroupName/"
	updateScalingGroup = "autoscaling update-auto-scaling-group --auto-scaling-group-name {name}"
)

var (
	scalingSizes = kind.RestoredWith(updateScalingGroup,
		kind.OptionOf{Field: kind.Param("minSize").InTerraform("min_size"), Words: "--min-size {value}"},
		kind.OptionOf{Field: kind.Param("maxSize").InTerraform("max_size"), Words: "--max-size {value}"},
		kind.OptionOf{Field: desiredCapacity, Words: "--desired-capacity {value}"})
	desiredCapacity = kind.Param("desiredCapacity").InTerraform("desired_capacity").OftenIgnored().Moving()
	scalingTemplate = kind.FieldOf("launchTemplate.version", kind.AsText).InTerraform("launch_template.version").Respelled(kind.Resolved)
	suspended       = kind.GroupOf("suspended", kind.AsPresence).MembersInTerraform("suspended_processes", kind.Flags).Restored(kind.Restore{
		Set:   "autoscaling suspend-processes --auto-scaling-group-name {name} --scaling-processes {member}",
		Unset: "autoscaling resume-processes --auto-scaling-group-name {name} --scaling-processes {member}", Toggles: true,
	})
	scalingConfig = append(slices.Clip(scalingSizes), scalingTemplate)
)

var scalingGroup = &kind.Kind{
	Key: "autoscaling:" + ScalingGroupPrefix + "*",
	On: &kind.Locator{Noun: "Auto Scaling group", Label: kind.Labelled("Auto Scaling group"), Find: func(r *cloudtrail.Record) string {
		tagged := kind.FirstItem(r.Params.Key("tags")).Key("resourceId").String()
		return cmp.Or(kind.ArnsOf(r, "autoscaling", ScalingGroupPrefix, r.Param("autoScalingGroupName"), tagged, r.Response.Get("activity.autoScalingGroupName").String())...)
	}},
	Fields:    append(slices.Clip(scalingConfig), suspended, kind.Tags.MembersInTerraform("tag", kind.Keyed("{key}", "value", kind.AsText))),
	Terraform: []kind.TerraformType{kind.Whole("aws_autoscaling_group", "autoscaling:autoScalingGroupName/{name}", "{name}")},
	Live: &kind.Live{
		Under: "AutoScalingGroups", ARN: "AutoScalingGroupARN", Actions: []string{"autoscaling:DescribeAutoScalingGroups"},
		Noise: []string{"Instances", "DesiredCapacity", "PredictedCapacity", "WarmPoolSize"}, Uses: scalingGroupUses,
		Sets: append(slices.Clip(scalingConfig), suspended.Items("SuspendedProcesses", "ProcessName", "").AllAt("SuspendedProcesses"), kind.Tags),
	},
	Calls: kind.Around(config.AutoScaling,
		kind.Rule{Name: "CreateAutoScalingGroup", Life: kind.Creates, Says: "create {it}", Severity: change.Medium, Sets: append(slices.Clip(scalingConfig), kind.Tags), Uses: scalingGroupUses},
		kind.Rule{
			Name: "UpdateAutoScalingGroup", Says: "update {it}: {diff}", Severity: change.Medium, Sets: scalingConfig, Uses: scalingGroupUses,
			Checks: []kind.Check{{Test: func(c *kind.Call) string { return text.When(c.Param("maxSize") == "0", "it can have no nodes") }}},
		},
		kind.Rule{Name: "SetDesiredCapacity", Says: "resize {it}: {diff}", Severity: change.Medium, Sets: []kind.Field{desiredCapacity}},
		kind.Rule{Name: "SuspendProcesses", Says: "suspend {scalingProcesses|all processes} of {it}", Severity: change.Medium, Sets: []kind.Field{processes(change.True)}},
		kind.Rule{Name: "ResumeProcesses", Says: "resume {scalingProcesses|all processes} of {it}", Severity: change.Low, Sets: []kind.Field{processes(change.Absent)}},
		kind.Rule{Name: "CreateOrUpdateTags", Says: "tag {it}: {diff}", Severity: change.Low, Sets: []kind.Field{kind.Tags}},
		kind.Rule{Name: "DeleteTags", Says: "untag {it}: {diff}", Severity: change.Low, Sets: []kind.Field{withoutValues(kind.Tags)}},
		kind.Rule{Name: "PutScheduledUpdateGroupAction", Says: "schedule action {scheduledActionName} on {it}", Severity: change.Medium},
		kind.Rule{Name: "DeleteAutoScalingGroup", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
	),
}

var allProcesses = strings.Fields(`AZRebalance AddToLoadBalancer AlarmNotification HealthCheck InstanceRefresh Launch
	RemoveFromLoadBalancerLowPriority ReplaceUnhealthy ScheduledActions Terminate`)

func processes(value change.Value) kind.Field {
	f := suspended.ReadBy(func(r *cloudtrail.Record) (settings []kind.Setting) {
		names := r.Params.Key("scalingProcesses").Strings()
		if len(names) == 0 && kind.LogsParameters(r) {
			names = allProcesses
		}
		for _, name := range names {
			settings = append(settings, kind.Setting{Field: suspended.Of(name), Value: value})
		}
		return settings
	})
	f.Gives = value
	return f
}

func scalingGroupUses(r *cloudtrail.Record) []string {
	id := r.Param("launchTemplate.launchTemplateId", "mixedInstancesPolicy.launchTemplate.launchTemplateSpecification.launchTemplateId")
	return kind.ArnsOf(r, "ec2", LaunchTemplatePrefix, id)
}
