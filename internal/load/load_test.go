package load

import (
	"slices"
	"strings"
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
	for range l.memory.Unread(t.Context(), all(logs)) { //nolint:revive // The memory must have given them out.
	}
	for i, second := range []int{9, 1} { // The second log's record is late, so it waits.
		record := tt.User("sam").Calls(logs[i].Place, second, "iam:TagRole", `{"roleName":"a"}`).JSON()
		if err := l.store(t.Context(), source.Batch[*event.Event]{Parsed: []*event.Event{eventtest.Parse(record)}, Done: logs[i : i+1]}); err != nil {
			t.Fatal(err)
		}
	}
	unread := func() (places []string) {
		next := &Memory{Store: eng.Store}

		for log := range next.Unread(t.Context(), all(logs)) {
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

func all(logs []source.Log) source.Logs {
	return func(yield func(source.Log, error) bool) {
		for _, log := range logs {
			if !yield(log, nil) {
				return
			}
		}
	}
}

func TestADayIsOneMarkAndALateLogIsStillFound(t *testing.T) {
	store := &ledgertest.Counted{Store: ledgertest.SQLite(t)}
	var day []source.Log
	for _, step := range []struct {
		why, name   string
		minute      int
		fails, want string
	}{
		{"the first", "b", 5, "", "b"},
		{"one that is delivered later", "c", 10, "", "c"},
		{"nothing new", "", 0, "", ""},
		{"one that cannot be read", "d", 15, "d", "d"},
		{"that again", "", 0, "", "d"},
		{"one that turns up among the earlier", "a", 7, "", "abcd"},
		{"nothing new since", "", 0, "", ""},
	} {
		if step.name != "" {
			day = append(day, source.Log{Place: step.name, Version: "1", Series: "s3://trail/day", Added: tt.At(60 * step.minute)})
			slices.SortFunc(day, func(a, b source.Log) int { return strings.Compare(a.Place, b.Place) })
		}
		memory, got := &Memory{Store: store}, ""
		notes := store.During(func() {
			for log := range memory.Unread(t.Context(), all(day)) {
				if got += log.Place; log.Place != step.fails {
					memory.Add([]source.Log{log})
				}
			}
		})
		if err := memory.Save(t.Context()); err != nil || got != step.want || notes > 1 || memory.Skipped() != len(day)-len(got) {
			t.Errorf("%s: read %q by %d notes, want %q: %v", step.why, got, notes, step.want, err)
		}
	}
}
