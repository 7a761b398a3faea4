package stacks

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"offtrail/internal/ledger"
)

// sweepSeconds lets each of sweep's jobs take the 25 seconds that it is given, and the last twice that.
const sweepSeconds = 240.0

func (h *hub) addSweep() error {
	fn, err := h.newLedgerFunction("sweep", "Publishes held alerts, heals gaps, and reports blindness", sweepSeconds)
	if err != nil {
		return err
	}
	h.grantEngine(fn)
	h.describeSelf(fn)
	h.grantPublish(fn)
	fn.role.AddToPolicy(allow(indexARN(h.table, ledger.ByTime), "dynamodb:Query"))
	fn.role.AddToPolicy(allowOn(h.topicARNs(), "sns:ListSubscriptionsByTopic"))
	// It would report them as gone.
	fn.resource().Node().AddDependency(slices.Concat(h.subscriptions, h.alarms.subscriptions)...)
	grantSight(fn.role)
	h.grantMembers(fn)

	// The next minute's run is the retry.
	fn.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{RetryAttempts: new(0.0), MaxEventAge: awscdk.Duration_Minutes(new(1.0))})
	fn.runEvery(1, "Schedule", "sweep", "Runs offtrail's sweep")
	h.alarms.alarm("SweepFailing", fn.MetricErrors(nil), 1,
		"The sweep function failed, so held alerts may be late and gaps may stay open. Its log says why.")
	return nil
}

// grantSight lets a role read its account's event history and audit logs, and ask whether trails and clusters log.
func grantSight(role awsiam.Role) {
	stack := role.Stack()
	own := place{*stack.Account(), "*"}
	role.AddToPolicy(allow(new("*"), "cloudtrail:LookupEvents", "cloudtrail:DescribeTrails"))
	role.AddToPolicy(allow(arnAt(stack, place{"*", "*"}, "cloudtrail", "trail/*"), "cloudtrail:GetTrailStatus", "cloudtrail:GetEventSelectors"))
	role.AddToPolicy(allow(arnAt(stack, own, "eks", "cluster/*"), "eks:DescribeCluster"))
	role.AddToPolicy(allow(arnAt(stack, own, "logs", clusterLogGroups), "logs:DescribeSubscriptionFilters", "logs:FilterLogEvents"))
	suppress(role, "AwsSolutions-IAM5", "LookupEvents and DescribeTrails take no resource.", "Resource::*")
	suppress(role, "AwsSolutions-IAM5", "Any trail may be the one that logs, and a list of many clusters would outgrow the policy.",
		&cdknag.RegexAppliesTo{Regex: new(`/^Resource::arn:.+:(cloudtrail|eks|logs):\*:/`)})
}
