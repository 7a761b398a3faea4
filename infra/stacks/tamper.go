package stacks

import (
	"slices"
	"strings"

	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/own"
)

// ownIDs are the parts of a stack whose names do not start with offtrail.
type ownIDs struct {
	keys, mappings []string
	// table is set if it is adopted.
	table string
}

func (o ownIDs) list() []string {
	return slices.DeleteFunc(slices.Concat(o.keys, o.mappings, []string{o.table}), func(id string) bool { return id == "" })
}

// of returns what the names of our parts of a kind start with.
func (o ownIDs) of(part own.Part) []string {
	switch {
	case part.Service == "kms":
		return o.keys
	case part.Noun == "event source mapping":
		return o.mappings
	case part.Service == "dynamodb" && o.table != "":
		return []string{o.table}
	}
	return []string{name}
}

// names matches the ways in which a call can name one of our parts. A bus holds few
// rules with wildcards, so only a queue gets one: its URL may have any of several hosts.
func (h *hub) names(part own.Part) (names []any) {
	if part.Service == "sqs" {
		return []any{match{Wildcard: "*/" + name + "-*"}}
	}
	for _, id := range h.own.of(part) {
		names = append(names, match{Prefix: id}, match{Prefix: *arnAt(h.stack, h.at, part.ARNService(), part.Prefix+id)})
		if part.Noun == "function" { // Lambda takes the end of an ARN too.
			names = append(names, match{Prefix: *h.stack.Account() + ":" + part.Prefix + id})
		}
	}
	return names
}

// tamperRules tell of harm to the hub without the help of the functions, the queue or the table.
// CloudFormation's calls are left to [deployNotice].
func (h *hub) tamperRules() (rules []rule) {
	for _, part := range own.Parts {
		p := callsTo(part.Service)
		for _, call := range part.Calls {
			p = p.with(part.Service, call)
		}
		p.Detail.ErrorCode = []match{{Exists: new(false)}}
		p.Detail.Identity = map[string][]any{"invokedBy": {match{Exists: new(false)}, match{AnythingBut: cloudtrail.CloudFormation}}}
		p.Detail.Params = anyOf(part.Params, h.names(part))
		rules = append(rules, rule{
			name: "tamper-" + strings.ReplaceAll(part.Noun, " ", "-"), description: "Changes to offtrail's own " + part.Noun, pattern: p,
			notice: &notice{
				title: "CRITICAL: offtrail's own " + part.Noun + " was changed",
				text: "CRITICAL: <who> called <call> on offtrail's own " + part.Noun + " in <account> <region> at <time> (T1562.001, T1685). " +
					"Run offtrail doctor. CloudTrail event <id>.",
				fields: map[string]string{"who": "$.detail.userIdentity.arn", "call": "$.detail.eventName", "id": "$.detail.eventID"},
			},
		})
	}
	return rules
}

// anyOf matches if one of the fields has one of the values.
func anyOf(fields []string, values []any) map[string][]any {
	if len(fields) == 1 {
		return map[string][]any{fields[0]: values}
	}
	var choices []any
	for _, field := range fields {
		choices = append(choices, map[string][]any{field: values})
	}
	return map[string][]any{"$or": choices}
}

// deployRule matches the start of an operation on one of offtrail's stacks. It takes
// CloudFormation's own event, since a call need not name the stack that it changes.
func deployRule(id string) rule {
	return rule{name: id, description: "Operations on offtrail's own stacks", pattern: pattern{
		Source: []string{"aws.cloudformation"}, DetailType: []string{"CloudFormation Stack Status Change"},
		Detail: detailPattern{
			StackID: []match{{Wildcard: "*:stack/" + name + "*"}, {Wildcard: "*:stack/StackSet-" + name + "*"}},
			Status:  map[string][]string{"status": {"CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "IMPORT_IN_PROGRESS", "DELETE_IN_PROGRESS"}},
		},
	}}
}

// deployNotice is the one message that stands for all of a deploy's changes.
func deployNotice(id string) rule {
	r := deployRule(id)
	r.notice = &notice{
		title: "One of offtrail's own stacks is being changed",
		text: "One of offtrail's own stacks is being changed: <status> on <stack> at <time>. If nobody planned this, treat it as tampering. " +
			"To see who and what, run offtrail changes --since 1h --account <account> --region <region> --technique T1562.001",
		fields: map[string]string{"status": "$.detail.status-details.status", "stack": "$.detail.stack-id"},
	}
	return r
}
