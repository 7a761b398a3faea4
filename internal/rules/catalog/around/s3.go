package around

import (
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/kind"
)

var (
	accessLogging  = kind.Param("accessLogging")
	expirationDays = kind.Param("expirationDays")
	bucketPolicy   = kind.FieldOf("policy", kind.AsPolicy).At("bucketPolicy").InTerraform("policy").Respelled(kind.PrincipalsRespelled).Following(kind.PrincipalsRenamed).Restored(kind.Restore{
		Set: "s3api put-bucket-policy --bucket {name} --policy {policy}", Unset: "s3api delete-bucket-policy --bucket {name}",
	})
)

var bucket = &kind.Kind{
	Key: "s3:*",
	On: &kind.Locator{
		Noun: "bucket",
		Find: func(r *cloudtrail.Record) string {
			name := r.Param("bucketName")
			return text.When(name != "", r.ARN("s3", name))
		},
		Label: func(name string) string { return "bucket " + name },
	},
	Harmless: []string{"policy", "logging", "lifecycle", "*.id"}, // The first three only say what of the bucket is meant.
	Fields:   []kind.Field{bucketPolicy},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_s3_bucket", "s3:{bucket}", "{name}", bucketPolicy.Mirrored()),
		kind.Part("aws_s3_bucket_policy", "s3:{bucket}", "{name}"),
	},
	Live: &kind.Live{
		Under: "TrailBucket", ARN: "Name", Actions: []string{"s3:ListAllMyBuckets", "s3:GetBucketPolicy"},
		Sets: []kind.Field{bucketPolicy.OrNone(change.Absent)},
	},
	Calls: append(kind.Around(config.Buckets,
		kind.Rule{Name: "DeleteBucket", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium, Checks: []kind.Check{ofTrail(change.High, "the trail has nowhere to deliver logs")}},
		kind.Rule{
			Name: "PutBucketPolicy", Says: "replace the policy of {it}", Severity: change.Medium,
			Sets: []kind.Field{bucketPolicy.Checked(iam.TrustChecks...)}, Checks: []kind.Check{shutsOutTrail(bucketPolicy, "s3:PutObject")}, Untied: opensToOutsiders,
		},
		kind.Rule{
			Name: "DeleteBucketPolicy", Says: "remove the policy of {it}", Severity: change.Medium,
			Sets: []kind.Field{bucketPolicy.Is(change.Absent)}, Checks: []kind.Check{ofTrail(change.High, "CloudTrail can no longer deliver logs")},
		},
	), []kind.Rule{
		{Name: "PutBucketLogging", Says: "set the access logging of {it}: {diff}", Severity: change.Low, Sets: []kind.Field{
			accessLogging.ReadBy(bucketLogging).Checked(
				kind.FieldCheck{When: "it is turned off on a trail's bucket", Severity: change.High, Techniques: kind.BlindsLogs, Test: bucketOfTrail(bucketLoggingOff)},
				kind.FieldCheck{When: "it is turned off on another bucket", Severity: change.Medium, Techniques: kind.BlindsLogs, Test: bucketLoggingOff},
			),
			kind.Param("accessLogBucket").At("BucketLoggingStatus.LoggingEnabled.TargetBucket").Checked(kind.Redirected("target bucket", change.Medium)),
		}},
		{Name: "PutBucketLifecycle", Says: "set the lifecycle of {it}: {diff}", Severity: change.Info, Sets: []kind.Field{
			expirationDays.ReadBy(bucketExpiration).Checked(
				kind.FieldCheck{When: "retention is cut in a trail's bucket", Severity: change.High, Techniques: kind.BlindsLogs, Test: bucketOfTrail(kind.RetentionCut)},
			),
		}},
		{Name: "DeleteBucketLifecycle", Says: "remove the lifecycle of {it}", Severity: change.Info, Sets: []kind.Field{expirationDays.Is(kind.RetentionForever)}},
	}...),
}

// bucketLogging reads a status with nothing in it as off.
func bucketLogging(r *cloudtrail.Record) []kind.Setting {
	if !r.Params.First("BucketLoggingStatus", "logging").Exists() {
		return nil
	}
	return []kind.Setting{{Field: accessLogging.Name, Value: change.ValueOf(r.Params.Get("BucketLoggingStatus.LoggingEnabled").Exists())}}
}

func bucketLoggingOff(_ *kind.Call, d change.Delta) string {
	return text.When(d.After == change.False, kind.OnOff("access logs", d))
}

// bucketExpiration reads the soonest that any enabled rule expires an object.
func bucketExpiration(r *cloudtrail.Record) []kind.Setting {
	rules := r.Params.Get("LifecycleConfiguration.Rule")
	if !rules.Exists() {
		return nil
	}
	value, soonest := kind.RetentionForever, 0
	for _, rule := range rules.Items() {
		days, _ := rule.Get("Expiration.Days").Int()
		if days > 0 && rule.Key("Status").String() != "Disabled" && (soonest == 0 || days < soonest) {
			value, soonest = change.ValueOf(days), days
		}
	}
	return []kind.Setting{{Field: expirationDays.Name, Value: value}}
}

// bucketOfTrail confines a test to buckets that a trail delivers to.
func bucketOfTrail(test func(*kind.Call, change.Delta) string) func(*kind.Call, change.Delta) string {
	return func(c *kind.Call, d change.Delta) string {
		cut, held := test(c, d), kind.TrailHeld(c, strings.Contains(c.Resource, "cloudtrail"))
		return text.When(cut != "" && held != "", cut+"; "+held)
	}
}
