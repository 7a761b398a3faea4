package cli

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"offtrail/internal/cli/readlogs"
	"offtrail/internal/engine"
	"offtrail/internal/engine/backlog"
	"offtrail/internal/engine/event"
	"offtrail/internal/model/config"
	"offtrail/internal/source"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

func TestALogIsRememberedOnlyOnceItsRecordsAreStored(t *testing.T) {
	eng := &engine.Engine{Store: ledgertest.SQLite(t), Config: config.Default(), Now: time.Now}
	l := loading{late: backlog.New(eng.Loader()), memory: &readlogs.Memory{Store: eng.Store}}
	defer l.late.Close()
	logs := []source.Log{{Place: "/logs/new", Version: "1"}, {Place: "/logs/old", Version: "1"}}
	for i, second := range []int{9, 1} { // The second log's record is late, so it waits.
		record := tt.User("sam").Calls(logs[i].Place, second, "iam:TagRole", `{"roleName":"a"}`).JSON()
		if err := l.store(t.Context(), source.Batch[*event.Event]{Parsed: []*event.Event{eventtest.Parse(record)}, Done: logs[i : i+1]}); err != nil {
			t.Fatal(err)
		}
	}
	unread := func() (places []string) {
		next := &readlogs.Memory{Store: eng.Store}
		all := func(yield func(source.Log, error) bool) { _ = yield(logs[0], nil) && yield(logs[1], nil) }
		for log := range next.Unread(t.Context(), all) {
			places = append(places, log.Place)
		}
		return places
	}
	if got := unread(); !slices.Equal(got, []string{"/logs/old"}) {
		t.Errorf("after a kill, a run would read %q", got)
	}
	if err := l.flush(t.Context()); err != nil || unread() != nil {
		t.Errorf("after the end, a run would read %q: %v", unread(), err)
	}
}

func TestAnIDSetHasWhatWasAdded(t *testing.T) {
	var ids idSet
	for i := range 2*runLength + 10 {
		ids.add(strconv.Itoa(i))
	}
	for id, want := range map[int]bool{0: true, runLength: true, 2*runLength + 9: true, 2*runLength + 10: false} {
		if ids.has(strconv.Itoa(id)) != want {
			t.Errorf("has(%d) is not %t", id, want)
		}
	}
}
