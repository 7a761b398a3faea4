// Package stacks declares offtrail's CloudFormation stacks: the hub, which
// judges, stores and alerts, and the forwarders and relays that bring it events from elsewhere.
package stacks

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/regioninfo"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/catalog/own"
)

// name is the hub's stack and bus, and the start of every other fixed name.
const name = own.Prefix

// Props is what the stacks are made from.
type Props struct {
	Config  *config.Config
	Sources []catalog.Source
	// Account is the deployer's, and holds the hub unless the config names one. It is empty when there are no credentials.
	Account string
	// DefaultRegion is the deployer's, and only serves to say where a hub may be if the config does not.
	DefaultRegion string
	// Bundle returns the folder that holds the named function's code.
	Bundle func(function string) (string, error)
}

// Add declares the stacks in app, and has cdk-nag check them at synthesis.
func Add(app awscdk.App, props Props) error {
	deploy := props.Config.Deploy
	region := string(deploy.Region)
	at := place{cmp.Or(string(deploy.Account), props.Account), region}
	review := props.Config.ReviewDeploy(props.Account, props.DefaultRegion)
	if err := refusal(review, props.Config, at); err != nil {
		return err
	}
	hub, err := newHub(app, at, props)
	if err != nil {
		return err
	}
	senders, err := newRelays(app, at, props)
	if err != nil {
		return err
	}
	for _, other := range deploy.WatchedRegions(region)[1:] {
		senders = append(senders, newForwarder(app, place{at.account, other}, at, props))
	}
	for _, sender := range senders {
		sender.AddStackDependency(hub, new("the hub's bus must exist before events are sent to it"))
	}
	_, widenings := roleSets(props.Config)
	for i, warning := range append(review.Warnings, widenings...) {
		warn(hub, fmt.Sprint("config", i), warning)
	}
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	if deploy.HasMembers() {
		return writeForMembers(*app.Outdir(), at, props)
	}
	return nil
}

// refusal adds to a review what only the CDK knows.
func refusal(review config.Review, cfg *config.Config, hub place) error {
	refusals := review.Refusals
	if cfg.Deploy.HasMembers() && hub.account == "" {
		refusals = append(refusals, cfg.At("deploy")+"other accounts must be told the hub's; set deploy.account, or use credentials for it")
	}
	checkRegion := func(path, region string) {
		switch partition := regioninfo.RegionInfo_Get(&region).Partition(); {
		case region == "":
		case partition == nil:
			refusals = append(refusals, fmt.Sprintf("%sthe CDK knows no region %q; check its spelling", cfg.At(path), region))
		case *partition != resource.Partition(region):
			refusals = append(refusals, fmt.Sprintf("%s%s is in partition %s, where offtrail does not know which region gets IAM's events", cfg.At(path), region, *partition))
		}
	}
	checkRegion("deploy.region", hub.region)
	for i, region := range cfg.Deploy.Regions {
		checkRegion(fmt.Sprint("deploy.regions.", i), string(region))
	}
	for i, cluster := range cfg.Kubernetes.Clusters {
		if cluster.Region != "" {
			checkRegion(fmt.Sprint("kubernetes.clusters.", i), string(cluster.Region))
		}
	}
	if len(refusals) == 0 {
		return nil
	}
	return errors.New("the config cannot be deployed:\n  " + strings.Join(refusals, "\n  "))
}

func warn(stack awscdk.Stack, id, message string) {
	awscdk.Annotations_Of(stack).AddWarningV2(new(name+":"+id), &message, nil)
}

func commaList(values []string) *string { return new(strings.Join(values, ",")) }

func output(stack awscdk.Stack, id, description string, value *string) {
	awscdk.NewCfnOutput(stack, &id, &awscdk.CfnOutputProps{Value: value, Description: &description})
}

// suppress accepts one cdk-nag rule's findings on a construct and its children.
// With findings given, it accepts only those.
func suppress(scope constructs.IConstruct, rule, reason string, findings ...any) {
	suppression := &cdknag.NagPackSuppression{Id: &rule, Reason: &reason}
	if len(findings) > 0 {
		suppression.AppliesTo = &findings
	}
	cdknag.NagSuppressions_AddResourceSuppressions(scope, &[]*cdknag.NagPackSuppression{suppression}, new(true))
}

// title turns a name such as "access-analyzer" into a construct id.
func title(name string) string {
	var id strings.Builder
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' }) {
		id.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return id.String()
}
