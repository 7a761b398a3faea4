package catalog

import (
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

var (
	accessLogging  = param("accessLogging")
	expirationDays = param("expirationDays")
	bucketPolicy   = field("policy", asPolicy).at("bucketPolicy").terraform("policy").respelled(principalsRespelled).restored(Restore{
		Set: "s3api put-bucket-policy --bucket {name} --policy {policy}", Unset: "s3api delete-bucket-policy --bucket {name}",
	})
)

var bucket = &Kind{
	Key: "s3:*",
	On: &Locator{
		Noun: "bucket",
		Find: func(r *cloudtrail.Record) string {
			name := r.Param("bucketName")
			return text.When(name != "", r.ARN("s3", name))
		},
		Label: func(name string) string { return "bucket " + name },
	},
	Fields: []Field{bucketPolicy},
	Terraform: []TerraformType{
		whole("aws_s3_bucket", "s3:{bucket}", "{name}", bucketPolicy.mirrored()),
		part("aws_s3_bucket_policy", "s3:{bucket}", "{name}"),
	},
	Live: &Live{
		Under: "TrailBucket", ARN: "Name", Actions: []string{"s3:ListAllMyBuckets", "s3:GetBucketPolicy"},
		Sets: []Field{bucketPolicy.orNone(change.Absent)},
	},
	Calls: append(around(config.Buckets,
		Rule{Name: "DeleteBucket", Life: Deletes, Says: "delete {it}", Severity: change.Medium, Checks: []Check{ofTrail(change.High, "the trail has nowhere to deliver logs")}},
		Rule{
			Name: "PutBucketPolicy", Says: "replace the policy of {it}", Severity: change.Medium,
			Sets: []Field{bucketPolicy.checked(trustChecks...)}, Checks: []Check{shutsOutTrail(bucketPolicy, "s3:PutObject")}, Untied: opensToOutsiders,
		},
		Rule{
			Name: "DeleteBucketPolicy", Says: "remove the policy of {it}", Severity: change.Medium,
			Sets: []Field{bucketPolicy.is(change.Absent)}, Checks: []Check{ofTrail(change.High, "CloudTrail can no longer deliver logs")},
		},
	), []Rule{
		{Name: "PutBucketLogging", Says: "set the access logging of {it}: {diff}", Severity: change.Low, Sets: []Field{
			accessLogging.readBy(bucketLogging).checked(
				FieldCheck{When: "it is turned off on a trail's bucket", Severity: change.High, Techniques: blindsLogs, Test: bucketOfTrail(bucketLoggingOff)},
				FieldCheck{When: "it is turned off on another bucket", Severity: change.Medium, Techniques: blindsLogs, Test: bucketLoggingOff},
			),
			param("accessLogBucket").at("BucketLoggingStatus.LoggingEnabled.TargetBucket").checked(redirected("target bucket", change.Medium)),
		}},
		{Name: "PutBucketLifecycle", Says: "set the lifecycle of {it}: {diff}", Severity: change.Info, Sets: []Field{
			expirationDays.readBy(bucketExpiration).checked(
				FieldCheck{When: "retention is cut in a trail's bucket", Severity: change.High, Techniques: blindsLogs, Test: bucketOfTrail(retentionCut)},
			),
		}},
		{Name: "DeleteBucketLifecycle", Says: "remove the lifecycle of {it}", Severity: change.Info, Sets: []Field{expirationDays.is(retentionForever)}},
	}...),
}

// bucketLogging reads a status with nothing in it as off.
func bucketLogging(r *cloudtrail.Record) []Setting {
	if !r.Params.First("BucketLoggingStatus", "logging").Exists() {
		return nil
	}
	return []Setting{{Field: accessLogging.Name, Value: change.ValueOf(r.Params.Get("BucketLoggingStatus.LoggingEnabled").Exists())}}
}

func bucketLoggingOff(_ *Call, d change.Delta) string {
	return text.When(d.After == change.False, onOff("access logs", d))
}

// bucketExpiration reads the soonest that any enabled rule expires an object.
func bucketExpiration(r *cloudtrail.Record) []Setting {
	rules := r.Params.Get("LifecycleConfiguration.Rule")
	if !rules.Exists() {
		return nil
	}
	value, soonest := retentionForever, 0
	for _, rule := range rules.Items() {
		days, _ := rule.Get("Expiration.Days").Int()
		if days > 0 && rule.Key("Status").String() != "Disabled" && (soonest == 0 || days < soonest) {
			value, soonest = change.ValueOf(days), days
		}
	}
	return []Setting{{Field: expirationDays.Name, Value: value}}
}

// bucketOfTrail confines a test to buckets that a trail delivers to.
func bucketOfTrail(test func(*Call, change.Delta) string) func(*Call, change.Delta) string {
	return func(c *Call, d change.Delta) string {
		cut, held := test(c, d), trailHeld(c, strings.Contains(c.Resource, "cloudtrail"))
		return text.When(cut != "" && held != "", cut+"; "+held)
	}
}
