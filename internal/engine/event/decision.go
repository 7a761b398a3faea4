package event

import (
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/redact"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// The decisions that people make about drift.
var (
	Except  = change.Action{Service: change.Offtrail, Name: "Except"}
	Resolve = change.Action{Service: change.Offtrail, Name: "Resolve"}
	Ack     = change.Action{Service: change.Offtrail, Name: "Ack"}
)

// Decision is the record of one. It is stored and announced as a change, but no log can supply it.
type Decision struct {
	Action change.Action `json:"action"`
	Time   time.Time     `json:"time"`
	By     string        `json:"by"`
	drift.Place
	Reason string `json:"reason"`
	Ticket string `json:"ticket,omitempty"`

	// An exception has these. An acknowledgement may have Until.
	Owner  string    `json:"owner,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	Actors []string  `json:"actors,omitempty"`
	// ListsOpen says that Changes has the grave changes that were open at the grant. Format 1 did not list them.
	ListsOpen bool `json:"lists_open,omitempty"`

	// Incident marks an acknowledgement of changes that were not authorised.
	Incident bool `json:"incident,omitempty"`
	// Status is a resolution's.
	Status drift.Status `json:"status,omitempty"`
	// Fields narrows an exception or a resolution.
	Fields []string `json:"fields,omitempty"`
	// Changes are the ids of those that it is about. A resolution of format 1 has none.
	Changes []string `json:"changes,omitempty"`
}

func parseDecision(record string) *Event {
	var d Decision
	if json.Unmarshal([]byte(record), &d) != nil {
		return nil
	}
	return d.Event()
}

// Event returns the decision as a change, which needs no further judging.
func (d *Decision) Event() *Event {
	d.Reason, d.Ticket = redact.Shapes(d.Reason), redact.Shapes(d.Ticket)
	record := string(change.ValueOf(d))
	return &Event{Record: record, Decision: d, Reading: &kind.Reading{}, Caller: cloudtrail.Identity{Name: d.By}, Facts: change.Change{
		ID: usableID("", record), Time: d.Time, Account: d.Account, Region: d.Region, Cluster: d.Cluster, Resource: d.Resource,
		Action: d.Action, Outcome: change.Succeeded, Channel: change.CLI, Tool: change.Tool{Name: "offtrail"},
		Verdict: change.Verdict{Origin: change.Manual, Actor: d.By, Reasons: []string{"This is a decision about drift, made with offtrail."}},
		Summary: text.Line(d.summary()), Severity: d.severity(), Alert: true,
	}}
}

// everything matches a pattern that names no service, account or resource.
var everything = regexp.MustCompile(`^(arn|aws|k8s|[*:/])*$`)

func (d *Decision) severity() change.Severity {
	if d.Action == Except && everything.MatchString(d.Resource) && d.Until.After(d.Time) {
		return change.High
	}
	return change.Low
}

func (d *Decision) summary() string {
	name, why := resource.Short(d.Resource), change.WithTicket(d.Reason, d.Ticket)
	until := " until " + d.Until.Format(time.RFC3339)
	switch d.Action {
	case Except:
		narrowed := text.When(d.Fields != nil, ", fields "+text.Join(d.Fields)+",") + text.When(d.Actors != nil, " for "+text.Join(d.Actors))
		return fmt.Sprintf("Excepted %s%s%s, owned by %s: %s", name, narrowed, until, d.Owner, why)
	case Ack:
		what := text.Count(len(d.Changes), "change") + text.When(name != "", " to "+name)
		if d.Incident {
			return fmt.Sprintf("Recorded %s as an incident: %s", what, why)
		}
		return fmt.Sprintf("Acknowledged %s%s: %s", what, text.When(!d.Until.IsZero(), ", owning the drift"+until), why)
	}
	return fmt.Sprintf("Closed the drift of %s as %s: %s", name, d.Status, why)
}

// Exception returns the one that the decision grants.
func (d *Decision) Exception(id string) drift.Exception {
	return drift.Exception{
		Resource: d.Resource, Fields: d.Fields, Actors: d.Actors, From: d.Time, By: d.By, Change: id, Open: d.Changes, ListsOpen: d.ListsOpen,
		Exception: change.Exception{Owner: d.Owner, Reason: d.Reason, Ticket: d.Ticket, Until: d.Until},
	}
}
