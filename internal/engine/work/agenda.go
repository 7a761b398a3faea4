package work

import (
	"cmp"
	"container/heap"

	"offtrail/internal/ledger"
)

// Agenda is one transaction's work. It yields each of its jobs once, oldest first.
type Agenda struct {
	Tx *ledger.Tx
	// Cause is that of the job in hand, and so of the work that follows from it.
	Cause Cause
	// Left has the names of the tasks that the transaction has stored.
	Left map[string]bool

	keys keyHeap
	jobs map[string]Job
}

// NewAgenda returns an empty one.
func NewAgenda(tx *ledger.Tx, why Cause) *Agenda {
	return &Agenda{Tx: tx, Cause: why, Left: map[string]bool{}, jobs: map[string]Job{}}
}

// Len returns the number of jobs that are queued.
func (a *Agenda) Len() int { return len(a.keys) }

// Push queues a job, for the cause in hand unless it has one.
func (a *Agenda) Push(j Job) {
	j.Cause = cmp.Or(j.Cause, a.Cause)
	key := j.key()
	queued, isQueued := a.jobs[key]
	if isQueued && !queued.Cause.IsQuiet() {
		return // Of two causes, one that may alert counts.
	}
	a.jobs[key] = j
	if !isQueued {
		heap.Push(&a.keys, key)
	}
}

// Next takes the oldest job in hand.
func (a *Agenda) Next() Job {
	key, _ := heap.Pop(&a.keys).(string)
	j := a.jobs[key]
	delete(a.jobs, key)
	a.Cause = j.Cause
	return j
}

// keyHeap implements [heap.Interface].
type keyHeap []string

func (h keyHeap) Len() int           { return len(h) }
func (h keyHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h keyHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *keyHeap) Push(key any)      { *h = append(*h, key.(string)) }

func (h *keyHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
