package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"offtrail/internal/engine/event"
	"offtrail/internal/record"
	"offtrail/internal/source/parquet"
	tt "offtrail/internal/testkit/trailtest"
)

func sample(id string) tt.Record {
	return tt.User("sam").Calls(id, 0, "iam:CreateUser", `{"userName":"a\"]}\\"}`)
}

var one, two, three = sample("1").JSON(), sample("2").JSON(), sample("3").JSON()

func read(log io.Reader) (events []*event.Event, problems []string, tally Tally) {
	r := Reader{
		Filter: event.Parser{}, Record: event.Parser{}.AppendTo(&events), Parquet: parquet.Rows,
		Problem: func(err error) { problems = append(problems, err.Error()) },
	}
	tally = r.Read("log", log)
	return events, problems, tally
}

func zipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return b.String()
}

func indented(s string) string {
	var b bytes.Buffer
	_ = json.Indent(&b, []byte(s), "", "  ")
	return b.String()
}

func TestDamageCostsOnlyItsRecord(t *testing.T) {
	huge := tt.User("sam").Calls("h", 0, "iam:CreateUser", `"`+strings.Repeat("x", maxRecord)+`"`).JSON()
	deep := tt.User("sam").Calls("d", 0, "iam:CreateUser", strings.Repeat("[", maxDepth)+strings.Repeat("]", maxDepth)).JSON()
	broken := strings.Replace(two, `"eventTime":`, `"eventTime"`, 1)
	whole := zipped(one + "\n" + three + "\n")
	for name, tc := range map[string]struct{ log, problem string }{
		"bad line":        {one + "\n" + broken + "\n" + three, "log: line 2: this is not valid JSON"},
		"cut in a string": {one + "\n" + two[:40] + "\n" + three, "log: line 2: this is not valid JSON"},
		"cut at a colon":  {one + "\n" + `{"eventVersion":` + "\n" + three + "\n", "log: line 2: this is cut short"},
		"prose":           {one + "\nsecret words\n" + three, "log: line 2: this is not valid JSON"},
		"in a list":       {`{"Records":[` + one + "," + broken + "," + three + "]}", "log: line 1, record 2: this is not valid JSON"},
		"indented":        {strings.Replace(indented("["+one+","+two+","+three+"]"), `"2"`, `"2`, 1), "record 2: this is not valid JSON"},
		"cut list":        {`{"Records":[` + one + "," + three + "," + two[:90], "log: line 1, record 3: this is cut short"},
		"unclosed list":   {`{"Records":[` + one + "," + three + "]", "this is cut short"},
		"cut gzip":        {whole[:len(whole)-4], "cannot read on from here"},
		"nameless":        {one + "\n" + `{"eventSource":"iam.amazonaws.com"}` + "\n" + three, "log: line 2: this record has no"},
		"too large":       {"[" + one + "," + huge + "," + three + "]", "record 2: a record over 4 MiB"},
		"too deep":        {one + "\n" + deep + "\n" + three, "line 2: a record nested deeper than 200"},
	} {
		events, problems, _ := read(iotest.HalfReader(strings.NewReader(tc.log)))
		if len(events) != 2 || len(problems) != 1 || !strings.Contains(problems[0], tc.problem) || strings.Contains(problems[0], "secret") {
			t.Errorf("%s: got %d events and %q", name, len(events), problems)
		}
	}
}

func TestALongLogNeedsNoMoreThanTheBuffer(t *testing.T) {
	const records = 5000
	count := 0
	r := Reader{Filter: event.Parser{}, Record: func(record.Raw) { count++ }, Problem: func(err error) { t.Error(err) }}
	r.Read("log", strings.NewReader(`{"Records":[`+strings.Repeat(one+",", records-1)+one+"]}"))
	if count != records || cap(r.buf) > 256<<10 {
		t.Errorf("read %d records with a buffer of %d", count, cap(r.buf))
	}
}

func TestAPreludeGivesOnlyItsSessions(t *testing.T) {
	content := one + tt.User("sam").Assumes(tt.Role("admin", "sam", 0)).JSON() + auditEvent
	prelude := Log{Prelude: true, Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }}
	var got Batch[*event.Event]
	pump := Pump[*event.Event]{Parser: event.Parser{}, BatchSize: 10, Problem: func(err error) { t.Error(err) }, Finished: func(Log, Tally) {}}
	pump.Store = func(_ context.Context, batch Batch[*event.Event]) error {
		got = batch
		return nil
	}
	err := pump.Run(t.Context(), func(yield func(Log, error) bool) { yield(prelude, nil) })
	if err != nil || len(got.Parsed) != 1 || got.Parsed[0].Grant == nil || len(got.Seen) > 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}
