package stacks

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const hubBus = "arn:aws:events:eu-west-1:123456789012:event-bus/offtrail"

func TestEachPlaceGetsItsStack(t *testing.T) {
	got := map[string]string{}
	for id, stack := range synth(t, everything) {
		got[id] = *stack.StackName() + " " + *stack.Environment().Name
	}
	if want := map[string]string{
		"offtrail":                              "offtrail aws://123456789012/eu-west-1",
		"offtrail-forwarder-ap-south-1":         "offtrail-forwarder-ap-south-1 aws://123456789012/ap-south-1",
		"offtrail-forwarder-us-east-1":          "offtrail-forwarder-us-east-1 aws://123456789012/us-east-1",
		"offtrail-relay-us-east-2":              "offtrail-relay-us-east-2 aws://123456789012/us-east-2",
		"offtrail-relay-111122223333-eu-west-1": "offtrail-relay-eu-west-1 aws://111122223333/eu-west-1",
	}; !maps.Equal(got, want) {
		t.Errorf("stacks = %q, want %q", got, want)
	}
}

func TestEverySenderGoesStraightToTheHub(t *testing.T) {
	senders := maps.Clone(synth(t, everything))
	senders[name] = member(t, everything)
	for id, stack := range senders {
		rules := stack.all("Events::Rule")
		for ruleID, rule := range rules {
			if strings.HasPrefix(ruleID, "Schedule") { // It runs the relay.
				continue
			}
			// The template for StackSets leaves the partition to CloudFormation.
			if target := rule.Get("Properties.Targets.0.Arn").Raw; !strings.Contains(target, strings.TrimPrefix(hubBus, "arn:aws")) {
				t.Errorf("%s sends to %s", id, target)
			}
		}
		want := []string{"RuleDeploys", "RuleEks", "RuleHeartbeat", "RuleSessions", "RuleSecretsmanager", "RuleEvents"}
		if strings.Contains(id, "relay") {
			want = []string{"RuleRelay"}
		}
		for _, rule := range want {
			if !rules[rule].Exists() {
				t.Errorf("%s has no %s", id, rule)
			}
		}
	}
}

func TestTheBusAdmitsOnlyWhoIsListed(t *testing.T) {
	expect(t, synth(t, "")[name].one(t, "Events::EventBus", ""), map[string]string{"Properties.Policy": ""})
	policy := synth(t, everything)[name].one(t, "Events::EventBus", "").Get("Properties.Policy")
	expect(t, policy, map[string]string{"Statement.#": "2"})
	for id, condition := range map[string]string{
		"Organization": `{"StringEquals":{"aws:PrincipalOrgID":["o-a1b2c3d4e5"]}}`,
		"Accounts":     `{"StringEquals":{"aws:PrincipalAccount":["111122223333"]}}`,
	} {
		expect(t, policy.Get(`Statement.#(Sid=="`+id+`")`), map[string]string{
			"Action": "events:PutEvents", "Resource": hubBus, "Condition": condition,
		})
	}
}

// A member account can put any event on the bus, so long as its source is not AWS's.
func TestOnlyTheRelayRuleTakesAForgeableSource(t *testing.T) {
	for id, rule := range synth(t, everything)[name].all("Events::Rule") {
		pattern := rule.Get("Properties.EventPattern")
		if id == "RuleRelayed" {
			expect(t, pattern, map[string]string{"source": `["offtrail.relay"]`, "detail-type": `["offtrail Kubernetes Audit Event"]`})
			continue
		}
		sources := pattern.Get("source").Array()
		if pattern.Exists() && len(sources) == 0 {
			t.Errorf("%s takes any source", id)
		}
		for _, source := range sources {
			if !strings.HasPrefix(source.Str, "aws.") {
				t.Errorf("%s takes %s", id, source)
			}
		}
	}
}

func TestTheMemberTemplateIsPlain(t *testing.T) {
	stack := member(t, everything)
	if size := len(stack.template.Raw); size > 51200 {
		t.Errorf("the template has %d bytes, too many for --template-body", size)
	}
	if keys := slices.Sorted(maps.Keys(stack.template.Map())); !slices.Equal(keys, []string{"Conditions", "Description", "Resources"}) {
		t.Errorf("the template has %q", keys)
	}
	for id, resource := range stack.template.Get("Resources").Map() {
		if resource.Get("Condition").Str != "NotTheHub" && !strings.HasPrefix(id, "Reader") {
			t.Errorf("%s would be made in the hub's account too", id)
		}
	}
	expect(t, stack.one(t, "Events::Rule", "RuleIam"), map[string]string{"Properties.EventPattern.source": `["aws.iam"]`})
}

func TestTheConfigCanNameTheHubsAccount(t *testing.T) {
	// The deployer's credentials are for the cluster's account.
	stacks := synth(t, `
deploy: {account: "444455556666", accounts: ["123456789012"]}
kubernetes: {clusters: [{name: prod, account: "123456789012"}]}`)
	expect(t, stacks["offtrail-relay-123456789012-us-east-1"].one(t, "Events::Rule", "RuleRelay"), map[string]string{
		"Properties.Targets.0.Arn": "arn:aws:events:us-east-1:444455556666:event-bus/offtrail",
	})
}

func TestARelayMayOnlyPutItsOwnEvents(t *testing.T) {
	relay := synth(t, everything)["offtrail-relay-us-east-2"]
	expect(t, relay.one(t, "IAM::Policy", "RelayRole").Get("Properties.PolicyDocument"), map[string]string{
		"Statement.#.Action|@flatten":                       `["logs:CreateLogStream","logs:PutLogEvents","events:PutEvents","sqs:SendMessage"]`,
		`Statement.#(Action=="events:PutEvents").Resource`:  "arn:aws:events:us-east-2:123456789012:event-bus/default",
		`Statement.#(Action=="events:PutEvents").Condition`: `{"StringEquals":{"events:source":["offtrail.relay"]}}`,
	})
	expect(t, relay.one(t, "Logs::SubscriptionFilter", "ClustereastWrites"), map[string]string{"Properties.LogGroupName": "/aws/eks/east/cluster"})
}

func TestTheMemberRoleOnlyReadsAndOnlyForTheHub(t *testing.T) {
	stack := member(t, everything)
	role := stack.one(t, "IAM::Role", "Reader")
	expect(t, role, map[string]string{"Condition": "AtHome", "Properties.RoleName": "offtrail-reader"})
	expect(t, stack.template.Get("Conditions.AtHome.Fn::And"), map[string]string{"0.Condition": "NotTheHub", "1.Fn::Equals.1": "us-east-1"})
	if trust := role.Get("Properties.AssumeRolePolicyDocument.Statement.0.Condition").Raw; !strings.Contains(trust, ":iam::123456789012:role/offtrail-SweepRole*") {
		t.Errorf("the role trusts %s", trust)
	}
	policy := stack.one(t, "IAM::Policy", "Reader")
	expect(t, policy, map[string]string{"Condition": "AtHome"})
	for _, action := range policy.Get("Properties.PolicyDocument.Statement.#.Action|@flatten").Array() {
		if !regexp.MustCompile(`:(Describe|Filter|Get|List|Lookup)\w+$`).MatchString(action.Str) {
			t.Errorf("the role may %s", action)
		}
	}
	for id := range member(t, "deploy: {organization: o-a1b2c3d4e5, member_role: false}").template.Get("Resources").Map() {
		if strings.HasPrefix(id, "Reader") {
			t.Errorf("with member_role off, the template has %s", id)
		}
	}
}

func TestOtherPartitionsAdmitMembersByAPolicyResource(t *testing.T) {
	hub := synth(t, govCloud)[name]
	expect(t, hub.one(t, "Events::EventBus", ""), map[string]string{"Properties.Policy": ""})
	expect(t, hub.one(t, "Events::EventBusPolicy", "").Get("Properties.Statement"), map[string]string{
		"Action": "events:PutEvents", "Condition": `{"StringEquals":{"aws:PrincipalOrgID":["o-a1b2c3d4e5"]}}`,
	})
}
