// Package e2e follows events through a deployed offtrail.
package e2e

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"offtrail/e2e/harness"
	"offtrail/internal/testkit/testenv"
)

const configFile = "testdata/offtrail.yaml"

// TestDeployment deploys once, from the deployment archive. Each scenario uses ids and sessions of its own,
// and leaves the queues empty.
func TestDeployment(t *testing.T) {
	if testing.Short() {
		t.Skip("deploys the stack")
	}
	archive := harness.Archive(t)
	t.Run("a clone gives the same stacks, with the same functions", func(t *testing.T) {
		ofClone := harness.Templates(t, testenv.Root(t), configFile)
		if diff := cmp.Diff(ofClone, harness.Templates(t, archive, configFile)); diff != "" || len(ofClone) == 0 {
			t.Errorf("%d stacks, which differ by %s", len(ofClone), diff)
		}
	})
	d := harness.Deploy(t, archive, configFile)
	for _, scenario := range []struct {
		name string
		run  func(*testing.T, *harness.Deployment)
	}{
		{"a console change alerts and a pipeline change is only stored", consoleAndPipeline},
		{"an IAM change is forwarded from the home region", forwardedChange},
		{"an alert ends with how to acknowledge and undo, and an ack is announced", acknowledgement},
		{"a queue that asks for OCSF gets a finding for its own resources alone", findingForSIEM},
		{"a team's subscription gets its own alert, and not another team's", teamsOwnAlerts},

		{"a repeated event is one change and one alert", repeatedEvent},
		{"an unreadable message is set aside and holds up no other", unreadableMessage},
		{"routine activity matches no rule", routineActivity},
		{"every catalogued call reaches the queue", everyCataloguedCall},
		{"a person in the pipeline's role is named when the STS event comes last", borrowedRole},
		{"only the sessions that matter reach the queue, without their tokens", sessionFlood},
		{"a kubectl change in a subscribed cluster alerts", kubectlChange},
		{"a truncated audit entry alerts as a gap", truncatedEntry},
		{"audit logs turned off do not wait behind the session's earlier change", graveAfterMedium},
		{"sweep reports a subscription and a log filter that have gone", goingDeaf},
		{"sweep publishes an alert whose hold has ended", heldAlert},
		{"a cluster in another region is relayed", relayedChange},
		{"a write to a declared secret alerts", secretWrite},
		{"tampering gives a notice with no function running, and then an alert", tampering},
		{"a deploy of offtrail gives one notice", ownDeploy},
		{"deleting evidence alerts", deletedEvidence},
		{"hiding a change, or removing a session's record, alerts", hiddenEvidence},
		{"a reviewer reads, on-call decides, and only an importer writes", accessPolicies},
		{"a forged actor is not believed", forgedActor},
		{"heartbeats reach notify, and doctor finds the deployment well", heartbeats},
		{"doctor times a test alert through the functions", sendTest},
		{"scan reads the account under its role, and observes what has no record", scheduledScan},

		{"a list from the CLI is announced if it is recent", listedByCLI},
		{"a member account is healed and scanned through its role", memberAccount},
	} {
		t.Run(scenario.name, func(t *testing.T) { scenario.run(t, d) })
	}
}

func consoleAndPipeline(t *testing.T, d *harness.Deployment) {
	inbox := d.Subscribe(t)
	manual, applied := scaleNodeGroup().inConsole("dana"), scaleNodeGroup().byPipeline()
	d.Emit(t, manual, applied)
	d.Settle(t)

	alert := onlyAlert(t, inbox, manual)
	for _, want := range []string{"dana", "workers", "offtrail show"} {
		if !strings.Contains(alert.Message, want) {
			t.Errorf("the alert lacks %q:\n%s", want, alert.Message)
		}
	}
	for name, want := range map[string]string{"origin": "manual", "cluster": "prod", "action": "eks:UpdateNodegroupConfig"} {
		if got := alert.MessageAttributes[name].Value; got != want {
			t.Errorf("attribute %s = %q, want %q", name, got, want)
		}
	}
	wantStored(t, d, manual, "manual")
	wantStored(t, d, applied, "pipeline")
}

func forwardedChange(t *testing.T, d *harness.Deployment) {
	inbox := d.Subscribe(t)
	grant := call("iam", "AttachRolePolicy", homeRegion,
		`{"roleName": "orders-api", "policyArn": "arn:aws:iam::aws:policy/AdministratorAccess"}`).inConsole("eli")
	d.Emit(t, grant)
	d.Settle(t)

	onlyAlert(t, inbox, grant)
	wantStored(t, d, grant, "manual")
}

func repeatedEvent(t *testing.T, d *harness.Deployment) {
	inbox := d.Subscribe(t)
	stop := call("cloudtrail", "StopLogging", hubRegion, `{"name": "main"}`).inConsole("fran")
	for range 2 {
		d.Emit(t, stop, stop)
		d.Settle(t)
	}

	if got := onlyAlert(t, inbox, stop).MessageAttributes["severity"].Value; got != "critical" {
		t.Errorf("severity = %q, want critical", got)
	}
	wantStored(t, d, stop, "manual")
}

func unreadableMessage(t *testing.T, d *harness.Deployment) {
	const damaged = `{"detail": {"eventName": "Delete`
	inbox := d.Subscribe(t)
	manual := scaleNodeGroup().inConsole("gus")
	d.Hub.Queue(t, "Events").Send(t, damaged)
	d.Emit(t, manual)
	d.Settle(t)

	onlyAlert(t, inbox, manual)
	if got := d.Hub.Queue(t, "IngestFailed").Drain(t); !slices.Equal(got, []string{damaged}) {
		t.Errorf("the dead-letter queue holds %q, want only the damaged message", got)
	}
}

func routineActivity(t *testing.T, d *harness.Deployment) {
	for _, region := range []string{hubRegion, homeRegion} {
		for _, action := range []string{"logs:CreateLogStream", "kms:GenerateDataKey", "kms:Decrypt"} {
			service, name, _ := strings.Cut(action, ":")
			d.Emit(t, call(service, name, region, `{}`).byFunction())
		}
	}
	// One watched call shows that the queue would have had the others.
	watched := call("logs", "DeleteLogGroup", hubRegion, `{"logGroupName": "scratch"}`).byPipeline()
	d.Emit(t, watched)

	if got := d.Hub.Queue(t, "Events").Drain(t); len(got) != 1 || !strings.Contains(got[0], watched.EventID) {
		t.Errorf("the queue holds %q, want only DeleteLogGroup", got)
	}
}

func secretWrite(t *testing.T, d *harness.Deployment) {
	inbox := d.Subscribe(t)
	declared := call("secretsmanager", "PutSecretValue", hubRegion, `{"secretId": "kong/cert"}`).inConsole("lee")
	d.Emit(t, call("secretsmanager", "PutSecretValue", hubRegion, `{"secretId": "other"}`).inConsole("max"), declared)
	d.Settle(t)
	onlyAlert(t, inbox, declared)
}

func accessPolicies(t *testing.T, d *harness.Deployment) {
	ledger := "--ledger=" + d.Hub.Outputs["Ledger"]
	manual := scaleNodeGroup().inConsole("noor")
	d.Emit(t, manual)
	d.Settle(t)
	for _, question := range [][]string{{"changes", "--cluster=prod"}, {"changes", "--actor=noor"}, {"show", manual.EventID[:8]}, {"drift"}} {
		if err := d.CLIAs(t, "ReviewerPolicyArn", append(question, ledger)...); err != nil {
			t.Errorf("a reviewer's %q: %v", question, err)
		}
	}
	except := []string{"except", "*/break-glass", "--until=1h", "--owner=noor", "--reason=incident", ledger}
	if d.CLIAs(t, "ReviewerPolicyArn", except...) == nil {
		t.Error("a reviewer granted an exception")
	}
	resolve := []string{"resolve", "nodegroup/prod/workers", "--reason=in code", ledger}
	for _, decision := range [][]string{except, {"ack", manual.EventID, "--reason=load test", "--until=1h", ledger}, resolve} {
		must(t, d.CLIAs(t, "ExceptionPolicyArn", decision...))
	}
	ingest := []string{"ingest", filepath.Join(testenv.Root(t), "events", "leak.jsonl"), ledger}
	if d.CLIAs(t, "ExceptionPolicyArn", ingest...) == nil {
		t.Error("on-call wrote to the table")
	}
	must(t, d.CLIAs(t, "ImportPolicyArn", ingest...))
	inbox := d.Subscribe(t)
	d.Settle(t)
	// None of these writes is taken for tampering.
	for _, alert := range inbox.Alerts(t) {
		if alert.MessageAttributes["kind"].Value == "evidence-altered" {
			t.Error(alert.Message)
		}
	}
	if got := d.CLI(t, "changes", "--action=offtrail:*", "--since=10m", "--output=jsonl", ledger); bytes.Count(got, []byte(`"actor":"`+motoUser+`"`)) < 3 {
		t.Errorf("the decisions are %s", got)
	}
}

// onlyAlert returns the inbox's one alert, which must be about r.
func onlyAlert(t *testing.T, inbox harness.Inbox, r record) harness.Alert {
	t.Helper()
	alerts := inbox.Alerts(t)
	if len(alerts) != 1 || alerts[0].MessageAttributes["change_id"].Value != r.EventID || alerts[0].Subject == "" {
		t.Fatalf("want one alert, with a subject, about %s; got %+v", r.EventID, alerts)
	}
	t.Logf("%s\n%s", alerts[0].Subject, alerts[0].Message)
	return alerts[0]
}

// wantStored checks that the CLI lists r once, with that origin.
func wantStored(t *testing.T, d *harness.Deployment, r record, origin string) {
	t.Helper()
	var origins []string
	for line := range bytes.Lines(d.CLI(t, "changes", "--ledger", d.Hub.Outputs["Ledger"], "--output", "jsonl")) {
		var change struct{ ID, Origin string }
		if err := json.Unmarshal(line, &change); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		if change.ID == r.EventID {
			origins = append(origins, change.Origin)
		}
	}
	if !slices.Equal(origins, []string{origin}) {
		t.Errorf("%s is listed as %q, want once as %s", r.EventName, origins, origin)
	}
}
