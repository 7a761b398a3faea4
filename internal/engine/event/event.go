// Package event reads a record by itself: it removes secrets, and says who
// called and what the call means. It needs no ledger, so it runs on every core.
package event

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/origin"
)

// Event is a record that has been read and redacted, and not yet judged.
type Event struct {
	// Record is the record as the ledger keeps it.
	Record string
	// Format1ID is what format 1 called a record without an id: a digest that depends on the order of its keys.
	Format1ID string
	// Facts is the part of the change that the record gives by itself.
	Facts   change.Change
	Caller  cloudtrail.Identity
	Kube    *origin.KubeUser
	Reading *kind.Reading
	// Lacks is what an export left out of a partial change's record, or left in doubt.
	Lacks string
	// Decision is set if the change is a decision about drift.
	Decision *Decision

	// A record that only helps to judge others has one of these instead.
	Grant   *origin.Grant
	StackOp *origin.StackOp
}

// IsChange reports whether the event is a change, rather than a trace that helps to judge one.
func (e *Event) IsChange() bool { return e.Reading != nil }

// ID returns the id of the event's record.
func (e *Event) ID() string { return e.Facts.ID }

// Size is roughly the memory that the event holds.
func (e *Event) Size() int { return len(e.Record) }

// MayBeDeploy reports whether CloudFormation changed one of offtrail's own parts.
func (e *Event) MayBeDeploy() bool {
	return e.Caller.InvokedBy == cloudtrail.CloudFormation && own.Touches(e.Reading)
}

const digestLength = 32

// MaxResource is the longest that a resource's key may be.
const MaxResource = 900

// usableID returns id if it can be a key, and otherwise a digest that is the same each time.
func usableID(id, record string) string {
	if id != "" && len(id) <= 128 && text.Line(id) == id {
		return id
	}
	sum := sha256.Sum256([]byte(cmp.Or(id, record)))
	return hex.EncodeToString(sum[:digestLength/2])
}

// nameByContent gives a record that has no id one that depends on neither its spacing nor the order of its keys.
func (e *Event) nameByContent() {
	var content any
	decoder := json.NewDecoder(strings.NewReader(e.Record))
	decoder.UseNumber()
	if e.Facts.ID == usableID("", e.Record) && decoder.Decode(&content) == nil {
		e.Format1ID, e.Facts.ID = e.Facts.ID, usableID("", string(change.ValueOf(content)))
	}
}

// finish fills in the facts that every kind of record gives in the same way,
// and bounds those that become keys.
func (e *Event) finish() *Event {
	c := &e.Facts
	if len(c.ID) == digestLength {
		e.nameByContent()
	}
	// A change without a time is still a change. It sorts before all others.
	c.Time = cmp.Or(c.Time, time.Unix(0, 0).UTC()).Truncate(time.Microsecond)
	c.Resource, c.Cluster = e.Reading.Resource, e.Reading.Cluster
	c.Requested = e.Reading.Async && c.Outcome == change.Succeeded
	c.Principal = e.Caller.Principal()
	c.Session = change.Session{Name: cmp.Or(e.Caller.ARN, e.Caller.Name), Started: e.Caller.Started, AccessKey: e.Caller.AccessKey}
	c.Account, c.Region = text.Clip(c.Account, 40), text.Clip(c.Region, 40)
	for _, s := range []*string{&c.Action.Name, &c.Error, &c.SourceIP, &c.Cluster} {
		*s = text.Clip(*s, 200)
	}
	c.Resource = text.Clip(text.Line(c.Resource), MaxResource)
	return e
}

// Split parts the events that only help to judge others from those that are changes.
func Split(events []*Event) (traces, changes []*Event) {
	for _, e := range events {
		if e.IsChange() {
			changes = append(changes, e)
		} else {
			traces = append(traces, e)
		}
	}
	return traces, changes
}

// ReadAs returns the event with another reading of its record.
func (e *Event) ReadAs(reading *kind.Reading) *Event {
	other := *e
	other.Reading, other.Facts.Resource = reading, text.Clip(text.Line(reading.Resource), MaxResource)
	return &other
}
