package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"offtrail/e2e/harness"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
)

func scheduledScan(t *testing.T, d *harness.Deployment) {
	trails, trail := cloudtrail.NewFromConfig(d.AWS(homeRegion)), new("scanned")
	key := makeTrail(t, d, trail)
	_, err := trails.StartLogging(t.Context(), &cloudtrail.StartLoggingInput{Name: trail})
	must(t, err)
	where := "--ledger=" + d.Hub.Outputs["Ledger"]
	changes := func() string {
		return string(d.CLI(t, "changes", where, "--resource=*trail/"+*trail, "--output=jsonl"))
	}

	store := dynamo.New(d.AWS(hubRegion), strings.TrimPrefix(d.Hub.Outputs["Ledger"], "dynamodb://"))
	d.Tick(t, "Scan")
	round, _, err := scans.LastRound.Load(t.Context(), store)
	// The emulator answers this call with a 500 in a deployed account. The harness's own test reads roles and users.
	unread := slices.DeleteFunc(slices.Clone(round.Unread), func(line string) bool {
		return strings.Contains(line, "GetAccountAuthorizationDetails failed") && strings.Contains(line, "StatusCode: 500")
	})
	// The config's two clusters are only log groups here.
	missing := strings.Count(strings.Join(unread, "\n"), "DescribeCluster answered ResourceNotFoundException")
	if err != nil || round.Going() || round.Resources == 0 || missing != 2 || len(unread) > missing {
		t.Fatalf("want a whole round; got %+v, %v", round, err)
	}
	for _, name := range []string{"trail/" + *trail, key} {
		if said := string(d.CLI(t, "describe", name, where)); !strings.Contains(said, "(scan)") {
			t.Errorf("%s has no baseline:\n%s", name, said)
		}
	}

	_, err = trails.StopLogging(t.Context(), &cloudtrail.StopLoggingInput{Name: trail})
	must(t, err)
	d.Tick(t, "Scan")
	if got := changes(); got != "" {
		t.Errorf("a baseline, or a tick with no scan due, gave %s", got)
	}

	round.Began = round.Began.AddDate(0, 0, -1)
	must(t, ledger.Update(t.Context(), store, func(tx *ledger.Tx) { scans.LastRound.Put(tx, round) }))
	d.Tick(t, "Scan")
	if got := changes(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "offtrail:Observed") || !strings.Contains(got, `"alert":true`) {
		t.Errorf("want one observation, which alerts; got %s", got)
	}
	d.Settle(t)
}

// makeTrail makes one with a bucket and a key, and returns the key's id.
func makeTrail(t *testing.T, d *harness.Deployment, name *string) string {
	t.Helper()
	bucket := new("a-trails-bucket")
	_, err := s3.NewFromConfig(d.AWS(homeRegion)).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: bucket})
	must(t, err)
	key, err := kms.NewFromConfig(d.AWS(homeRegion)).CreateKey(t.Context(), &kms.CreateKeyInput{})
	must(t, err)
	_, err = cloudtrail.NewFromConfig(d.AWS(homeRegion)).CreateTrail(t.Context(),
		&cloudtrail.CreateTrailInput{Name: name, S3BucketName: bucket, KmsKeyId: key.KeyMetadata.Arn})
	must(t, err)
	return *key.KeyMetadata.KeyId
}
