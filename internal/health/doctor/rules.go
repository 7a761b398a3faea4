package doctor

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/own"
)

func (d *Doctor) rules(ctx context.Context, s *stack) []Result {
	client, rules := eventbridge.NewFromConfig(d.in(s.region)), s.made("AWS::Events::Rule")
	if len(rules) == 0 && s.stackID != relayIn(s.region) {
		return []Result{result(Fail, s.name, "the stack has no rules").fix(redeploy)}
	}
	results := each(rules, func(p part) Result { return d.checkRule(ctx, client, s, p) })
	return summarize(results, result(Pass, s.name, "%s enabled, with a target", text.Count(len(rules), "rule")))
}

// ruleName returns a rule's bus and name. Its physical id is NAME, BUS|NAME or its ARN.
func ruleName(p part) (bus, name string) {
	_, id, isARN := strings.Cut(p.physical, ":rule/")
	if !isARN {
		id = p.physical
	}
	if i := strings.LastIndexAny(id, "|/"); i >= 0 {
		return id[:i], id[i+1:]
	}
	if !p.declared.Bus.IsZero() && p.declared.Bus.Value != "default" {
		return own.Prefix, id
	}
	return "default", id
}

func (d *Doctor) checkRule(ctx context.Context, client *eventbridge.Client, s *stack, p part) Result {
	bus, name := ruleName(p)
	rule, err := client.DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: &name, EventBusName: &bus})
	if errorCode(err) == "ResourceNotFoundException" {
		return result(Fail, s.name, "rule %s has been deleted", name).fix(restore)
	} else if err != nil {
		return unread(s.name, err)
	}
	// Only this state matches STS's read-only events, and EnableRule does not give it back.
	const withReads = types.RuleStateEnabledWithAllCloudtrailManagementEvents
	if p.declared.State.Value == string(withReads) && rule.State != withReads {
		return result(Fail, s.name, "rule %s is %s, so no session can be traced", name, rule.State).
			fix("Run `aws events put-rule --region %s --event-bus-name %s --name %s --state %s --event-pattern %s`.",
				s.region, bus, name, withReads, text.ShellWord(aws.ToString(rule.EventPattern)))
	}
	if rule.State == types.RuleStateDisabled {
		return result(Fail, s.name, "rule %s is disabled", name).fix("Run `aws events enable-rule --region %s --event-bus-name %s --name %s`.", s.region, bus, name)
	}
	targets, err := client.ListTargetsByRule(ctx, &eventbridge.ListTargetsByRuleInput{Rule: &name, EventBusName: &bus})
	if err != nil {
		return unread(s.name, err)
	}
	if len(targets.Targets) == 0 {
		return result(Fail, s.name, "rule %s has no target", name).fix(restore)
	}
	if to, err := arn.Parse(aws.ToString(targets.Targets[0].Arn)); err == nil && to.Service == "events" && to.Region != d.AWS.Region {
		return result(Fail, s.name, "its rules send to a hub in %s, and not to this one", to.Region).fix(redeploy)
	}
	return Result{Status: Pass}
}
