package engine

import (
	"context"
	"errors"
	"maps"
	"math"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/exception"
	"offtrail/internal/engine/history"
	"offtrail/internal/engine/trace"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// run is one piece of work, which may take many transactions.
type run struct {
	*Engine
	cause work.Cause
	basis ledger.Basis
	// dry commits nothing. Its updates are observed all the same.
	dry bool
	// tasks has the names of those that its commits have left.
	tasks map[string]bool
}

func (e *Engine) newRun(why work.Cause) *run {
	return &run{Engine: e, cause: why, basis: e.Basis(), tasks: map[string]bool{}}
}

// transaction is one attempt to commit some work.
type transaction struct {
	*run
	tx         *ledger.Tx
	now        time.Time
	tracer     *trace.Tracer
	exceptions *exception.Book

	agenda *work.Agenda
	// taken counts the things, of those that it was offered, that it has put on its agenda.
	taken int
	// done counts the jobs that have been done, which may not pass limit.
	done, limit int

	// arrivals has, by id, the records that are yet to be stored.
	arrivals  map[string]*event.Event
	parsed    map[string]*event.Event
	histories map[string]*history.History
	// asked has the subjects whose notes keysOf has listed.
	asked map[string]bool

	updates, repeats []Update
}

const unlimited = math.MaxInt

// transact commits the jobs that seed queues, and those that follow from them, as
// far as they fit. It leaves a task for the rest, so no work is ever lost or begun afresh.
func (r *run) transact(ctx context.Context, seed func(*transaction)) (*transaction, error) {
	for limit := unlimited; ; {
		t, err := r.commit(ctx, limit, seed)
		if !errors.Is(err, ledger.ErrTooLarge) || t.done <= 1 {
			return t, err
		}
		limit = t.done / 2
	}
}

// commit returns its last attempt, even with an error.
func (r *run) commit(ctx context.Context, limit int, seed func(*transaction)) (*transaction, error) {
	transact := ledger.Apply[*transaction]
	if r.dry {
		transact = ledger.View[*transaction]
	}
	t, err := transact(ctx, r.Store, func(tx *ledger.Tx) *transaction {
		t := r.begin(tx, limit)
		seed(t)
		t.work()
		return t
	})
	if err != nil {
		return t, err
	}
	if !r.dry {
		maps.Copy(r.tasks, t.agenda.Left)
	}
	if r.Observe != nil {
		for _, update := range append(merged(t.updates), t.repeats...) {
			if update, shows := update.shown(); shows {
				r.Observe(update)
			}
		}
	}
	return t, nil
}

func (r *run) begin(tx *ledger.Tx, limit int) *transaction {
	t := &transaction{
		run: r, tx: tx, now: r.Now().UTC(), agenda: work.NewAgenda(tx, r.cause), exceptions: exception.Open(tx), limit: limit,
		arrivals: map[string]*event.Event{}, parsed: map[string]*event.Event{}, histories: map[string]*history.History{}, asked: map[string]bool{},
	}
	t.tracer = trace.New(t.agenda, r.Config, t.now)
	return t
}

// merged makes one update of those of each change, since only the last was committed.
func merged(updates []Update) (all []Update) {
	at := make(map[string]int, len(updates))
	for _, u := range updates {
		if i, seen := at[u.New.ID]; seen {
			all[i].New = u.New
		} else {
			at[u.New.ID], all = len(all), append(all, u)
		}
	}
	return all
}

// spareItems is what a transaction keeps free for one more job.
const spareItems = 15

func (t *transaction) hasRoom() bool { return t.dry || t.tx.Size()+spareItems <= t.Store.Capacity() }

// work does the agenda's jobs, oldest first.
func (t *transaction) work() {
	for t.agenda.Len() > 0 && t.tx.Err() == nil && (t.done == 0 || t.done < t.limit && t.hasRoom()) {
		t.do(t.agenda.Next())
		t.done++
	}
	var left []work.Job
	for t.agenda.Len() > 0 {
		j := t.agenda.Next()
		if j.Kind != work.Judging || t.arrivals[j.Change()] == nil {
			left = append(left, j)
		}
	}
	t.agenda.LeaveOver(left)
}

func (t *transaction) do(j work.Job) {
	switch j.Kind {
	case work.Judging:
		t.judge(j.Change())
	case work.Extending:
		t.extend(j)
	case work.Settling:
		t.settle(j)
	case work.Recalling:
		t.recall(j)
	case work.Marking:
		t.markDecided(j)
	}
}

// pushSettle queues the settling of a change's moment in a history.
func (t *transaction) pushSettle(c *change.Change, subject string) {
	t.agenda.Push(work.Settle(history.Instant(c.Time), subject))
}

// history returns a subject's, which is the same for the whole transaction.
func (t *transaction) history(subject string) *history.History {
	if t.histories[subject] == nil {
		t.histories[subject] = history.Open(t.tx, subject)
	}
	return t.histories[subject]
}

// eventOf returns a stored record, read again. It is nil if this release does not watch the call.
func (t *transaction) eventOf(entry *ledger.Entry) *event.Event {
	ev, known := t.parsed[entry.Change.ID]
	if !known {
		ev = event.FromEntry(entry)
		t.parsed[entry.Change.ID] = ev
	}
	return ev
}
