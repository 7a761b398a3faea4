package stacks

import (
	"path/filepath"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"offtrail/infra/terraform"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/own"
)

// memberFolder, inside the CDK's output, holds the template for StackSets.
const memberFolder = "stackset"

// moduleFolder holds the same for Terraform.
const moduleFolder = "terraform/" + name + "-member"

func writeForMembers(out string, hub place, props Props) error {
	writeMemberTemplate(filepath.Join(out, memberFolder), hub, props)
	return terraform.Write(filepath.Join(out, memberFolder, name+"-member.template.json"), filepath.Join(out, moduleFolder))
}

// newBus takes forwarded events. On a bus of their own, they set off nobody else's rules a second time.
func (h *hub) newBus() awsevents.CfnEventBus {
	bus := awsevents.NewCfnEventBus(h.stack, new("Bus"), &awsevents.CfnEventBusProps{Name: new(name)})
	var statements []any
	admit := func(id, key string, values ...string) {
		statement := map[string]any{
			"Sid": id, "Effect": "Allow", "Principal": "*", "Action": "events:PutEvents",
			"Resource":  arnAt(h.stack, h.at, "events", "event-bus/"+name),
			"Condition": map[string]any{"StringEquals": map[string]any{key: values}},
		}
		// Other partitions take a statement only as a resource of its own. Moving to that here would leave a bus that exists without its policy.
		if resource.Partition(h.at.region) != "aws" {
			awsevents.NewCfnEventBusPolicy(h.stack, new("BusAdmits"+id), &awsevents.CfnEventBusPolicyProps{
				EventBusName: bus.Ref(), StatementId: &id, Statement: statement,
			})
			return
		}
		statements = append(statements, statement)
		bus.SetPolicy(map[string]any{"Version": "2012-10-17", "Statement": statements})
	}
	deploy := h.props.Config.Deploy
	if deploy.Organization != "" {
		admit("Organization", "aws:PrincipalOrgID", string(deploy.Organization))
	}
	if len(deploy.Accounts) > 0 {
		admit("Accounts", "aws:PrincipalAccount", deploy.Accounts...)
	}
	return bus
}

// writeMemberTemplate writes a forwarder for any account and region, which needs no
// CDK bootstrap. It is an app of its own, so that `cdk deploy --all` leaves it alone.
// It has no alarm, which would ask every subscriber to confirm once per account: what
// stops its events stops its heartbeat too, and the hub reports that.
func writeMemberTemplate(dir string, hub place, props Props) {
	app := awscdk.NewApp(&awscdk.AppProps{
		Outdir: &dir, AutoSynth: new(false), AnalyticsReporting: new(false),
		PostCliContext: &map[string]any{"aws:cdk:enable-path-metadata": false},
	})
	stack := awscdk.NewStack(app, new(name+"-member"), &awscdk.StackProps{
		Description:                 new("offtrail: forwards this account's events to " + hub.account + " in " + hub.region),
		Synthesizer:                 awscdk.NewBootstraplessSynthesizer(nil),
		SuppressTemplateIndentation: new(true), // CloudFormation takes 50 KB without a bucket.
	})
	// StackSets choose the stack's name, and the engine knows offtrail's parts by theirs.
	// Away from the home region, the rules for global services match nothing.
	forward(newDeadLetterQueue(stack, "Undelivered", new(name+"-undelivered")), hub, new(name+"-sender-"+*stack.Region()), forwarderRules(props, true))

	// The hub's account has these rules already, and may well be in a targeted unit.
	notHub := awscdk.NewCfnCondition(stack, new("NotTheHub"), &awscdk.CfnConditionProps{
		Expression: awscdk.Fn_ConditionNot(awscdk.Fn_ConditionEquals(stack.Account(), hub.account)),
	})
	onlyIf(stack, notHub)
	tag(stack, props.Config.Deploy.Tags)
	if props.Config.Deploy.ReadsMembers() {
		addMemberRole(stack, hub, notHub)
	}
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	app.Synth(nil)
}

func onlyIf(scope constructs.Construct, condition awscdk.CfnCondition) {
	for _, construct := range *scope.Node().FindAll("") {
		if declared, ok := construct.(awscdk.CfnResource); ok {
			declared.CfnOptions().SetCondition(condition)
		}
	}
}

// addMemberRole lets the hub's functions, and nobody else there, read an account. A role is global, so one region's stack makes it.
func addMemberRole(stack awscdk.Stack, hub place, notHub awscdk.CfnCondition) {
	var readers []*string
	for _, function := range []string{"Sweep", "Scan"} {
		readers = append(readers, arnAt(stack, place{hub.account, ""}, "iam", "role/"+name+"-"+function+"Role*"))
	}
	role := awsiam.NewRole(stack, new("Reader"), &awsiam.RoleProps{
		RoleName:    new(own.MemberRole),
		Description: new("Lets offtrail's hub read this account"),
		AssumedBy:   awsiam.NewAccountPrincipal(hub.account).WithConditions(&map[string]any{"ArnLike": map[string]any{"aws:PrincipalArn": readers}}),
	})
	grantSight(role)
	grantScan(role)
	onlyIf(role, awscdk.NewCfnCondition(stack, new("AtHome"), &awscdk.CfnConditionProps{
		Expression: awscdk.Fn_ConditionAnd(notHub, awscdk.Fn_ConditionEquals(stack.Region(), resource.HomeRegion(hub.region))),
	}))
}

// grantMembers lets a function read other accounts, if they have the role for that.
func (h *hub) grantMembers(fn function) {
	if !h.props.Config.Deploy.ReadsMembers() {
		return
	}
	fn.role.AddToPolicy(allow(arnAt(h.stack, place{"*", ""}, "iam", "role/"+own.MemberRole), "sts:AssumeRole"))
	suppress(fn.role, "AwsSolutions-IAM5", "An organization's accounts are not known in advance.",
		&cdknag.RegexAppliesTo{Regex: new(`/^Resource::arn:.+:iam::\*:role\/` + own.MemberRole + `$/`)})
}
