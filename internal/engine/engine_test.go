package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/kind"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

const testConfig = `
pipelines:
  - {name: infra, principal: "arn:aws:iam::111122223333:role/ci/terraform-apply", session: GitHubActions*, assumed_by: ["repo:acme/infra:*/main"]}
  - {name: legacy, principal: "arn:aws:iam::111122223333:role/legacy"}
  - {name: jenkins, principal: "arn:aws:iam::111122223333:user/jenkins"}
  - {name: build, principal: "arn:aws:iam::111122223333:role/build", assumed_by: [codebuild.amazonaws.com]}
  - {name: spoke, principal: "arn:aws:iam::111122223333:role/spoke", assumed_by: ["arn:aws:iam::444455556666:role/hub", "arn:aws:iam::111122223333:user/robot"]}
controllers:
  - {name: karpenter, principal: "arn:aws:iam::*:role/Karpenter*"}
`

const (
	attach   = `{"roleName":"orders","policyArn":"arn:aws:iam::aws:policy/ReadOnlyAccess"}`
	auditOff = `{"name":"prod","logging":{"clusterLogging":[{"types":["audit"],"enabled":false}]}}`
)

var (
	dana     = tt.Person("dana@example.com")
	pipeline = tt.Role("ci/terraform-apply", "GitHubActions", 10)
)

// world is a live engine on a store, with a clock that a test can move.
type world struct {
	*engine.Engine
	t   testing.TB
	now time.Time
}

func newWorld(t testing.TB, store ledger.Store) *world {
	w := &world{t: t, now: tt.At(100)}
	w.Engine = &engine.Engine{Store: store, Now: func() time.Time { return w.now }, Live: true}
	w.configure(testConfig)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) configure(content string) {
	var err error
	w.Config, err = config.Parse([]byte(content))
	w.must(err)
}

func parse(records ...tt.Record) []*event.Event {
	var events []*event.Event
	for _, r := range records {
		if e := eventtest.Parse(r.JSON()); e != nil {
			events = append(events, e)
		}
	}
	return events
}

func (w *world) add(records ...tt.Record) { w.must(w.Add(w.t.Context(), parse(records...))) }

func (w *world) entry(id string) ledger.Entry {
	w.t.Helper()
	entries, _, err := w.Store.Read(w.t.Context(), []string{id}, nil)
	if w.must(err); len(entries) != 1 {
		w.t.Fatalf("%s was not recorded", id)
	}
	return entries[0]
}

func (w *world) changes() []change.Change {
	all, err := ledger.Collect(w.Store.Find(w.t.Context(), ledger.Query{}))
	w.must(err)
	return all
}

func (w *world) pending() (alerts []outbox.Alert) {
	w.must(ledger.Update(w.t.Context(), w.Store, func(tx *ledger.Tx) {
		for _, a := range outbox.Pending.All(tx) {
			alerts = append(alerts, a)
		}
	}))
	slices.SortFunc(alerts, func(a, b outbox.Alert) int { return strings.Compare(a.Name, b.Name) })
	return alerts
}

func TestWhatAlerts(t *testing.T) {
	const trail = `{"name":"main"}`
	karpenter, linked := tt.Role("Karpenter-prod", "1", 0), tt.Role("aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS", "EKS", 0)
	for name, tc := range map[string]struct {
		record tt.Record
		origin change.Origin
		alert  bool
	}{
		"console":                  {dana.Calls("c", 20, "iam:AttachRolePolicy", attach).InConsole(), change.Manual, true},
		"unknown call":             {dana.Calls("c", 20, "eks:RotateWidget", `{"name":"prod"}`), change.Manual, true},
		"denied":                   {dana.Calls("c", 20, "iam:AttachRolePolicy", "").Fails("AccessDenied"), change.Manual, false},
		"denied impairment":        {dana.Calls("c", 20, "cloudtrail:StopLogging", "").Fails("AccessDenied"), change.Manual, true},
		"failed impairment":        {dana.Calls("c", 20, "cloudtrail:StopLogging", trail).Fails("TrailNotFoundException"), change.Manual, false},
		"routine":                  {dana.Calls("c", 20, "logs:DeleteLogGroup", `{"logGroupName":"/app"}`), change.Manual, false},
		"pipeline":                 {pipeline.Calls("c", 20, "iam:AttachRolePolicy", attach), change.Pipeline, false},
		"pipeline impairs":         {pipeline.Calls("c", 20, "eks:UpdateClusterConfig", auditOff), change.Pipeline, true},
		"pipeline in a browser":    {pipeline.Calls("c", 20, "iam:AttachRolePolicy", attach).With("Mozilla/5.0"), change.Manual, true},
		"service for the pipeline": {pipeline.Via("eks.amazonaws.com").Calls("c", 20, "iam:AttachRolePolicy", attach).With("AWS Internal"), change.Pipeline, false},
		"wrong session name":       {tt.Role("ci/terraform-apply", "me", 0).Calls("c", 20, "iam:AttachRolePolicy", attach), change.Manual, true},
		"wrong path":               {tt.Role("terraform-apply", "GitHubActions", 0).Calls("c", 20, "iam:AttachRolePolicy", attach), change.Manual, true},
		"controller impairs":       {karpenter.Calls("c", 20, "cloudtrail:StopLogging", trail), change.Service, true},
		"AWS impairs":              {linked.Calls("c", 20, "cloudtrail:StopLogging", trail), change.Service, false},
		"no identity":              {tt.Caller{}.Calls("c", 20, "iam:CreateUser", `[1]`), change.Manual, true},
	} {
		w := newWorld(t, ledgertest.SQLite(t))
		w.add(tc.record)
		if c := w.entry("c").Change; c.Origin != tc.origin || c.Alert != tc.alert || len(c.Reasons) == 0 || (len(w.pending()) == 1) != tc.alert {
			t.Errorf("%s: got %+v with %d pending", name, c, len(w.pending()))
		}
	}
}

func TestARepeatIsOneChangeAndOneAlert(t *testing.T) {
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		w, record := newWorld(t, open(t)), dana.Calls("c", 20, "iam:AttachRolePolicy", attach)
		w.add(record, record)
		w.add(record)
		if len(w.changes()) != 1 || len(w.pending()) != 1 {
			t.Errorf("got %d changes and %d alerts", len(w.changes()), len(w.pending()))
		}
	})
}

func TestAnImportIsSilentAndSilencesNothing(t *testing.T) {
	w, record := newWorld(t, ledgertest.SQLite(t)), dana.Calls("c", 20, "iam:AttachRolePolicy", attach)
	w.Live = false
	if w.add(record); len(w.pending()) != 0 {
		t.Error("imported history was queued for SNS")
	}
	w.Live = true
	if w.add(record); len(w.pending()) != 1 {
		t.Error("the live event did not alert")
	}
}

func TestAHugeRecordIsKeptWithoutItsSecret(t *testing.T) {
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		w, record := newWorld(t, open(t)), dana.Calls("c", 20, "iam:CreateLoginProfile", `{"userName":"sam","password":"hunter2"}`)
		record.Response = []byte(`{"padding":"` + strings.Repeat("x", 1<<20) + `"}`)
		w.add(record)
		if e := w.entry("c"); strings.Contains(e.Record, "hunter2") || !strings.Contains(e.Record, kind.Cut) || !strings.HasSuffix(e.Change.Resource, "user/sam") {
			t.Errorf("got %.500s", e.Record)
		}
	})
}

func TestFieldsOfTheWrongTypeStillGiveAChange(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.must(w.Add(t.Context(), []*event.Event{eventtest.Parse(`{"eventSource":"iam.amazonaws.com","eventName":"CreateUser","readOnly":"false",
		"eventTime":"2026-12-01 09:00:00","errorCode":null,"userIdentity":7,"recipientAccountId":11122223333,"requestParameters":"{\"userName\":\"Sam\"}"}`)}))
	if c := w.changes()[0]; c.ID == "" || !c.Time.Equal(tt.Start) || c.Resource != "arn:aws:iam::011122223333:user/sam" || !c.Alert {
		t.Errorf("got %+v", c)
	}
}

func TestAFullRecordReplacesARowOfCSV(t *testing.T) {
	row := eventtest.Parse(`{"partial":"console-csv","eventID":"c","eventTime":"2026-12-01T09:00:20Z","eventSource":"iam.amazonaws.com","eventName":"AttachRolePolicy",
		"recipientAccountId":"111122223333","userIdentity":{"type":"Unknown","userName":"GitHubActions"},"resources":[{"type":"AWS::IAM::Role","name":"orders"}]}`)
	full := parse(pipeline.Calls("c", 20, "iam:AttachRolePolicy", attach))[0]
	for _, batches := range [][][]*event.Event{{{row}}, {{row}, {full}}, {{full}, {row}}, {{row, full}}} {
		w := newWorld(t, ledgertest.SQLite(t))
		for _, batch := range batches {
			w.must(w.Add(t.Context(), batch))
		}
		onlyRow := len(slices.Concat(batches...)) == 1
		if c := w.entry("c").Change; c.Partial != onlyRow || (c.Origin == change.Manual) != onlyRow || !strings.HasSuffix(c.Resource, "role/orders") {
			t.Errorf("got %+v", c)
		}
		if (w.statuses() == "open") != onlyRow {
			t.Errorf("with only the row: %t; drift is %q", onlyRow, w.statuses())
		}
	}
}
