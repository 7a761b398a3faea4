package around

import (
	"cmp"
	"regexp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// A managed node group and its Auto Scaling group have the same sizes. EKS copies them both ways, and a schedule sets them with no call.

// scheduleIn reads a scheduled action, less its times, which AWS moves on with each run.
func scheduleIn(action laxjson.Value) change.Value {
	kept := map[string]change.Value{}
	for _, name := range []string{"minSize", "maxSize", "desiredCapacity", "recurrence", "timeZone"} {
		if v := action.Key(name); v.Exists() {
			kept[name] = kind.ValueOf(v)
		}
	}
	return change.ValueOf(kept)
}

func listedSchedules(r *cloudtrail.Record) (settings []kind.Setting) {
	for _, action := range r.Params.Key("ScheduledUpdateGroupActions").Items() {
		settings = append(settings, kind.Setting{Field: schedules.Of(action.Key("ScheduledActionName").String()), Value: scheduleIn(action)})
	}
	return settings
}

// ranOnce is for a scheduled action that does not recur, which AWS deletes when it has run.
func ranOnce(_ *kind.Call, d change.Delta) bool {
	return d.After == change.Absent && !d.Before.JSON().Has("recurrence")
}

// ScalingSize returns an Auto Scaling group's name for one of a node group's sizes, or "".
func ScalingSize(nodegroupField string) string {
	size, isSize := strings.CutPrefix(nodegroupField, "scalingConfig.")
	return text.When(isSize, strings.Replace(size, "desiredSize", "desiredCapacity", 1))
}

// HasSize reports whether an Auto Scaling group has a size, or a schedule that sets it.
func HasSize(group kind.Before, size string, value change.Value) bool {
	for field, known := range group.All() {
		_, isSchedule := schedules.Member(field)
		if field == size && known == value || isSchedule && kind.ValueOf(known.JSON().Key(size)) == value {
			return true
		}
	}
	return false
}

func sizeFollows(c *kind.Call, d change.Delta) bool {
	if HasSize(c.Before, d.Field, d.After) {
		return true
	}
	nodegroup := nodegroupOf(c.Record)
	return nodegroup != "" && c.Related(nodegroup).Get("scalingConfig."+d.Field) == d.After
}

var namedForNodegroup = regexp.MustCompile(`^eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// GroupOfNodegroup returns the key of the Auto Scaling group that EKS makes for a node group, given that one's whole ARN, or "".
func GroupOfNodegroup(arn string) string {
	a, _ := resource.ParseARN(arn)
	parts := strings.Split(a.Resource, "/")
	if len(parts) != 4 || parts[0] != "nodegroup" {
		return ""
	}
	a.Service, a.Resource = "autoscaling", ScalingGroupPrefix+"eks-"+parts[2]+"-"+parts[3]
	return a.String()
}

// nodegroupName returns that of the node group for which EKS made an Auto Scaling group, or "".
func nodegroupName(r *cloudtrail.Record) string {
	if m := namedForNodegroup.FindStringSubmatch(r.Param("AutoScalingGroupName")); m != nil {
		return cmp.Or(tagIn(r, "eks:nodegroup-name"), m[1])
	}
	return tagIn(r, "eks:nodegroup-name")
}

func nodegroupOf(r *cloudtrail.Record) string {
	cluster, name := tagIn(r, "eks:cluster-name"), nodegroupName(r)
	return text.When(cluster != "" && name != "", r.ARN("eks", "nodegroup/"+cluster+"/"+name))
}

func tagIn(r *cloudtrail.Record, key string) string {
	for _, s := range kind.Tags.Read(r) {
		if s.Field == kind.Tags.Of(key) {
			return s.Value.JSON().String()
		}
	}
	return ""
}
