package around

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// LaunchTemplatePrefix goes before a template's id in its ARN.
const LaunchTemplatePrefix = "launch-template/"

// templateData are the fields of a launch template's latest version.
var templateData = []kind.Field{
	kind.FieldOf("imageId", kind.AsText).InTerraform("image_id"),
	kind.FieldOf("instanceType", kind.AsText).InTerraform("instance_type"),
	kind.FieldOf("keyName", kind.AsText).InTerraform("key_name"),
	kind.FieldOf("iamInstanceProfile.arn", kind.AsText).InTerraform("iam_instance_profile.arn"),
	kind.FieldOf("iamInstanceProfile.name", kind.AsText).InTerraform("iam_instance_profile.name"),
	kind.FieldOf("metadataOptions.httpTokens", kind.AsText).InTerraform("metadata_options.http_tokens").Mirrored().Checked(kind.FieldCheck{
		When: "nodes no longer need IMDSv2", Severity: change.High, Test: func(_ *kind.Call, d change.Delta) string {
			return text.When(d.Before == `"required"` && d.After != d.Before, "new nodes no longer need IMDSv2")
		},
	}),
	kind.FieldOf("securityGroupIds", kind.Form{API: setOfContents, Terraform: change.SetOfItems}).InTerraform("vpc_security_group_ids"),
	kind.FieldOf("userData", kind.Form{API: keptDigest, Terraform: kind.UnlessEmpty(kind.DigestOf)}).InTerraform("user_data"),
}

var templateDefault = kind.FieldOf("defaultVersion", kind.Form{API: textOrUnknown, Terraform: textOrUnknown}).InTerraform("default_version").Mirrored().
	RestoredBy("ec2 modify-launch-template --launch-template-id {name} --default-version {value}")

var launchTemplate = &kind.Kind{
	Key:       "ec2:" + LaunchTemplatePrefix + "*",
	Lifecycle: kind.Lifecycle{Delete: "ec2 delete-launch-template --launch-template-id {name}"},
	On: &kind.Locator{Noun: "launch template", Label: kind.Labelled("launch template"), Find: func(r *cloudtrail.Record) string {
		asked, answered := unwrapped(r.Params), unwrapped(r.Response).First("launchTemplate", "launchTemplateVersion")
		id := cmp.Or(asked.Key("launchTemplateId").String(), answered.Key("launchTemplateId").String(), asked.Key("launchTemplateName").String())
		return cmp.Or(kind.ArnsOf(r, "ec2", LaunchTemplatePrefix, id)...)
	}},
	Ripples: true, Harmless: []string{"*request.launchtemplatename", "*.sourceversion", "*.versiondescription", "*.resolvealias", "*.tag", "*.userdata"},
	Fields:    append(slices.Clip(templateData), templateDefault, ec2Tags),
	Terraform: []kind.TerraformType{kind.Whole("aws_launch_template", "ec2:launch-template/{id}", "{name}")},
	Live: &kind.Live{
		Under: "LatestLaunchTemplateVersion", ARN: "LaunchTemplateId", Actions: []string{"ec2:DescribeLaunchTemplateVersions"},
		Sets: append(versionFields(), latestVersion), Uses: templateUses,
		Marks: marksEKSOwn(LaunchTemplatePrefix, "LaunchTemplateId", func(r *cloudtrail.Record) bool {
			return strings.Contains(r.Param("CreatedBy"), "/AWSServiceRoleForAmazonEKSNodegroup/")
		}),
	},
	Calls: kind.Around(config.LaunchTemplates,
		kind.Rule{
			Name: "CreateLaunchTemplate", Life: kind.Creates, Says: "create {it}", Severity: change.Low, Uses: templateUses,
			Sets: append(versionFields(), specifiedTags("CreateLaunchTemplateRequest.TagSpecification")),
		},
		kind.Rule{Name: "CreateLaunchTemplateVersion", Says: "add a version to {it}: {diff}", Severity: change.Medium,
			Sets: append(versionFields(), latestVersion.Implied("")), Resets: startsAfresh, Uses: templateUses},
		kind.Rule{Name: "ModifyLaunchTemplate", Says: "update {it}: {diff}", Severity: change.Medium, Sets: []kind.Field{templateDefault.At("ModifyLaunchTemplateRequest.SetDefaultVersion")}},
		kind.Rule{Name: "DeleteLaunchTemplateVersions", Says: "delete versions of {it}", Severity: change.Medium, Marks: func(r *cloudtrail.Record) []kind.Mark {
			id := unwrapped(r.Params).Key("launchTemplateId").String()
			return []kind.Mark{kind.MayCause(text.When(id != "", r.ARN("ec2", LaunchTemplatePrefix+id)), "*", kind.AnyValue)}
		}},
		kind.Rule{Name: "DeleteLaunchTemplate", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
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

func versionFields() (fields []kind.Field) {
	for _, f := range templateData {
		fields = append(fields, f.ReadBy(func(r *cloudtrail.Record) []kind.Setting {
			data, whole := versionOf(r)
			switch v := data.First(f.Name, strings.TrimSuffix(f.Name, "s"), strings.TrimSuffix(f.Name, "s")+"Set"); {
			case v.Exists() && v.Raw() != `""`:
				value := f.Form.API(v)
				isGiven := unwrapped(r.Params).Key("launchTemplateData").Has(f.Name)
				return []kind.Setting{{Field: f.Name, Value: value, Withheld: !value.Known() && isGiven}}
			case whole && f.Name == "userData" && r.Name != "": // CloudTrail may leave it out.
				return []kind.Setting{{Field: f.Name}}
			case whole:
				return []kind.Setting{{Field: f.Name, Value: change.Absent, Implied: true}}
			}
			return nil
		}))
	}
	return fields
}

func templateUses(r *cloudtrail.Record) []string {
	data, _ := versionOf(r)
	return kind.ArnsOf(r, "ec2", SecurityGroupPrefix, setOfContents(data.First("securityGroupIds", "securityGroupId", "securityGroupIdSet")).JSON().Strings()...)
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
	return kind.TextOf(v)
}

// latestVersion lets a scan find a version that no record made, whatever that changed.
var latestVersion = kind.Param("latestVersion").At("VersionNumber")

// startsAfresh is for a version that copies no other, and so drops all that it does not give.
func startsAfresh(r *cloudtrail.Record) []string {
	if unwrapped(r.Params).Has("sourceVersion") {
		return nil
	}
	return []string{"whatever it leaves out"}
}
