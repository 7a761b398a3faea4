package stacks

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
)

// router adds rules that share a target and a dead-letter queue. It does not use
// the CDK's targets: they add a statement per rule, and a queue's policy holds 20.
type router struct {
	stack    awscdk.Stack
	target   *awsevents.CfnRule_TargetProperty
	policies []constructs.IDependable
	// chat, if set, is a topic that gets each notice too.
	chat *string
}

// newRouter routes to targetARN. A bus needs roleARN; a queue or a topic takes none.
func newRouter(undelivered awssqs.Queue, targetARN, roleARN *string) *router {
	r := &router{stack: undelivered.Stack(), target: &awsevents.CfnRule_TargetProperty{
		Id:               new(name),
		Arn:              targetARN,
		RoleArn:          roleARN,
		DeadLetterConfig: &awsevents.CfnRule_DeadLetterConfigProperty{Arn: undelivered.QueueArn()},
	}}
	r.dependOn(acceptFromRules(undelivered))
	return r
}

// to returns a router to another target, with the same dead-letter queue.
func (r *router) to(targetARN *string, policy constructs.IDependable) *router {
	target := *r.target
	target.Arn = targetARN
	return &router{stack: r.stack, target: &target, policies: append(slices.Clip(r.policies), policy)}
}

// dependOn holds rules back until a policy is in place: EventBridge does not retry a refusal.
func (r *router) dependOn(policy constructs.IDependable) {
	r.policies = append(r.policies, policy)
}

// add puts a rule on bus, or on the default bus if that is nil.
func (r *router) add(rule rule, bus awsevents.CfnEventBus) {
	state, target := "ENABLED", *r.target
	targets := []any{&target}
	if rule.notice != nil {
		target.InputTransformer = rule.notice.asText()
	}
	if r.chat != nil {
		chat := *r.target
		chat.Id, chat.Arn, chat.InputTransformer = new("chat"), r.chat, rule.notice.asChat()
		targets = append(targets, &chat)
	}
	if rule.sessions {
		state = "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"

		target.DeadLetterConfig = nil // A dead letter would keep its token. Healing fetches what is lost.
		if target.RoleArn == nil {    // A bus takes no transformer, so the hub's own rule applies it.
			target.InputTransformer = withoutToken()
		}
	}
	resource := awsevents.NewCfnRule(r.stack, new("Rule"+title(rule.name)), &awsevents.CfnRuleProps{
		Name:        new(name + "-" + rule.name),
		Description: &rule.description,
		State:       &state,
		Targets:     &targets,
	})
	if rule.schedule != "" {
		resource.SetScheduleExpression(&rule.schedule)
	} else {
		resource.SetEventPattern(rule.pattern.fields())
	}
	resource.Node().AddDependency(r.policies...)
	if bus != nil {
		resource.SetEventBusName(bus.Name())
		resource.Node().AddDependency(bus)
	}
}

// acceptFromRules lets offtrail's rules send to a queue, and returns the policy.
func acceptFromRules(queue awssqs.Queue) constructs.IDependable {
	rules := func(pattern string) string {
		return *queue.Stack().FormatArn(&awscdk.ArnComponents{Service: new("events"), Resource: new("rule"), ResourceName: &pattern})
	}
	return queue.AddToResourcePolicy(when(allowService("events", queue.QueueArn(), "sqs:SendMessage"),
		"ArnLike", "aws:SourceArn", rules(name+"-*"), rules(name+"/"+name+"-*"))).PolicyDependable
}
