package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"offtrail/e2e/harness"
	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/source/account"
	"offtrail/internal/testkit/testenv"
)

func memberAccount(t *testing.T, d *harness.Deployment) {
	const member = "444455556666"
	where := "--ledger=" + d.Hub.Outputs["Ledger"]
	store := dynamo.New(d.AWS(hubRegion), strings.TrimPrefix(d.Hub.Outputs["Ledger"], "dynamodb://"))
	d.Hub.Queue(t, "Events").Send(t, `{"source":"aws.events","detail-type":"Scheduled Event","account":"`+member+`","region":"`+homeRegion+`"}`)
	d.Settle(t)

	lost := grantAdmin("in-member").inConsole("wen")
	var inMember map[string]any
	must(t, json.Unmarshal([]byte(strings.ReplaceAll(string(change.ValueOf(lost)), testenv.Account, member)), &inMember))
	d.Lose(t, inMember)
	_, err := iam.NewFromConfig(account.Through(d.AWS(homeRegion), member, "admin")).CreateGroup(t.Context(), &iam.CreateGroupInput{GroupName: new("members-own")})
	must(t, err)

	// An hour passes, and then a day.
	must(t, ledger.Update(t.Context(), store, func(tx *ledger.Tx) {
		ledger.Topic[any](ledger.Checkpoints).Of(member, homeRegion).Own().Put(tx, map[string]any{"until": time.Now().Add(-time.Hour), "span": time.Hour})
		ledger.Topic[any](ledger.Round).Own().Delete(tx)
		scans.LastRound.Delete(tx)
	}))
	inbox := d.Subscribe(t)
	d.Tick(t, "Sweep")
	d.Tick(t, "Scan")
	d.Settle(t)
	if !slices.ContainsFunc(inbox.Alerts(t), func(a harness.Alert) bool { return a.MessageAttributes["change_id"].Value == lost.EventID }) {
		t.Errorf("the lost change has no alert:\n%s", d.Output(t, "Sweep"))
	}
	if listed := string(d.CLI(t, "inventory", "--account", member, where)); !strings.Contains(listed, member+":group/members-own") {
		t.Errorf("the member's inventory is\n%s", listed)
	}
}

func listedByCLI(t *testing.T, d *harness.Deployment) {
	store := dynamo.New(d.AWS(hubRegion), strings.TrimPrefix(d.Hub.Outputs["Ledger"], "dynamodb://"))
	queued := func(cluster, ago, name string) bool {
		binding := `{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRoleBinding","metadata":{"name":"` + name + `","creationTimestamp":"` +
			time.Now().UTC().Format(time.RFC3339) + `"},"roleRef":{"kind":"ClusterRole","name":"cluster-admin"},"subjects":[{"kind":"User","name":"mallory"}]}`
		file := filepath.Join(t.TempDir(), "list.json")
		must(t, os.WriteFile(file, []byte(binding), 0o600))
		arn := "arn:aws:eks:" + hubRegion + ":" + testenv.Account + ":cluster/" + cluster
		d.CLI(t, "scan", "--from", file, "--at", ago, "--cluster", arn, "--ledger", d.Hub.Outputs["Ledger"])
		pending, err := outbox.Pending.LoadAll(t.Context(), store)
		must(t, err)
		return slices.ContainsFunc(slices.Collect(maps.Values(pending)), func(a outbox.Alert) bool { return a.Change != nil && strings.HasSuffix(a.Change.Resource, name) })
	}
	for _, cluster := range []string{"prod", "unwatched"} {
		if queued(cluster, "3h", "baseline") || queued(cluster, "2h", "old-news") {
			t.Errorf("an old list of %s is announced", cluster)
		}
		if got := queued(cluster, "0s", "new-in-"+cluster); got != (cluster == "prod") {
			t.Errorf("a new binding in %s is announced: %t", cluster, got)
		}
	}
	d.Settle(t)
}
