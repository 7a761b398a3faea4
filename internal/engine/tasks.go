package engine

import (
	"context"
	"maps"
	"slices"

	"offtrail/internal/engine/history"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// Settle does the work that imports and interrupted runs have left. After it,
// every conclusion follows from all the records and scans in the ledger.
func (e *Engine) Settle(ctx context.Context) error {
	if err := e.finishStored(ctx, scans.AllUnjudged); err != nil {
		return err
	}
	return e.settle(ctx, func(work.Task) bool { return true })
}

func (e *Engine) settle(ctx context.Context, wanted func(work.Task) bool) error {
	tasks, err := work.Tasks.LoadAll(ctx, e.Store)
	if err != nil {
		return err
	}
	r := e.newRun(work.LaterRecord)
	for name, left := range tasks {
		if wanted(left) {
			r.tasks[name] = true
		}
	}
	return r.finishTasks(ctx)
}

// unsettled reports whether any revision is unfinished, so that some conclusions may be out of date.
func unsettled(tx *ledger.Tx) bool {
	for range work.Tasks.All(tx) {
		return true
	}
	return len(scans.AllUnjudged(tx)) > 0
}

// finishTasks works through the run's tasks, and through those that they leave in turn.
func (r *run) finishTasks(ctx context.Context) error {
	for len(r.tasks) > 0 {
		round := slices.Sorted(maps.Keys(r.tasks))
		clear(r.tasks)
		for len(round) > 0 {
			t, err := r.transact(ctx, func(t *transaction) { t.takeTasks(round) })
			if err != nil {
				return err
			}
			round = round[t.taken:]
		}
	}
	return nil
}

// takeTasks queues a batch of jobs from the first of some tasks.
func (t *transaction) takeTasks(names []string) {
	size := min(t.Store.BatchSize(), t.limit)
	names = names[:min(len(names), size)]
	for _, name := range names {
		t.tx.Expect(work.Tasks.Key(name).Address)
	}
	var ids []string
	var settling []work.Job
	for ; t.taken < len(names) && t.agenda.Len() < size; t.taken++ {
		for _, j := range t.agenda.Take(names[t.taken], size-t.agenda.Len()) {
			t.agenda.Push(j)
			if j.Kind == work.Judging && len(ids) < size {
				ids = append(ids, j.Change())
			}
			if j.Kind == work.Settling {
				t.tx.Expect(history.Address(j.History))
				settling = append(settling, j)
			}
		}
	}
	t.prefetchStored(ids)
	for _, j := range settling {
		at, _ := change.ParsePosition(j.Position)
		t.history(j.History).ExpectMoment(at)
	}
}
