package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudtrail"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"

	"offtrail/internal/model/config"
)

// newTrail logs management events, without which EventBridge gets none.
func newTrail(stack awscdk.Stack, days config.Count) {
	bucket := awss3.NewBucket(stack, new("TrailLogs"), &awss3.BucketProps{
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(),
		Encryption:        awss3.BucketEncryption_S3_MANAGED,
		EnforceSSL:        new(true),
		Versioned:         new(true),
		RemovalPolicy:     awscdk.RemovalPolicy_RETAIN,
	})
	if days > 0 {
		bucket.AddLifecycleRule(&awss3.LifecycleRule{
			Expiration: awscdk.Duration_Days(new(float64(days))),
			// A log that someone deletes can be had back for this long.
			NoncurrentVersionExpiration: awscdk.Duration_Days(new(30.0)),
		})
	}
	suppress(bucket, "AwsSolutions-S1", "The bucket is versioned and its files are signed; access logs would need a second bucket.")

	// The CDK's Trail lets any account's trail write to the bucket, so the policy is written here.
	trailARN := *stack.FormatArn(&awscdk.ArnComponents{Service: new("cloudtrail"), Resource: new("trail"), ResourceName: new(name)})
	bucket.AddToResourcePolicy(when(allowService("cloudtrail", bucket.BucketArn(), "s3:GetBucketAcl"),
		"StringEquals", "aws:SourceArn", trailARN))
	bucket.AddToResourcePolicy(when(allowService("cloudtrail", bucket.ArnForObjects(new("AWSLogs/"+*stack.Account()+"/*")), "s3:PutObject"),
		"StringEquals", "aws:SourceArn", trailARN))

	trail := awscloudtrail.NewCfnTrail(stack, new("Trail"), &awscloudtrail.CfnTrailProps{
		TrailName:                  new(name),
		S3BucketName:               bucket.BucketName(),
		IsLogging:                  true,
		IsMultiRegionTrail:         true,
		IncludeGlobalServiceEvents: true,
		EnableLogFileValidation:    true,
	})
	trail.Node().AddDependency(bucket.Policy())
}
