package doctor

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"offtrail/internal/health/probe"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/own"
)

const (
	toolkit   = "CDKToolkit"
	qualifier = "hnb659fds"
	// leastBootstrap is the version that the CDK's default synthesizer requires.
	leastBootstrap = 6
)

func (d *Doctor) bootstrap(ctx context.Context) []Result {
	regions := d.regions()
	for _, c := range d.distant() { // A relay's stack is deployed beside its cluster.
		if c.Account == d.account && !slices.Contains(regions, string(c.Region)) {
			regions = append(regions, string(c.Region))
		}
	}
	return each(regions, func(region string) Result {
		command := "cdk bootstrap aws://" + d.account + "/" + region
		s, err := d.stack(ctx, stackID{region, toolkit})
		if err != nil {
			return unread(region, err)
		}
		if s == nil {
			role := "cdk-" + qualifier + "-deploy-role-" + d.account + "-" + region
			switch _, err := iam.NewFromConfig(d.AWS).GetRole(ctx, &iam.GetRoleInput{RoleName: &role}); {
			case err == nil:
				return result(Unknown, region, "the CDK's deploy role exists, but no stack %s gives its version", toolkit).
					fix("Run `%s --toolkit-stack-name NAME` to bring your bootstrap stack up to date.", command)
			case errorCode(err) != "NoSuchEntity":
				return unread(region, err)
			}
			return result(Fail, region, "the CDK is not bootstrapped").fix("Run `%s`.", command)
		}
		version, _ := strconv.Atoi(s.outputs["BootstrapVersion"]) // The first kind of bootstrap had none.
		switch own := s.parameters["Qualifier"]; {
		case !s.usable():
			return result(Fail, region, "stack %s is %s", toolkit, s.status).fix("See the stack's events in CloudFormation, then run `%s`.", command)
		case version < leastBootstrap:
			return result(Fail, region, "the CDK's bootstrap is at version %d, and %d is needed", version, leastBootstrap).fix("Run `%s`.", command)
		case own != "" && own != qualifier:
			return result(Unknown, region, "the CDK is bootstrapped with qualifier %s, which a deploy must be told of", own).
				fix("Deploy with `--context @aws-cdk/core:bootstrapQualifier=%s`.", own)
		}
		return result(Pass, region, "the CDK is bootstrapped, at version %d", version)
	})
}

func (d *Doctor) trails(ctx context.Context) []Result {
	return each(d.regions(), func(region string) Result {
		logging, err := probe.Trail(ctx, d.AWS, region)
		problem := logging.Problem
		switch {
		case err != nil:
			return unread(region, err)
		case logging.Unconfirmed != nil:
			return result(Unknown, region, "an organization's trail is logging, but its selectors cannot be read from this account").
				fix("Run `offtrail doctor --check trail` with a --profile for the management account.")
		case problem == "" && !logging.Reads:
			return result(Fail, region, "no trail logs management reads, which is where sessions are, so a person in a pipeline's role may pass for the pipeline").
				fix("Have a trail log reads too: `aws cloudtrail put-event-selectors --trail-name NAME --event-selectors '[{\"ReadWriteType\":\"All\"}]'`, with any selectors that it has.")
		case problem == "" && region == resource.HomeRegion(region):
			return result(Pass, region, "a trail logs management events, with those of global services")
		case problem == "":
			return result(Pass, region, "a trail logs management events")
		}
		if d.Config.Deploy.CreateTrail {
			if hub, err := d.hub(ctx); hub == nil && err == nil {
				return result(Skip, region, "%s; deploying will create one, as deploy.create_trail asks", problem)
			}
		}
		return result(Fail, region, "%s, so changes do not reach EventBridge", problem).
			fix("Have a multi-region trail log management and global events (`aws cloudtrail start-logging` restarts one), or set deploy.create_trail and deploy.")
	})
}

// oneHub goes by canary roles, since IAM lists them whatever their hub's region.
func (d *Doctor) oneHub(ctx context.Context) []Result {
	hub, err := d.hub(ctx)
	if err != nil {
		return []Result{unread(d.account, err)}
	}
	var others []string
	for pages := iam.NewListRolesPaginator(iam.NewFromConfig(d.AWS), &iam.ListRolesInput{MaxItems: aws.Int32(1000)}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return []Result{unread(d.account, err)}
		}
		for _, role := range page.Roles {
			if name := aws.ToString(role.RoleName); strings.HasPrefix(name, own.Prefix+"-Canary") && (hub == nil || name != hub.outputs["CanaryRoleName"]) {
				others = append(others, name)
			}
		}
	}
	if len(others) == 0 {
		return []Result{result(Pass, d.account, "there is no hub outside %s", d.AWS.Region)}
	}
	return []Result{result(Fail, d.account, "there is a hub outside %s, and forwarders send only to the one that was deployed last", d.AWS.Region).
		fix("`aws iam get-role --role-name %s` gives its region. Set deploy.region to the one to keep, delete the other's stack, and deploy.", others[0])}
}

// leastConcurrency lets audit logs come in a burst without crowding out the functions that alert.
const leastConcurrency = 100

// concurrency matters only with clusters: nothing bounds how many deliveries Logs makes at once.
func (d *Doctor) concurrency(ctx context.Context) []Result {
	if len(d.Config.Kubernetes.Clusters) == len(d.distant()) {
		return nil
	}
	region := d.AWS.Region
	out, err := lambda.NewFromConfig(d.AWS).GetAccountSettings(ctx, &lambda.GetAccountSettingsInput{})
	if err != nil {
		return []Result{unread(region, err)}
	}
	limit, needed := int(out.AccountLimit.ConcurrentExecutions), leastConcurrency+int(d.Config.Deploy.AuditConcurrency)
	if limit < needed {
		return []Result{result(Fail, region, "Lambda runs %d functions at once here, and audit logs could take them all; %d are needed", limit, needed).
			fix("Run `aws service-quotas request-service-quota-increase --region %s --service-code lambda --quota-code L-B99A9384 --desired-value 1000`.", region)}
	}
	return []Result{result(Pass, region, "Lambda runs %d functions at once", limit)}
}
