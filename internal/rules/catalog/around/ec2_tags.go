package around

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

var ec2Tags = kind.Tags.Restored(kind.Restore{
	Set:   `ec2 create-tags --resources {name} --tags [{"Key":{key},"Value":{json}}]`,
	Unset: `ec2 delete-tags --resources {name} --tags [{"Key":{key}}]`,
})

// taggedEC2 has the calls that take any of EC2's ids. They are changes only on the kinds that a cluster depends on.
var taggedEC2 = &kind.Kind{
	Key:      "ec2:*",
	Harmless: []string{"resourcesset.*", "tagset.items.value"},
	On: &kind.Locator{Noun: "security group or launch template", FindAll: taggedARNs, Label: func(name string) string {
		return strings.NewReplacer(SecurityGroupPrefix, "security group ", LaunchTemplatePrefix, "launch template ").Replace(name)
	}},
	Calls: kind.OnlyWhere(tagsWatchedKind, kind.Around("",
		kind.Rule{Name: "CreateTags", Says: "tag {it}: {diff}", Severity: change.Low, Sets: []kind.Field{kind.Tags.Entries("tagSet.items", "")}},
		kind.Rule{Name: "DeleteTags", Says: "untag {it}: {diff}", Severity: change.Low, Sets: []kind.Field{withoutValues(kind.Tags.Entries("tagSet.items", ""))}},
	)),
}

func taggedARNs(r *cloudtrail.Record) (arns []string) {
	for _, item := range itemsOf(r.Params.Key("resourcesSet")) {
		switch id := item.Key("resourceId").String(); {
		case strings.HasPrefix(id, "sg-"):
			arns = append(arns, r.ARN("ec2", SecurityGroupPrefix+id))
		case strings.HasPrefix(id, "lt-"):
			arns = append(arns, r.ARN("ec2", LaunchTemplatePrefix+id))
		}
	}
	return arns
}

func tagsWatchedKind(r *cloudtrail.Record, s kind.Scope) bool {
	return slices.ContainsFunc(taggedARNs(r), func(arn string) bool {
		if strings.Contains(arn, SecurityGroupPrefix) {
			return !slices.Contains(s.Unwatched, config.SecurityGroups)
		}
		return !slices.Contains(s.Unwatched, config.LaunchTemplates)
	})
}

// withoutValues returns a group as a call removes the members that it lists.
func withoutValues(f kind.Field) kind.Field {
	return f.ReadBy(func(r *cloudtrail.Record) []kind.Setting {
		settings := f.Read(r)
		for i := range settings {
			settings[i].Value = change.Absent
		}
		return settings
	})
}

// specifiedTags reads those that a create gives.
func specifiedTags(path string) kind.Field {
	return kind.Tags.ReadBy(func(r *cloudtrail.Record) (settings []kind.Setting) {
		for _, specification := range itemsOf(r.Params.Get(path)) {
			// A wrapped call numbers each item in a member "tag", and lists the tags under "Tag".
			for key, list := range specification.Members() {
				if key != "tags" && key != "Tag" {
					continue
				}
				for _, tag := range itemsOf(list) {
					settings = append(settings, kind.Setting{Field: kind.Tags.Of(tag.Key("key").String()), Value: kind.TextOf(tag.Key("value"))})
				}
			}
		}
		return settings
	})
}

// itemsOf reads one of EC2's lists, which a record may wrap, and give as an object if it has one item.
func itemsOf(list laxjson.Value) []laxjson.Value {
	if list.Has("items") {
		return list.Key("items").Items()
	}
	return list.Items()
}
