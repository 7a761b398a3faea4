package trace

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/origin"
)

// Stack operations are filed by account, not region, since IAM logs their
// calls in another. They do not expire: a stack may keep its role for years.

// stackTopic lists the operations that may have set a stack's role. In format 1 it listed the others too.
func stackTopic(op origin.StackOp) operations { return ofStacks.Of(op.Account, op.Region, op.Stack) }

func changeSetTopic(op origin.StackOp) operations {
	return ofChangeSets.Of(op.Account, op.Region, op.ChangeSet)
}

// homeKey is where an operation is filed first. A change set counts only once it is executed.
func homeKey(op origin.StackOp) ledger.Key[origin.StackOp] {
	topic := ofAccounts.Of(op.Account)
	if op.Call == origin.CreateChangeSet {
		topic = changeSetTopic(op)
	}
	return topic.Key(change.Position(op.Time, op.EventID))
}

// maySetRole reports whether later operations on the stack may inherit a role from this one.
func maySetRole(op origin.StackOp) bool {
	return op.Role != "" || op.Creates || op.Call == origin.ExecuteChangeSet
}

func (t *Tracer) addStackOp(op origin.StackOp) {
	home := homeKey(op)
	known, stored := home.Peek(t.tx)
	if stored && (op.Caller.Doubtful || change.Alike(known, op)) {
		return
	}
	home.Put(t.tx, op)
	// These only copy the note above, which guards them.
	switch {
	case op.Stack != "" && maySetRole(op):
		stackTopic(op).Key(home.Name).PutBlind(t.tx, op)
	case op.Stack == "" && op.ChangeSetARN != "":
		executions.Of(op.ChangeSetARN).Own().PutBlind(t.tx, op)
	}
	stackAccounts.Ensure(t.tx, op.Account)
	p := stacksPoint(op.Account)
	if met, _ := p.Get(t.tx); met.Awaited {
		p.Tell(t.agenda, met, work.Span{From: change.Position(op.Time, ""), To: t.lastAffected(op)})
	} else {
		p.Put(t.tx, met) // So that a change which is starting to wait sees this operation.
	}
}

// lastAffected returns the last position that an operation can bear on, or "" if there is no telling.
func (t *Tracer) lastAffected(op origin.StackOp) string {
	switch {
	case op.Call == origin.CreateChangeSet || op.Stack == "":
		return "" // It may be executed at any time, or be of any stack.
	case !maySetRole(op):
		return change.Position(op.Time.Add(origin.Reach), "~")
	}
	// Its role is inherited until another operation names one.
	later := ledger.Span{From: change.Position(op.Time, "~"), Limit: maxLookups}
	for _, next := range stackTopic(op).Range(t.tx, later) {
		if next.Call != origin.CreateChangeSet && t.named(next).setsRole() {
			return change.Position(next.Time.Add(origin.Reach), "~")
		}
	}
	return ""
}

// These bound what one change reads, whatever the history.
const (
	// maxOps is the most operations that one search passes.
	maxOps = 500
	// maxLookups is the most change sets that are consulted for a stack's role. Past it, the role is unknown.
	maxLookups = 20
)

// opsBetween yields a topic's operations between two times, latest first.
func (t *Tracer) opsBetween(topic operations, since, until time.Time) iter.Seq[origin.StackOp] {
	span := ledger.Span{From: change.Position(since, ""), To: change.Position(until, "~"), Descending: true}
	return func(yield func(origin.StackOp) bool) {
		seen := 0
		for _, op := range topic.Range(t.tx, span) {
			seen++
			if !yield(op) || seen == maxOps {
				return
			}
		}
	}
}

func (t *Tracer) opsUpTo(topic operations, until time.Time) iter.Seq[origin.StackOp] {
	return t.opsBetween(topic, time.Time{}, until)
}

// anyRole stands for the role of a custom resource's handler, which any stack may set to work.
const anyRole = "*"

// stackUses returns the operations in an account that may have set a role to make a change.
func (t *Tracer) stackUses(account, role string, c *change.Change) []origin.StackUse {
	t.await(stacksPoint(account), c.Position())
	var known, unknown []origin.StackOp
	inHour, usedInHour := 0, false
	for op := range t.opsBetween(ofAccounts.Of(account), c.Time.Add(-origin.Reach), c.Time) {
		recent := c.Time.Sub(op.Time) <= origin.Overlap
		if recent {
			inHour++
		} else if len(known) > 0 {
			break
		}
		switch r := t.resolve(op); {
		case role == anyRole || r.role == resource.Key(role):
			known, usedInHour = append(known, op), usedInHour || recent
		case recent && !r.setsRole():
			unknown = append(unknown, op)
		}
	}
	if usedInHour {
		unknown = nil
	}
	var uses []origin.StackUse
	for _, op := range slices.Concat(unknown, known) {
		r := t.resolve(op)
		use := origin.StackUse{
			Call: op.Call, Stack: r.stack, EventID: op.EventID, Time: op.Time, Chain: t.chain(op.Caller, c.Position()),
			RoleUnknown: r.role == "" && role != anyRole, Crowded: inHour == maxOps,
		}
		if r.changeSet != nil {
			use.Creator = t.chain(r.changeSet.Caller, c.Position())
		}
		uses = append(uses, use)
	}
	return origin.Notable(t.cfg, uses)
}

// operation is what other records add to a stack call.
type operation struct {
	stack, role string
	changeSet   *origin.StackOp
	creates     bool
}

// setsRole reports whether the role is known. A stack that was created without one has none.
func (o operation) setsRole() bool { return o.role != "" || o.creates }

// resolve finds the role that an operation used: its own, its change set's, or the one that its stack already had.
func (t *Tracer) resolve(op origin.StackOp) operation {
	if r, ok := t.operations[op.EventID]; ok {
		return r
	}
	r := t.named(op)
	op.Stack = r.stack
	if !r.setsRole() && r.stack != "" {
		setter := t.inherited(op)
		r.role, r.creates = setter.role, setter.creates
	}
	t.operations[op.EventID] = r
	return r
}

// inherited returns the operation that last set the role of an operation's stack, if one is known.
func (t *Tracer) inherited(op origin.StackOp) operation {
	topic := stackTopic(op)
	if !op.Time.After(t.bareUntil[topic]) {
		return operation{}
	}
	lookups := 0
	for earlier := range t.opsUpTo(topic, op.Time) {
		if !maySetRole(earlier) {
			continue
		}
		if e := t.named(earlier); e.setsRole() && t.tookEffect(earlier, op.Time) {
			return e
		}
		lookups++
		if lookups == maxLookups {
			break
		}
	}
	if lookups == 0 {
		t.bareUntil[topic] = op.Time
	}
	return operation{}
}

// named returns what an operation, or the change set that it executes, names.
func (t *Tracer) named(op origin.StackOp) operation {
	if op.Call == origin.ExecuteChangeSet {
		for set := range t.opsUpTo(changeSetTopic(op), op.Time) {
			if op.ChangeSetARN != "" && set.ChangeSetARN != "" && op.ChangeSetARN != set.ChangeSetARN {
				continue
			}
			if cmp.Or(op.Stack, set.Stack) == set.Stack {
				return operation{set.Stack, set.Role, &set, set.Creates}
			}
		}
	}
	return operation{stack: op.Stack, role: op.Role, creates: op.Creates}
}

// tookEffect reports whether an operation in a stack's topic had acted on it by
// a time. An execution that does not name the stack is not in the topic, so its change set stands for it.
func (t *Tracer) tookEffect(op origin.StackOp, by time.Time) bool {
	if op.Call != origin.CreateChangeSet {
		return true
	}
	execution, executed := executions.Of(op.ChangeSetARN).Own().Peek(t.tx)
	return executed && !execution.Time.After(by)
}

// operations lists some by position.
type operations = ledger.Topic[origin.StackOp]

const (
	ofAccounts   operations = ledger.Operations
	ofStacks     operations = ledger.Stacks
	ofChangeSets operations = ledger.ChangeSets
	// executions has, by a change set's ARN, an execution that did not name its stack.
	executions operations = ledger.Executed

	stackAccounts ledger.List           = ledger.StackAccounts
	byAccount     ledger.Topic[meeting] = ledger.StackTraces
)

// stacksPoint is where changes wait for any stack operation in an account.
func stacksPoint(account string) point { return work.At(byAccount.Of(account)) }
