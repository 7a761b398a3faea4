package source

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/record"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

func quoted(s string) string {
	b, _ := json.Marshal(s)
	return string(b)
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

// each puts every record, as a JSON string, into a format.
func each(records []string, format, separator string) string {
	var items []string
	for _, r := range records {
		items = append(items, fmt.Sprintf(format, quoted(r)))
	}
	return strings.Join(items, separator)
}

func logsPayload(records ...string) string {
	return `{"messageType":"DATA_MESSAGE","owner":"999988887777","logGroup":"trail","logEvents":[` +
		each(records, `{"id":"1","timestamp":1796115600000,"message":%s}`, ",") + "]}"
}

// formats returns the records in each form that people have them in.
func formats(records ...string) map[string]string {
	trail, lines, logs := `{"Records":[`+strings.Join(records, ",")+"]}", strings.Join(records, "\n")+"\n", logsPayload(records...)
	const item = `{"EventId":"x","EventSource":"iam.amazonaws.com","Resources":[],"CloudTrailEvent":%s}`
	var bridged, notified []string
	for _, r := range records {
		bridged = append(bridged, `{"detail-type":"AWS API Call via CloudTrail","detail":`+r+"}")
		notified = append(notified, `{"Type":"Notification","Message":`+quoted(bridged[len(bridged)-1])+"}")
	}
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		s, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(lines, "\n", "\r\n"))
		return s
	}
	return map[string]string{
		"trail":               trail,
		"concatenated gzip":   zipped(records[0]) + zipped(strings.Join(records[1:], "\n")),
		"joined with marks":   byteOrderMark + strings.Join(records, "\r\n"+byteOrderMark),
		"fenced":              "```json\n" + trail + "\n```\n",
		"UTF-16":              utf16(unicode.LittleEndian, unicode.UseBOM),
		"unmarked UTF-16":     zipped(utf16(unicode.BigEndian, unicode.IgnoreBOM)),
		"lookup-events":       indented(`{"Events":[` + each(records, item, ",") + `],"NextToken":"x"}`),
		"lookup-events items": each(records, item, "\n"),
		"EventBridge":         strings.Join(bridged, ""),
		"Logs payload":        logs,
		"Logs to Lambda":      `{"awslogs":{"data":"` + b64(zipped(logs)) + `"}}`,
		"Logs to Kinesis":     `{"Records":[{"kinesis":{"data":"` + b64(zipped(logs)) + `"},"eventSource":"aws:kinesis","eventName":"aws:kinesis:record"}]}`,
		"get-records":         `{"Records":[{"Data":"` + b64(lines) + `"}]}`,
		"Firehose to Lambda":  `{"records":[{"recordId":"1","data":"` + b64(zipped(logs)) + `"}]}`,
		"Firehose to S3":      zipped(zipped(`{"messageType":"CONTROL_MESSAGE","logEvents":[{"message":"CWL CONTROL MESSAGE"}]}`) + zipped(logs)),
		"filter-log-events":   `{"events":[` + each(records, `{"logStreamName":"s","message":%s,"eventId":"1"}`, ",") + `],"searchedLogStreams":[]}`,
		"Logs export":         zipped("2026-12-01T09:00:00.000Z " + strings.Join(records, "\n2026-12-01T09:00:00.000Z ")),
		"logs tail":           "2026-12-01T09:00:00.000000+00:00 s_1 " + strings.Join(records, "\r\n2026-12-01T09:00:00+00:00 s_1 "),
		"receive-message":     `{"Messages":[` + each(notified, `{"MessageId":"1","Body":%s}`, ",") + "]}",
		"SQS to Lambda":       `{"Records":[` + each(bridged, `{"body":%s,"eventSource":"aws:sqs"}`, ",") + "]}",
		"SNS":                 strings.Join(notified, "\n"),
		"SNS to Lambda":       `{"Records":[` + each(bridged, `{"EventSource":"aws:sns","Sns":{"Message":%s}}`, ",") + "]}",
	}
}

func changesOf(t *testing.T, events []*event.Event) map[string]*change.Change {
	t.Helper()
	changes := map[string]*change.Change{}
	eng := engine.Engine{
		Store: ledgertest.SQLite(t), Config: config.Default(), Now: func() time.Time { return tt.At(60) },
		Observe: func(u engine.Update) { changes[u.New.ID] = u.New },
	}
	if err := eng.Add(t.Context(), events); err != nil {
		t.Fatal(err)
	}
	return changes
}

func TestEveryFormatGivesTheSameChanges(t *testing.T) {
	admin := tt.Role("admin", "zoë", 0)
	const logging = `{"name":"prod","logging":{"clusterLogging":[{"types":["audit","api"],"enabled":false}]}}`
	records := []string{one, tt.User("zoë").Assumes(admin).JSON(), admin.Calls("2", 5, "eks:UpdateClusterConfig", logging).InConsole().JSON()}
	records[0] = tt.User("sam").Calls("1", 0, "iam:CreateUser", `{"userName":"eve","tags":[{"key":"team","value":"a b"}]}`).JSON()
	all := formats(records...)
	maps.Copy(all, exports(records...))
	maps.Copy(all, tables(records...))
	maps.Copy(all, inOCSF(t, records...))
	maps.Copy(all, archives(t, all["trail"]))
	events, _, _ := read(strings.NewReader(all["trail"]))
	want := changesOf(t, events)
	if len(want) != 2 {
		t.Fatalf("the trail gave %d changes", len(want))
	}
	for name, log := range all {
		events, problems, tally := read(strings.NewReader(log))
		if tally.Controls = 0; tally != (Tally{Records: 3}) {
			t.Errorf("%s: %+v, %q", name, tally, problems)
		}
		if diff := cmp.Diff(change.ValueOf(want), change.ValueOf(changesOf(t, events))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestLimitsHoldInEveryFormat(t *testing.T) {
	for problem, params := range map[string]string{
		"over 4 MiB":      `"` + strings.Repeat("x", maxRecord) + `"`,
		"deeper than 200": strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth),
	} {
		for name, log := range formats(one, tt.User("sam").Calls("x", 0, "iam:CreateUser", params).JSON(), three) {
			if name == "get-records" && len(log) > maxRecord {
				continue // All three are in one item, which is refused whole.
			}
			events, problems, _ := read(strings.NewReader(log))
			if len(events) != 2 || len(problems) != 1 || !strings.Contains(problems[0], problem) {
				t.Errorf("%s, %s: %d events and %q", name, problem, len(events), problems)
			}
		}
	}
}

func TestABadPayloadCostsOnlyItsWrapper(t *testing.T) {
	nested := two
	for range maxWrappers + 1 {
		nested = `{"Message":` + quoted(nested) + "}"
	}
	packed := func(s string) string { return `{"data":"` + b64(s) + `"}` }
	third := packed(zipped(strings.Repeat(" ", maxUnpacked/3+1<<20)))
	for problem, wrapper := range map[string]string{
		"more than 8 wrappers": nested,
		"over 64 MiB":          packed(zipped(third + third + third)),
		"payload is damaged":   packed(zipped(two)[:40]),
		"cut short":            `{"Body":` + quoted(two[:50]) + "}",
	} {
		events, problems, _ := read(strings.NewReader(one + "\n" + wrapper + "\n" + packed(zipped(three))))
		if len(events) != 2 || len(problems) != 1 || !strings.Contains(problems[0], "line 2: ") || !strings.Contains(problems[0], problem) {
			t.Errorf("%s: %d events and %q", problem, len(events), problems)
		}
	}
}

func TestWhatIsNoRecordIsCounted(t *testing.T) {
	for log, want := range map[string]Tally{
		`{"digestStartTime":"x","logFiles":[]}`:                                             {Digests: 1},
		`{"Records":[{"eventVersion":"1.08","insightDetails":{"eventName":"x"}}]}`:          {Insights: 1},
		`{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{}}]}`:    {Deliveries: 1},
		`{"Message":"{\"s3Bucket\":\"b\",\"s3ObjectKey\":[\"k\"]}"}`:                        {Deliveries: 1},
		`{"logEvents":[{"message":"x"}],"messageType":"CONTROL_MESSAGE"}`:                   {Controls: 1},
		logsPayload("I1201 started", "[INFO] ready", "", one):                               {Texts: 3, Records: 1},
		"2026-12-01T09:00:00.000Z Trace[1]:\n[2ms] END\n\n2026-12-01T09:00:00.000Z " + aGet: {Texts: 2, Records: 1},
		"title\n2026-12-01T09:00:00.000Z \x1b[0m" + one:                                     {Texts: 1, Records: 1, Problems: 1},
		"PK\x03\x04 and so on": {Problems: 1},
		`{"name":"app","scripts":{"test":"x"},"files":[{"a":1,"b":2}]}`: {Strangers: 1},
	} {
		if _, problems, got := read(strings.NewReader(log)); got != want {
			t.Errorf("%.60q: got %+v and %q", log, got, problems)
		}
	}
}

func TestTheDefaultEnvelopeYieldsToAWrapper(t *testing.T) {
	const bare = `{"eventID":"%s","eventSource":"iam.amazonaws.com","eventName":"CreateUser"}`
	var events []*event.Event
	r := Reader{Envelope: record.Envelope{Account: tt.Account}, Filter: event.Parser{}, Record: event.Parser{}.AppendTo(&events)}
	r.Read("log", strings.NewReader(logsPayload(fmt.Sprintf(bare, "in"))+fmt.Sprintf(bare, "out")))
	if c := changesOf(t, events); c["in"].Account != "999988887777" || !c["in"].Time.Equal(tt.Start) || c["out"].Account != tt.Account {
		t.Errorf("got %+v and %+v", c["in"], c["out"])
	}
}

func TestRealWrappersAreRead(t *testing.T) {
	for log, err := range Files(testenv.Shared(t, "corpus/wrappers")) {
		if err != nil {
			t.Fatal(err)
		}
		content, err := os.ReadFile(log.Name)
		if err != nil {
			t.Fatal(err)
		}
		want := strings.Count(string(content), "eventVersion")
		if _, problems, got := read(strings.NewReader(string(content))); want == 0 || got != (Tally{Records: want}) {
			t.Errorf("%s: want %d records, got %+v and %q", log.Name, want, got, problems)
		}
	}
}

func TestFoldersAreReadInNaturalOrder(t *testing.T) {
	dir, want := t.TempDir(), []string{"0_x", "2_x", "003_x", "10_x", "a", "a9", "a10"}
	for _, name := range want {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for log := range Files(dir) {
		got = append(got, filepath.Base(log.Name))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLongLogsOfAnyFormatNeedNoMoreThanTheBuffer(t *testing.T) {
	logs := formats(slices.Repeat([]string{one}, 2000)...)
	logs["CSV"] = csvHeader + strings.Repeat(csvRow, 2000)
	for _, name := range []string{"lookup-events", "Logs payload", "filter-log-events", "Logs export", "UTF-16", "CSV"} {
		r := Reader{Filter: event.Parser{}, Record: func(record.Raw) {}, Problem: func(err error) { t.Error(err) }}
		if tally := r.Read(name, strings.NewReader(logs[name])); tally.Records != 2000 || cap(r.buf) > 256<<10 {
			t.Errorf("%s: read %d records with a buffer of %d", name, tally.Records, cap(r.buf))
		}
	}
}
