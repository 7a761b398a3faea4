package terraform

import (
	"fmt"
	"strconv"

	"offtrail/internal/model/change"
)

// translation says how a type of resource is written in Terraform.
type translation struct {
	block string
	// arguments has the name of each property that is one there too.
	arguments map[string]string
}

var translations = map[string]translation{
	"AWS::SQS::Queue": {"aws_sqs_queue", map[string]string{
		"QueueName": "name", "MessageRetentionPeriod": "message_retention_seconds", "SqsManagedSseEnabled": "sqs_managed_sse_enabled",
	}},
	"AWS::SQS::QueuePolicy": {"aws_sqs_queue_policy", map[string]string{"Queues": "queue_url", "PolicyDocument": "policy"}},
	"AWS::IAM::Role": {"aws_iam_role", map[string]string{
		"RoleName": "name", "Description": "description", "AssumeRolePolicyDocument": "assume_role_policy",
	}},
	"AWS::IAM::Policy": {"aws_iam_role_policy", map[string]string{"Roles": "role", "PolicyName": "name", "PolicyDocument": "policy"}},
	"AWS::Events::Rule": {"aws_cloudwatch_event_rule", map[string]string{
		"Name": "name", "Description": "description", "State": "state", "EventPattern": "event_pattern", "ScheduleExpression": "schedule_expression",
	}},
}

// The properties of a role's inline policies and of a rule's targets, which are resources of their own in Terraform.
var (
	inlineArguments = map[string]string{"PolicyName": "name", "PolicyDocument": "policy"}
	targetArguments = map[string]string{"Id": "target_id", "Arn": "arn", "RoleArn": "role_arn"}
)

func (m *module) add(id string) {
	declared := m.Resources[id]
	translated, known := translations[declared.Type]
	if !known {
		m.fail("there is no translation of %s", declared.Type)
		return
	}
	properties := m.value(declared.Properties).(object)
	for i, policy := range take(properties, "Policies") {
		arguments := m.arguments(policy, inlineArguments)
		arguments["role"] = "${" + m.attribute(id, "name") + "}"
		m.declare(id, "aws_iam_role_policy", id+strconv.Itoa(i), arguments)
	}
	for i, target := range take(properties, "Targets") {
		deadLetters, _ := target["DeadLetterConfig"].(object)
		delete(target, "DeadLetterConfig")
		arguments := m.arguments(target, targetArguments)
		arguments["rule"] = "${" + m.attribute(id, "name") + "}"
		if deadLetters != nil {
			arguments["dead_letter_config"] = object{"arn": deadLetters["Arn"]}
		}
		m.declare(id, "aws_cloudwatch_event_target", id+strconv.Itoa(i), arguments)
	}
	tags := object{}
	for _, tag := range take(properties, "Tags") {
		tags[fmt.Sprint(tag["Key"])] = tag["Value"]
	}
	arguments := m.arguments(properties, translated.arguments)
	if len(tags) > 0 {
		arguments["tags"] = tags
	}
	m.declare(id, translated.block, id, arguments)
}

// take removes a list of objects from some properties, and returns it.
func take(properties object, name string) (items []object) {
	list, _ := properties[name].([]any)
	delete(properties, name)
	for _, item := range list {
		items = append(items, item.(object))
	}
	return items
}

// arguments renames some properties. A document becomes its JSON, and a list of one that one.
func (m *module) arguments(properties object, names map[string]string) object {
	arguments := object{}
	for property, value := range properties {
		list, isList := value.([]any)
		_, isDocument := value.(object)
		switch name := names[property]; {
		case name == "" || isList && len(list) != 1:
			m.fail("there is no translation of this %s", property)
		case isList:
			arguments[name] = list[0]
		case isDocument:
			arguments[name] = string(change.ValueOf(value))
		default:
			arguments[name] = value
		}
	}
	return arguments
}
