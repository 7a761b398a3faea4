// Package work names what the engine has yet to do, and keeps it until it is done.
//
// A [Job] fits a transaction. A record that comes late may call for any number of them, so its transaction
// leaves a [Task] instead. A change that a record to come could revise waits at a [Point].
package work

import "strings"

// Cause is why a change is judged again. It is kept with the verdict that it overturns.
type Cause string

// The causes.
const (
	LaterRecord Cause = "a later record"
	FullRecord  Cause = "the full record"
	NewConfig   Cause = "a changed config"
	NewRules    Cause = "a newer offtrail"
	Decision    Cause = "a decision"
	Import      Cause = "an import"
	Upgrade     Cause = "an upgrade"
)

// IsQuiet reports whether nothing has been learnt about the account, so that nothing should alert.
func (c Cause) IsQuiet() bool { return c == NewConfig || c == NewRules || c == Decision || c == Import }

// JobKind says what a job does. The function that makes each says more.
type JobKind string

// The kinds of job.
const (
	Judging   JobKind = "judge"
	Extending JobKind = "extend"
	Settling  JobKind = "settle"
	Recalling JobKind = "recall"
	Marking   JobKind = "mark"
)

// Job is the least piece of work that a transaction can do.
type Job struct {
	Kind JobKind `json:"kind"`
	// Position is a [change.Position], or an instant, which is one without an id.
	Position string `json:"position"`
	History  string `json:"history,omitempty"`
	Decided  string `json:"resolves,omitempty"`
	Scan     string `json:"scan,omitempty"`
	Cause    Cause  `json:"cause"`
}

// Judge draws every conclusion about the change at a position.
func Judge(position string) Job { return Job{Kind: Judging, Position: position} }

// Extend brings the change at a position to the history of a resource other than its own.
func Extend(position, history string) Job {
	return Job{Kind: Extending, Position: position, History: history}
}

// Settle hands on what a moment of a history did.
func Settle(instant, history string) Job {
	return Job{Kind: Settling, Position: instant, History: history}
}

// Recall has a stored scan's sighting of a resource judged.
func Recall(instant, history, scan string) Job {
	return Job{Kind: Recalling, Position: instant, History: history, Scan: scan}
}

// Mark notes the decision at a position on a change that it reviews or resolves.
func Mark(position, decided string) Job {
	return Job{Kind: Marking, Position: position, Decided: decided, Cause: Decision}
}

// Change returns the id in the job's position.
func (j Job) Change() string {
	_, id, _ := strings.Cut(j.Position, "#")
	return id
}

// key sorts jobs by time. A moment is settled after its changes have been judged.
func (j Job) key() string {
	position := j.Position
	if j.Change() == "" {
		position += "\U0010FFFF"
	}
	return position + "\x00" + j.History + "\x00" + j.Decided + j.Scan
}
