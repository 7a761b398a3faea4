package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	keys "github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
)

// readSurroundings reads what the clusters and trails that have been found depend on.
// Each kind follows those that use it. No listing is whole, so nothing is taken for deleted.
func (v *visit) readSurroundings(ctx context.Context) {
	for _, kind := range []struct {
		family config.Family
		under  string
		// describe returns "" for what is not there.
		describe func(ctx context.Context, id string) (string, error)
	}{
		{config.AutoScaling, "AutoScalingGroups", v.scalingGroup},
		{config.LaunchTemplates, "LatestLaunchTemplateVersion", v.launchTemplate},
		{config.SecurityGroups, "SecurityGroups", v.securityGroup},
		{config.Keys, "KeyMetadata", v.key},
		{config.Buckets, "TrailBucket", v.bucket},
	} {
		if slices.Contains(v.Unwatched, kind.family) {
			continue
		}
		for _, id := range v.survey.Used(kind.under) {
			switch content, err := kind.describe(ctx, id); {
			case kind.family == config.Keys && isShutOut(err):
				v.gaps = append(v.gaps, fmt.Sprintf("%s: key %s: its policy does not let the scan read it; to have it compared, allow kms:DescribeKey, "+
					"kms:GetKeyPolicy and kms:GetKeyRotationStatus there to the scanning role or to the account", v.place, id))
			case err != nil && !isNotFound(err):
				v.fail(id, err)
			case err == nil && content != "":
				v.put(kind.under, content)
			}
		}
	}
}

func firstAsJSON[T any](items []T) string {
	if len(items) == 0 {
		return ""
	}
	return asJSON(items[0])
}

func (v *visit) scalingGroup(ctx context.Context, name string) (string, error) {
	client := autoscaling.NewFromConfig(v.aws)
	out, err := client.DescribeAutoScalingGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})
	if err != nil || len(out.AutoScalingGroups) == 0 {
		return "", err
	}
	pages := autoscaling.NewDescribeScheduledActionsPaginator(client, &autoscaling.DescribeScheduledActionsInput{AutoScalingGroupName: &name})
	actions, err := gathered(paged(ctx, pages, func(page *autoscaling.DescribeScheduledActionsOutput) []scaling.ScheduledUpdateGroupAction {
		return page.ScheduledUpdateGroupActions
	}))
	if err != nil {
		v.fail("the schedules of "+name, err)
	}
	return laxjson.With(asJSON(out.AutoScalingGroups[0]), "ScheduledUpdateGroupActions", asJSON(actions)), nil
}

func (v *visit) launchTemplate(ctx context.Context, id string) (string, error) {
	out, err := ec2.NewFromConfig(v.aws).DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &id, Versions: []string{"$Latest"}})
	if err != nil {
		return "", err
	}
	return firstAsJSON(out.LaunchTemplateVersions), nil
}

func (v *visit) securityGroup(ctx context.Context, id string) (string, error) {
	out, err := ec2.NewFromConfig(v.aws).DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{id}})
	if err != nil {
		return "", err
	}
	return firstAsJSON(out.SecurityGroups), nil
}

func (v *visit) key(ctx context.Context, id string) (string, error) {
	client := kms.NewFromConfig(v.aws)
	described, err := client.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &id})
	if err != nil {
		return "", err
	}
	policy, err := client.GetKeyPolicy(ctx, &kms.GetKeyPolicyInput{KeyId: &id, PolicyName: aws.String("default")})
	if err != nil {
		return "", err
	}
	key := struct {
		*keys.KeyMetadata
		Policy             *string
		KeyRotationEnabled *bool
	}{KeyMetadata: described.KeyMetadata, Policy: policy.Policy}
	// Only a key that is in use, and that KMS made, says truly whether it rotates.
	if key.Enabled && key.Origin == keys.OriginTypeAwsKms {
		rotation, err := client.GetKeyRotationStatus(ctx, &kms.GetKeyRotationStatusInput{KeyId: &id})
		if err != nil {
			return "", err
		}
		key.KeyRotationEnabled = &rotation.KeyRotationEnabled
	}
	return asJSON(key), nil
}

// bucket passes over one that belongs to another account, as a trail's often does.
func (v *visit) bucket(ctx context.Context, name string) (string, error) {
	client := s3.NewFromConfig(v.aws)
	owned, err := client.ListBuckets(ctx, &s3.ListBucketsInput{Prefix: &name, MaxBuckets: aws.Int32(1)})
	if err != nil || len(owned.Buckets) == 0 || aws.ToString(owned.Buckets[0].Name) != name {
		return "", err
	}
	inItsRegion := func(o *s3.Options) { o.Region = cmp.Or(aws.ToString(owned.Buckets[0].BucketRegion), o.Region) }
	bucket := struct{ Name, BucketPolicy *string }{Name: &name}
	switch out, err := client.GetBucketPolicy(ctx, &s3.GetBucketPolicyInput{Bucket: &name}, inItsRegion); {
	case err == nil:
		bucket.BucketPolicy = out.Policy
	case !isNotFound(err):
		return "", err
	}
	return asJSON(bucket), nil
}

// isShutOut reports whether a resource's own policy refused a call, rather than the caller's.
func isShutOut(err error) bool {
	refusal, ok := errors.AsType[smithy.APIError](err)
	return ok && strings.HasPrefix(refusal.ErrorCode(), "AccessDenied") && !strings.Contains(refusal.ErrorMessage(), "identity-based")
}
