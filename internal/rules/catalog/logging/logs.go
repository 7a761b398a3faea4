package logging

import (
	"cmp"
	"regexp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/kind"
)

var namedLogGroup = kind.Named("log group", "logs", "log-group:", "logGroupName", "logGroupIdentifier")

var (
	logRetention = kind.FieldOf("retentionInDays", kind.Form{API: kind.ValueOf, Terraform: retentionInTerraform}).InTerraform("retention_in_days").Restored(kind.Restore{
		Set:        "logs put-retention-policy --log-group-name {name} --retention-in-days {value}",
		Unset:      "logs delete-retention-policy --log-group-name {name}",
		UnsetMeans: kind.RetentionForever,
	})
	logSubscriptions   = kind.GroupOf("subscriptions", kind.AsText)
	logsPolicyDocument = kind.Param("policyDocument")
)

// A stream or a filter counts as part of its group, which says how much it matters.
var logGroup = &kind.Kind{
	Key: "logs:log-group:*",
	On: &kind.Locator{Noun: "log group", Label: namedLogGroup.Label, Find: func(r *cloudtrail.Record) string {
		return logGroupOnly(cmp.Or(namedLogGroup.Find(r), kind.DeniedResource(r)))
	}},
	Fields: []kind.Field{logRetention},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_cloudwatch_log_group", "logs:log-group:{name}", "{name}"),
	},
	Live: &kind.Live{
		Under: "logGroups", ARN: "arn", Actions: []string{"logs:DescribeLogGroups"}, Noise: []string{"storedBytes", "metricFilterCount"},
		Sets: []kind.Field{logRetention.OrNone(kind.RetentionForever)},
	},
	Calls: []kind.Rule{
		{Name: "DeleteLogGroup", Life: kind.Deletes, Says: "delete {it}", Severity: change.Info, Techniques: kind.BlindsLogs, Checks: logsOfRecord(change.High)},
		{Name: "DeleteLogStream", Says: "delete stream {logStreamName} of {it}", Severity: change.Info, Checks: logsOfRecord(change.High)},
		{
			Name: "PutRetentionPolicy", Says: "set the retention of {it}: {diff}", Severity: change.Info,
			Sets: []kind.Field{logRetention.Checked(logsCut("retention is cut", kind.RetentionCut)...)},
		},
		{Name: "DeleteRetentionPolicy", Says: "lift the retention limit of {it}", Severity: change.Info, Sets: []kind.Field{logRetention.Is(kind.RetentionForever)}},
		{
			Name: "PutSubscriptionFilter", Says: "subscribe {destinationArn} to {it}", Severity: change.Info,
			Sets: []kind.Field{
				logsSubscription("destination", kind.ByParam("destinationArn")).Checked(logsCut("a subscription is redirected", func(_ *kind.Call, d change.Delta) string {
					return text.When(d.Before.Known() && d.Before != change.ValueOf(""), "it replaces "+resource.Short(d.Before.String()))
				})...),
				logsSubscription("pattern", kind.ByParam("filterPattern")).Checked(logsCut("a subscription's pattern is replaced or narrowed", func(c *kind.Call, d change.Delta) string {
					destination := c.Before.Get(strings.TrimSuffix(d.Field, "pattern") + "destination")
					replaced := d.Before.Known() && destination != change.ValueOf("")
					return text.When(replaced && d.After != change.ValueOf(""), "its pattern is now "+d.After.String())
				})...),
			},
		},
		{
			Name: "DeleteSubscriptionFilter", Says: "remove subscription {filterName} from {it}", Severity: change.Low, Checks: logsOfRecord(change.High),
			Sets: []kind.Field{logsSubscription("destination", func(*cloudtrail.Record) string { return "" })},
		},
		{Name: "DeleteMetricFilter", Says: "remove metric filter {filterName} from {it}", Severity: change.Low, Checks: logsOfRecord(change.High)},
		{Name: "PutDataProtectionPolicy", Says: "mask data in {it}", Severity: change.Info, Checks: logsOfRecord(change.Medium)},
		{Name: "PutTransformer", Says: "transform the events of {it}", Severity: change.Info, Checks: logsOfRecord(change.Medium)},
	},
}

var logsAccountPolicy = &kind.Kind{
	Key: "logs:account-policy:*",
	On:  kind.Named("account-wide log policy", "logs", "account-policy:", "policyName"),
	Calls: []kind.Rule{
		{
			Name: "PutAccountPolicy", Says: "put {it} of type {policyType}", Severity: change.Low,
			Sets: []kind.Field{logsPolicyDocument.Checked(logsPolicyReplaced), kind.Param("selectionCriteria").Checked(logsPolicyReplaced)},
			Checks: []kind.Check{{When: "it sets retention under 30 days", Severity: change.High, Techniques: kind.BlindsLogs, Test: func(c *kind.Call) string {
				m := policyRetention.FindStringSubmatch(c.Param("policyDocument"))
				if m == nil || c.Restates() {
					return ""
				}
				return kind.RetentionCut(c, change.Delta{After: change.Value(m[1])})
			}}, {
				When: "it masks or transforms events", Severity: change.Medium, Techniques: kind.BlindsLogs,
				Test: func(c *kind.Call) string {
					policyType := c.Param("policyType")
					restated := c.Before.Get(logsPolicyDocument.Name) == kind.ValueOf(c.Params.Get("policyDocument")) && c.Before.Get(logsPolicyDocument.Name).Known()
					return text.When(!restated && (policyType == "DATA_PROTECTION_POLICY" || policyType == "TRANSFORMER_POLICY"), "it alters what readers of the account's logs see")
				},
			}},
		},
		{
			Name: "DeleteAccountPolicy", Life: kind.Deletes, Says: "delete {it}", Severity: change.Low,
			Checks: []kind.Check{{
				When: "it is a subscription", Severity: change.High, Techniques: kind.BlindsLogs,
				Test: func(c *kind.Call) string {
					return text.When(logsPolicySubscribes(c), "the account's logs are no longer forwarded")
				},
			}},
		},
	},
}

func retentionInTerraform(v laxjson.Value) change.Value {
	if days, _ := v.Int(); days == 0 {
		return kind.RetentionForever
	}
	return tfvalue.Canonical(v)
}

var policyRetention = regexp.MustCompile(`(?i)"retention\w*days"\s*:\s*"?(\d+)`)

var logsPolicyReplaced = kind.FieldCheck{
	When: "an account-wide subscription is altered", Severity: change.Medium, Techniques: kind.BlindsLogs,
	Test: func(c *kind.Call, d change.Delta) string {
		return text.When(d.Before.Known() && logsPolicySubscribes(c), "it alters which logs are forwarded, or where")
	},
}

func logsPolicySubscribes(c *kind.Call) bool {
	return c.Param("policyType") == "SUBSCRIPTION_FILTER_POLICY"
}

// logGroupOnly drops the stream, or the wildcard for all streams, that may end a group's ARN.
func logGroupOnly(arn string) string {
	arn, _, _ = strings.Cut(arn, ":log-stream:")
	return strings.TrimSuffix(arn, ":*")
}

func logsSubscription(part string, value func(*cloudtrail.Record) string) kind.Field {
	return logSubscriptions.ReadBy(func(r *cloudtrail.Record) []kind.Setting {
		if name := r.Param("filterName"); name != "" {
			return []kind.Setting{{Field: logSubscriptions.Of(name + "." + part), Value: change.ValueOf(value(r))}}
		}
		return nil
	})
}

// logsHeld says what the group holds, if it is a cluster's or a trail's.
func logsHeld(c *kind.Call) string {
	if c.Cluster != "" {
		return "it holds the control-plane logs of cluster " + c.Cluster
	}
	_, name, _ := strings.Cut(strings.ToLower(c.Resource), ":log-group:")
	// A function or a task may be named after the trail that it reads.
	workload := strings.HasPrefix(name, "/ecs/") || strings.HasPrefix(name, "/aws/") && !strings.HasPrefix(name, "/aws/cloudtrail")
	return kind.TrailHeld(c, strings.Contains(name, "cloudtrail") && !workload)
}

func logsOfRecord(severity change.Severity) []kind.Check {
	return []kind.Check{{When: "the group is a cluster's or a trail's", Severity: severity, Techniques: kind.BlindsLogs, Test: logsHeld}}
}

// logsCut weighs a cut by what the group holds.
func logsCut(what string, test func(*kind.Call, change.Delta) string) []kind.FieldCheck {
	return []kind.FieldCheck{
		{When: what + " in a cluster's or a trail's group", Severity: change.High, Techniques: kind.BlindsLogs, Test: func(c *kind.Call, d change.Delta) string {
			cut, held := test(c, d), logsHeld(c)
			return text.When(cut != "" && held != "", cut+"; "+held)
		}},
		{When: what + " in another group", Severity: change.Low, Test: test},
	}
}
