package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	clusters "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog/own"
)

// AuditLog checks that a cluster exists, and has its audit log on.
func AuditLog(ctx context.Context, cfg aws.Config, region, name string) (problem string, _ error) {
	out, err := eks.NewFromConfig(cfg, func(o *eks.Options) { o.Region = region }).DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if _, missing := errors.AsType[*clusters.ResourceNotFoundException](err); missing {
		return "there is no cluster " + name, nil
	} else if err != nil {
		return "", err
	}
	if logging := out.Cluster.Logging; logging != nil && slices.ContainsFunc(logging.ClusterLogging, func(s clusters.LogSetup) bool {
		return aws.ToBool(s.Enabled) && slices.Contains(s.Types, clusters.LogTypeAudit)
	}) {
		return "", nil
	}
	return "cluster " + name + " has its audit log off", nil
}

func logsIn(cfg aws.Config, region string) *cloudwatchlogs.Client {
	return cloudwatchlogs.NewFromConfig(cfg, func(o *cloudwatchlogs.Options) { o.Region = region })
}

// filtersOn returns the names of a log group's subscription filters, and whether there is such a group.
func filtersOn(ctx context.Context, client *cloudwatchlogs.Client, group string) (names []string, exists bool, _ error) {
	out, err := client.DescribeSubscriptionFilters(ctx, &cloudwatchlogs.DescribeSubscriptionFiltersInput{LogGroupName: &group})
	if _, missing := errors.AsType[*logs.ResourceNotFoundException](err); missing {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	for _, filter := range out.SubscriptionFilters {
		names = append(names, aws.ToString(filter.FilterName))
	}
	return names, true, nil
}

func isOurs(filter string) bool { return slices.Contains(own.LogFilters, filter) }

// LogFilters checks that a cluster's log group still has the filters that feed offtrail. One that is made again loses them.
func LogFilters(ctx context.Context, cfg aws.Config, region string, cluster config.Cluster) (problem string, _ error) {
	names, exists, err := filtersOn(ctx, logsIn(cfg, region), cluster.LogGroup())
	missing := slices.DeleteFunc(slices.Clone(own.LogFilters), func(name string) bool { return slices.Contains(names, name) })
	switch {
	case err != nil:
		return "", err
	case !exists:
		return "there is no log group " + cluster.LogGroup(), nil
	case len(missing) > 0:
		return "log group " + cluster.LogGroup() + " lacks " + strings.Join(missing, " and "), nil
	}
	return "", nil
}

// maxFilters is how many subscription filters a log group may have.
const maxFilters = 5

// LogGroupRoom checks that a deploy could subscribe to a cluster's log group.
func LogGroupRoom(ctx context.Context, cfg aws.Config, region string, cluster config.Cluster) (problem string, _ error) {
	client, group := logsIn(cfg, region), cluster.LogGroup()
	out, err := client.DescribeLogGroups(ctx, &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: &group, Limit: aws.Int32(1)})
	if err != nil {
		return "", err
	}
	if len(out.LogGroups) == 0 || aws.ToString(out.LogGroups[0].LogGroupName) != group {
		return "there is no log group " + group, nil
	}
	if class := out.LogGroups[0].LogGroupClass; class != "" && class != logs.LogGroupClassStandard {
		return fmt.Sprintf("log group %s is of class %s, which takes no subscription", group, class), nil
	}
	names, _, err := filtersOn(ctx, client, group)
	if others := slices.DeleteFunc(names, isOurs); len(others)+len(own.LogFilters) > maxFilters {
		return fmt.Sprintf("log group %s has no room for two more filters beside %s", group, strings.Join(others, ", ")), nil
	}
	return "", err
}
