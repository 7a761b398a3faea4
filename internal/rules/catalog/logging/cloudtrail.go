package logging

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/around"
	"offtrail/internal/rules/kind"
)

const updateTrail = "cloudtrail update-trail --name {arn} "

// namedTrail prefers the answer. A delegated administrator's trail has the ARN of the management account.
var namedTrail = func() *kind.Locator {
	on := kind.Named("trail", "cloudtrail", "trail/", "name", "trailName")
	asked := on.Find
	on.Find = func(r *cloudtrail.Record) string { return cmp.Or(r.Response.Key("trailARN").String(), asked(r)) }
	return on
}()

// The fields that say whether a trail is logging, and whether it takes management writes.
const (
	TrailLogging = "logging"
	TrailWrites  = "managementEvents.write"
)

var (
	trailLogging      = kind.Param(TrailLogging).InTerraform("enable_logging").Restored(kind.Restore{Set: "cloudtrail {start}-logging --name {arn}", Toggles: true})
	multiRegion       = kind.Param("isMultiRegionTrail").InTerraform("is_multi_region_trail").RestoredBy(updateTrail + "--{no}is-multi-region-trail")
	globalEvents      = kind.Param("includeGlobalServiceEvents").InTerraform("include_global_service_events").RestoredBy(updateTrail + "--{no}include-global-service-events")
	logValidation     = kind.Param("enableLogFileValidation").InTerraform("enable_log_file_validation").RestoredBy(updateTrail + "--{no}enable-log-file-validation")
	organizationTrail = kind.Param("isOrganizationTrail").InTerraform("is_organization_trail")
	trailBucket       = kind.FieldOf("s3BucketName", kind.AsText).InTerraform("s3_bucket_name").RestoredBy(updateTrail + "--s3-bucket-name {value}")
	trailPrefix       = kind.FieldOf("s3KeyPrefix", kind.AsText).InTerraform("s3_key_prefix").RestoredBy(updateTrail + "--s3-key-prefix {value}")
	trailTopic        = kind.FieldOf("snsTopicName", kind.AsText).InTerraform("sns_topic_name")
	trailKey          = kind.FieldOf("kmsKeyId", kind.AsText).InTerraform("kms_key_id").RestoredBy(updateTrail + "--kms-key-id {value}")
	trailLogGroup     = kind.FieldOf("cloudWatchLogsLogGroupArn", kind.AsText).InTerraform("cloud_watch_logs_group_arn")
	trailLogRole      = kind.FieldOf("cloudWatchLogsRoleArn", kind.AsText).InTerraform("cloud_watch_logs_role_arn")
)

var trail = &kind.Kind{
	Key: "cloudtrail:trail/*",
	Lifecycle: kind.Lifecycle{
		Delete: "cloudtrail delete-trail --name {arn}", Create: "cloudtrail create-trail --name {name}",
		Needs: []kind.Option{{Field: trailBucket.Name, Words: "--s3-bucket-name {value}"}},
	},
	On: namedTrail,
	Fields: []kind.Field{
		trailLogging, multiRegion, globalEvents, logValidation, organizationTrail,
		trailBucket, trailPrefix, trailTopic, trailKey, trailLogGroup, trailLogRole,
	},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_cloudtrail", "cloudtrail:trail/{name}", "{arn}"),
	},
	Live: &kind.Live{
		Under: "trailList", ARN: "TrailARN",
		Actions: []string{"cloudtrail:DescribeTrails", "cloudtrail:GetTrailStatus", "cloudtrail:GetEventSelectors", "cloudtrail:GetInsightSelectors"},
		Sets: append(slices.Clip(selectorFields),
			trailLogging.At("IsLogging"), multiRegion, globalEvents, logValidation.At("LogFileValidationEnabled"), organizationTrail, trailBucket, trailInsightTypes,
			trailPrefix.OrNone(`""`), trailTopic.OrNone(`""`).Respelled(kind.Resolved), trailKey.OrNone(`""`).Respelled(kind.Resolved), trailLogGroup.OrNone(`""`), trailLogRole.OrNone(`""`)),
		Marks: trailMarks, Uses: trailUses,
	},
	Calls: []kind.Rule{
		{Name: "CreateTrail", Life: kind.Creates, Says: "create {it}", Severity: change.Low, Sets: append(kind.Unchecked(trailFields), noInsights), Marks: trailMarks, Uses: trailUses},
		{Name: "UpdateTrail", Says: "update {it}: {diff}", Severity: change.Medium, Sets: trailFields, Marks: trailMarks, Uses: trailUses},
		{Name: "StartLogging", Says: "start {it}", Severity: change.Low, Sets: []kind.Field{trailLogging.Is(change.True)}},
		{
			// It is critical even where the trail seemed stopped: one missed StartLogging must not silence it.
			Name: "StopLogging", Says: "stop {it}", Severity: change.Critical, Techniques: kind.BlindsLogs,
			Sets: []kind.Field{trailLogging.Is(change.False)},
		},
		{Name: "DeleteTrail", Life: kind.Deletes, Says: "delete {it}", Severity: change.Critical, Techniques: kind.BlindsLogs},
		{Name: "PutEventSelectors", Says: "set the event selectors of {it}: {diff}", Severity: change.Low, Sets: selectorFields},
		{Name: "PutInsightSelectors", On: trailInsights, Says: "set the Insights of {it}: {diff}", Severity: change.Low, Sets: []kind.Field{trailInsightTypes}},
	},
}

var trailInsights = &kind.Locator{Noun: "trail or event data store", Find: kind.FirstOf("", namedTrail, namedEventStore).Find}

var trailFields = []kind.Field{
	kind.Protects(multiRegion, "logging of all regions", change.High, kind.BlindsLogs),
	kind.Protects(globalEvents, "logging of global services", change.High, kind.BlindsLogs),
	kind.Protects(logValidation, "log file validation", change.Medium, kind.BlindsLogs),
	kind.OptionalSwitch(organizationTrail, "logging of the organization", kind.BlindsLogs),
	trailBucket.Checked(kind.Redirected("bucket", change.High)),
	trailPrefix.Checked(kind.Redirected("key prefix", change.High)),
	trailLogGroup.Checked(kind.FieldCheck{
		When: "delivery to CloudWatch Logs ends", Severity: change.High, Techniques: kind.BlindsLogs, OfWrite: true,
		Test: func(_ *kind.Call, d change.Delta) string {
			return text.When(d.After == change.ValueOf(""), "delivery to CloudWatch Logs ended")
		},
	}, kind.Redirected("log group", change.High)),
	trailLogRole,
	trailTopic.Checked(kind.Redirected("topic", change.Medium)),
	trailKey.Checked(kind.Redirected("KMS key", change.Medium)),
}

var trailInsightTypes = kind.Field{
	Name: "insights", Form: kind.AsSet,
	Read: func(r *cloudtrail.Record) []kind.Setting {
		selectors := r.Params.Get("insightSelectors")
		if !selectors.Exists() {
			return nil
		}
		var types []string
		for _, selector := range selectors.Items() {
			types = append(types, selector.Key("insightType").Strings()...)
		}
		return []kind.Setting{{Field: "insights", Value: change.SetOf(types)}}
	},
	Checks: []kind.FieldCheck{
		kind.Shrunk("Insights", change.Medium, kind.BlindsLogs),
		{When: "no Insights are left", Severity: change.Medium, Techniques: kind.BlindsLogs, Test: func(_ *kind.Call, d change.Delta) string {
			return text.When(d.After == change.SetOf(nil), "Insights → off")
		}},
	},
}

// noInsights is what a new trail or event data store has.
var noInsights = kind.Field{Name: trailInsightTypes.Name, Form: kind.AsSet}.Implied(change.SetOf(nil))

func trailMarks(r *cloudtrail.Record) []kind.Mark {
	setting := kind.Setting{Field: kind.TrailMark, Value: change.ValueOf(strings.TrimPrefix(resource.Short(namedTrail.Find(r)), "trail/"))}
	var marks []kind.Mark
	if arn := r.Param("cloudWatchLogsLogGroupArn"); arn != "" {
		marks = append(marks, kind.Mark{Resource: resource.Key(logGroupOnly(arn)), Setting: setting})
	}
	if name := r.Param("s3BucketName"); name != "" {
		marks = append(marks, kind.Mark{Resource: resource.Key(r.ARN("s3", name)), Setting: setting})
	}
	return marks
}

func trailUses(r *cloudtrail.Record) []string {
	key := cmp.Or(r.Response.Key("kmsKeyId").String(), r.Param("kmsKeyId"))
	return append(kind.ArnsOf(r, "kms", around.KeyPrefix, key), kind.ArnsOf(r, "s3", "", r.Param("s3BucketName"), r.Response.Key("s3BucketName").String())...)
}
