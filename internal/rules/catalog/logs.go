package catalog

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
)

var namedLogGroup = named("log group", "logs", "log-group:", "logGroupName", "logGroupIdentifier")

var (
	logRetention = field("retentionInDays", Form{valueOf, retentionInTerraform}).terraform("retention_in_days").restored(Restore{
		Set:        "logs put-retention-policy --log-group-name {name} --retention-in-days {value}",
		Unset:      "logs delete-retention-policy --log-group-name {name}",
		UnsetMeans: retentionForever,
	})
	logSubscriptions   = group("subscriptions", asText)
	logsPolicyDocument = param("policyDocument")
)

// A stream or a filter counts as part of its group, which says how much it matters.
var logGroup = &Kind{
	Key: "logs:log-group:*",
	On: &Locator{Noun: "log group", Label: namedLogGroup.Label, Find: func(r *cloudtrail.Record) string {
		return logGroupOnly(cmp.Or(namedLogGroup.Find(r), deniedResource(r)))
	}},
	Fields: []Field{logRetention},
	Terraform: []TerraformType{
		whole("aws_cloudwatch_log_group", "logs:log-group:{name}", "{name}"),
	},
	Live: &Live{
		Under: "logGroups", ARN: "arn", Actions: []string{"logs:DescribeLogGroups"}, Noise: []string{"storedBytes", "metricFilterCount"},
		Sets: []Field{logRetention.orNone(retentionForever)},
	},
	Calls: []Rule{
		{Name: "DeleteLogGroup", Life: Deletes, Says: "delete {it}", Severity: change.Info, Techniques: blindsLogs, Checks: logsOfRecord(change.High)},
		{Name: "DeleteLogStream", Says: "delete stream {logStreamName} of {it}", Severity: change.Info, Checks: logsOfRecord(change.High)},
		{
			Name: "PutRetentionPolicy", Says: "set the retention of {it}: {diff}", Severity: change.Info,
			Sets: []Field{logRetention.checked(logsCut("retention is cut", retentionCut)...)},
		},
		{Name: "DeleteRetentionPolicy", Says: "lift the retention limit of {it}", Severity: change.Info, Sets: []Field{logRetention.is(retentionForever)}},
		{
			Name: "PutSubscriptionFilter", Says: "subscribe {destinationArn} to {it}", Severity: change.Info,
			Sets: []Field{
				logsSubscription("destination", byParam("destinationArn")).checked(logsCut("a subscription is redirected", func(_ *Call, d change.Delta) string {
					return text.When(d.Before.Known() && d.Before != change.ValueOf(""), "it replaces "+resource.Short(d.Before.String()))
				})...),
				logsSubscription("pattern", byParam("filterPattern")).checked(logsCut("a subscription's pattern is replaced or narrowed", func(c *Call, d change.Delta) string {
					destination := c.Before.Get(strings.TrimSuffix(d.Field, "pattern") + "destination")
					replaced := d.Before.Known() && destination != change.ValueOf("")
					return text.When(replaced && d.After != change.ValueOf(""), "its pattern is now "+d.After.String())
				})...),
			},
		},
		{
			Name: "DeleteSubscriptionFilter", Says: "remove subscription {filterName} from {it}", Severity: change.Low, Checks: logsOfRecord(change.High),
			Sets: []Field{logsSubscription("destination", func(*cloudtrail.Record) string { return "" })},
		},
		{Name: "DeleteMetricFilter", Says: "remove metric filter {filterName} from {it}", Severity: change.Low, Checks: logsOfRecord(change.High)},
		{Name: "PutDataProtectionPolicy", Says: "mask data in {it}", Severity: change.Info, Checks: logsOfRecord(change.Medium)},
		{Name: "PutTransformer", Says: "transform the events of {it}", Severity: change.Info, Checks: logsOfRecord(change.Medium)},
	},
}

var logsAccountPolicy = &Kind{
	Key: "logs:account-policy:*",
	On:  named("account-wide log policy", "logs", "account-policy:", "policyName"),
	Calls: []Rule{
		{
			Name: "PutAccountPolicy", Says: "put {it} of type {policyType}", Severity: change.Low,
			Sets: []Field{logsPolicyDocument.checked(logsPolicyReplaced), param("selectionCriteria").checked(logsPolicyReplaced)},
			Checks: []Check{{When: "it sets retention under 30 days", Severity: change.High, Techniques: blindsLogs, Test: func(c *Call) string {
				m := policyRetention.FindStringSubmatch(c.Param("policyDocument"))
				if m == nil || c.Restates() {
					return ""
				}
				return retentionCut(c, change.Delta{After: change.Value(m[1])})
			}}, {
				When: "it masks or transforms events", Severity: change.Medium, Techniques: blindsLogs,
				Test: func(c *Call) string {
					kind := c.Param("policyType")
					restated := c.Before.Get(logsPolicyDocument.Name) == valueOf(c.Params.Get("policyDocument")) && c.Before.Get(logsPolicyDocument.Name).Known()
					return text.When(!restated && (kind == "DATA_PROTECTION_POLICY" || kind == "TRANSFORMER_POLICY"), "it alters what readers of the account's logs see")
				},
			}},
		},
		{
			Name: "DeleteAccountPolicy", Life: Deletes, Says: "delete {it}", Severity: change.Low,
			Checks: []Check{{
				When: "it is a subscription", Severity: change.High, Techniques: blindsLogs,
				Test: func(c *Call) string {
					return text.When(logsPolicySubscribes(c), "the account's logs are no longer forwarded")
				},
			}},
		},
	},
}

func retentionInTerraform(v laxjson.Value) change.Value {
	if days, _ := v.Int(); days == 0 {
		return retentionForever
	}
	return tfvalue.Canonical(v)
}

var policyRetention = regexp.MustCompile(`(?i)"retention\w*days"\s*:\s*"?(\d+)`)

var logsPolicyReplaced = FieldCheck{
	When: "an account-wide subscription is altered", Severity: change.Medium, Techniques: blindsLogs,
	Test: func(c *Call, d change.Delta) string {
		return text.When(d.Before.Known() && logsPolicySubscribes(c), "it alters which logs are forwarded, or where")
	},
}

func logsPolicySubscribes(c *Call) bool { return c.Param("policyType") == "SUBSCRIPTION_FILTER_POLICY" }

// logGroupOnly drops the stream, or the wildcard for all streams, that may end a group's ARN.
func logGroupOnly(arn string) string {
	arn, _, _ = strings.Cut(arn, ":log-stream:")
	return strings.TrimSuffix(arn, ":*")
}

func logsSubscription(part string, value func(*cloudtrail.Record) string) Field {
	return logSubscriptions.readBy(func(r *cloudtrail.Record) []Setting {
		if name := r.Param("filterName"); name != "" {
			return []Setting{{Field: logSubscriptions.of(name + "." + part), Value: change.ValueOf(value(r))}}
		}
		return nil
	})
}

// logsHeld says what the group holds, if it is a cluster's or a trail's.
func logsHeld(c *Call) string {
	if c.Cluster != "" {
		return "it holds the control-plane logs of cluster " + c.Cluster
	}
	_, name, _ := strings.Cut(strings.ToLower(c.Resource), ":log-group:")
	// A function or a task may be named after the trail that it reads.
	workload := strings.HasPrefix(name, "/ecs/") || strings.HasPrefix(name, "/aws/") && !strings.HasPrefix(name, "/aws/cloudtrail")
	return trailHeld(c, strings.Contains(name, "cloudtrail") && !workload)
}

func logsOfRecord(severity change.Severity) []Check {
	return []Check{{When: "the group is a cluster's or a trail's", Severity: severity, Techniques: blindsLogs, Test: logsHeld}}
}

// logsCut weighs a cut by what the group holds.
func logsCut(what string, test func(*Call, change.Delta) string) []FieldCheck {
	return []FieldCheck{
		{When: what + " in a cluster's or a trail's group", Severity: change.High, Techniques: blindsLogs, Test: func(c *Call, d change.Delta) string {
			cut, held := test(c, d), logsHeld(c)
			return text.When(cut != "" && held != "", cut+"; "+held)
		}},
		{When: what + " in another group", Severity: change.Low, Test: test},
	}
}
