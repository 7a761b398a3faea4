package stacks

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"offtrail/internal/model/glob"
)

// These tests cover what the emulator skips or does not enforce.

func TestEvidenceOutlivesTheStack(t *testing.T) {
	hub := synth(t, everything)[name]
	expect(t, hub.one(t, "DynamoDB::Table", ""), map[string]string{
		"DeletionPolicy":                       "Retain",
		"Properties.TableName":                 "",
		"Properties.DeletionProtectionEnabled": "true",
		"Properties.GlobalSecondaryIndexes.#":  "6",
		"Properties.PointInTimeRecoverySpecification.PointInTimeRecoveryEnabled": "true",
	})
	expect(t, hub.one(t, "S3::Bucket", ""), map[string]string{
		"DeletionPolicy": "Retain", "Properties.BucketName": "",
		"Properties.LifecycleConfiguration": "",
	})
	expect(t, hub.one(t, "Logs::LogGroup", "Ingest"), map[string]string{"DeletionPolicy": "Retain", "Properties.LogGroupName": ""})
}

func TestAlarmsAndRulesMayPublish(t *testing.T) {
	for _, stack := range synth(t, everything) {
		keyID := stack.one(t, "SNS::Topic", "Alarms").Get("Properties.KmsMasterKeyId.Fn::GetAtt.0").Str
		for id, topic := range stack.all("SNS::Topic") {
			if key := topic.Get("Properties.KmsMasterKeyId.Fn::GetAtt.0").Str; key == "" || (key == keyID) != (strings.HasPrefix(id, "Alarms") || strings.HasPrefix(id, "Notices")) {
				t.Errorf("%s has key %q, and the alarms have %q", id, key, keyID)
			}
		}
		topic := stack.one(t, "SNS::TopicPolicy", "Alarms").Get("Properties.PolicyDocument")
		key := stack.all("KMS::Key")[keyID].Get("Properties.KeyPolicy")
		expect(t, grantTo(t, topic, "cloudwatch"), map[string]string{
			"Action": "sns:Publish", "Condition": `{"StringEquals":{"aws:SourceAccount":["` + *stack.Environment().Account + `"]}}`,
		})
		expect(t, grantTo(t, topic, "events"), map[string]string{"Action": "sns:Publish", "Condition": ""})
		for _, service := range []string{"cloudwatch", "events"} {
			expect(t, grantTo(t, key, service), map[string]string{"Action": `["kms:Decrypt","kms:GenerateDataKey*"]`, "Condition": ""})
		}
	}
}

func grantTo(t *testing.T, policy gjson.Result, service string) gjson.Result {
	t.Helper()
	for _, statement := range policy.Get(`Statement.#(Effect=="Allow")#`).Array() {
		if strings.Contains(statement.Get("Principal.Service").Raw, `"`+service+`.amazonaws.com"`) {
			return statement
		}
	}
	t.Fatalf("nothing is granted to %s in %s", service, policy)
	return gjson.Result{}
}

func TestEveryQueueIsEncryptedAndAlarmed(t *testing.T) {
	for _, stack := range synth(t, everything) {
		watched := map[string]bool{}
		for _, alarm := range stack.all("CloudWatch::Alarm") {
			topic := stack.all("SNS::Topic")[alarm.Get("Properties.AlarmActions.0.Ref").Str]
			watched[alarm.Get("Properties.Dimensions.0.Value.Fn::GetAtt.0").Str] = topic.Exists()
		}
		for id, queue := range stack.all("SQS::Queue") {
			expect(t, queue, map[string]string{"Properties.SqsManagedSseEnabled": "true"})
			if !watched[id] {
				t.Errorf("no alarm on %s reaches the topic", id)
			}
		}
	}
}

func TestEveryRuleMaySendToItsQueues(t *testing.T) {
	for _, stack := range synth(t, everything) {
		for id, rule := range stack.all("Events::Rule") {
			if strings.HasPrefix(id, "Schedule") { // It runs a function.
				continue
			}
			arn := "arn:aws:events:" + *stack.Environment().Region + ":" + *stack.Environment().Account + ":rule/"
			if rule.Get("Properties.EventBusName").Exists() {
				arn += name + "/"
			}
			arn += rule.Get("Properties.Name").Str

			target := rule.Get("Properties.Targets.0")
			var queues []string
			if takesTokens := rule.Get("Properties.EventPattern.source.0").Str == "aws.sts"; !takesTokens {
				queues = append(queues, target.Get("DeadLetterConfig.Arn.Fn::GetAtt.0").Str)
			}
			if !target.Get("RoleArn").Exists() && !strings.HasPrefix(target.Get("Arn.Ref").Str, "Alarms") {
				queues = append(queues, target.Get("Arn.Fn::GetAtt.0").Str)
			}
			for _, queue := range queues {
				if !admits(t, stack, queue, arn) {
					t.Errorf("%s may not send to queue %q", id, queue)
				}
			}
		}
	}
}

func admits(t *testing.T, stack synthesised, queue, ruleARN string) bool {
	t.Helper()
	for _, policy := range stack.all("SQS::QueuePolicy") {
		if policy.Get("Properties.Queues.0.Ref").Str == queue {
			sources := grantTo(t, policy.Get("Properties.PolicyDocument"), "events").Get("Condition.ArnLike.aws:SourceArn").Array()
			return slices.ContainsFunc(sources, func(source gjson.Result) bool { return glob.Match(source.Str, ruleARN) })
		}
	}
	return false
}

func TestRolesHaveNoMoreThanTheyUse(t *testing.T) {
	hub := synth(t, everything)[name]
	for role, want := range map[string]string{
		"AuditRole": "cloudformation:DescribeStacks dynamodb:BatchGetItem dynamodb:ConditionCheckItem dynamodb:DeleteItem[note#*] dynamodb:PutItem dynamodb:Query " +
			"logs:CreateLogStream logs:PutLogEvents sqs:SendMessage",
		"IngestRole": "cloudformation:DescribeStacks dynamodb:BatchGetItem dynamodb:ConditionCheckItem dynamodb:DeleteItem[note#*] dynamodb:PutItem dynamodb:Query " +
			"logs:CreateLogStream logs:PutLogEvents sqs:DeleteMessage sqs:GetQueueAttributes sqs:ReceiveMessage",
		"SweepRole": "cloudformation:DescribeStacks cloudtrail:DescribeTrails cloudtrail:GetEventSelectors cloudtrail:GetTrailStatus cloudtrail:LookupEvents " +
			"dynamodb:BatchGetItem dynamodb:ConditionCheckItem dynamodb:DeleteItem[note#*] dynamodb:PutItem dynamodb:Query dynamodb:Query " +
			"eks:DescribeCluster kms:Decrypt kms:GenerateDataKey* logs:CreateLogStream logs:DescribeSubscriptionFilters logs:FilterLogEvents logs:PutLogEvents " +
			"sns:ListSubscriptionsByTopic sns:Publish sts:AssumeRole",
		"DecideRole": "cloudformation:DescribeStacks dynamodb:BatchGetItem dynamodb:ConditionCheckItem dynamodb:DeleteItem[note#*] " +
			"dynamodb:PutItem dynamodb:Query dynamodb:Query logs:CreateLogStream logs:PutLogEvents",
		"NotifyRole": "dynamodb:DeleteItem[note#outbox#*] dynamodb:DescribeStream dynamodb:GetRecords dynamodb:GetShardIterator " +
			"dynamodb:ListStreams kms:Decrypt kms:GenerateDataKey* logs:CreateLogStream logs:PutLogEvents sns:Publish " +
			"sqs:GetQueueAttributes sqs:GetQueueUrl sqs:SendMessage",
	} {
		var actions []string
		for _, statement := range hub.one(t, "IAM::Policy", role).Get("Properties.PolicyDocument.Statement").Array() {
			var limit string
			for _, key := range statement.Get("Condition.ForAllValues:StringLike.dynamodb:LeadingKeys").Array() {
				limit += "[" + key.Str + "]"
			}
			for _, action := range statement.Get("Action").Array() {
				actions = append(actions, action.Str+limit)
			}
		}
		slices.Sort(actions)
		if got := strings.Join(actions, " "); got != want {
			t.Errorf("%s may\n%s\nwant\n%s", role, got, want)
		}
	}
}
