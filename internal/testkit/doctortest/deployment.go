package doctortest

import (
	"net/http"
	"strings"
	"time"

	clusters "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	keytypes "github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/scans"
	"offtrail/internal/lambda/handler"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
	"offtrail/internal/testkit/trailtest"
)

// The places of a Deployment: its hub, its forwarder and its relay.
const (
	Hub       = "eu-west-1"
	Forwarded = "us-east-1"
	Relayed   = "ap-south-1"
)

// Config is that of a Deployment.
const Config = `
deploy: {region: eu-west-1}
pipelines:
  - {name: infra, principal: "arn:aws:iam::123456789012:role/ci/apply", assumed_by: ["repo:acme/infra:*"]}
kubernetes:
  clusters: [{name: prod}, {name: edge, region: ap-south-1}]
alerts:
  subscriptions: [{email: security@example.com}]
trust_material:
  - {name: konnect, secret: kong/cert, region: eu-west-1, role: "arn:aws:iam::123456789012:role/kong", cluster: prod}
`

// Deployment is an account in which every check passes.
type Deployment struct {
	*Account
	Table string
	// Engine writes to the deployed ledger.
	Engine *engine.Engine
}

// Deploy sets up all that Config needs, and stacks that have the parts and outputs of offtrail's.
func (a *Account) Deploy(now func() time.Time) *Deployment {
	a.t.Helper()
	for _, region := range []string{Hub, Forwarded, Relayed} {
		a.Bootstrap(region, "30", "hnb659fds")
	}
	a.Trail()
	a.Cluster(Hub, "prod", clusters.LogTypeAudit)
	a.Cluster(Relayed, "edge", clusters.LogTypeAudit)
	a.LogGroup(Hub, "prod", own.LogFilters...)
	a.LogGroup(Relayed, "edge", own.LogFilters...)
	a.Role("ci/apply", TrustsGitHub("repo:acme/infra:ref:refs/heads/main"), "")
	a.workload()

	settings, err := config.Parse([]byte(Config))
	a.Must(settings, err)
	d := &Deployment{Account: a, Table: ledgertest.Table(a.t, a.In(Hub))}
	d.Engine = &engine.Engine{Store: dynamo.New(a.In(Hub), d.Table), Config: settings, Now: now, Live: true}
	a.Stack(Hub, "offtrail", `{"Resources": {`+siteParts+`,`+ruleParts+`,`+hubParts+`}, "Outputs": {"Ledger": {"Value": "dynamodb://`+d.Table+`"},
 "TopicArn": {"Value": {"Ref": "Alerts1"}}, "JSONTopicArn": {"Value": {"Ref": "AlertsJSON1"}}, "CanaryRoleName": {"Value": {"Ref": "Canary1"}}}}`)
	a.Stack(Forwarded, "offtrail-forwarder-"+Forwarded, `{"Resources": {`+siteParts+`,`+ruleParts+`}}`)
	a.Stack(Relayed, "offtrail-relay-"+Relayed, `{"Resources": {`+siteParts+`}}`)
	// moto skips a template's subscriptions.
	for _, topic := range [][2]string{{Hub, "offtrail-alerts"}, {Hub, "offtrail-alarms"}, {Forwarded, "offtrail-alarms"}, {Relayed, "offtrail-alarms"}} {
		d.Subscribe(topic[0], topic[1], "email", "security@example.com")
	}
	a.Must(nil, handler.RememberConfig(a.t.Context(), d.Engine))
	hub := heartbeat.Site{Account: testenv.Account, Region: Hub}
	for _, site := range heartbeat.Expected(settings, hub) {
		a.Must(nil, d.Heartbeats().Beat(a.t.Context(), site, site == hub))
	}
	d.Scanned(scans.Round{Began: now(), Ended: now()})
	return d
}

// workload makes a secret that a role reads by way of a managed policy, an inline one and a key's grant.
func (a *Account) workload() {
	a.t.Helper()
	ctx, keys, roles := a.t.Context(), kms.NewFromConfig(a.In(Hub)), iam.NewFromConfig(a.Direct)
	key, err := keys.CreateKey(ctx, &kms.CreateKeyInput{})
	a.Must(key, err)
	a.Role("kong", Trusts(RoleARN("node")), Allow("s3:GetObject", "*"))
	read, err := roles.CreatePolicy(ctx, &iam.CreatePolicyInput{
		PolicyName: new("read"), PolicyDocument: Policy(Allow("secretsmanager:GetSecretValue", a.Secret(Hub, "kong/cert", *key.KeyMetadata.Arn))),
	})
	a.Must(read, err)
	a.Must(roles.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: new("kong"), PolicyArn: read.Policy.Arn}))
	a.Must(keys.CreateGrant(ctx, &kms.CreateGrantInput{
		KeyId: key.KeyMetadata.Arn, GranteePrincipal: new(RoleARN("kong")), Operations: []keytypes.GrantOperation{keytypes.GrantOperationDecrypt},
	}))
}

// TopicARN returns the ARN of one of the account's topics.
func TopicARN(region, name string) string {
	return "arn:aws:sns:" + region + ":" + testenv.Account + ":" + name
}

// Subscribe adds a subscription, which moto takes as confirmed, and returns its ARN.
func (d *Deployment) Subscribe(region, topic, protocol, endpoint string) string {
	d.t.Helper()
	out, err := sns.NewFromConfig(d.In(region)).Subscribe(d.t.Context(), &sns.SubscribeInput{
		TopicArn: new(TopicARN(region, topic)), Protocol: &protocol, Endpoint: &endpoint,
	})
	d.Must(out, err)
	return *out.SubscriptionArn
}

// OnTag plays CloudTrail: it gives deliver the event of each TagRole, as if a caller had made it, before the call returns.
func (d *Deployment) OnTag(caller trailtest.Caller, deliver func(*event.Event)) {
	d.Handle("iam:TagRole", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		form := Form(r)
		value := form.Get("Tags.member.1.Value")
		record := caller.Calls("tag-"+value, 0, "iam:TagRole",
			`{"roleName":"`+form.Get("RoleName")+`","tags":[{"key":"`+form.Get("Tags.member.1.Key")+`","value":"`+value+`"}]}`)
		record.Time = d.Engine.Now()
		deliver(eventtest.Parse(strings.ReplaceAll(record.JSON(), trailtest.Account, testenv.Account)))
		next.ServeHTTP(w, r)
	})
}

// Scanned plays the scan function, which has got so far.
func (d *Deployment) Scanned(round scans.Round) {
	d.t.Helper()
	d.Must(nil, ledger.Update(d.t.Context(), d.Engine.Store, func(tx *ledger.Tx) { scans.LastRound.Put(tx, round) }))
}

// Ingest plays the function of that name.
func (d *Deployment) Ingest(e *event.Event) {
	if err := d.Engine.Add(d.t.Context(), []*event.Event{e}); err != nil {
		d.t.Error(err)
	}
}

// Publish empties the outbox of the alerts that are due, as notify and sweep do once SNS has them.
func (d *Deployment) Publish() {
	err := ledger.Update(d.t.Context(), d.Engine.Store, func(tx *ledger.Tx) {
		for _, alert := range outbox.Pending.All(tx) {
			if alert.Change != nil && !alert.Due.After(d.Engine.Now()) {
				alert.Key().Delete(tx)
			}
		}
	})
	if err != nil {
		d.t.Error(err)
	}
}

const siteParts = `
 "Undelivered1": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "offtrail-undelivered"}},
 "Alarms1": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "offtrail-alarms"}},
 "AlarmsTo1": {"Type": "AWS::SNS::Subscription", "Properties": {"TopicArn": {"Ref": "Alarms1"}, "Protocol": "email", "Endpoint": "security@example.com"}}`

const target = `"Targets": [{"Id": "offtrail", "Arn": {"Fn::GetAtt": ["Undelivered1", "Arn"]}}]`

const ruleParts = `
 "RuleHeartbeat": {"Type": "AWS::Events::Rule", "Properties": {"Name": "offtrail-heartbeat", "State": "ENABLED", "ScheduleExpression": "rate(5 minutes)", ` + target + `}},
 "RuleSessions": {"Type": "AWS::Events::Rule", "Properties": {"Name": "offtrail-sessions", "State": "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS",
  "EventPattern": {"source": ["aws.sts"]}, ` + target + `}}`

const hubParts = `
 "Bus": {"Type": "AWS::Events::EventBus", "Properties": {"Name": "offtrail"}},
 "RuleForwarded": {"Type": "AWS::Events::Rule", "Properties": {"Name": "offtrail-forwarded", "EventBusName": "offtrail", "State": "ENABLED",
  "EventPattern": {"source": ["aws.iam"]}, ` + target + `}},
 "Events1": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "offtrail-events"}},
 "IngestFailed1": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "offtrail-ingest-failed"}},
 "Alerts1": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "offtrail-alerts"}},
 "AlertsJSON1": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "offtrail-json"}},
 "Canary1": {"Type": "AWS::IAM::Role", "Properties": {"RoleName": "offtrail-Canary1", "AssumeRolePolicyDocument": {"Statement": []}}}`

// Heartbeats returns the monitor of the deployment's ledger.
func (d *Deployment) Heartbeats() heartbeat.Monitor {
	return heartbeat.Monitor{Store: d.Engine.Store, Now: d.Engine.Now}
}
