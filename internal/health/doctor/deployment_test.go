package doctor_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"offtrail/internal/engine"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/health/doctor"
	"offtrail/internal/lambda/handler"
	"offtrail/internal/model/config"
	pt "offtrail/internal/testkit/doctortest"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/trailtest"
)

const inHub = "deploy: {region: eu-west-1}\n"

func TestStacks(t *testing.T) {
	r := newRig(t)
	results := r.doctor(pt.Config).Run(t.Context())
	r.compare(results, doctor.Hub, "skip not deployed")
	r.compare(results, doctor.Rules)

	r.Deploy(r.now)
	r.expect(pt.Config, doctor.Hub, "pass stack offtrail is deployed")
	r.expect("deploy: {region: eu-west-1, regions: [us-west-2]}", doctor.Forwarder, "pass us-east-1", "fail there is no stack offtrail-forwarder-us-west-2")
	r.expect(inHub+`kubernetes: {clusters: [{name: a}, {name: b, region: ap-south-1}, {name: c, region: us-west-2}, {name: d, account: "444455556666"}]}`, doctor.Relay,
		"pass b in ap-south-1", "fail there is no stack offtrail-relay-us-west-2", "unknown in account 444455556666")

	for status, want := range map[string]string{
		"UPDATE_COMPLETE": "pass", "UPDATE_IN_PROGRESS": "unknown once it has finished", "REVIEW_IN_PROGRESS": "skip not deployed",
		"UPDATE_ROLLBACK_COMPLETE": "fail did not take", "ROLLBACK_COMPLETE": "fail did not take", "DELETE_FAILED": "fail describe-stack-events",
	} {
		r.Rewrite("cloudformation:DescribeStacks", strings.NewReplacer("CREATE_COMPLETE", status).Replace)
		r.expect(pt.Config, doctor.Hub, want)
	}
}

func TestRules(t *testing.T) {
	r := newRig(t)
	r.Deploy(r.now)
	r.expect(pt.Config, doctor.Rules, "pass offtrail: 3 rules enabled", "pass offtrail-forwarder-us-east-1: 2 rules enabled")

	// CloudFormation, unlike moto, puts the bus in the id.
	r.Rewrite("cloudformation:ListStackResources", strings.NewReplacer(">offtrail-forwarded<", ">offtrail|offtrail-forwarded<").Replace)
	ctx, hub, forwarder := t.Context(), eventbridge.NewFromConfig(r.In(pt.Hub)), eventbridge.NewFromConfig(r.In(pt.Forwarded))
	r.Must(hub.DisableRule(ctx, &eventbridge.DisableRuleInput{Name: new("offtrail-forwarded"), EventBusName: new("offtrail")}))
	r.Must(hub.EnableRule(ctx, &eventbridge.EnableRuleInput{Name: new("offtrail-sessions")}))
	for _, rule := range []string{"offtrail-heartbeat", "offtrail-sessions"} {
		r.Must(forwarder.RemoveTargets(ctx, &eventbridge.RemoveTargetsInput{Rule: &rule, Ids: []string{"offtrail"}}))
	}
	r.Must(forwarder.DeleteRule(ctx, &eventbridge.DeleteRuleInput{Name: new("offtrail-sessions")}))
	r.expect(pt.Config, doctor.Rules,
		"fail aws events enable-rule --region eu-west-1 --event-bus-name offtrail --name offtrail-forwarded",
		"fail --state ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS --event-pattern '{",
		"fail offtrail-heartbeat has no target", "fail offtrail-sessions has been deleted")
}

func TestSubscriptions(t *testing.T) {
	r := newRig(t)
	d, client := r.Deploy(r.now), sns.NewFromConfig(r.In(pt.Hub))
	const check, hook = doctor.Subscriptions, "https://user:password@hooks.example.com/private"
	r.expect(pt.Config, check, "pass offtrail: 2 subscriptions confirmed", "pass forwarder", "pass relay")

	r.Handle("sns:GetSubscriptionAttributes", pt.Answer(`<R><GetSubscriptionAttributesResult/></R>`))
	r.expect(inHub, check, "fail could unsubscribe security@example.com from offtrail-alarms", "fail from offtrail-alerts", "fail forwarder")
	r.Reset()

	withSecret := inHub + `alerts: {subscriptions: [{https_secret: alerts/hook}]}`
	r.expect(withSecret, check, "fail the webhook in secret alerts/hook is not subscribed", "pass")
	withHook := inHub + `alerts: {subscriptions: [{email: Security@example.com}, {https: "` + hook + `"}]}`
	r.expect(withHook, check, "fail offtrail: https://hooks.example.com/… is in the config, and not subscribed to offtrail-json", "pass")
	machine := d.Subscribe(pt.Hub, "offtrail-json", "https", strings.Replace(hook, "password", "****", 1))
	r.expect(withHook, check, "pass 3 subscriptions", "pass")
	r.expect(withSecret, check, "pass 3 subscriptions", "pass")

	asOCSF := inHub + `alerts: {subscriptions: [{https_secret: alerts/hook, format: ocsf}]}`
	r.expect(asOCSF, check, "fail a subscription for OCSF, and the stack has no topic for it", "pass")

	r.Rewrite("sns:ListSubscriptionsByTopic", strings.NewReplacer(machine, "PendingConfirmation").Replace)
	r.expect(withHook, check, "fail offtrail: https://hooks.example.com/… has not confirmed", "pass")

	r.Rewrite("sns:ListSubscriptionsByTopic", func(body string) string {
		return regexp.MustCompile(`<SubscriptionArn>[^<]*`).ReplaceAllString(body, "<SubscriptionArn>Deleted")
	})
	r.expect(inHub, check, "fail security@example.com is no longer subscribed to offtrail-alarms", "fail nobody is subscribed to alerts", "fail forwarder")
	r.Rewrite("cloudformation:GetTemplate", strings.NewReplacer("AWS::SNS::Subscription", "AWS::CDK::Metadata").Replace)
	r.expect(inHub, check, "fail nobody is subscribed to offtrail-alarms", "fail", "fail nobody is subscribed to offtrail-alarms")

	r.Reset()
	r.Must(client.DeleteTopic(t.Context(), &sns.DeleteTopicInput{TopicArn: new(pt.TopicARN(pt.Hub, "offtrail-alerts"))}))
	r.Refuse("sns:ListSubscriptionsByTopic", "NotFound", "Topic does not exist")
	r.expect(inHub, check, "fail offtrail-alarms has been deleted", "fail offtrail-alerts has been deleted", "fail", "fail")
}

func TestDeadLetters(t *testing.T) {
	r := newRig(t)
	r.Deploy(r.now)
	ctx := t.Context()
	queue := func(region, name string) (*sqs.Client, *string) {
		client := sqs.NewFromConfig(r.In(region))
		out, err := client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name})
		r.Must(out, err)
		return client, out.QueueUrl
	}
	hub, events := queue(pt.Hub, "offtrail-events")
	r.Must(hub.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: events, MessageBody: new("on its way")}))
	r.expect(pt.Config, doctor.DeadLetters, "pass 2 dead-letter queues empty", "pass 1 dead-letter queue", "pass relay")

	_, failed := queue(pt.Hub, "offtrail-ingest-failed")
	for range 2 {
		r.Must(hub.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: failed, MessageBody: new("lost")}))
	}
	r.Must(hub.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: failed, VisibilityTimeout: 3600}))
	forwarder, undelivered := queue(pt.Forwarded, "offtrail-undelivered")
	r.Must(forwarder.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: undelivered}))
	r.expect(pt.Config, doctor.DeadLetters, "fail offtrail-ingest-failed holds 2 messages", "fail offtrail-undelivered has been deleted", "pass relay")
}

func TestHeartbeat(t *testing.T) {
	r := newRig(t)
	d := r.Deploy(r.now)
	const check, more = doctor.Heartbeat, "deploy: {region: eu-west-1, regions: [us-west-2]}"
	r.wait(4 * time.Minute)
	r.expect(more, check, "pass ap-south-1 relay", "pass eu-west-1: a heartbeat reached the ledger 4m ago", "pass us-east-1", "unknown us-west-2: no heartbeat yet")

	r.Must(nil, d.Heartbeats().Beat(t.Context(), heartbeat.Site{Account: "444455556666", Region: pt.Hub}, false))
	r.wait(time.Hour)
	r.Must(nil, d.Heartbeats().Beat(t.Context(), heartbeat.Site{Account: "123456789012", Region: pt.Forwarded}, false))
	r.expect(more, check, "fail Deploy the relay's stack", "fail Check the hub's rules", "pass us-east-1", "fail us-west-2: no heartbeat has reached", "fail 444455556666 eu-west-1: the last heartbeat")

	r.Must(dynamodb.NewFromConfig(r.In(pt.Hub)).DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: &d.Table}))
	r.expect(pt.Config, check, "fail table has been deleted")
}

func TestConclusions(t *testing.T) {
	r := newRig(t)
	d := r.Deploy(r.now)
	d.Ingest(eventtest.Parse(trailtest.User("sam").Calls("c", 0, "iam:CreateGroup", `{"groupName":"ops"}`).JSON()))
	r.expect(pt.Config, doctor.Conclusions, "pass the deployed config")

	d.Engine.Config = config.Default()
	r.Must(nil, handler.RememberConfig(t.Context(), d.Engine))
	r.expect(pt.Config, doctor.Conclusions, "unknown being judged again, since some changes were judged under another config")

	r.Must(d.Engine.Rejudge(t.Context(), engine.RejudgeOptions{}))
	r.expect(pt.Config, doctor.Conclusions, "pass")
}

func TestLogFilters(t *testing.T) {
	r := newRig(t)
	r.Deploy(r.now)
	r.expect(pt.Config, doctor.LogFilters, "pass prod", "pass edge")
	r.Must(cloudwatchlogs.NewFromConfig(r.In(pt.Hub)).DeleteLogGroup(t.Context(), &cloudwatchlogs.DeleteLogGroupInput{LogGroupName: new("/aws/eks/prod/cluster")}))
	r.expect(pt.Config, doctor.LogFilters, "fail there is no log group", "pass edge")
	r.LogGroup(pt.Hub, "prod")
	r.expect(pt.Config, doctor.LogFilters, "fail lacks offtrail-writes and offtrail-cut", "pass edge")
}
