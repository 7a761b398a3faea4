package live

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	trails "github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
)

func (v *visit) readRegion(ctx context.Context) {
	v.readClusters(ctx)
	v.readTrails(ctx)
	v.readLogGroups(ctx)
	v.readSurroundings(ctx)
	v.readPermissionSets(ctx)
}

// found returns the content of the resources of a kind that have been read.
func (v *visit) found(under string) []laxjson.Value {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.survey.Found(under)
}

// trail is what DescribeTrails gives, with what it lacks.
type trail struct {
	trails.Trail
	IsLogging              *bool
	EventSelectors         []trails.EventSelector
	AdvancedEventSelectors []trails.AdvancedEventSelector
	InsightSelectors       []trails.InsightSelector
}

func (v *visit) readTrails(ctx context.Context) {
	client := cloudtrail.NewFromConfig(v.aws)
	out, err := client.DescribeTrails(ctx, &cloudtrail.DescribeTrailsInput{IncludeShadowTrails: new(false)})
	readAll(v, collection[trails.Trail]{
		what: "trails", under: "trailList",
		name: func(listed trails.Trail) *string { return listed.Name },
		list: answered(out, err, func(out *cloudtrail.DescribeTrailsOutput) []trails.Trail { return out.TrailList }),
		describe: func(listed trails.Trail) (string, error) {
			t, err := describeTrail(ctx, client, listed)
			return asJSON(t), err
		},
	})
}

func describeTrail(ctx context.Context, client *cloudtrail.Client, listed trails.Trail) (trail, error) {
	t := trail{Trail: listed, InsightSelectors: []trails.InsightSelector{}}
	status, err := client.GetTrailStatus(ctx, &cloudtrail.GetTrailStatusInput{Name: t.TrailARN})
	if err != nil {
		return t, err
	}
	selectors, err := client.GetEventSelectors(ctx, &cloudtrail.GetEventSelectorsInput{TrailName: t.TrailARN})
	if err != nil {
		return t, err
	}
	t.IsLogging, t.EventSelectors, t.AdvancedEventSelectors = status.IsLogging, selectors.EventSelectors, selectors.AdvancedEventSelectors
	if !aws.ToBool(t.HasInsightSelectors) { // Asking would be an error.
		return t, nil
	}
	insights, err := client.GetInsightSelectors(ctx, &cloudtrail.GetInsightSelectorsInput{TrailName: t.TrailARN})
	if err == nil {
		t.InsightSelectors = insights.InsightSelectors
	}
	return t, err
}

// readLogGroups reads those of the clusters and trails that have been found.
func (v *visit) readLogGroups(ctx context.Context) {
	var names []string
	for _, cluster := range v.found("cluster") {
		names = append(names, config.Cluster{Name: cluster.Key("name").String()}.LogGroup())
	}
	for _, t := range v.found("trailList") {
		if arn := t.Key("CloudWatchLogsLogGroupArn").String(); arn != "" {
			names = append(names, strings.TrimPrefix(resource.Short(resource.Key(arn)), "log-group:"))
		}
	}
	client := cloudwatchlogs.NewFromConfig(v.aws)
	for _, name := range names {
		out, err := client.DescribeLogGroups(ctx, &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: &name, Limit: aws.Int32(1)})
		if err != nil {
			v.fail("log group "+name, err)
		} else if len(out.LogGroups) > 0 && aws.ToString(out.LogGroups[0].LogGroupName) == name {
			v.put("logGroups", asJSON(out.LogGroups[0]))
		}
	}
}
