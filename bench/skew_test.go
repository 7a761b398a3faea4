//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
)

// These lean on one part of the engine at a time.

const skewConfig = `pipelines: [{name: infra, principal: "arn:aws:iam::111122223333:role/deploy"}]`

// counted is a live engine whose reads are counted.
type counted struct {
	*engine.Engine
	*ledgertest.Counted
	b *testing.B
}

func newCounted(b *testing.B, store ledger.Store) counted {
	cfg, err := config.Parse([]byte(skewConfig))
	must(b, err)
	c := counted{Counted: &ledgertest.Counted{Store: store}, b: b}
	c.Engine = &engine.Engine{Store: c.Counted, Config: cfg, Now: time.Now, Live: true}
	return c
}

// add returns the items that adding events read.
func (c counted) add(events ...*event.Event) int {
	return c.During(func() { must(c.b, c.Add(c.b.Context(), events)) })
}

func BenchmarkLateRecords(b *testing.B) {
	const count = 20_000
	events, c := skewEvents("hot", count+2), newCounted(b, ledgertest.SQLite(b))
	c.add(slices.Concat(events[1:count-2], events[count-1:count])...)
	late := func(name string, e *event.Event) {
		read := c.add(e)
		report(read <= 100, name+": 100 items read", "%d, in a history of %d", read, count)
	}
	late("a record a minute late", events[count-2])
	late("the oldest record, last", events[0])
	c.add(eventtest.Parse(strings.Replace(events[count+1].Record, `"2026-`, `"2036-`, 1)))
	late("a record after a future-dated one", events[count])

	operations, c := skewEvents("stacks", 2000), newCounted(b, ledgertest.SQLite(b))
	last := len(operations) - 1
	c.add(operations[:last]...)
	read := c.add(operations[last])
	report(read <= 100, "a change after 2,000 stack operations", "%d items read", read)
}

func BenchmarkHandlersOnOneRole(b *testing.B) {
	events := skewEvents("busy", 1000)
	with := func(handlers int) int {
		c, queue := newCounted(b, dynamo.New(ledgertest.Fake(), "ledger")), make(chan []*event.Event, len(events))
		for batch := range slices.Chunk(events, 10) {
			queue <- batch
		}
		close(queue)
		return c.During(func() {
			var all sync.WaitGroup
			for range handlers {
				all.Go(func() {
					for batch := range queue {
						for c.Add(b.Context(), batch) != nil { //nolint:revive // SQS would deliver it again.
						}
					}
				})
			}
			all.Wait()
		})
	}
	one, five := with(1), with(5)
	report(five <= 20*one, "five handlers on one role: 20× the reads of one", "%.1f×: %d items beside %d", float64(five)/float64(one), five, one)
}

func BenchmarkBorrowedSession(b *testing.B) {
	const count = 10_000
	events, c := skewEvents("borrowed", count), newCounted(b, ledgertest.SQLite(b))
	c.add(events[:count]...)
	read := c.add(events[count])
	alerting, err := ledger.Collect(c.Find(b.Context(), ledger.Query{Origins: []change.Origin{change.Manual}, Alerting: true}))
	must(b, err)
	report(len(alerting) == count, "a borrowed session: every change alerts", "%d of %d, reading %.1f items for each", len(alerting), count, float64(read)/count)
}

func BenchmarkTenfoldSkew(b *testing.B) {
	binary, dir := build(b, "offtrail/cmd/offtrail"), b.TempDir()
	must(b, os.WriteFile(filepath.Join(dir, config.DefaultPath), []byte(skewConfig), 0o600))
	cpu := func(shape string, count int, order string) time.Duration {
		name := fmt.Sprint(shape, count, order)
		must(b, os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(skew(shape, count, order), "\n")), 0o600))
		cmd := exec.CommandContext(b.Context(), binary, "ingest", name, "--ledger", name+".db")
		cmd.Dir = dir
		run(b, cmd)
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	for _, shape := range []string{"hot", "busy", "borrowed", "stacks", "spread"} {
		for _, order := range []string{"forward", "reversed", "shuffled"} {
			few, many := cpu(shape, 3000, order), cpu(shape, 30_000, order)
			ratio := many.Seconds() / few.Seconds()
			report(ratio <= 15, shape+", "+order+": tenfold in 15× the CPU", "%.1f×: %.2f s beside %.2f s", ratio, many.Seconds(), few.Seconds())
		}
	}
}

// skew returns a trail of one of the shapes, in an order.
func skew(shape string, count int, order string) (records []string) {
	for _, r := range shapes[shape](count) {
		records = append(records, r.JSON())
	}
	switch order {
	case "reversed":
		slices.Reverse(records)
	case "shuffled":
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(records), reflect.Swapper(records))
	}
	return records
}

func skewEvents(shape string, count int) (events []*event.Event) {
	for _, record := range skew(shape, count, "forward") {
		events = append(events, eventtest.Parse(record))
	}
	return events
}
