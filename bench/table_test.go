//go:build linux

package bench

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"offtrail/internal/alert"
	"offtrail/internal/alert/outbox"
	"offtrail/internal/alert/publish"
	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/load"
	"offtrail/internal/model/config"
	"offtrail/internal/record"
	"offtrail/internal/source"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

func BenchmarkItemsRead(b *testing.B) {
	m, eng := metered(config.Default())
	var events []*event.Event
	for i := 0; len(events) < 4000; i += 200 {
		events = append(events, eventtest.Parse(numbered(i).JSON()))
	}
	m.during(func() { must(b, eng.Add(b.Context(), events)) })
	for name, q := range map[string]ledger.Query{"resource": {Resource: tt.RoleARN("r200")}, "actor": {Actors: []string{"p0"}}, "time": {Since: tt.At(600_000)}} {
		q.Newest, q.Limit = true, 101 // The CLI asks for one more than it shows.
		used := m.during(func() {
			found, err := ledger.Collect(eng.Store.Find(b.Context(), q))
			if must(b, err); len(found) != q.Limit {
				b.Fatalf("by %s: found %d", name, len(found))
			}
		})
		report(used.itemsRead <= 200, "DynamoDB by "+name+": 2 items read for each", "%.2f, in %d queries", float64(used.itemsRead)/100, used.calls)
	}
}

// path is the way from the queue to SNS, under the sample story's config.
type path struct {
	*meter
	eng       *engine.Engine
	publisher *publish.Publisher
	story     []string
}

func newPath(b *testing.B) (p path) {
	events := filepath.Join(testenv.Root(b), "events")
	cfg, err := config.Load(filepath.Join(events, "offtrail.yaml"))
	must(b, err)
	p.meter, p.eng = metered(cfg)
	p.publisher = &publish.Publisher{
		SNS: p.meter, Topics: []publish.Topic{publish.TextTopic("text"), {Word: alert.JSON}}, Store: p.eng.Store, Log: slog.New(slog.DiscardHandler), Now: time.Now,
	}
	p.story, err = filepath.Glob(filepath.Join(events, "story", "*.json"))
	must(b, err)
	return p
}

// take sends an event all the way, in a batch of its own.
func (p path) take(b *testing.B, sample string) {
	reader := source.Reader{
		Filter: event.Parser{},
		Record: func(raw record.Raw) {
			if e := (event.Parser{}).Parse(raw); e != nil {
				must(b, p.eng.Add(b.Context(), []*event.Event{e}))
			}
		},
		Problem: func(err error) { b.Fatal(err) },
	}
	reader.Read("event", strings.NewReader(sample))
	before := p.usage // The stream brings notify the alerts without a call.
	var pending []outbox.Alert
	must(b, ledger.Update(b.Context(), p.eng.Store, func(tx *ledger.Tx) {
		for _, a := range outbox.Pending.All(tx) {
			pending = append(pending, a)
		}
	}))
	p.usage = before
	for _, err := range p.publisher.Publish(b.Context(), pending) {
		b.Fatal(err)
	}
}

func read(b *testing.B, file string) string {
	content, err := os.ReadFile(file)
	must(b, err)
	return string(content)
}

func BenchmarkUsage(b *testing.B) {
	p := newPath(b)
	for i, file := range p.story {
		p.eng.Now = func() time.Time { return time.Now().Add(time.Duration(i) * time.Hour) } // So that none joins a digest.
		used := p.during(func() { p.take(b, read(b, file)) })
		figures := fmt.Sprintf("%d calls, %d read and %d write units, %d bytes kept, largest item %d",
			used.calls, total(used.reads), total(used.writes), used.bytes, used.largestWrite)
		if name := strings.TrimSuffix(filepath.Base(file), ".json"); strings.Contains(name, "console") {
			report(used.calls <= 6 && total(used.writes) <= 34, name+": 6 calls, 34 write units", "%s", figures)
		} else {
			note(name, "%s", figures)
		}
	}
}

// BenchmarkBusiestKeys takes a second's worth of the worst case: 500 console changes,
// each from another account and with an alert, but by one actor to clusters of one name.
func BenchmarkBusiestKeys(b *testing.B) {
	p := newPath(b)
	sample := read(b, p.story[len(p.story)-1])
	id := regexp.MustCompile(`"eventID":\s*"[^"]+"`)
	used := p.during(func() {
		for i := range 500 {
			other := strings.ReplaceAll(sample, tt.Account, fmt.Sprintf("%012d", i))
			p.take(b, id.ReplaceAllString(other, fmt.Sprintf(`"eventID":"%x"`, sha256.Sum224([]byte(other)))))
		}
	})
	for _, load := range []struct {
		kind  string
		byKey map[string]int
		limit int
	}{{"write", used.writes, 1000}, {"read", used.reads, 3000}} {
		// Keys that differ only after the last # are shards, or of a kind.
		busiest := map[string]int{}
		for key, n := range load.byKey {
			family := key[:max(strings.LastIndex(key, "#"), len(dynamo.NotePrefix))]
			if family == dynamo.NotePrefix {
				family = key
			}
			busiest[family] = max(busiest[family], n)
		}
		for _, family := range slices.Sorted(maps.Keys(busiest)) {
			if n := busiest[family]; n >= 50 {
				report(n <= load.limit, fmt.Sprintf("%s: %d %s units", family, load.limit, load.kind), "%d on its busiest key", n)
			}
		}
	}
}

// distant is a table that takes 10 ms to answer.
type distant struct{ aws.HTTPClient }

func (d distant) Do(request *http.Request) (*http.Response, error) {
	time.Sleep(10 * time.Millisecond)
	return d.HTTPClient.Do(request)
}

func BenchmarkImportIntoDynamoDB(b *testing.B) {
	adding := func(adder func(*engine.Engine) func(context.Context, []*event.Event) error) func() cost {
		return func() cost {
			table := ledgertest.Fake()
			table.HTTPClient = distant{table.HTTPClient}
			add := adder(&engine.Engine{Store: dynamo.New(table, "ledger"), Config: config.Default(), Now: time.Now})
			events := make([]*event.Event, 2000)
			for i := range events {
				events[i] = eventtest.Parse(numbered(i).JSON())
			}
			start := time.Now()
			for batch := range slices.Chunk(events, load.BatchSize) {
				must(b, add(b.Context(), batch))
			}
			return cost{wall: time.Since(start)}
		}
	}
	c := medians(min(*runs, 3),
		adding(func(e *engine.Engine) func(context.Context, []*event.Event) error { return e.Add }),
		adding(func(e *engine.Engine) func(context.Context, []*event.Event) error { return load.NewLanes(e).Add }))
	report(c[0].over(c[1]) >= 4, "import into DynamoDB: 4× one at a time", "%.1f× (%v for 2,000 changes)", c[0].over(c[1]), c[1].wall.Round(time.Millisecond))
}
