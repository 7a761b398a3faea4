package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"offtrail/e2e/harness"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/testkit/testenv"
)

// These scenarios are about offtrail's watch on itself.

func tampering(t *testing.T, d *harness.Deployment) {
	inbox := d.Subscribe(t)
	ours := call("events", "DisableRule", hubRegion, `{"name": "offtrail-eks"}`).inConsole("kim")
	d.Emit(t, ours, call("events", "DisableRule", hubRegion, `{"name": "nightly"}`).inConsole("kim"))
	onlyNotice(t, d, "/kim called DisableRule on offtrail's own rule in "+testenv.Account+" "+hubRegion, ours.EventID)

	d.Settle(t)
	if got := onlyAlert(t, inbox, ours).MessageAttributes; got["severity"].Value != "critical" || !strings.Contains(got["techniques"].Value, "T1562.001") {
		t.Errorf("the alert has %v", got)
	}
}

func ownDeploy(t *testing.T, d *harness.Deployment) {
	for region, ours := range map[string]string{hubRegion: "offtrail", homeRegion: "offtrail-forwarder-" + homeRegion} {
		for _, stack := range []string{ours, "orders"} {
			for _, status := range []string{"UPDATE_IN_PROGRESS", "UPDATE_COMPLETE"} {
				d.Put(t, region, "aws.cloudformation", "CloudFormation Stack Status Change",
					`{"stack-id": "arn:aws:cloudformation:`+region+`:`+testenv.Account+`:stack/`+stack+`/1", "status-details": {"status": "`+status+`"}}`)
			}
		}
		onlyNotice(t, d, "UPDATE_IN_PROGRESS on arn:aws:cloudformation:"+region, ":stack/"+ours+"/")
	}
}

func onlyNotice(t *testing.T, d *harness.Deployment, parts ...string) {
	t.Helper()
	notices := d.Notices(t)
	for _, part := range parts {
		if len(notices) != 1 || !strings.Contains(notices[0], part) || strings.Contains(notices[0], "<") {
			t.Fatalf("want one notice, with %q and every blank filled; got %q", part, notices)
		}
	}
	t.Log(notices[0])
}

func deletedEvidence(t *testing.T, d *harness.Deployment) {
	stored := call("logs", "DeleteLogGroup", hubRegion, `{"logGroupName": "old"}`).byPipeline()
	d.Emit(t, stored)
	d.Settle(t)

	inbox := d.Subscribe(t)
	_, err := dynamodb.NewFromConfig(d.AWS(hubRegion)).DeleteItem(t.Context(), &dynamodb.DeleteItemInput{
		TableName: new(strings.TrimPrefix(d.Hub.Outputs["Ledger"], "dynamodb://")),
		Key: map[string]types.AttributeValue{
			dynamo.PartitionKey: &types.AttributeValueMemberS{Value: dynamo.ChangePrefix + stored.EventID[:4]},
			dynamo.SortKey:      &types.AttributeValueMemberS{Value: stored.EventID},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	d.Settle(t)
	if alerts := inbox.Alerts(t); len(alerts) != 1 || !strings.Contains(alerts[0].Message, "deleted: "+stored.EventID) {
		t.Errorf("want one alert about %s; got %+v", stored.EventID, alerts)
	}
}

func heartbeats(t *testing.T, d *harness.Deployment) {
	inbox := d.Subscribe(t)
	d.Beat(t)
	d.Settle(t)
	if log, alerts := d.Output(t, "Notify"), inbox.Alerts(t); !strings.Contains(log, `"Heartbeat":1`) || len(alerts) > 0 {
		t.Errorf("want the metric and no alert; got %+v, and the log\n%s", alerts, log)
	}

	config, err := filepath.Abs(configFile)
	if err != nil {
		t.Fatal(err)
	}
	// The emulator skips subscriptions, and the bootstrap stack's outputs.
	checks := []string{"hub", "forwarder", "relay", "rules", "dead-letters", "heartbeat"}
	said := string(d.CLI(t, "doctor", "--config", config, "--strict", "--check", strings.Join(checks, ",")))
	for _, check := range checks {
		if !strings.Contains(said, "pass     "+check+" ") {
			t.Errorf("%s did not pass", check)
		}
	}
	t.Log(said)
}

func hiddenEvidence(t *testing.T, d *harness.Deployment) {
	stored := call("logs", "DeleteLogGroup", hubRegion, `{"logGroupName": "hidden"}`).byPipeline()
	d.Emit(t, stored)
	d.Settle(t)
	inbox, client, table := d.Subscribe(t), dynamodb.NewFromConfig(d.AWS(hubRegion)), new(strings.TrimPrefix(d.Hub.Outputs["Ledger"], "dynamodb://"))
	removed := false
	for pages := dynamodb.NewScanPaginator(client, &dynamodb.ScanInput{TableName: table}); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		must(t, err)
		for _, item := range page.Items {
			key := map[string]types.AttributeValue{dynamo.PartitionKey: item[dynamo.PartitionKey], dynamo.SortKey: item[dynamo.SortKey]}
			if spelt := string(change.ValueOf(key)); strings.Contains(spelt, `"`+stored.EventID) {
				item["stamp"] = &types.AttributeValueMemberN{Value: "7"}
				delete(item, dynamo.Indexes[ledger.ByTime].PartitionKey)
				_, err = client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: table, Item: item})
			} else if strings.Contains(spelt, dynamo.NotePrefix+ledger.TraceRecords) && !removed {
				_, err = client.DeleteItem(t.Context(), &dynamodb.DeleteItemInput{TableName: table, Key: key})
				removed = true
			}
			must(t, err)
		}
	}
	d.Settle(t)
	said := fmt.Sprint(inbox.Alerts(t))
	if !strings.Contains(said, "its index keys were altered: "+stored.EventID) || !strings.Contains(said, "deleted: the record of a session") {
		t.Errorf("got %s", said)
	}
}
