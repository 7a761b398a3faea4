package catalog

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

const launchTemplatePrefix = "launch-template/"

// templateData are the fields of a launch template's latest version.
var templateData = []Field{
	field("imageId", asText).terraform("image_id"),
	field("instanceType", asText).terraform("instance_type"),
	field("keyName", asText).terraform("key_name"),
	field("iamInstanceProfile.arn", asText).terraform("iam_instance_profile.arn"),
	field("iamInstanceProfile.name", asText).terraform("iam_instance_profile.name"),
	field("metadataOptions.httpTokens", asText).terraform("metadata_options.http_tokens").mirrored().checked(FieldCheck{
		When: "nodes no longer need IMDSv2", Severity: change.High, Test: func(_ *Call, d change.Delta) string {
			return text.When(d.Before == `"required"` && d.After != d.Before, "new nodes no longer need IMDSv2")
		},
	}),
	field("securityGroupIds", Form{setOfContents, change.SetOfItems}).terraform("vpc_security_group_ids"),
	field("userData", Form{keptDigest, unlessEmpty(digestOf)}).terraform("user_data"),
}

var templateDefault = field("defaultVersion", Form{textOrUnknown, textOrUnknown}).terraform("default_version").mirrored().
	restoredBy("ec2 modify-launch-template --launch-template-id {name} --default-version {value}")

var launchTemplate = &Kind{
	Key: "ec2:" + launchTemplatePrefix + "*",
	On: &Locator{Noun: "launch template", Label: labelled("launch template"), Find: func(r *cloudtrail.Record) string {
		asked, answered := unwrapped(r.Params), unwrapped(r.Response).First("launchTemplate", "launchTemplateVersion")
		id := cmp.Or(asked.Key("launchTemplateId").String(), answered.Key("launchTemplateId").String(), asked.Key("launchTemplateName").String())
		return cmp.Or(arnsOf(r, "ec2", launchTemplatePrefix, id)...)
	}},
	Fields:    append(slices.Clip(templateData), templateDefault, ec2Tags),
	Terraform: []TerraformType{whole("aws_launch_template", "ec2:launch-template/{id}", "{name}")},
	Live: &Live{
		Under: "LatestLaunchTemplateVersion", ARN: "LaunchTemplateId", Actions: []string{"ec2:DescribeLaunchTemplateVersions"},
		Sets: versionFields(), Uses: templateUses,
	},
	Calls: around(config.LaunchTemplates,
		Rule{
			Name: "CreateLaunchTemplate", Life: Creates, Says: "create {it}", Severity: change.Low, Uses: templateUses,
			Sets: append(versionFields(), specifiedTags("CreateLaunchTemplateRequest.TagSpecification")),
		},
		Rule{Name: "CreateLaunchTemplateVersion", Says: "add a version to {it}: {diff}", Severity: change.Medium, Sets: versionFields(), Uses: templateUses},
		Rule{Name: "ModifyLaunchTemplate", Says: "update {it}: {diff}", Severity: change.Medium, Sets: []Field{templateDefault.at("ModifyLaunchTemplateRequest.SetDefaultVersion")}},
		Rule{Name: "DeleteLaunchTemplateVersions", Says: "delete versions of {it}", Severity: change.Medium, Marks: func(r *cloudtrail.Record) []Mark {
			id := unwrapped(r.Params).Key("launchTemplateId").String()
			return []Mark{{text.When(id != "", r.ARN("ec2", launchTemplatePrefix+id)), Setting{Field: UnsureMark, Value: change.True}}}
		}},
		Rule{Name: "DeleteLaunchTemplate", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
	),
}

// unwrapped returns what EC2's newer calls put under their own name.
func unwrapped(v laxjson.Value) laxjson.Value {
	for key, member := range v.Members() {
		if strings.HasSuffix(key, "Request") || strings.HasSuffix(key, "Response") {
			return member
		}
	}
	return v
}

// versionOf returns a version's data, and whether that is all of it, rather than what differs from another.
func versionOf(r *cloudtrail.Record) (data laxjson.Value, whole bool) {
	if answered := unwrapped(r.Response).Get("launchTemplateVersion.launchTemplateData"); answered.Exists() {
		return answered, true
	}
	asked := unwrapped(r.Params)
	return asked.Key("launchTemplateData"), asked.Has("launchTemplateData") && !asked.Has("sourceVersion")
}

func versionFields() (fields []Field) {
	for _, f := range templateData {
		fields = append(fields, f.readBy(func(r *cloudtrail.Record) []Setting {
			data, whole := versionOf(r)
			switch v := data.First(f.Name, strings.TrimSuffix(f.Name, "s"), strings.TrimSuffix(f.Name, "s")+"Set"); {
			case v.Exists() && v.Raw() != `""`:
				return []Setting{{Field: f.Name, Value: f.Form.API(v)}}
			case whole && f.Name == "userData" && r.Name != "": // CloudTrail may leave it out.
				return []Setting{{Field: f.Name}}
			case whole:
				return []Setting{{Field: f.Name, Value: change.Absent, Implied: true}}
			}
			return nil
		}))
	}
	return fields
}

func templateUses(r *cloudtrail.Record) []string {
	data, _ := versionOf(r)
	return arnsOf(r, "ec2", securityGroupPrefix, setOfContents(data.First("securityGroupIds", "securityGroupId", "securityGroupIdSet")).JSON().Strings()...)
}

// setOfContents reads a list of strings, which a wrapped call gives as {tag, content} and its answer under item.
func setOfContents(list laxjson.Value) change.Value {
	if list.Has("item") {
		list = list.Key("item")
	}
	var all []string
	for _, item := range list.Items() {
		all = append(all, cmp.Or(item.Key("content").String(), item.String()))
	}
	return change.SetOf(all)
}

// keptDigest reads user data, of which redaction has left a digest, unless CloudTrail withheld it.
func keptDigest(v laxjson.Value) change.Value {
	if kept := change.Canonical(v.Raw()); kept.IsDigest() {
		return kept
	}
	return ""
}

func textOrUnknown(v laxjson.Value) change.Value {
	if !v.Exists() {
		return ""
	}
	return textOf(v)
}
