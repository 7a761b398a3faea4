package handler_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine"
	"offtrail/internal/lambda/handler"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/testkit/ledgertest"
)

func auditEntry(id, resource string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":%[1]q,"stage":"ResponseComplete","verb":"create",`+
		`"user":{"username":"sam"},"userAgent":"kubectl/v1.34.1","objectRef":{"resource":%[2]q,"name":%[1]q},`+
		`"responseStatus":{"code":201},"requestReceivedTimestamp":"2026-12-01T14:31:00Z"}`, id, resource)
}

func delivery(t *testing.T, messageType string, entries ...string) events.CloudwatchLogsEvent {
	data := events.CloudwatchLogsData{MessageType: messageType, Owner: "111122223333", LogGroup: "/aws/eks/prod/cluster"}
	for _, entry := range entries {
		data.LogEvents = append(data.LogEvents, events.CloudwatchLogsLogEvent{Timestamp: 1796135460000, Message: entry})
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(t, json.NewEncoder(w).Encode(data))
	must(t, w.Close())
	return events.CloudwatchLogsEvent{AWSLogs: events.CloudwatchLogsRawData{Data: base64.StdEncoding.EncodeToString(zipped.Bytes())}}
}

// audit handles one delivery, and returns the changes that then wait to be alerted on, by id.
func audit(t *testing.T, store ledger.Store, d events.CloudwatchLogsEvent) (map[string]*change.Change, error) {
	cfg, err := config.Parse([]byte("kubernetes: {kinds: [serviceaccounts]}"))
	must(t, err)
	_, err = handler.NewAudit(&engine.Engine{Store: store, Config: cfg, Now: time.Now, Live: true}, "eu-west-1", quiet).Handle(t.Context(), d)
	pending := map[string]*change.Change{}
	must(t, ledger.Update(t.Context(), store, func(tx *ledger.Tx) {
		for _, a := range outbox.Pending.All(tx) {
			pending[a.Change.ID] = a.Change
		}
	}))
	return pending, err
}

func TestAuditReadsPastDamagedEntries(t *testing.T) {
	cut, _, _ := strings.Cut(auditEntry("cut", "serviceaccounts"), "ReceivedTimestamp")
	got, err := audit(t, ledgertest.SQLite(t), delivery(t, "DATA_MESSAGE",
		`{"a": nonsense}`, cut, auditEntry("unwatched", "pods"), auditEntry("whole", "serviceaccounts")))
	must(t, err)
	if len(got) != 2 || got["cut"] == nil || got["whole"] == nil || !got["cut"].Gap || got["whole"].Gap {
		t.Fatalf("want the gap and the whole change, got %v", got)
	}
	if c := got["whole"]; c.Account != "111122223333" || c.Region != "eu-west-1" || c.Cluster != "prod" {
		t.Errorf("the change is in account %q, region %q, cluster %q", c.Account, c.Region, c.Cluster)
	}
}

func TestAuditIgnoresControlMessages(t *testing.T) {
	if got, err := audit(t, ledgertest.SQLite(t), delivery(t, "CONTROL_MESSAGE", auditEntry("a", "serviceaccounts"))); err != nil || len(got) > 0 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAuditFailsRatherThanLoseAPayload(t *testing.T) {
	store, whole := ledgertest.SQLite(t), delivery(t, "DATA_MESSAGE", auditEntry("a", "serviceaccounts"))
	if _, err := audit(t, allergic{store, "a"}, whole); err == nil {
		t.Error("the store failed and the invocation did not")
	}
	for _, data := range []string{"", "not base64", whole.AWSLogs.Data[:80]} {
		if _, err := audit(t, store, events.CloudwatchLogsEvent{AWSLogs: events.CloudwatchLogsRawData{Data: data}}); err == nil {
			t.Errorf("payload %q did not fail", data)
		}
	}
	if got, err := audit(t, store, whole); err != nil || got["a"] == nil {
		t.Errorf("the retry gave %v, %v", got, err)
	}
}
