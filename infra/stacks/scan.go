package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"

	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog"
)

// scanSeconds ends an invocation before the next begins.
const scanSeconds = 14 * 60.0

func (h *hub) addScan() error {
	if h.props.Config.Deploy.ScanEvery.Duration == 0 {
		return nil
	}
	fn, err := h.newLedgerFunction("scan", "Compares what exists with offtrail's ledger", scanSeconds)
	if err != nil {
		return err
	}
	fn.resource().SetMemorySize(new(512.0))
	fn.AddEnvironment(new("OFFTRAIL_ACCOUNT"), h.stack.Account(), nil)
	h.grantEngine(fn)
	fn.role.AddToPolicy(allow(indexARN(h.table, ledger.ByTime), "dynamodb:Query"))
	grantScan(fn.role)
	h.grantMembers(fn)

	output(h.stack, "ScanRoleArn", "The role that needs an access entry in each watched cluster of this account", fn.role.RoleArn())
	// The next tick is the retry.
	fn.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{RetryAttempts: new(0.0), MaxEventAge: awscdk.Duration_Minutes(new(1.0))})
	fn.runEvery(config.ScanTick.Minutes(), "ScheduleScan", "scan", "Begins a scan when one is due, or goes on with it")
	h.alarms.alarm("ScanFailing", fn.MetricErrors(nil), 1, "The scan function failed, so a lost event may go unnoticed. Its log says why.")
	return nil
}

const whyScanAll = "A scan lists all that there is, and only reads."

func scanning() awsiam.PolicyStatement { return allow(new("*"), catalog.ScanActions()...) }

func grantScan(role awsiam.Role) {
	role.AddToPolicy(scanning())
	suppress(role, "AwsSolutions-IAM5", whyScanAll, "Resource::*")
}
