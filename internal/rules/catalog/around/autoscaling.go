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
	// ScalingGroupPrefix goes before a group's name in its ARN.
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
	scalingTemplateID = kind.FieldOf("launchTemplate.launchTemplateId", kind.AsText).InTerraform("launch_template.id")
	scalingConfig     = append(slices.Clip(scalingSizes), scalingTemplate, scalingTemplateID)
	schedules         = kind.GroupOf("schedules", kind.Form{API: scheduleIn})
)

var scalingGroup = &kind.Kind{
	Key: "autoscaling:" + ScalingGroupPrefix + "*",
	On: &kind.Locator{Noun: "Auto Scaling group", Label: kind.Labelled("Auto Scaling group"), Find: func(r *cloudtrail.Record) string {
		tagged := kind.FirstItem(r.Params.Key("tags")).Key("resourceId").String()
		return cmp.Or(kind.ArnsOf(r, "autoscaling", ScalingGroupPrefix, r.Param("autoScalingGroupName"), tagged, r.Response.Get("activity.autoScalingGroupName").String())...)
	}},
	Ripples: true, Harmless: []string{"honorcooldown", "tags.resourcetype", "tags.resourceid", "tags.value"},
	Fields:    append(slices.Clip(scalingConfig), suspended, kind.Tags.MembersInTerraform("tag", kind.Keyed("{key}", "value", kind.AsText))),
	Terraform: []kind.TerraformType{kind.Whole("aws_autoscaling_group", "autoscaling:autoScalingGroupName/{name}", "{name}")},
	Live: &kind.Live{
		Under: "AutoScalingGroups", ARN: "AutoScalingGroupARN", Actions: []string{"autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeScheduledActions"},
		Owner: nodegroupOf, Marks: marksEKSOwn(ScalingGroupPrefix, "AutoScalingGroupName", func(r *cloudtrail.Record) bool { return nodegroupName(r) != "" }),
		Noise: []string{"Instances", "DesiredCapacity", "PredictedCapacity", "WarmPoolSize"}, Uses: scalingGroupUses,
		Sets: []kind.Field{
			scalingSizes[0].Following(sizeFollows), scalingSizes[1].Following(sizeFollows), desiredCapacity, scalingTemplate, scalingTemplateID, kind.Tags,
			suspended.Items("SuspendedProcesses", "ProcessName", "").AllAt("SuspendedProcesses"),
			schedules.ReadBy(listedSchedules).AllAt("ScheduledUpdateGroupActions").Following(ranOnce),
		},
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
		kind.Rule{Name: "PutScheduledUpdateGroupAction", Says: "schedule action {scheduledActionName} on {it}", Severity: change.Medium,
			Sets: []kind.Field{schedules.MemberAt("scheduledActionName", func(r *cloudtrail.Record) change.Value { return scheduleIn(r.Params) })}},
		kind.Rule{Name: "DeleteScheduledAction", Says: "remove scheduled action {scheduledActionName} from {it}", Severity: change.Medium,
			Sets: []kind.Field{schedules.MemberIs("scheduledActionName", change.Absent).Granting()}},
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
