package release_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"offtrail/internal/model/change"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

func TestARollbackLeavesTheReleaseItsLedger(t *testing.T) {
	d := deploy(t, format2)
	before := change.ValueOf(d.inserted(t))
	call := tt.Person("dana@example.com").Calls("during", 0, "cloudtrail:StopLogging", `{"name":"main"}`).InConsole()
	batch := events.SQSEvent{Records: []events.SQSMessage{{MessageId: "call", Body: call.Envelope()}}}

	d.status.Store("UPDATE_IN_PROGRESS")
	if reply := d.invoke(t, "ingest", batch); !strings.Contains(reply, `"call"`) {
		t.Fatalf("ingest took a message that it did not store: %s", reply)
	}
	d.invoke(t, "audit", auditDelivery(t))
	d.status.Store("UPDATE_ROLLBACK_IN_PROGRESS")
	d.invoke(t, "scan", struct{}{})
	d.invoke(t, "sweep", struct{}{})
	for _, item := range d.inserted(t) { // Sweep may have published some alerts, and removed them.
		if !strings.Contains(string(before), string(change.ValueOf(item.Change.NewImage))) {
			t.Fatalf("an item was written: %s", change.ValueOf(item.Change.NewImage))
		}
	}
	waiting, err := sqs.NewFromConfig(d.aws).ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &d.queue})
	if must(t, err); len(waiting.Messages) != 1 {
		t.Fatalf("the queue has %d audit events", len(waiting.Messages))
	}
	batch.Records = append(batch.Records, events.SQSMessage{MessageId: "audit", Body: *waiting.Messages[0].Body})

	takesAll := func(t *testing.T, d deployment, ingest string) {
		if reply := d.invokeProgram(t, ingest, batch); !strings.Contains(reply, `"batchItemFailures":[]`) {
			t.Fatalf("ingest answered %s", reply)
		}
		expect(t, "the call", d.show(t, "during"), map[string]string{"alert": "true"})
		expect(t, "the audit event", d.show(t, "in-cluster"), map[string]string{"alert": "true", "cluster": "prod", "account": testenv.Account, "region": testenv.Region})
	}
	t.Run("it is rolled back", func(t *testing.T) { takesAll(t, d, buildReleased(t, "8cce8b8", "functions/ingest")) })
	t.Run("it succeeds", func(t *testing.T) { takesAll(t, deploy(t, format2), build(t, "functions/ingest")) })
}

func auditDelivery(t *testing.T) events.CloudwatchLogsEvent {
	const entry = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"in-cluster","stage":"ResponseComplete","verb":"delete",` +
		`"requestURI":"/api/v1/namespaces/shop","user":{"username":"dana"},"objectRef":{"resource":"namespaces","name":"shop"},"responseStatus":{"code":200},` +
		`"requestReceivedTimestamp":"2026-12-09T09:00:00Z"}`
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	must(t, json.NewEncoder(zip).Encode(events.CloudwatchLogsData{
		MessageType: "DATA_MESSAGE", Owner: testenv.Account, LogGroup: "/aws/eks/prod/cluster", LogEvents: []events.CloudwatchLogsLogEvent{{Message: entry}},
	}))
	must(t, zip.Close())
	return events.CloudwatchLogsEvent{AWSLogs: events.CloudwatchLogsRawData{Data: base64.StdEncoding.EncodeToString(zipped.Bytes())}}
}

// buildReleased returns the path of a program as a commit had it. It needs the repository's history.
func buildReleased(t *testing.T, commit, pkg string) string {
	t.Helper()
	dir := t.TempDir()
	if said, err := exec.CommandContext(t.Context(), "git", "-C", testenv.Root(t), "archive", "--output", filepath.Join(dir, "source.tar"), commit).CombinedOutput(); err != nil {
		t.Skipf("this checkout lacks commit %s: %s", commit, said)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `tar -xf source.tar; go build -buildvcs=false -o program "./$0"`, pkg)
	cmd.Dir = dir
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, said)
	}
	return filepath.Join(dir, "program")
}
