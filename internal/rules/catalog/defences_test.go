package catalog

import (
	"testing"

	"offtrail/internal/model/change"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
	tt "offtrail/internal/testkit/trailtest"
)

func TestTrails(t *testing.T) {
	const logs, management = change.DisableLogs, `{"field":"eventCategory","equals":["Management"]}`
	advanced := func(fields string) string {
		return `{"trailName":"main","advancedEventSelectors":[{"fieldSelectors":[` + fields + `]}]}`
	}
	checkExamples(t, []example{
		{"cloudtrail:StopLogging", `{"name":"main"}`, nil, change.Critical, logs, "Stopped trail main"},
		{"cloudtrail:StopLogging", `{"name":"main"}`, kind.Fields{"logging": change.False}, change.Critical, change.DisableLogs, "trail main"},
		{"cloudtrail:StartLogging", `{"name":"main"}`, nil, change.Low, "", "Started trail main"},
		{"cloudtrail:CreateTrail", `{"name":"main","isMultiRegionTrail":false}`, nil, change.Low, "", "Created trail main"},
		{"cloudtrail:UpdateTrail", `{"name":"main","isMultiRegionTrail":false}`, nil, change.High, logs, "all regions → off"},
		{"cloudtrail:UpdateTrail", `{"name":"main","s3BucketName":"b"}`, kind.Fields{"s3BucketName": change.ValueOf("a")}, change.High, logs, "bucket a → b"},
		{"cloudtrail:UpdateTrail", `{"name":"main","s3BucketName":"b"}`, nil, change.Medium, "", "→ b"},
		{"cloudtrail:PutEventSelectors", `{"trailName":"main","eventSelectors":[{"readWriteType":"ReadOnly"}]}`, nil, change.High, logs, "writes → off"},
		{"cloudtrail:PutEventSelectors", `{"trailName":"main","eventSelectors":[{"readWriteType":"ReadOnly"},{"readWriteType":"WriteOnly"}]}`, nil, change.Low, "", "trail main"},
		{"cloudtrail:PutEventSelectors", advanced(management + `,{"field":"eventSource","notEquals":["kms.amazonaws.com"]}`), nil, change.Medium, logs, "kms"},
		{"cloudtrail:PutEventSelectors", advanced(management + `,{"field":"eventSource","notEquals":["iam.amazonaws.com"]}`), nil, change.High, logs, "notEquals iam"},
		{"cloudtrail:PutEventSelectors", advanced(management), kind.Fields{"dataEvents": change.SetOf([]string{"AWS::S3::Object"})}, change.Medium, logs, "dropped (AWS::S3::Object)"},
		{"cloudtrail:PutInsightSelectors", `{"trailName":"main","insightSelectors":[]}`, nil, change.Medium, logs, "Insights → off"},
		{"cloudtrail:UpdateEventDataStore", `{"eventDataStore":"e1","retentionPeriod":7}`, nil, change.High, logs, "7 days"},
	})
}

func TestLogGroups(t *testing.T) {
	const logs, prod = change.DisableLogs, `{"logGroupName":"/aws/eks/prod/cluster",`
	days := func(n int) kind.Fields { return kind.Fields{"retentionInDays": change.ValueOf(n)} }
	checkExamples(t, []example{
		{"logs:DeleteLogGroup", `{"logGroupName":"/aws/lambda/cloudtrail-reader"}`, nil, change.Info, change.DisableLogs, "Deleted log group"},
		{"logs:DeleteLogGroup", `{"logGroupName":"aws-controltower/CloudTrailLogs"}`, nil, change.High, logs, "a trail's logs"},
		{"logs:DeleteLogStream", prod + `"logStreamName":"s"}`, nil, change.High, logs, "cluster prod"},
		{"logs:PutRetentionPolicy", prod + `"retentionInDays":1}`, nil, change.High, logs, "→ 1 days"},
		{"logs:PutRetentionPolicy", prod + `"retentionInDays":90}`, nil, change.Info, "", "90"},
		{"logs:PutRetentionPolicy", prod + `"retentionInDays":90}`, days(365), change.High, logs, "365 → 90"},
		{"logs:PutRetentionPolicy", prod + `"retentionInDays":7}`, days(7), change.Info, "", "restated"},
		{"logs:PutRetentionPolicy", `{"logGroupName":"app","retentionInDays":1}`, nil, change.Low, "", "app"},
		{"logs:DeleteSubscriptionFilter", prod + `"filterName":"siem"}`, nil, change.High, logs, "siem"},
		{"logs:PutSubscriptionFilter", prod + `"filterName":"f","destinationArn":"b"}`, nil, change.Info, "", "Subscribed b"},
		{"logs:PutSubscriptionFilter", prod + `"filterName":"f","destinationArn":"b"}`, kind.Fields{"subscriptions.f.destination": change.ValueOf("a")}, change.High, logs, "replaces a"},
		{"logs:PutAccountPolicy", `{"policyName":"p","policyType":"DATA_PROTECTION_POLICY"}`, nil, change.Medium, logs, "alters"},
		{"logs:DeleteAccountPolicy", `{"policyName":"p","policyType":"SUBSCRIPTION_FILTER_POLICY"}`, nil, change.High, logs, "no longer"},
	})
}

func TestATrailMarksWhereItDelivers(t *testing.T) {
	read := func(action, params string) *kind.Reading {
		return Read(cloudtrail.Parse(tt.User("sam").Calls("id", 0, action, params).JSON()), kind.Scope{})
	}
	group := read("logs:DeleteLogGroup", `{"logGroupName":"audit"}`)
	lifecycle := read("s3:PutBucketLifecycle", `{"bucketName":"audit","LifecycleConfiguration":{"Rule":{"Status":"Enabled","Expiration":{"Days":1}}}}`)
	marked := map[string]kind.Fields{}
	for _, m := range read("cloudtrail:CreateTrail", `{"name":"main","s3BucketName":"audit","cloudWatchLogsLogGroupArn":"`+group.Resource+`:*"}`).Marks {
		marked[m.Resource] = kind.Fields{m.Field: m.Value}
	}
	for _, r := range []*kind.Reading{group, lifecycle} {
		if without, with := r.Assess(kind.Circumstances{Before: kind.Fields{}, Config: exampleConfig}), r.Assess(kind.Circumstances{Before: marked[r.Resource], Config: exampleConfig}); without.Severity != change.Info || with.Severity != change.High {
			t.Errorf("%s is %s, and %s once marked; want info and high", r.Resource, without.Severity, with.Severity)
		}
	}
}

func TestOtherDefences(t *testing.T) {
	const logs, tools = change.DisableLogs, change.DisableTools
	checkExamples(t, []example{
		{"config:StopConfigurationRecorder", `{"configurationRecorderName":"default"}`, nil, change.High, tools, "recorder default"},
		{"config:StartConfigurationRecorder", `{"configurationRecorderName":"default"}`, nil, change.Low, "", "Started"},
		{"config:PutConfigurationRecorder", `{"configurationRecorder":{"name":"default","recordingGroup":{"allSupported":false}}}`, kind.Fields{"allSupported": change.True}, change.High, tools, "on → off"},
		{"guardduty:UpdateDetector", `{"detectorId":"d","enable":"false"}`, nil, change.High, tools, "detection → off"},
		{"guardduty:UpdateDetector", `{"detectorId":"d","enable":true}`, nil, change.Low, "", "detector d"},
		{"guardduty:UpdateDetector", `{"detectorId":"d","features":[{"name":"EKS_AUDIT_LOGS","status":"DISABLED"}]}`, nil, change.High, tools, "EKS_AUDIT_LOGS → off"},
		{"guardduty:CreateDetector", `{"enable":true,"dataSources":{"s3Logs":{"enable":false}}}`, nil, change.Low, "", "Created"},
		{"guardduty:CreateFilter", `{"detectorId":"d","name":"f","action":"ARCHIVE"}`, nil, change.Medium, tools, "suppressed"},
		{"securityhub:DisableSecurityHub", `null`, nil, change.High, tools, "Disabled Security Hub"},
		{"securityhub:CreateAutomationRule", `{"RuleName":"r","Actions":[{"FindingFieldsUpdate":{"Workflow":{"Status":"SUPPRESSED"}}}]}`, nil, change.Medium, tools, "suppressed"},
		{"access-analyzer:DeleteAnalyzer", `{"analyzerName":"org"}`, nil, change.High, tools, "analyzer org"},
		{"ec2:DeleteFlowLogs", `{"DeleteFlowLogsRequest":{"FlowLogId":[{"content":"fl-1"},{"content":"fl-2"}]}}`, nil, change.High, logs, "flow log fl-1: also fl-2"},
		{"route53resolver:DeleteResolverQueryLogConfig", `{"resolverQueryLogConfigId":"rqlc-1"}`, nil, change.High, logs, "rqlc-1"},
		{"s3:PutBucketLogging", `{"bucketName":"b","logging":"","BucketLoggingStatus":{}}`, nil, change.Medium, logs, "access logs → off"},
		{"s3:PutBucketLogging", `{"bucketName":"b","logging":"","BucketLoggingStatus":{"LoggingEnabled":{"TargetBucket":"t"}}}`, nil, change.Low, "", "bucket b"},
	})
}
