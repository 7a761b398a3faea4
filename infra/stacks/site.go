package stacks

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
)

// place is an account's region. The hub's account is empty when there are no credentials.
type place struct{ account, region string }

// of returns where a cluster is, given that p is the hub.
func (p place) of(cluster config.Cluster) place {
	account, region := cluster.Place(p.account, p.region)
	return place{account, region}
}

// isHome reports whether global services, such as IAM, log here.
func (p place) isHome() bool { return p.region == resource.HomeRegion(p.region) }

func arnAt(stack awscdk.Stack, at place, service, resource string) *string {
	return stack.FormatArn(&awscdk.ArnComponents{
		Service: &service, Account: new(cmp.Or(at.account, *stack.Account())), Region: &at.region, Resource: &resource,
	})
}

// site is what the hub, a forwarder and a relay have in common. Each has its own
// alarms: one can publish only in its region, and must not depend on the path that it watches.
type site struct {
	stack  awscdk.Stack
	at     place
	props  Props
	alarms alarmTopic
}

func newSite(app awscdk.App, id, stackName, description string, at place, props Props) site {
	env := &awscdk.Environment{Region: &at.region}
	if at.account != "" {
		env.Account = &at.account
	}
	stack := awscdk.NewStack(app, &id, &awscdk.StackProps{
		StackName:             &stackName,
		Env:                   env,
		Description:           &description,
		TerminationProtection: new(true),
	})
	tag(stack, props.Config.Deploy.Tags)
	return site{stack, at, props, newAlarmTopic(stack, props.Config.Alerts)}
}

// tag tags a stack, and each of its resources that can have tags.
func tag(stack awscdk.Stack, configured config.Tags) {
	tags := config.Tags{"app": name}
	maps.Copy(tags, configured)
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		stack.AddStackTag(&key, new(tags[key]))
	}
	// A policy that demands tags looks at the call that makes each resource.
	for _, key := range slices.Sorted(maps.Keys(configured)) {
		awscdk.Tags_Of(stack).Add(&key, new(tags[key]), nil)
	}
}
