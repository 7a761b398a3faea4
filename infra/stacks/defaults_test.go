package stacks

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"offtrail/internal/rules/policy"
	"offtrail/internal/testkit/testenv"
)

const tagged = `deploy: {accounts: ["111122223333"], create_trail: true, trail_days: 90, tags: {cost-centre: "42", owner: security}}`

func TestATrailsLogsExpireOnlyIfThatIsAskedFor(t *testing.T) {
	expect(t, synth(t, tagged)[name].one(t, "S3::Bucket", ""), map[string]string{"Properties.LifecycleConfiguration.Rules.0.ExpirationInDays": "90"})
}

func TestEveryStackIsProtected(t *testing.T) {
	for id, stack := range synth(t, everything) {
		if protected := stack.TerminationProtection(); protected == nil || !*protected {
			t.Errorf("%s has no termination protection", id)
		}
	}
}

func TestTheRegionIsRequired(t *testing.T) {
	if _, err := declare(t, noRegion); err == nil || !strings.Contains(err.Error(), "likely to be in "+testenv.Region) {
		t.Errorf("got %v", err)
	}
}

func TestMembersAreReadUnlessThatIsTurnedOff(t *testing.T) {
	member(t, tagged).one(t, "IAM::Role", "Reader")
	for _, role := range []string{"ScanRole", "SweepRole"} {
		if !strings.Contains(synth(t, tagged)[name].one(t, "IAM::Policy", role).Raw, "role/offtrail-reader") {
			t.Errorf("%s may not assume the member role", role)
		}
	}
}

func TestNoSessionTokenRestsInAQueue(t *testing.T) {
	stacks := maps.Clone(synth(t, everything))
	stacks["member"] = member(t, everything)
	checked := 0
	for stackID, stack := range stacks {
		for id, rule := range stack.all("Events::Rule") {
			if !strings.Contains(rule.Get("Properties.EventPattern.source").Raw, "aws.sts") {
				continue
			}
			checked++
			target := rule.Get("Properties.Targets.0")
			if isToBus := target.Get("RoleArn").Exists(); target.Get("DeadLetterConfig").Exists() || !isToBus && !target.Get("InputTransformer").Exists() {
				t.Errorf("%s %s may queue a token", stackID, id)
			}
		}
	}
	if checked == 0 {
		t.Error("no rule takes sessions")
	}
}

func TestOnlyTheImportPolicyWritesToTheTable(t *testing.T) {
	const table = "arn:aws:dynamodb:eu-west-1:123456789012:table/ledger"
	tableARN := regexp.MustCompile(`\{"Fn::GetAtt":\["Table\w+","Arn"\]\}`)
	indexARN := regexp.MustCompile(`\{"Fn::Join":\["",\["([^"]+)","([^"]+)"\]\]\}`)
	allows := func(id, action, resource string) bool {
		document := synth(t, everything)[name].one(t, "IAM::ManagedPolicy", id).Get("Properties.PolicyDocument|@ugly").Raw
		statements, ok := policy.Parse(indexARN.ReplaceAllString(tableARN.ReplaceAllString(document, `"`+table+`"`), `"$1$2"`))
		if !ok || strings.Contains(fmt.Sprint(statements), "Fn::") {
			t.Fatalf("%s is not a policy: %s", id, document)
		}
		request := policy.Request{Principal: "arn:aws:iam::123456789012:role/on-call", Action: action, Resource: resource}
		return policy.Decide(request, policy.Policies{Identity: []policy.Document{{Name: id, Policy: statements}}}).Allowed != policy.No
	}
	for _, write := range strings.Fields("PutItem UpdateItem DeleteItem BatchWriteItem PartiQLInsert PartiQLUpdate PartiQLDelete UpdateTable UpdateTimeToLive") {
		for _, id := range []string{"Exception", "Reviewer", "Scan"} {
			if allows(id, "dynamodb:"+write, table) {
				t.Errorf("the %s policy allows %s", id, write)
			}
		}
	}
	const function = "arn:aws:lambda:eu-west-1:123456789012:function:offtrail-"
	if !allows("Import", "dynamodb:PutItem", table) || !allows("Exception", "lambda:InvokeFunction", function+"decide") ||
		allows("Exception", "lambda:InvokeFunction", function+"Ingest") || allows("Exception", "lambda:UpdateFunctionCode", function+"decide") {
		t.Error("the import policy must write, and the on-call one invoke the one function and do no more with it")
	}
}

func TestTagsAreOnAllThatTakesThem(t *testing.T) {
	taggable := strings.Fields("SQS::Queue IAM::Role Events::Rule Events::EventBus Lambda::Function DynamoDB::Table SNS::Topic KMS::Key " +
		"Logs::LogGroup S3::Bucket CloudTrail::Trail CloudWatch::Alarm Lambda::EventSourceMapping")
	hub := synth(t, tagged)[name]
	for _, stack := range []synthesised{hub, member(t, tagged)} {
		for _, resourceType := range taggable {
			for id, resource := range stack.all(resourceType) {
				if resource.Get(`Properties.Tags.#(Key=="cost-centre").Value`).Str != "42" {
					t.Errorf("%s is not tagged", id)
				}
			}
		}
	}
	if tags := *hub.Tags(); tags["owner"] == nil || tags["app"] == nil {
		t.Errorf("the stack has the tags %v", tags)
	}
}
