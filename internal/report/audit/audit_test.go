package audit_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/settings"
	"offtrail/internal/ledger"
	"offtrail/internal/load/archive"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/report/audit"
	"offtrail/internal/rules/drift"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

const settingsYAML = `
pipelines:
  - {name: infra, principal: "arn:aws:iam::*:role/deploy", assumed_by: ["repo:acme/*"]}
accounts:
  - {name: production, ids: ["111122223333", "777788889999"]}
`

type rig struct {
	*engine.Engine
	t   *testing.T
	now time.Time
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: tt.Start}
	cfg, err := config.Parse([]byte(settingsYAML))
	r.must(err)
	r.Engine = &engine.Engine{Store: ledgertest.SQLite(t), Config: cfg, Now: func() time.Time { return r.now }}
	r.must(settings.Save(t.Context(), r.Store, settings.Stored{YAML: settingsYAML}, r.now))
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) add(records ...tt.Record) {
	for _, record := range records {
		r.must(r.Add(r.t.Context(), []*event.Event{eventtest.Parse(record.JSON())}))
	}
	r.must(r.Settle(r.t.Context()))
}

// audit is of production, between two seconds.
func (r *rig) audit(since, until int) *audit.Report {
	q := ledger.Query{Since: tt.At(since), Until: tt.At(until), Where: ledger.Where{Groups: []string{"production"}, GroupOf: func(id string) string { return r.Config.Group(id).Name }}}
	report := audit.New(q, r.now)
	r.must(report.Assess(r.t.Context(), r.Engine))
	for c, err := range r.Find(r.t.Context(), q) {
		r.must(err)
		report.Add(c)
	}
	r.must(report.Complete(r.t.Context(), r.Engine))
	return report
}

func tags(by tt.Caller, role string, second int) tt.Record {
	return by.Calls(role, second, "iam:TagRole", `{"roleName":"`+role+`","tags":[{"key":"a","value":"<script>alert(1)</script>"}]}`)
}

func placeOf(role string) drift.Place {
	return drift.Place{Resource: tt.RoleARN(role), Account: tt.Account}
}

func TestEveryChangeIsInOneClass(t *testing.T) {
	r, dana, traced := newRig(t), tt.Person("dana@example.com"), tt.Role("deploy", "run", 1)
	_, err := r.Except(t.Context(), drift.Exception{Resource: tt.RoleARN("excepted"), Exception: change.Exception{Owner: "dana", Reason: "Hotfix", Until: tt.At(5000)}})
	r.must(err)
	r.add(tt.OIDC("repo:acme/infra").Assumes(traced), tags(traced, "verified", 10), tags(tt.Role("deploy", "run", 9), "unverified", 11),
		tags(tt.Service("eks.amazonaws.com"), "service", 12), tags(dana, "excepted", 13), tags(dana, "resolved", 14), tags(dana, "denied", 15).Fails("AccessDenied"),
		tags(dana, "open", 16), tags(dana, "later", 1000), tags(tt.Role("arn:aws:iam::444455556666:role/x", "y", 0), "sandbox", 17))
	// All this is after the period's end.
	r.now = tt.At(2000)
	_, err = r.Resolve(t.Context(), engine.Resolution{Place: placeOf("resolved"), Status: drift.Resolved, Reason: "In code", Ticket: "INC-7", By: "dana@laptop"})
	r.must(err)
	_, err = r.Except(t.Context(), drift.Exception{Resource: tt.RoleARN("open"), Exception: change.Exception{Owner: "sam", Reason: "Late", Until: tt.At(5000)}})
	r.must(err)

	report := r.audit(1, 1000)
	want := map[audit.Class]int{audit.Verified: 1, audit.Unverified: 1, audit.Service: 1, audit.Excepted: 1, audit.Reviewed: 1, audit.Routine: 1, audit.Unaccounted: 1}
	if !maps.Equal(report.Counts, want) || report.SelfReviewed != 1 {
		t.Errorf("got %v, and %d reviewed by their makers", report.Counts, report.SelfReviewed)
	}
	var standing []string
	for _, row := range report.Drift {
		standing = append(standing, resource.Name(row.Resource)+":"+string(row.Status))
	}
	if got := strings.Join(standing, " "); got != "excepted:excepted resolved:open open:open" || len(report.Exceptions) != 1 || len(report.Configs) != 1 {
		t.Errorf("at the end, drift is %q, with %+v and %+v", got, report.Exceptions, report.Configs)
	}

	var page strings.Builder
	r.must(report.WriteHTML(&page))
	for _, words := range []string{"1 of 7 recorded changes: unaccounted for", "INC-7", "the person who made it", "&lt;script&gt;", "No heartbeats are on record", "CC8.1", "6.5.1"} {
		if !strings.Contains(page.String(), words) {
			t.Errorf("the page lacks %q", words)
		}
	}
	if strings.Contains(page.String(), "<script") {
		t.Error("text from a log became markup")
	}
}

func TestWhatTheLedgerCouldNotSee(t *testing.T) {
	r, dana := newRig(t), tt.Person("dana@example.com")
	for _, second := range []int{0, 300, 600, 3000, 3300} {
		r.now = tt.At(second)
		r.must(heartbeat.Monitor{Store: r.Store, Now: r.Now}.Beat(t.Context(), heartbeat.Site{Account: tt.Account, Region: tt.Region}, false))
	}
	r.add(dana.Calls("stop", 10, "cloudtrail:StopLogging", `{"name":"main"}`), dana.Calls("start", 200, "cloudtrail:StartLogging", `{"name":"main"}`),
		dana.Calls("stop old", 10, "cloudtrail:StopLogging", `{"name":"old"}`), dana.Calls("start old", 20, "cloudtrail:StartLogging", `{"name":"old"}`),
		dana.Calls("delete", 400, "cloudtrail:DeleteTrail", `{"name":"old"}`),
		dana.Calls("audit", 50, "eks:UpdateClusterConfig", `{"name":"prod","logging":{"clusterLogging":[{"types":["audit"],"enabled":false}]}}`))
	r.now = tt.At(9000)

	var got []string
	for _, s := range r.audit(100, 8000).Blind.Spots {
		got = append(got, fmt.Sprint(s.What, ", ", resource.Name(s.Where), ", ", s.From.Format("15:04:05"), " to ", s.To.Format("15:04:05")))
	}
	if want := []string{
		"No heartbeat is on record, 111122223333 eu-west-1, 09:10:00 to 09:50:00",
		"No heartbeat is on record, 111122223333 eu-west-1, 09:55:00 to 00:00:00",
		"No heartbeat is on record, 777788889999, 00:00:00 to 00:00:00",
		"A trail was not logging, main, 09:00:10 to 09:03:20",
		"A trail was deleted, old, 09:06:40 to 00:00:00",
		"A cluster's audit log was off, prod, 09:00:50 to 00:00:00",
	}; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestATablesAuditIsThatOfItsExport(t *testing.T) {
	table := newRig(t)
	table.Store = ledgertest.DynamoDB(testenv.Moto(t))(t)
	table.must(settings.Save(t.Context(), table.Store, settings.Stored{YAML: settingsYAML}, table.now))
	table.must(table.Upgrade(t.Context(), nil))
	table.add(tt.Person("dana@example.com").Calls("by-hand", 60, "iam:CreateGroup", `{"groupName":"g"}`))
	for _, minute := range []int{0, 5, 10, 130, 135} {
		table.now = tt.At(60 * minute)
		table.must(heartbeat.Monitor{Store: table.Store, Now: table.Now}.Beat(t.Context(), heartbeat.Site{Account: tt.Account, Region: "us-east-1"}, false))
	}

	var file bytes.Buffer
	_, err := archive.Export(t.Context(), table.Store, new(settingsYAML), &file)
	table.must(err)
	export, err := archive.Verify(&file)
	table.must(err)
	restored := newRig(t)
	restored.now = table.now
	restored.must(export.RestoreConfigs(t.Context(), restored.Store))
	_, err = export.Import(t.Context(), *restored.Engine)
	restored.must(errors.Join(err, export.Close()))

	page := func(r *rig) string {
		var out strings.Builder
		r.must(r.audit(0, 135*60).WriteHTML(&out))
		return out.String()
	}
	if diff := cmp.Diff(page(table), page(restored)); diff != "" {
		t.Error(diff)
	}
	for _, want := range []string{"by-hand", tt.At(10 * 60).Format(time.DateTime), tt.At(130 * 60).Format(time.DateTime)} {
		if !strings.Contains(page(table), want) {
			t.Errorf("the audit lacks %s", want)
		}
	}
}
