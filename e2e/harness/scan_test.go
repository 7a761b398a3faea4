package harness

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"offtrail/internal/engine"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/view"
	"offtrail/internal/lambda/scan"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
)

func trusting(principal string) *string {
	return new(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":` + principal + `,"Action":"sts:AssumeRole"}]}`)
}

// furnish gives an account something of most kinds, and returns the end of each one's ARN.
func furnish(t *testing.T, cfg aws.Config) []string {
	t.Helper()
	ctx, name := t.Context(), new("old")
	role, err := iam.NewFromConfig(cfg).CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: trusting(`{"Service":"eks.amazonaws.com"}`)})
	check(t, err)
	_, err = iam.NewFromConfig(cfg).CreateUser(ctx, &iam.CreateUserInput{UserName: name})
	check(t, err)
	_, err = s3.NewFromConfig(cfg).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("trail-logs")})
	check(t, err)
	key, err := kms.NewFromConfig(cfg).CreateKey(ctx, &kms.CreateKeyInput{})
	check(t, err)
	_, err = cloudtrail.NewFromConfig(cfg).CreateTrail(ctx, &cloudtrail.CreateTrailInput{Name: name, S3BucketName: new("trail-logs"), KmsKeyId: key.KeyMetadata.Arn})
	check(t, err)
	clusters := eks.NewFromConfig(cfg)
	_, err = clusters.CreateCluster(ctx, &eks.CreateClusterInput{Name: name, RoleArn: role.Role.Arn, ResourcesVpcConfig: &types.VpcConfigRequest{SecurityGroupIds: []string{"sg-1"}}})
	check(t, err)
	_, err = clusters.CreateNodegroup(ctx, &eks.CreateNodegroupInput{ClusterName: name, NodegroupName: name, NodeRole: role.Role.Arn, Subnets: []string{"subnet-1"}})
	check(t, err)
	return []string{"role/old", "user/old", "trail/old", "cluster/old", "nodegroup/old/old", "trail-logs", *key.KeyMetadata.KeyId}
}

// The emulator lacks some of EKS's lists, but the gate has judged a call before that shows.
func TestTheScanFunctionNeedsOnlyTheScanPolicy(t *testing.T) {
	cfg := testenv.Moto(t)
	cfg.Region = "us-east-1"
	made := furnish(t, cfg)
	g := newGate(t, *cfg.BaseEndpoint, parsePolicy(t, `[{"Effect":"Allow","Resource":"*","Action":`+string(change.ValueOf(catalog.ScanActions()))+`}]`), nil)
	gated := cfg.Copy()
	gated.BaseEndpoint, gated.Retryer = &g.url, func() aws.Retryer { return aws.NopRetryer{} }
	now := time.Now()
	eng := &engine.Engine{Store: ledgertest.SQLite(t), Config: config.Default(), Now: func() time.Time { return now }, Live: true}
	function := scan.Scan{Engine: eng, Log: slog.New(slog.NewTextHandler(t.Output(), nil)), AWS: gated, Hub: heartbeat.Site{Account: testenv.Account, Region: cfg.Region}}
	changesAfter := func(wait time.Duration) []change.Change {
		t.Helper()
		now = now.Add(wait)
		_, err := function.Handle(t.Context(), struct{}{})
		check(t, err)
		check(t, g.refusals())
		changes, err := ledger.Collect(eng.Store.Find(t.Context(), ledger.Query{}))
		check(t, err)
		return changes
	}

	changesAfter(0)
	for _, name := range made {
		if found, err := view.Find(t.Context(), eng.Store, name); err != nil || len(found) != 1 {
			t.Errorf("the baseline has %q for %s: %v", found, name, err)
		}
	}
	_, err := iam.NewFromConfig(cfg).UpdateAssumeRolePolicy(t.Context(), &iam.UpdateAssumeRolePolicyInput{RoleName: new("old"), PolicyDocument: trusting(`{"AWS":"*"}`)})
	check(t, err)
	if got := changesAfter(time.Hour); len(got) > 0 {
		t.Errorf("a baseline, or a tick with no scan due, gave %+v", got)
	}
	if got := changesAfter(5 * time.Hour); len(got) != 1 || got[0].Action != change.Observed || !got[0].Alert || !strings.HasSuffix(got[0].Resource, "role/old") {
		t.Errorf("want one observation, which alerts, of the role; got %+v", got)
	}
}
