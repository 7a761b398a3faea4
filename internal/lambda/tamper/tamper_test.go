package tamper_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/lambda/tamper"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/record"
	"offtrail/internal/rules/survey"
	"offtrail/internal/source"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

// table is one in memory, all of whose writes are watched.
type table struct {
	t     *testing.T
	next  aws.HTTPClient
	eng   *engine.Engine
	items map[[2]string]dynamo.Image
	// rewrites counts the writes to changes that were there already.
	rewrites int
}

func newTable(t *testing.T) *table {
	cfg := ledgertest.Fake()
	w := &table{t: t, next: cfg.HTTPClient, items: map[[2]string]dynamo.Image{}}
	cfg.HTTPClient = w
	w.eng = &engine.Engine{Store: dynamo.New(cfg, "ledger"), Now: func() time.Time { return tt.Start }, Live: true}
	var err error
	w.eng.Config, err = config.Load(filepath.Join(testenv.Root(t), "events", "offtrail.yaml"))
	w.must(err)
	return w
}

func (w *table) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *table) check(before, after dynamo.Image) *tamper.Harm {
	return tamper.Watch{Config: w.eng.Config, Basis: w.eng.Basis()}.Check(before, after, tt.Start)
}

func (w *table) Do(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	response, err := w.next.Do(request)
	var in ledgertest.Request
	if err != nil || response.StatusCode != http.StatusOK || json.Unmarshal(body, &in) != nil {
		return response, err
	}
	for _, action := range in.TransactItems {
		after := dynamo.Image{}
		for name := range action["Put"].Item {
			after[name] = action["Put"].Item.Text(name)
		}
		key := [2]string{after["pk"] + action["Delete"].Key.Text("pk"), after["sk"] + action["Delete"].Key.Text("sk")}
		if harm := w.check(w.items[key], after); harm != nil {
			w.t.Errorf("offtrail's own write is taken for tampering: %s", harm.Words)
		}
		if w.items[key]["record"] != "" {
			w.rewrites++
		}
		w.items[key] = after
	}
	return response, nil
}

// fill gives the table the samples, the latest first, so that much is revised.
func (w *table) fill(folder string) {
	var events []*event.Event
	parser := event.NewParser(w.eng.Config)
	for _, envelope := range []record.Envelope{{Cluster: "prod"}, {Cluster: "prod", Account: tt.Account, Region: tt.Region}} {
		for log, err := range source.Files(folder) {
			w.must(err)
			content, err := os.ReadFile(log.Name)
			w.must(err)
			reader := source.Reader{Filter: parser, Record: parser.AppendTo(&events), Envelope: envelope, Problem: func(error) {}}
			reader.Read(log.Name, bytes.NewReader(content))
		}
		slices.SortStableFunc(events, func(a, b *event.Event) int { return b.Facts.Time.Compare(a.Facts.Time) })
		for _, e := range events {
			w.must(w.eng.Add(w.t.Context(), []*event.Event{e}))
		}
		events = nil
	}
}

func TestOfftrailsOwnWritesAreNoTampering(t *testing.T) {
	for name, folder := range map[string]func(*testing.T) string{
		"samples":   func(t *testing.T) string { return filepath.Join(testenv.Root(t), "events") },
		"real logs": func(t *testing.T) string { return testenv.Shared(t, "corpus") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newTable(t)
			w.fill(folder(t))
			w.eng.Config = config.Default()
			_, err := w.eng.Rejudge(t.Context(), engine.RejudgeOptions{})
			if w.must(err); w.rewrites < 10 {
				t.Errorf("only %d changes were rewritten", w.rewrites)
			}
		})
	}
}

func TestWhatHidesEvidenceIsTold(t *testing.T) {
	w := newTable(t)
	session := tt.Role("admin", "dana", 0)
	for _, r := range []tt.Record{tt.User("dana").Assumes(session), session.Calls("c", 1, "iam:CreateGroup", `{"groupName":"g"}`)} {
		w.must(w.eng.Add(t.Context(), []*event.Event{eventtest.Parse(r.JSON())}))
	}
	w.must(w.eng.AddListings(t.Context(), []survey.Listing{{
		Scope: "arn:aws:iam::" + tt.Account + ":group/", Account: tt.Account, Time: tt.At(9000), Items: map[string]string{"arn:aws:iam::" + tt.Account + ":group/h": `{}`},
	}}))
	_, err := w.eng.Decide(t.Context(), "sam", engine.Request{Ack: &engine.Acknowledgement{Changes: []string{"c"}, Review: change.Review{Reason: "fine"}}})
	w.must(err)
	item := func(prefix string) dynamo.Image {
		for key, image := range w.items {
			if strings.HasPrefix(key[0]+" "+key[1], prefix) && key[1] != "#" || key[1] == "#" && strings.HasPrefix(key[0], prefix) && !strings.Contains(prefix, "scans") {
				return image
			}
		}
		t.Fatalf("there is no %s", prefix)
		return nil
	}

	set := func(name, value string) func(dynamo.Image) { return func(im dynamo.Image) { im[name] = value } }
	replace := func(pairs ...string) func(dynamo.Image) {
		return func(im dynamo.Image) {
			for name := range im {
				if name != "record" {
					im[name] = strings.NewReplacer(pairs...).Replace(im[name])
				}
			}
		}
	}
	remove := func(im dynamo.Image) { clear(im) }
	const stored, earlier = "change#c c", `"earlier_verdicts":[{"origin":"manual"}],"lineage"`
	for _, c := range []struct {
		item string
		edit func(dynamo.Image)
		want string
	}{
		{stored, remove, "deleted: c"},
		{stored, set("record", "{}"), "its record was altered"},
		{stored, set("expires", "99"), "set to expire"},
		{stored, set("stamp", item(stored)["stamp"]), "edited by hand"},
		{stored, set("doc", "{"), "unreadable"},
		{stored, set("gsi5pk", ""), "index keys"},
		{stored, set("gsi1sk", "0"), "index keys"},
		{stored, replace(`"alert":true`, `"silent":true,"alert":true`), "its silence"},
		{stored, replace(`"succeeded"`, `"denied"`), "its outcome"},
		{stored, replace(`"account":"`+tt.Account, `"account":"9`), "its account"},
		{stored, replace("group/g", "group/x"), "its resource"},
		{stored, replace("2026-", "2016-", "20261", "20161"), "its time"},
		{stored, replace(`"manual"`, `"service"`), "earlier one not kept"},
		{stored, replace(`"manual"`, `"service"`, `"lineage"`, earlier), "its verdict no longer follows"},
		{"note#traced", remove, "deleted: the record of a session"},
		{"note#traced", set("doc", "{}"), "altered: the record of a session"},
		{"note#traced", set("stamp", "0"), "deleted: the record of a session"},
		{"note#scans", remove, "deleted: a scan"},
		{"note#seen", set("expires", "99"), "set to expire: a resource"},
		{"note#resolved", remove, "deleted: the decisions"},
		{"note#covered", remove, "deleted: the days"},
	} {
		after := maps.Clone(item(c.item))
		after["stamp"] = "7"
		c.edit(after)
		if harm := w.check(item(c.item), after); harm == nil || !strings.Contains(harm.Words, c.want) {
			t.Errorf("%s: got %+v, want %q", c.item, harm, c.want)
		}
	}

	expired := maps.Clone(item("note#traced"))
	expired["expires"] = fmt.Sprint(tt.Start.Unix() - 1)
	if harm := w.check(expired, nil); harm != nil {
		t.Errorf("a session that was let go gives %+v", harm)
	}
}
