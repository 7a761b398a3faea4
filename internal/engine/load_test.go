package engine_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/load"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

// throttled is a store that refuses commits while too many transactions are under way.
type throttled struct {
	ledger.Store
	allowed int

	mu            sync.Mutex
	running, most int
}

func (s *throttled) Commit(ctx context.Context, b ledger.Batch) error {
	s.mu.Lock()
	s.running++
	s.most = max(s.most, s.running)
	refused := s.running > s.allowed
	s.mu.Unlock()
	time.Sleep(2 * time.Millisecond) // So that commits overlap, as calls to a table do.
	err := ledger.ErrConflict
	if !refused {
		err = s.Store.Commit(ctx, b)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	return err
}

func TestLanesGiveTheSameLedgerAsOneTransactionAtATime(t *testing.T) {
	session := tt.Role("deploy", "run", 0)
	events := func() []*event.Event {
		all := []*event.Event{eventtest.Parse(tt.User("sam").Assumes(session).JSON())}
		for i := range 200 {
			params := fmt.Sprintf(`{"roleName":"r%d","description":"%d"}`, i%40, i)
			all = append(all, eventtest.Parse(session.Calls(fmt.Sprint("c", i), i+1, "iam:UpdateRole", params).JSON()))
		}
		return all
	}
	changesIn := func(store ledger.Store) change.Value {
		eng := &engine.Engine{Store: store, Config: config.Default(), Now: func() time.Time { return tt.At(1000) }}
		var added atomic.Int64
		eng.Observe = func(u engine.Update) {
			if u.Old == nil {
				added.Add(1)
			}
		}
		err := errors.Join(load.NewLanes(eng).Add(t.Context(), events()), eng.Settle(t.Context()))
		changes, findErr := ledger.Collect(store.Find(t.Context(), ledger.Query{}))
		if err != nil || findErr != nil || len(changes) != 200 || added.Load() != 200 {
			t.Fatalf("%d changes, %d told of: %v, %v", len(changes), added.Load(), err, findErr)
		}
		return change.ValueOf(changes)
	}
	table := &throttled{Store: dynamo.New(ledgertest.Fake(), "ledger"), allowed: 3}
	if changesIn(table) != changesIn(ledgertest.SQLite(t)) || table.most < 2 {
		t.Errorf("the ledgers differ, or %d commits ran at once", table.most)
	}
}

// conflicted is a store that counts the commits that meet another.
type conflicted struct {
	ledger.Store
	conflicts atomic.Int64
}

func (s *conflicted) Commit(ctx context.Context, b ledger.Batch) error {
	time.Sleep(2 * time.Millisecond) // So that commits overlap.
	err := s.Store.Commit(ctx, b)
	if errors.Is(err, ledger.ErrConflict) {
		s.conflicts.Add(1)
	}
	return err
}

func TestLanesOfUnrelatedChangesDoNotMeetInANewLedger(t *testing.T) {
	var events []*event.Event
	for i := range 200 {
		params := fmt.Sprintf(`{"roleName":"r%d","description":"new"}`, i)
		events = append(events, eventtest.Parse(tt.User("sam").Calls(fmt.Sprint("c", i), i, "iam:UpdateRole", params).JSON()))
	}
	table := &conflicted{Store: dynamo.New(ledgertest.Fake(), "ledger")}
	eng := &engine.Engine{Store: table, Config: config.Default(), Now: time.Now}
	if err := load.NewLanes(eng).Add(t.Context(), events); err != nil || table.conflicts.Load() > 0 {
		t.Errorf("%d commits were wasted: %v", table.conflicts.Load(), err)
	}
}
