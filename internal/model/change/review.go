package change

import (
	"time"

	"offtrail/internal/model/text"
)

// Exception is the terms on which a resource may drift.
type Exception struct {
	Owner  string    `json:"owner"`
	Reason string    `json:"reason"`
	Ticket string    `json:"ticket,omitempty"`
	Until  time.Time `json:"until"`
	// GrantedBy is who recorded it, where the owner is only a name that they typed. Self says that they made the change too.
	GrantedBy string `json:"granted_by,omitempty"`
	Self      bool   `json:"self,omitempty"`
}

// Words describes the exception, and is "" for none.
func (e *Exception) Words() string {
	if e == nil {
		return ""
	}
	granted := text.When(e.GrantedBy != "", ", granted by "+e.GrantedBy) + text.When(e.Self, ", who made the change")
	return "until " + e.Until.Format(time.RFC3339) + ", owned by " + e.Owner + granted + ": " + WithTicket(e.Reason, e.Ticket)
}

// Review says who looked at a change afterwards, and why it may stand.
type Review struct {
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	Ticket string    `json:"ticket,omitempty"`
	Time   time.Time `json:"time"`
	// Until, if set, is how long the reviewer owns the change's drift.
	Until time.Time `json:"until,omitzero"`
	// Self marks a review by the person who made the change, as far as their names show.
	Self bool `json:"self,omitempty"`
	// Incident says that the change was not authorised, and so may not stand.
	Incident bool `json:"incident,omitempty"`
}

// Words describes the review, and is "" for none.

// Words says who reviewed a change, when and why, or nothing if nobody has.
func (r *Review) Words() string {
	if r == nil {
		return ""
	}
	return text.When(r.Incident, "as an incident, ") + "by " + r.By + text.When(r.Self, ", who made the change,") + " at " + r.Time.Format(time.RFC3339) + ": " + WithTicket(r.Reason, r.Ticket)
}

// WithTicket returns a reason, and its ticket if it has one.
func WithTicket(reason, ticket string) string {
	return reason + text.When(ticket != "", " ("+ticket+")")
}

// IsBy reports whether a reviewer and the change's actor go by the same short name.
func (c *Change) IsBy(reviewer string) bool { return Handle(reviewer) == Handle(c.Actor) }

// NeedsAccounting reports whether someone has to answer for the change: it was made by hand, took effect, and matters.
func (c *Change) NeedsAccounting() bool {
	return c.Origin == Manual && c.Outcome == Succeeded && c.Severity > Info && !c.Muted && !c.Action.IsDecision()
}

// Unaccounted reports whether nobody has yet answered for a change that needs it.
func (c *Change) Unaccounted() bool {
	return c.NeedsAccounting() && c.Exception == nil && c.Review == nil
}

// IsIncident reports whether the change has been recorded as not authorised.
func (c *Change) IsIncident() bool { return c.Review != nil && c.Review.Incident }
