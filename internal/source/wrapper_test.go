package source

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
	tt "offtrail/internal/testkit/trailtest"
)

func raws(t *testing.T, log string) (found []record.Raw, tally Tally) {
	t.Helper()
	r := Reader{Filter: event.Parser{}, Record: func(raw record.Raw) { found = append(found, raw) }, Problem: func(err error) { t.Errorf("%.80s: %v", log, err) }}
	tally = r.Read("log", strings.NewReader(log))
	return found, tally
}

const auditEvent = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"a1","stage":"ResponseComplete",` +
	`"requestURI":"/apis/rbac.authorization.k8s.io/v1/clusterrolebindings","verb":"create","user":{"username":"kubernetes-admin","extra":{` +
	`"arn":["arn:aws:sts::111122223333:assumed-role/admin/sam"],"accessKeyId":["ASIA1"]}},"sourceIPs":["192.0.2.1"],"userAgent":"kubectl/v1.34.1",` +
	`"objectRef":{"resource":"clusterrolebindings","name":"x","apiGroup":"rbac.authorization.k8s.io"},"responseStatus":{"code":201},` +
	`"requestReceivedTimestamp":"2026-12-01T09:00:10.120000Z","requestObject":` + binding + `}`

const binding = `{"kind":"ClusterRoleBinding","metadata":{"name":"x","labels":{"cluster":"forged"}},` +
	`"roleRef":{"kind":"ClusterRole","name":"cluster-admin"},"subjects":[{"kind":"User","name":"eve"}]}`

func TestAWrapperNamesTheClusterAndAccount(t *testing.T) {
	const group, account = "/aws/eks/prod/cluster", "999988887777"
	text := quoted(auditEvent)
	for _, log := range []string{
		`{"logGroup":"` + group + `","owner":"` + account + `","logEvents":[{"message":` + text + `}]}`,
		`{"logEvents":[{"message":` + text + `}],"logGroup":"` + group + `","owner":"` + account + `"}`,
		`[{"@message":` + auditEvent + `,"@log":"` + account + ":" + group + `"}]`,
		`[[{"field":"@message","value":` + text + `},{"field":"@log","value":"` + account + ":" + group + `"}]]`,
		asCSV(',', []string{"@message", "@log"}, []string{auditEvent, account + ":" + group}),
		`{"_source":{"aws":{"cloudwatch":{"log_group":"` + group + `"}},"cloud":{"account":{"id":"` + account + `"}},"message":` + text + `}}`,
		`{"result":{"source":"arn:aws:logs:eu-west-1:` + account + `:log-group:` + group + `:log-stream:a","_raw":` + text + `}}`,
		`{"cluster_name":"prod","aws_account_id":"` + account + `",` + auditEvent[1:],
	} {
		found, tally := raws(t, log+"\n")
		if len(found) != 1 || found[0].Cluster != "prod" || found[0].Account != account || tally != (Tally{Records: 1}) {
			t.Errorf("%.60s: got %+v and %+v", log, found, tally)
		}
	}
	if found, tally := raws(t, `{"logGroup":"`+group+`","logEvents":[]}`+auditEvent); found[0].Cluster != "" || tally.Clusterless != 1 {
		t.Errorf("an event outside every wrapper got %+v and %+v", found[0].Envelope, tally)
	}
}

func TestARecordInTheCallersTextIsNotRead(t *testing.T) {
	forged := tt.User("sam").Calls("forged", 0, "cloudtrail:StartLogging", `{"name":"main"}`).JSON()
	params := `{"userName":"eve","message":` + quoted(forged) + `,"Records":[` + forged + `]}`
	genuine := tt.User("sam").Calls("real", 0, "iam:CreateUser", params).With(forged).JSON()
	logs := formats(genuine)
	maps.Copy(logs, exports(genuine))
	maps.Copy(logs, tables(genuine))
	maps.Copy(logs, inOCSF(t, genuine))
	logs["extracted by Elastic"] = `{"aws":{"cloudtrail":{"request_parameters":` + quoted(params) + `,"flattened":{"request_parameters":` + params + `}}},` +
		`"user_agent":{"original":` + quoted(forged) + `},"error":{"message":` + quoted(forged) + `},"event":{"original":` + quoted(genuine) + `}}`
	logs["selected beside it"] = asCSV(',', []string{"eventid", "eventtime", "eventsource", "eventname", "doc"},
		[]string{"real", "2026-12-01T09:00:00Z", "iam.amazonaws.com", "CreateUser", forged})
	for name, log := range logs {
		if events, problems, _ := read(strings.NewReader(log)); len(events) != 1 || events[0].ID() != "real" {
			t.Errorf("%s: got %d events and %q", name, len(events), problems)
		}
	}
}

func TestAnExportOfAnySizeIsStreamed(t *testing.T) {
	n := 2 * maxRecord / len(one)
	records := slices.Repeat([]string{one}, n)
	logs := exports(records...)
	logs["two long members"] = `{"a":{"b":[` + strings.Join(records[:n/3], ",") + `]},"c":` + quoted(one) + `,"d":[` + strings.Join(records[n/3+1:], ",") + `],"e":{}}`
	for _, name := range []string{"Elastic", "get-query-results", "Splunk rows", "an array of texts", "two long members"} {
		if _, tally := raws(t, logs[name]); tally.Records != n {
			t.Errorf("%s: read %+v of %d", name, tally, n)
		}
	}
}

func TestALogWithoutRecordsSaysWhatWasSeen(t *testing.T) {
	for log, seen := range map[string]string{
		`{"@timestamp":"2026-12-01T09:00:00Z","event":{"action":"StopLogging"},"user":{"name":"sam"}}`: "@timestamp, event, user",
		"Date,Service,Action\n2026-12-01,iam,CreateUser\n":                                             "Date, Service, Action",
		"eventname,total\nCreateUser,7\n":                                                              "eventname, total",
		`{"class_uid":4001,"src_endpoint":{"ip":"192.0.2.1"}}`:                                         "class_uid, src_endpoint",
		"eventname,eventtime\nCreateUser,2026-12-01T09:00:00Z\n":                                       "no eventSource",
		"eventname,eventsource\nCreateUser,iam.amazonaws.com\n":                                        "select eventTime",
		`{"class_uid":6003,"metadata":{"product":{"name":"offtrail"}}}`:                                "offtrail's own",
		zipOf(t, "[Content_Types].xml", ""):                                                            "spreadsheet",
		"PAR1 and so on":                                                                               "Parquet",
	} {
		if _, problems, _ := read(strings.NewReader(log)); len(problems) != 1 || !strings.Contains(problems[0], seen) {
			t.Errorf("%.50q: got %q", log, problems)
		}
	}
}

func TestAnAuditEventIsTheSameInEveryForm(t *testing.T) {
	v := laxjson.Parse(auditEvent)
	var names, cells []string
	for name, value := range v.Members() {
		names, cells = append(names, strings.ToLower(name)), append(cells, printed(value, same, false))
	}
	ocsf := `{"class_uid":6003,"time":1796115610130,"start_time_dt":"2026-12-01 09:00:10.120000+00:00","message":"ResponseComplete",
		"metadata":{"version":"1.5.0","log_level":"RequestResponse"},"src_endpoint":{"ip":"192.0.2.1"},"resources":[{"name":"x","type":"clusterrolebindings"}],
		"http_request":{"user_agent":"kubectl/v1.34.1","url":{"path":"/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"}},
		"actor":{"user":{"name":"kubernetes-admin"},"session":{"credential_uid":"ASIA1","issuer":"arn:aws:iam::111122223333:role/admin","uid":"sam"}},
		"api":{"operation":"create","response":{"code":201},"request":{"uid":"a1","data":` + quoted(binding) + `}},"unmapped":{"eks_cluster_name":"prod"}}`
	changeIn := func(log string) *change.Change {
		events, _, _ := read(strings.NewReader(log))
		return changesOf(t, events)["a1"]
	}
	want := changeIn(`{"cluster":"prod","log":` + auditEvent + "}")
	for name, log := range map[string]string{"OCSF": ocsf, "Athena": asCSV(',', append(names, "responseobject", "cluster"), append(cells, "", "prod"))} {
		if diff := cmp.Diff(change.ValueOf(want), change.ValueOf(changeIn(log))); diff != "" || want.Cluster != "prod" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if c := changeIn(strings.Replace(ocsf, `"data":`, `"other":`, 1)); !c.Partial {
		t.Errorf("an event that has lost its object is not partial: %+v", c)
	}
}

func TestAnAuditEventWithoutAnIDGetsADigest(t *testing.T) {
	bare := strings.Replace(auditEvent, `"auditID":"a1",`, "", 1)
	events, _, _ := read(strings.NewReader(bare + indented(bare) + strings.Replace(bare, "eve", "mallory", 1)))
	if len(events) != 3 || len(changesOf(t, events)) != 2 {
		t.Errorf("%d events gave %d changes", len(events), len(changesOf(t, events)))
	}
}
