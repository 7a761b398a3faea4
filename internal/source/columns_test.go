package source

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

func judged(t *testing.T, logs ...string) map[string]*change.Change {
	t.Helper()
	cfg := config.Default()
	cfg.Pipelines = config.Principals{{Name: "infra", Principal: "arn:aws:iam::*:role/deploy"}}
	changes := map[string]*change.Change{}
	eng := engine.Engine{Store: ledgertest.SQLite(t), Config: cfg, Now: time.Now, Observe: func(u engine.Update) { changes[u.New.ID] = u.New }}
	for _, log := range logs {
		events, problems, _ := read(strings.NewReader(log))
		if err := errors.Join(eng.Add(t.Context(), events), eng.Settle(t.Context())); err != nil || problems != nil {
			t.Fatal(err, problems)
		}
	}
	return changes
}

func TestAnAmbiguousIdentityIsNeverThePipeline(t *testing.T) {
	call := tt.Role("deploy", "run", 0).Calls("c", 5, "iam:DeleteRole", `{"roleName":"orders"}`).JSON()
	whole := athenaCSV(tableColumns, call)
	if c := judged(t, whole)["c"]; c.Origin != change.Pipeline || c.Partial {
		t.Fatalf("the plain row gave %+v", c)
	}
	const deploy = "arn:aws:sts::111122223333:assumed-role/deploy/run"
	for name, identity := range map[string]string{
		"a second ARN":      "{type=AssumedRole, principalid=AROA1:x, arn=" + deploy + ", arn=arn:aws:sts::111122223333:assumed-role/admin/x}",
		"another's issuer":  "{type=AssumedRole, arn=arn:aws:sts::111122223333:assumed-role/admin/x, sessioncontext={sessionissuer={arn=arn:aws:iam::111122223333:role/deploy}}}",
		"a token's subject": "{type=WebIdentityUser, username=x, arn=" + deploy + "}",
		"a stray bracket":   "{type=AssumedRole, arn=" + deploy + "}}",
		"a forged service":  "{type=SAMLUser, username=x, invokedby=eks.amazonaws.com}",
		"no struct":         deploy,
	} {
		row := strings.Replace(whole, athenaCell(call, "userIdentity"), identity, 1)
		if c := judged(t, row)["c"]; c.Origin != change.Manual || !c.Partial {
			t.Errorf("%s: got %+v", name, c)
		}
		if c := judged(t, row, call)["c"]; c.Origin != change.Pipeline || c.Partial {
			t.Errorf("%s, then the record: got %+v", name, c)
		}
	}
}

func TestAnAmbiguousCallerOfASessionTaintsItUntilTheRecordComes(t *testing.T) {
	session := tt.Role("deploy", "run", 0)
	grant, call := tt.OIDC("repo:acme/infra, x=y").Assumes(session).JSON(), session.Calls("c", 5, "iam:DeleteRole", `{"roleName":"orders"}`).JSON()
	rows := athenaCSV(tableColumns, grant, call)
	if c := judged(t, rows)["c"]; c.Origin != change.Manual {
		t.Errorf("got %+v", c)
	}
	if c := judged(t, rows, grant)["c"]; c.Origin != change.Pipeline || c.Actor != "repo:acme/infra, x=y" {
		t.Errorf("with the record, got %+v", c)
	}
}

func TestARowSaysWhatItLacks(t *testing.T) {
	call := tt.User("sam").Calls("c", 5, "iam:CreateRole", `{"description":"x, permissionsBoundary=y","roleName":"orders"}`).JSON()
	without := func(names ...string) string {
		return athenaCSV(slices.DeleteFunc(slices.Clone(tableColumns), func(c string) bool { return slices.Contains(names, c) }), call)
	}
	for log, want := range map[string]Names{
		without("errorCode"):                 "errorCode",
		without("errorCode", "eventVersion"): "errorCode",
		without("requestParameters"):         "requestParameters",
		without("userIdentity", "eventID"):   "eventID userIdentity",
		tables(call)["Lake's API"]:           "requestParameters",
		`{"eventID":"c","eventTime":"2026-12-01T09:00:00Z","eventSource":"iam.amazonaws.com","eventName":"CreateRole"}`: "awsRegion errorCode recipientAccountId " +
			"requestParameters responseElements sourceIPAddress userAgent userIdentity",
		`{"detail.eventVersion":"1.11","detail.eventID":"c","detail.eventTime":"2026-12-01T09:00:00Z","detail.eventSource":"iam.amazonaws.com","detail.eventName":"CreateRole",` +
			`"detail.eventType":"AwsApiCall","detail.userAgent":"x","detail.sourceIPAddress":"192.0.2.1",` +
			`"detail.awsRegion":"us-east-1","detail.userIdentity.type":"Root","detail.requestParameters.tags{}.key":"a"}`: "requestParameters",
	} {
		events, problems, tally := read(strings.NewReader(log))
		if len(events) != 1 || tally.Lacks != want || events[0].Facts.Partial != (want != "") {
			t.Errorf("%.70s: want %q, got %+v and %q", log, want, tally, problems)
		}
	}
}

func TestEveryWayOfWritingNoErrorMeansSuccess(t *testing.T) {
	for _, blank := range []string{"", "null", "NULL", `\N`, "-", "None", "nan"} {
		log := "eventid,eventtime,eventsource,eventname,errorcode\nc,2026-12-01T09:00:00Z,iam.amazonaws.com,CreateUser," + blank + "\n"
		if c := judged(t, log)["c"]; c.Outcome != change.Succeeded {
			t.Errorf("%q: the outcome is %s", blank, c.Outcome)
		}
	}
}

func TestRecordsGiveTheSameChangesFromTablesAndOCSF(t *testing.T) {
	t.Run("samples", func(t *testing.T) {
		sameFromTables(t, filepath.Join(testenv.Root(t), "e2e/release/testdata/63c7c58/records/live.jsonl"))
	})
	t.Run("real", func(t *testing.T) { sameFromTables(t, testenv.Shared(t, "corpus/cloudtrail")) })
}

func sameFromTables(t *testing.T, path string) {
	var records []string
	r := Reader{Filter: event.Parser{}, Record: func(raw record.Raw) { records = append(records, raw.JSON) }, Problem: func(error) {}}
	for log, err := range Files(path) {
		content, openErr := log.Open(t.Context())
		if err != nil || openErr != nil {
			t.Fatal(err, openErr)
		}
		r.Read(log.Name, content)
		_ = content.Close()
	}
	// A table has no way to leave these out.
	records = slices.DeleteFunc(records, func(r string) bool {
		v := laxjson.Parse(r)
		return v.Key("eventID").String() == "" || v.Key("eventTime").Time().IsZero() || len(v.Key("recipientAccountId").String()) != 12
	})
	want := judged(t, strings.Join(records, "\n"))
	logs := tables(records...)
	maps.Copy(logs, inOCSF(t, records...))
	for name, log := range logs {
		got, partial := judged(t, log), 0
		for id, c := range want {
			switch {
			case got[id] == nil:
				t.Errorf("%s: %s is lost", name, id)
			case got[id].Partial:
				partial++
			case change.ValueOf(got[id]) != change.ValueOf(c):
				t.Errorf("%s: %s", name, cmp.Diff(change.ValueOf(c), change.ValueOf(got[id])))
			}
		}
		t.Logf("%s: %d of %d changes are partial", name, partial, len(want))
		if partial > len(want)/10 {
			t.Errorf("%s: too many are partial", name)
		}
	}
}

func TestARowThatMayHaveFailedClosesNoDrift(t *testing.T) {
	const params = `{"roleName":"orders","policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"}`
	attach := tt.User("sam").Calls("a", 0, "iam:AttachRolePolicy", params).JSON()
	detach := tt.Role("deploy", "run", 0).Calls("d", 5, "iam:DetachRolePolicy", params).JSON()
	selected := slices.DeleteFunc(slices.Clone(tableColumns), func(c string) bool { return c == "errorCode" })
	if c := judged(t, attach, athenaCSV(selected, detach))["d"]; len(c.Overwrites) != 0 {
		t.Errorf("the row undid %+v", c.Overwrites)
	}
	if c := judged(t, attach, athenaCSV(selected, detach), detach)["d"]; len(c.Overwrites) != 1 {
		t.Errorf("the full record undid %+v", c.Overwrites)
	}
}

func TestAnOutcomeThatWasNotSelectedIsInDoubt(t *testing.T) {
	const call = `"eventID":"c","eventTime":"2026-12-01T09:00:00Z","eventSource":"iam.amazonaws.com","eventName":"DeleteRole","awsRegion":"us-east-1",` +
		`"userIdentity":{"type":"Root"},"requestParameters":{"roleName":"orders"}`
	const rest = `,"eventVersion":"1.11","userAgent":"x","sourceIPAddress":"192.0.2.1"`
	const ocsf = `{"class_uid":6003,"time":1796115610130,"metadata":{"version":"1.1.0","uid":"c"},"actor":{"user":{"type":"Root"}},` +
		`"api.operation":"DeleteRole","api.service.name":"iam.amazonaws.com","api.request.data":{"roleName":"orders"}`
	lower := strings.NewReplacer("eventName", "eventname", "eventSource", "eventsource").Replace
	for log, doubted := range map[string]bool{
		"{" + call + "}": true,
		"{" + call + rest + `,"responseElements":null}`:                         true,
		"{" + call + rest + `,"errorCode":null}`:                                false,
		"{" + call + rest + `,"eventType":"AwsApiCall"}`:                        false,
		lower("{" + call + rest + "}"):                                          true,
		lower("{" + call + rest + `,"eventType":"AwsApiCall"}`):                 false,
		lower("{" + call + rest + `,"eventType":"AwsApiCall","apiVersion":""}`): true,
		ocsf + "}":                    true,
		ocsf + `,"status":"Success"}`: false,
		auditEvent:                    false,
		strings.Replace(auditEvent, `"responseStatus":{"code":201},`, "", 1): true,
		strings.Replace(auditEvent, `"requestURI"`, `"other"`, 1):            true,
		"level,auditid,verb,requesturi,stagetimestamp,objectref.resource,objectref.name,responsestatus.code\n" +
			"Metadata,a,delete,/apis/rbac.authorization.k8s.io/v1,2026-12-01T09:00:00Z,clusterrolebindings,x,\n": true,
	} {
		if events, problems, _ := read(strings.NewReader(log)); len(events) != 1 || events[0].Reading.MayHaveFailed != doubted {
			t.Errorf("%s: want doubt to be %t, got %d events and %q", log, doubted, len(events), problems)
		}
	}
}
