package audit

import (
	"cmp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// Class says how a change is accounted for. Each is in exactly one.
type Class string

// The classes.
const (
	Verified    Class = "verified pipeline"
	Unverified  Class = "unverified pipeline"
	Service     Class = "service"
	Excepted    Class = "excepted beforehand"
	Reviewed    Class = "reviewed afterwards"
	Incident    Class = "incident"
	Routine     Class = "routine"
	Unaccounted Class = "unaccounted"
)

var classes = []Class{Verified, Unverified, Service, Excepted, Reviewed, Incident, Routine, Unaccounted}

// Meaning says what a class shows, and no more.
func (c Class) Meaning() string {
	return map[Class]string{
		Verified:    "Made by a listed pipeline, whose session was traced to a source that the config allows.",
		Unverified:  "Made under a listed pipeline's identity. No record shows who started the session, or the config allows anyone to.",
		Service:     "Made by AWS, by Kubernetes, or by a listed controller.",
		Excepted:    "Made by hand, under an exception that was already in force.",
		Reviewed:    "Made by hand, and later acknowledged or resolved.",
		Incident:    "Recorded as not authorised, whoever it seemed to come from. Nobody approved it.",
		Routine:     "Made by hand, and needing no approval: refused or failed calls, those of severity info, muted fields, and offtrail's own decisions.",
		Unaccounted: "Made by hand, or by nobody known, with neither an exception nor a review.",
	}[c]
}

// Account is how one change is accounted for.
type Account struct {
	Class Class
	// Who answers for it, and Why it may stand.
	Who, Why, Ticket string
	// GrantedBy is who recorded an exception, and Self says that whoever approved the change also made it.
	GrantedBy string
	Self      bool
}

// AccountOf classes a change.
func AccountOf(c *change.Change) Account {
	reasons := strings.Join(c.Reasons, " ")
	switch x, r := c.Exception, c.Review; {
	case c.IsIncident():
		return Account{Class: Incident, Who: r.By, Why: r.Reason, Ticket: r.Ticket}
	case c.IsVerified():
		return Account{Class: Verified, Who: c.Pipeline, Why: reasons}
	case c.Origin == change.Pipeline:
		return Account{Class: Unverified, Who: c.Pipeline, Why: reasons}
	case c.Origin == change.Service:
		return Account{Class: Service, Who: cmp.Or(c.Controller, c.Actor), Why: reasons}
	case !c.NeedsAccounting():
		return Account{Class: Routine, Who: c.Actor, Why: whyRoutine(c)}
	case x != nil:
		return Account{Class: Excepted, Who: x.Owner, Why: x.Reason, Ticket: x.Ticket, GrantedBy: x.GrantedBy, Self: x.Self && (r == nil || r.Self)}
	case r != nil:
		return Account{Class: Reviewed, Who: r.By, Why: r.Reason, Ticket: r.Ticket, Self: r.Self}
	}
	return Account{Class: Unaccounted}
}

func whyRoutine(c *change.Change) string {
	switch {
	case c.Action.IsDecision():
		return "It records a decision, and changed nothing in AWS."
	case c.Outcome != change.Succeeded:
		return "It was " + cmp.Or(text.When(c.Outcome == change.Denied, "denied"), "not carried out") + ", and changed nothing."
	case c.Muted:
		return "The config mutes its fields."
	}
	return "Its severity is info."
}
