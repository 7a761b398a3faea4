package load

import (
	"slices"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/model/config"
	"offtrail/internal/source"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

func TestALogIsRememberedOnlyOnceItsRecordsAreStored(t *testing.T) {
	eng := &engine.Engine{Store: ledgertest.SQLite(t), Config: config.Default(), Now: time.Now}
	l := loading{late: NewBacklog(NewLanes(eng)), memory: &Memory{Store: eng.Store}}
	defer l.late.Close()
	logs := []source.Log{{Place: "/logs/new", Version: "1"}, {Place: "/logs/old", Version: "1"}}
	for i, second := range []int{9, 1} { // The second log's record is late, so it waits.
		record := tt.User("sam").Calls(logs[i].Place, second, "iam:TagRole", `{"roleName":"a"}`).JSON()
		if err := l.store(t.Context(), source.Batch[*event.Event]{Parsed: []*event.Event{eventtest.Parse(record)}, Done: logs[i : i+1]}); err != nil {
			t.Fatal(err)
		}
	}
	unread := func() (places []string) {
		next := &Memory{Store: eng.Store}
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
