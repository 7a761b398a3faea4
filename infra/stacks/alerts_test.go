package stacks

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"offtrail/internal/model/config"
	"offtrail/internal/testkit/testenv"
)

// withoutHash cuts what the CDK adds to a logical id.
func withoutHash(id string) string {
	return regexp.MustCompile(`[0-9A-F]{8}$`).ReplaceAllString(id, "")
}

func TestEachReceiverGetsItsFormAndFilter(t *testing.T) {
	var got []string
	for _, subscription := range synth(t, everything)[name].all("SNS::Subscription") {
		p := subscription.Get("Properties|@ugly")
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s raw=%t kept=%t %s", withoutHash(p.Get("TopicArn.Ref").Str), p.Get("Endpoint"),
			p.Get("RawMessageDelivery").Bool(), p.Get("RedrivePolicy").Exists(), p.Get("FilterPolicy"))))
	}
	slices.Sort(got)
	if want := []string{
		"Alarms platform@example.com raw=false kept=false",
		"Alarms security@example.com raw=false kept=false",
		"Alerts platform@example.com raw=false kept=false",
		`Alerts prod@example.com raw=false kept=false {"cluster":["prod"]}`,
		"Alerts security@example.com raw=false kept=false",
		`AlertsJSON arn:aws:sqs:eu-west-1:111122223333:findings raw=true kept=true {"account":["111122223333"]}`,
		`AlertsJSON https://siem.example.com/offtrail raw=false kept=true {"severity":["high","critical"]}`,
		"AlertsJSON {{resolve:secretsmanager:offtrail/webhook}} raw=false kept=true",
	}; !slices.Equal(got, want) {
		t.Errorf("subscriptions:\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestChatsGetTheirTopicsAndNoPower(t *testing.T) {
	hub := synth(t, everything)[name]
	slack := hub.one(t, "Chatbot::SlackChannelConfiguration", "").Get("Properties")
	teams := hub.one(t, "Chatbot::MicrosoftTeamsChannelConfiguration", "").Get("Properties")
	const denyAll = `["arn:aws:iam::aws:policy/AWSDenyAll"]`
	guardrail := func(raw string) string { return regexp.MustCompile(`policy/\w+`).FindString(raw) }
	for _, raw := range []string{slack.Get("GuardrailPolicies").Raw, teams.Get("GuardrailPolicies").Raw} {
		if guardrail(raw) != guardrail(denyAll) {
			t.Errorf("the guardrail is %s", raw)
		}
	}
	expect(t, hub.one(t, "IAM::Role", "ChatRole").Get("Properties"), map[string]string{"Policies": "", "ManagedPolicyArns": ""})
	expect(t, slack, map[string]string{"SlackChannelId": "C0123ABCD", "SnsTopicArns.#": "3"})
	expect(t, teams, map[string]string{"TeamsChannelId": "19%3Aabc%40thread.tacv2", "SnsTopicArns.#": "1"})

	// The functions match topics to the config's chats by their order.
	expect(t, hub.one(t, "Lambda::Function", "Notify").Get("Properties.Environment.Variables"), map[string]string{
		"OFFTRAIL_CHAT_TOPICS.Fn::Join.1.0.Ref": slack.Get("SnsTopicArns.0.Ref").Str,
		"OFFTRAIL_CHAT_TOPICS.Fn::Join.1.2.Ref": teams.Get("SnsTopicArns.0.Ref").Str,
	})
}

func TestAMissingHeartbeatIsAnAlarm(t *testing.T) {
	hub := synth(t, "")[name]
	alarm := hub.one(t, "CloudWatch::Alarm", "HeartbeatStopped").Get("Properties")
	expect(t, alarm, map[string]string{
		"Namespace": "offtrail", "MetricName": "Heartbeat", "TreatMissingData": "breaching",
		"ComparisonOperator": "LessThanThreshold", "Threshold": "1", "Period": "300", "EvaluationPeriods": "3",
	})
	if topic := withoutHash(alarm.Get("AlarmActions.0.Ref").Str); topic != "Alarms" {
		t.Errorf("the alarm goes to %s", topic)
	}
	expect(t, hub.one(t, "Events::Rule", "RuleHeartbeat"), map[string]string{"Properties.ScheduleExpression": "rate(5 minutes)"})
}

func TestTheDashboardShowsEveryMetricAndAlarm(t *testing.T) {
	hub := synth(t, everything)[name]
	body := hub.one(t, "CloudWatch::Dashboard", "").Raw
	want := strings.Fields("Changes manual pipeline service AlertDelay IngestFailures PublishFailures Healed Heartbeat")
	for _, word := range slices.AppendSeq(want, maps.Keys(hub.all("CloudWatch::Alarm"))) {
		if !strings.Contains(body, word) {
			t.Errorf("the dashboard lacks %s", word)
		}
	}
}

func TestTheRunbookHasEveryAlarm(t *testing.T) {
	runbook, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "runbook.md"))
	must(t, err)
	for _, stack := range synth(t, everything) {
		for id := range stack.all("CloudWatch::Alarm") {
			if !strings.Contains(string(runbook), "| `"+withoutHash(id)+"` |") {
				t.Errorf("the runbook lacks %s", withoutHash(id))
			}
		}
	}
}

func TestNoticesReachChatsInTheirForm(t *testing.T) {
	hub := synth(t, everything)[name]
	topic := hub.one(t, "Chatbot::SlackChannelConfiguration", "").Get("Properties.SnsTopicArns.2.Ref").Str
	for _, id := range []string{"RuleTamperRule", "RuleDeploys", "RuleForwardedDeploys"} {
		target := hub.one(t, "Events::Rule", id).Get("Properties.Targets.1")
		expect(t, target, map[string]string{"Arn.Ref": topic})
		template := target.Get("InputTransformer.InputTemplate").Str
		if !gjson.Valid(template) || gjson.Get(template, "source").Str != "custom" || !strings.Contains(gjson.Get(template, "content.description").Str, "<time>") {
			t.Errorf("%s sends %s", id, template)
		}
	}
	expect(t, grantTo(t, hub.one(t, "SNS::TopicPolicy", "Notices").Get("Properties.PolicyDocument"), "events"), map[string]string{"Action": "sns:Publish"})
	expect(t, synth(t, "")[name].one(t, "Events::Rule", "RuleDeploys"), map[string]string{"Properties.Targets.#": "1"})
}

func TestPagerDutyHasATopicAndARoute(t *testing.T) {
	hub := synth(t, `alerts: {subscriptions: [{pagerduty_secret: offtrail/pager, min_severity: critical, techniques: [T1562]}]}`)[name]
	subscription := hub.one(t, "SNS::Subscription", "AlertsPagerDuty").Get("Properties")
	expect(t, subscription, map[string]string{
		"Protocol": "https", "Endpoint": "{{resolve:secretsmanager:offtrail/pager}}", "RawMessageDelivery": "",
		"FilterPolicy.severity.0": "critical", "FilterPolicy.routes.0": config.Subscription{PagerDutySecret: "offtrail/pager"}.ID(),
	})
	topic := subscription.Get("TopicArn.Ref").Str
	expect(t, hub.one(t, "Lambda::Function", "Notify"), map[string]string{"Properties.Environment.Variables.OFFTRAIL_PAGERDUTY_TOPIC.Ref": topic})
	if !strings.Contains(hub.one(t, "SQS::QueuePolicy", "DeliveryFailed").Raw, topic) {
		t.Error("what PagerDuty does not take would be lost")
	}
}

func TestOCSFHasATopicOnlyIfAskedFor(t *testing.T) {
	const queue = "arn:aws:sqs:eu-west-1:111122223333:siem"
	hub := synth(t, `alerts: {subscriptions: [{sqs: "`+queue+`", format: ocsf, min_severity: critical, origins: [manual]}]}`)[name]
	subscription := hub.one(t, "SNS::Subscription", "AlertsOCSF").Get("Properties")
	expect(t, subscription, map[string]string{
		"Protocol": "sqs", "Endpoint": queue, "RawMessageDelivery": "true",
		"FilterPolicy.severity.0": "critical", "FilterPolicy.routes.0": config.Subscription{SQS: queue}.ID(),
	})
	topic := subscription.Get("TopicArn.Ref").Str
	for _, publisher := range []string{"Notify", "Sweep"} {
		expect(t, hub.one(t, "Lambda::Function", publisher), map[string]string{"Properties.Environment.Variables.OFFTRAIL_OCSF_TOPIC.Ref": topic})
	}
	if !strings.Contains(hub.one(t, "SQS::QueuePolicy", "DeliveryFailed").Raw, topic) {
		t.Error("what the queue does not take would be lost")
	}
	expect(t, synth(t, "")[name].one(t, "Lambda::Function", "Notify"), map[string]string{"Properties.Environment.Variables.OFFTRAIL_OCSF_TOPIC": ""})
}
