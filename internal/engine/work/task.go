package work

import (
	"cmp"
	"crypto/rand"
	"slices"

	"offtrail/internal/ledger"
)

// Tasks has the work that has been left, by name.
const Tasks ledger.Sharded[Task] = ledger.Tasks

// TaskKind says where a task's jobs come from.
type TaskKind string

// The kinds of task.
const (
	// Leftover has the jobs for which a transaction had no room.
	Leftover TaskKind = "leftover"
	// Waking judges again the changes that wait at a point.
	Waking TaskKind = "wake"
	// Sweeping brings the deletion of a cluster or a namespace to the history of each of its parts.
	Sweeping TaskKind = "sweep"
)

// Task is work that has been left. Each transaction that works on it also stores how far it got.
type Task struct {
	Kind TaskKind `json:"kind"`
	Jobs []Job    `json:"jobs,omitempty"`
	// List has a name for each job, and Span says which are left to do.
	List ledger.List `json:"topic,omitempty"`
	Span
	// Deletion is the position of the change that sweeps.
	Deletion string `json:"sweep,omitempty"`
	Cause    Cause  `json:"cause,omitempty"`
}

// Span is the names from one to another. Either may be "".
type Span struct {
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Sweep leaves the task of bringing the deletion at a position to some histories.
func (a *Agenda) Sweep(deletion string, histories ledger.List) {
	a.leave(Task{Kind: Sweeping, List: histories, Deletion: deletion, Cause: a.Cause})
}

// leave stores a task on a list, as one with any that is already there.
func (a *Agenda) leave(left Task) {
	name := string(left.List) + left.Deletion
	if earlier, ok := Tasks.Key(name).Get(a.Tx); ok {
		left.From = min(left.From, earlier.From)
		if left.To != "" && (earlier.To == "" || earlier.To > left.To) {
			left.To = earlier.To
		}
		if left.Cause.IsQuiet() {
			left.Cause = earlier.Cause
		}
	}
	Tasks.Key(name).Put(a.Tx, left)
	a.Left[name] = true
}

// maxJobs keeps a task quick to rewrite.
const maxJobs = 500

// LeaveOver stores jobs for a later transaction.
func (a *Agenda) LeaveOver(jobs []Job) {
	for chunk := range slices.Chunk(jobs, maxJobs) {
		name := chunk[0].Position + "#" + rand.Text()
		Tasks.Key(name).PutBlind(a.Tx, Task{Kind: Leftover, Jobs: chunk}) // The name is new.
		a.Left[name] = true
	}
}

// Take returns a task's next jobs, and stores what is left of it.
func (a *Agenda) Take(name string, most int) (jobs []Job) {
	key := Tasks.Key(name)
	left, found := key.Get(a.Tx)
	if !found {
		return nil // Another worker has finished it.
	}
	key.Delete(a.Tx)
	left.nameKinds()
	if left.Kind == Leftover {
		return left.Jobs
	}
	for listed := range left.List.Names(a.Tx, ledger.Span{From: left.From, To: left.To, Limit: most + 1}) {
		if len(jobs) == most {
			left.From = listed
			key.Put(a.Tx, left)
			a.Left[name] = true
			break
		}
		j := Judge(listed)
		if left.Kind == Sweeping {
			j = Extend(left.Deletion, listed)
		}
		j.Cause = cmp.Or(left.Cause, LaterRecord)
		jobs = append(jobs, j)
	}
	return jobs
}
