package engine

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"time"

	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
)

// A pass over the ledger leaves a bookmark after each page. Pages grow, since
// the more of a resource's changes one holds, the less often its history is read.
const (
	firstPage = 1000
	// pageBatches is how many of the store's batches make the largest page.
	pageBatches = 128
)

// judgeAll judges again the changes that a query selects, a page at a time and the oldest
// page first. It tells pageDone how many each held, and the time from which to go on.
func (r *run) judgeAll(ctx context.Context, q ledger.Query, pageDone func(judged int, next time.Time) error) error {
	q.Silent = true
	for size := firstPage; ; size = min(2*size, max(firstPage, pageBatches*r.Store.BatchSize())) {
		p, err := r.page(ctx, q, size)
		if err != nil || len(p.changes) == 0 {
			return err
		}
		if err := r.judgePage(ctx, p.inOrder(r.cause != work.Upgrade)); err != nil {
			return err
		}
		q.Since = p.last.Add(time.Microsecond)
		if pageDone == nil {
			continue
		}
		if err := pageDone(p.shown, q.Since); err != nil {
			return err
		}
	}
}

// page is some changes that follow one another.
type page struct {
	changes []listed
	last    time.Time
	// shown counts those that are not a scan's silent sightings.
	shown int
}

type listed struct {
	position string
	subject  uint32 // a hash
}

// page returns a query's first changes. It never ends between two of one time.
func (r *run) page(ctx context.Context, q ledger.Query, size int) (p page, err error) {
	for c, err := range r.Store.Find(ctx, q) {
		if err != nil {
			return p, err
		}
		if len(p.changes) >= size && !c.Time.Equal(p.last) {
			break
		}
		p.changes, p.last = append(p.changes, listed{c.Position(), crc32.ChecksumIEEE([]byte(c.Subject()))}), c.Time
		if !c.Silent {
			p.shown++
		}
	}
	return p, nil
}

// inOrder returns the page's positions by time or, with gather, with each busy resource's together at the end.
func (p page) inOrder(gather bool) []string {
	const busy = 16
	counts := map[uint32]int{}
	for _, c := range p.changes {
		counts[c.subject]++
	}
	for i, c := range p.changes {
		if !gather || counts[c.subject] < busy {
			p.changes[i].subject = 0
		}
	}
	slices.SortFunc(p.changes, func(a, b listed) int {
		return cmp.Or(cmp.Compare(a.subject, b.subject), cmp.Compare(a.position, b.position))
	})
	positions := make([]string, len(p.changes))
	for i, c := range p.changes {
		positions[i] = c.position
	}
	return positions
}

func (r *run) judgePage(ctx context.Context, positions []string) error {
	for len(positions) > 0 {
		t, err := r.transact(ctx, func(t *transaction) { t.pushStored(positions) })
		if err != nil {
			return err
		}
		if err := r.finishTasks(ctx); err != nil {
			return err
		}
		positions = positions[t.taken:]
	}
	return nil
}

// pushStored queues the first of some stored changes to be judged again.
func (t *transaction) pushStored(positions []string) {
	t.taken = min(len(positions), t.Store.BatchSize(), t.limit)
	var jobs []work.Job
	for _, position := range positions[:t.taken] {
		jobs = append(jobs, work.Judge(position))
		t.tx.ExpectEntries(jobs[len(jobs)-1].Change())
	}
	var due []string
	for _, j := range jobs {
		entry := t.tx.Entry(j.Change())
		// An upgrade that was cut short need not do again what it has done.
		if entry == nil || t.cause == work.Upgrade && entry.Context.Basis != (ledger.Basis{}) {
			continue
		}
		if t.cause == work.NewConfig && entry.Context.Basis.Config == t.basis.Config {
			j.Cause = work.NewRules
		}
		t.agenda.Push(j)
		due = append(due, j.Change())
	}
	t.prefetchStored(due)
}
