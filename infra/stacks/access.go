package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/rules/catalog/own"
)

// addAccess adds what people need: policies to attach to their roles, and a role for doctor to tag.
func (h *hub) addAccess() {
	h.newPolicy("Reviewer", "Reads offtrail's ledger", h.reading())
	deciding := allow(arnAt(h.stack, h.at, "lambda", "function:"+own.DecideFunction), "lambda:InvokeFunction")
	h.newPolicy("Exception", "Reads offtrail's ledger, grants exceptions and resolves drift", append(h.reading(), deciding))
	h.newPolicy("Import", "Reads offtrail's ledger, and writes logs, exports and scans to it", append(h.reading(), h.writing()...))

	scan := h.newPolicy("Scan", "Reads what offtrail scan does", []awsiam.PolicyStatement{scanning()})
	suppress(scan, "AwsSolutions-IAM5", whyScanAll, "Resource::*")
	nobody := awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Effect: awsiam.Effect_DENY, Actions: &[]*string{new("sts:AssumeRole")}, Principals: &[]awsiam.IPrincipal{awsiam.NewAccountRootPrincipal()},
	})
	canary := awsiam.NewCfnRole(h.stack, new("Canary"), &awsiam.CfnRoleProps{
		Description:              new("Nobody can assume it. offtrail doctor --send-test tags it to time an alert."),
		AssumeRolePolicyDocument: awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &[]awsiam.PolicyStatement{nobody}}),
	})
	output(h.stack, "CanaryRoleName", "The role that offtrail doctor --send-test tags", canary.Ref())
}

func (h *hub) newPolicy(id, description string, statements []awsiam.PolicyStatement) awsiam.ManagedPolicy {
	policy := awsiam.NewManagedPolicy(h.stack, new(id+"Policy"), &awsiam.ManagedPolicyProps{Description: &description, Statements: &statements})
	output(h.stack, id+"PolicyArn", description, policy.ManagedPolicyArn())
	return policy
}

// reading is what the CLI's questions need.
func (h *hub) reading() []awsiam.PolicyStatement {
	statement := allow(h.table.TableArn(), "dynamodb:BatchGetItem", "dynamodb:Query")
	for index := range dynamo.Indexes {
		statement.AddResources(indexARN(h.table, ledger.Index(index)))
	}
	return []awsiam.PolicyStatement{statement}
}

// writing is what the engine needs besides reads. It deletes notes, but never a change.
func (h *hub) writing() []awsiam.PolicyStatement {
	return []awsiam.PolicyStatement{
		allow(h.table.TableArn(), "dynamodb:PutItem", "dynamodb:ConditionCheckItem"), allowDelete(h.table, dynamo.NotePrefix),
	}
}
