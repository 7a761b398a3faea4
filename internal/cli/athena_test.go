package cli_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
	"offtrail/internal/source"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

func TestWhatAthenaUnloadsGivesTheLedgerOfTheWholeTrail(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Trino")
	}
	trino := testenv.StartTrino(t)

	for name, folder := range map[string]func(*testing.T) string{
		"samples": func(t *testing.T) string { return filepath.Join(testenv.Root(t), "events") },
		"real":    func(t *testing.T) string { return testenv.Shared(t, "corpus/cloudtrail") },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.write("offtrail.yaml", `watch: [{action: "rds:Delete*", severity: high}]`)
			d.deliver(callsIn(t, folder(t)))
			unload := regexp.MustCompile(`(?s)\nUNLOAD \((.*)\)\nTO '`).FindStringSubmatch(d.run("rules --output athena"))
			// Only Athena has UNLOAD. A table in its format holds the same files.
			trino.Run(t, fmt.Sprintf("CREATE TABLE offtrail_trail (line varchar) WITH (format = 'TEXTFILE', external_location = 'file://%s/trail')", d.dir))
			trino.Run(t, fmt.Sprintf("CREATE TABLE %s WITH (format = 'JSON', external_location = 'file://%s/unloaded') AS %s", name+"_out", d.dir, unload[1]))
			trino.Run(t, "DROP TABLE offtrail_trail")

			whole, unloaded := d.run("ingest trail --ledger whole.db"), d.run("ingest unloaded --ledger unloaded.db")
			count := func(tally string) (n int) {
				_, _ = fmt.Sscanf(tally[strings.LastIndex(tally, "Read "):], "Read %d", &n)
				return n
			}
			if count(unloaded) == 0 || count(unloaded) > count(whole)/2 {
				t.Errorf("it unloaded %d of %d records", count(unloaded), count(whole))
			}
			for _, question := range []string{"changes --output jsonl", "drift --all --output jsonl"} {
				if diff := cmp.Diff(d.run(question+" --ledger whole.db"), d.run(question+" --ledger unloaded.db")); diff != "" {
					t.Errorf("%s: %.3000s", question, diff)
				}
			}
			coverage := func(ledger string) []string {
				return regexp.MustCompile(`(?m)^\{"offtrail_export":"coverage".*`).FindAllString(d.run("export --ledger "+ledger), -1)
			}
			if diff := cmp.Diff(coverage("whole.db"), coverage("unloaded.db")); diff != "" || len(coverage("whole.db")) == 0 {
				t.Errorf("coverage: %s", diff)
			}
		})
	}
}

// everyCall takes all of CloudTrail's records.
type everyCall struct{}

func (everyCall) WantsCall(string, string, laxjson.Value) bool { return true }
func (everyCall) WantsVerb(string) bool                        { return false }

// callsIn returns the whole records in a folder, with a call that only the config watches and some days of nothing but reads.
func callsIn(t *testing.T, folder string) []string {
	calls := []string{tt.User("sam").Calls("watched", 0, "rds:DeleteDBInstance", `{"dBInstanceIdentifier":"orders"}`).JSON()}
	for n := range 100 {
		read := tt.User("sam").Calls(fmt.Sprint("read-", n), 3600*n, "iam:GetRole", `{"roleName":"a"}`)
		read.ReadOnly = true
		calls = append(calls, read.JSON())
	}
	seen := map[string]bool{}
	reader := source.Reader{Filter: everyCall{}, Problem: func(error) {}, Record: func(raw record.Raw) {
		call := gjson.Parse(raw.JSON)
		if id := call.Get("eventID").Str; id != "" && !seen[id] && call.Get("eventTime").Exists() && !call.Get(record.PartialMember).Exists() {
			calls, seen[id] = append(calls, call.Get("@ugly").Raw), true
		}
	}}
	for log, err := range source.Files(folder) {
		content, readErr := os.ReadFile(log.Name)
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		reader.Read(log.Name, bytes.NewReader(content))
	}
	return calls
}

// deliver files records in the folder trail as CloudTrail would.
func (d desk) deliver(calls []string) {
	files := fstest.MapFS{}
	for batch := range slices.Chunk(calls, 50) {
		var zipped bytes.Buffer
		zip := gzip.NewWriter(&zipped)
		fmt.Fprintf(zip, `{"Records":[%s]}`, strings.Join(batch, ","))
		_ = zip.Close()
		files[fmt.Sprintf("trail/AWSLogs/%s/CloudTrail/%s/2026/12/01/%d.json.gz", tt.Account, tt.Region, len(files))] = &fstest.MapFile{Data: zipped.Bytes()}
	}
	if err := os.CopyFS(d.dir, files); err != nil {
		d.t.Fatal(err)
	}
}
