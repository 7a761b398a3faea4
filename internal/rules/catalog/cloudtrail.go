package catalog

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

const updateTrail = "cloudtrail update-trail --name {arn} "

var namedTrail = named("trail", "cloudtrail", "trail/", "name", "trailName")

// The fields that say whether a trail is logging, and whether it takes management writes.
const (
	TrailLogging = "logging"
	TrailWrites  = "managementEvents.write"
)

var (
	trailLogging      = param(TrailLogging).terraform("enable_logging").restoredBy("cloudtrail {start}-logging --name {arn}")
	multiRegion       = param("isMultiRegionTrail").terraform("is_multi_region_trail").restoredBy(updateTrail + "--{no}is-multi-region-trail")
	globalEvents      = param("includeGlobalServiceEvents").terraform("include_global_service_events").restoredBy(updateTrail + "--{no}include-global-service-events")
	logValidation     = param("enableLogFileValidation").terraform("enable_log_file_validation").restoredBy(updateTrail + "--{no}enable-log-file-validation")
	organizationTrail = param("isOrganizationTrail").terraform("is_organization_trail")
	trailBucket       = field("s3BucketName", asText).terraform("s3_bucket_name").restoredBy(updateTrail + "--s3-bucket-name {value}")
	trailPrefix       = field("s3KeyPrefix", asText).terraform("s3_key_prefix").restoredBy(updateTrail + "--s3-key-prefix {value}")
	trailTopic        = field("snsTopicName", asText).terraform("sns_topic_name")
	trailKey          = field("kmsKeyId", asText).terraform("kms_key_id").restoredBy(updateTrail + "--kms-key-id {value}")
	trailLogGroup     = field("cloudWatchLogsLogGroupArn", asText).terraform("cloud_watch_logs_group_arn")
	trailLogRole      = field("cloudWatchLogsRoleArn", asText).terraform("cloud_watch_logs_role_arn")
)

var trail = &Kind{
	Key: "cloudtrail:trail/*",
	On:  namedTrail,
	Fields: []Field{
		trailLogging, multiRegion, globalEvents, logValidation, organizationTrail,
		trailBucket, trailPrefix, trailTopic, trailKey, trailLogGroup, trailLogRole,
	},
	Terraform: []TerraformType{
		whole("aws_cloudtrail", "cloudtrail:trail/{name}", "{arn}"),
	},
	Live: &Live{
		Under: "trailList", ARN: "TrailARN",
		Actions: []string{"cloudtrail:DescribeTrails", "cloudtrail:GetTrailStatus", "cloudtrail:GetEventSelectors", "cloudtrail:GetInsightSelectors"},
		Sets: append(slices.Clip(selectorFields),
			trailLogging.at("IsLogging"), multiRegion, globalEvents, logValidation.at("LogFileValidationEnabled"), organizationTrail, trailBucket, trailInsightTypes,
			trailPrefix.orNone(`""`), trailTopic.orNone(`""`).respelled(resolved), trailKey.orNone(`""`).respelled(resolved), trailLogGroup.orNone(`""`), trailLogRole.orNone(`""`)),
		Marks: trailMarks, Uses: trailUses,
	},
	Calls: []Rule{
		{Name: "CreateTrail", Life: Creates, Says: "create {it}", Severity: change.Low, Sets: append(unchecked(trailFields), noInsights), Marks: trailMarks, Uses: trailUses},
		{Name: "UpdateTrail", Says: "update {it}: {diff}", Severity: change.Medium, Sets: trailFields, Marks: trailMarks, Uses: trailUses},
		{Name: "StartLogging", Says: "start {it}", Severity: change.Low, Sets: []Field{trailLogging.is(change.True)}},
		{
			// It is critical even where the trail seemed stopped: one missed StartLogging must not silence it.
			Name: "StopLogging", Says: "stop {it}", Severity: change.Critical, Techniques: blindsLogs,
			Sets: []Field{trailLogging.is(change.False)},
		},
		{Name: "DeleteTrail", Life: Deletes, Says: "delete {it}", Severity: change.Critical, Techniques: blindsLogs},
		{Name: "PutEventSelectors", Says: "set the event selectors of {it}: {diff}", Severity: change.Low, Sets: selectorFields},
		{Name: "PutInsightSelectors", On: trailInsights, Says: "set the Insights of {it}: {diff}", Severity: change.Low, Sets: []Field{trailInsightTypes}},
	},
}

var trailInsights = &Locator{Noun: "trail or event data store", Find: firstOf("", namedTrail, namedEventStore).Find}

var trailFields = []Field{
	protects(multiRegion, "logging of all regions", change.High, blindsLogs),
	protects(globalEvents, "logging of global services", change.High, blindsLogs),
	protects(logValidation, "log file validation", change.Medium, blindsLogs),
	optionalSwitch(organizationTrail, "logging of the organization", blindsLogs),
	trailBucket.checked(redirected("bucket", change.High)),
	trailPrefix.checked(redirected("key prefix", change.High)),
	trailLogGroup.checked(FieldCheck{
		When: "delivery to CloudWatch Logs ends", Severity: change.High, Techniques: blindsLogs, OfWrite: true,
		Test: func(_ *Call, d change.Delta) string {
			return text.When(d.After == change.ValueOf(""), "delivery to CloudWatch Logs ended")
		},
	}, redirected("log group", change.High)),
	trailLogRole,
	trailTopic.checked(redirected("topic", change.Medium)),
	trailKey.checked(redirected("KMS key", change.Medium)),
}

var trailInsightTypes = Field{
	Name: "insights", Form: asSet,
	Read: func(r *cloudtrail.Record) []Setting {
		selectors := r.Params.Get("insightSelectors")
		if !selectors.Exists() {
			return nil
		}
		var types []string
		for _, selector := range selectors.Items() {
			types = append(types, selector.Key("insightType").Strings()...)
		}
		return []Setting{{Field: "insights", Value: change.SetOf(types)}}
	},
	Checks: []FieldCheck{
		shrunk("Insights", change.Medium, blindsLogs),
		{When: "no Insights are left", Severity: change.Medium, Techniques: blindsLogs, Test: func(_ *Call, d change.Delta) string {
			return text.When(d.After == change.SetOf(nil), "Insights → off")
		}},
	},
}

// noInsights is what a new trail or event data store has.
var noInsights = Field{Name: trailInsightTypes.Name, Form: asSet}.implied(change.SetOf(nil))

func trailMarks(r *cloudtrail.Record) []Mark {
	setting := Setting{Field: trailMark, Value: change.ValueOf(strings.TrimPrefix(resource.Short(namedTrail.Find(r)), "trail/"))}
	var marks []Mark
	if arn := r.Param("cloudWatchLogsLogGroupArn"); arn != "" {
		marks = append(marks, Mark{resource.Key(logGroupOnly(arn)), setting})
	}
	if name := r.Param("s3BucketName"); name != "" {
		marks = append(marks, Mark{resource.Key(r.ARN("s3", name)), setting})
	}
	return marks
}

func trailUses(r *cloudtrail.Record) []string {
	key := cmp.Or(r.Response.Key("kmsKeyId").String(), r.Param("kmsKeyId"))
	return append(arnsOf(r, "kms", keyPrefix, key), arnsOf(r, "s3", "", r.Param("s3BucketName"), r.Response.Key("s3BucketName").String())...)
}
