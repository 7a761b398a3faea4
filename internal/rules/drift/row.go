package drift

import (
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
)

// Place is where a drifted resource is.
type Place struct {
	Resource string `json:"resource"`
	Account  string `json:"account,omitempty"`
	Region   string `json:"region,omitempty"`
	Cluster  string `json:"cluster,omitempty"`
}

// Row is one resource's drift at a moment. Its JSON names are a public contract.
type Row struct {
	Place
	Status Status `json:"status"`
	// Severity is that of the gravest change behind Fields.
	Severity change.Severity `json:"severity,omitempty"`
	// Team answers for it. Holder has the resource now, and differs if the drift is what moved it.
	Team   string `json:"team,omitempty"`
	Holder string `json:"-"`
	// AccountName is what its organization calls its account.
	AccountName string `json:"account_name,omitempty"`

	// ClosedAt is set once it has closed.
	ClosedAt time.Time `json:"closed,omitzero"`
	// Next is one step towards closing it, if that has been looked for.
	Next Advice `json:"next,omitzero"`
	// Since is when the oldest of Fields began, and Actor who last changed one.
	Since time.Time `json:"since"`
	Actor string    `json:"actor"`
	// Actors are all who had a hand in Fields, in order of name.
	Actors []string `json:"actors"`
	// Owner, Reason, Ticket and Until are those of the exception that ends first, if each field has one.
	Owner  string    `json:"owner,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Ticket string    `json:"ticket,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Fields has what is open or, if nothing is, what closed last.
	Fields []Item `json:"fields"`
	// Closed has the latest items to close, whatever is open.
	Closed []Item `json:"-"`

	// Address is the resource's in Terraform, and Managed whether a state has it. Both need a state.
	Address string `json:"address,omitempty"`
	Managed *bool  `json:"managed,omitempty"`
}

// Who returns the row's actors as short as a line of text can have them.
func (r Row) Who() string {
	names := make([]string, len(r.Actors))
	for i, actor := range r.Actors {
		names[i] = change.ShortActor(actor)
	}
	return strings.Join(names, ", ")
}

// Subject names the resource's history.
func (p Place) Subject() string { return resource.Subject(p.Resource, p.Account, p.Region) }

// Row returns where a resource's drift stands at a time. It reports false if there has been none.
func (items Items) Row(place Place, exceptions Exceptions, now time.Time) (Row, bool) {
	row := Row{Place: place, Status: Open, Fields: items.Open, Closed: items.Closed}
	if len(items.Open) == 0 {
		if len(items.Closed) == 0 {
			return row, false
		}
		row.Status, row.Fields = closedLast(items.Closed)
	}
	row.Since = slices.MinFunc(row.Fields, func(a, b Item) int { return a.Since.Compare(b.Since) }).Since
	row.Actor, row.Actors = row.Fields[len(row.Fields)-1].Actor, actors(row.Fields...)
	for _, c := range row.Behind() {
		row.Severity = max(row.Severity, c.Severity)
	}
	if row.Status.Closed() {
		row.ClosedAt = row.Fields[0].Closure.Time
		return row, true
	}

	var first *change.Exception
	whole := true
	for i, item := range row.Fields {
		terms := item.terms(place.Resource, exceptions, now)
		row.Fields[i].Exception, whole = terms, whole && terms != nil
		if terms != nil && (first == nil || terms.Until.Before(first.Until)) {
			first = terms
		}
	}
	if !whole {
		return row, true
	}
	row.Status, row.Owner, row.Reason, row.Ticket, row.Until = Excepted, first.Owner, first.Reason, first.Ticket, first.Until
	if !now.Before(first.Until) {
		row.Status = Expired
	}
	return row, true
}

// terms returns, of the exceptions and the acknowledgement that cover an open item, those that end last.
func (item Item) terms(resource string, exceptions Exceptions, now time.Time) (terms *change.Exception) {
	if len(item.Behind) == 0 || slices.ContainsFunc(item.Behind, (*change.Change).IsIncident) {
		return nil
	}
	found := exceptions.latest(resource, func(e Exception) bool {
		// One that lapsed before the drift began has nothing to do with it.
		relevant := !e.Lapsed(now) || !e.Lapsed(item.Since)
		stranger := func(c *change.Change) bool { return !e.Admits(c) }
		return relevant && e.CoversField(item.Field) && !slices.ContainsFunc(item.Behind, stranger)
	})
	if found != nil {
		terms = &found.Exception
	}
	review := item.setter().Review
	if review != nil && !review.Until.IsZero() && !review.Time.After(now) && (terms == nil || review.Until.After(terms.Until)) {
		terms = &change.Exception{Owner: review.By, Reason: review.Reason, Ticket: review.Ticket, Until: review.Until}
	}
	return terms
}

// closedLast returns the items that the last change to close any closed, and how.
func closedLast(closed []Item) (Status, []Item) {
	var last Closure
	for _, item := range closed {
		if !item.Closure.Time.Before(last.Time) {
			last = item.Closure
		}
	}
	items := slices.DeleteFunc(slices.Clone(closed), func(item Item) bool { return item.Closure.Change != last.Change })
	if slices.ContainsFunc(items, func(item Item) bool { return item.Closure.Status == Overwritten }) {
		return Overwritten, items
	}
	return last.Status, items
}

// Behind returns the changes behind all its fields.
func (r Row) Behind() (changes []*change.Change) {
	for _, item := range r.Fields {
		changes = append(changes, item.Behind...)
	}
	return changes
}

// Advice is what to do about some drift.
type Advice struct {
	// Kind is command, edit, import, config or look.
	Kind  string   `json:"kind"`
	Lines []string `json:"lines"`
}
