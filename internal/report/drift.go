package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

func minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

// standing returns the tables of what is still to be reconciled, leaving out an empty one.
func standing(in Input) []table {
	return slices.DeleteFunc([]table{openDrift(in), exceptions(in)}, func(t table) bool { return len(t.Rows) == 0 })
}

// urgency puts first what a cut list must keep.
var urgency = []drift.Status{drift.Expired, drift.Open, drift.Excepted}

func openDrift(in Input) table {
	t := table{
		Title:   "Open drift",
		Note:    "Changed by hand and not reconciled at the time of writing, whenever it began.",
		Columns: []string{"Resource", "Status", "Severity", "Actors", "Fields"},
	}
	listed := map[string]bool{}
	for _, c := range in.Changes {
		listed[c.Resource] = true
	}
	for _, r := range slices.SortedFunc(slices.Values(in.Drift), func(a, b drift.Row) int {
		return cmp.Or(slices.Index(urgency, a.Status)-slices.Index(urgency, b.Status), cmp.Compare(b.Severity, a.Severity), a.Since.Compare(b.Since), cmp.Compare(a.Resource, b.Resource))
	}) {
		s := resourceOf(&change.Change{Resource: r.Resource, Account: r.Account, Region: r.Region, Cluster: r.Cluster})
		if !listed[r.Resource] { // A click would find nothing.
			s = subject{Name: s.Name, Aside: s.Aside}
		}
		fields := make([]string, len(r.Fields))
		for i, item := range r.Fields {
			fields[i] = text.Clip(item.String(), 120)
		}
		t.Rows = append(t.Rows, []cell{
			s.cell(),
			{Text: string(r.Status), Badge: true, Aside: label(strings.TrimSuffix(text.Age(in.Generated.Sub(r.Since))+", "+r.Owner, ", "))},
			{Text: r.Severity.String(), Badge: true},
			{Text: label(r.Who()), Aside: label(text.When(r.Team != "", "team "+r.Team))},
			{Text: label(strings.Join(fields, "; "))},
		})
	}
	return t
}

// exceptions lists those in force, and those that have ended over drift that is still open.
func exceptions(in Input) table {
	t := table{
		Title:   "Exceptions",
		Note:    "Those in force at the time of writing, and those that have expired with drift still open.",
		Columns: []string{"Resource", "Status", "Until (UTC)", "Owner", "Reason"},
	}
	for _, e := range slices.SortedStableFunc(slices.Values(in.Exceptions), func(a, b drift.Exception) int { return a.Until.Compare(b.Until) }) {
		status := "in force"
		if e.Lapsed(in.Generated) {
			status = string(drift.Expired)
			if !slices.ContainsFunc(in.Drift, func(r drift.Row) bool { return e.Covers(r.Resource) && r.Until.Equal(e.Until) }) {
				continue
			}
		}
		t.Rows = append(t.Rows, []cell{
			{Text: label(resource.Short(e.Resource)), Aside: label(resource.Account(e.Resource))},
			{Text: status, Badge: true},
			{Text: minute(e.Until)},
			{Text: label(e.Owner), Aside: label("granted by " + change.ShortActor(e.By))},
			{Text: text.Line(change.WithTicket(e.Reason, e.Ticket)), Aside: limits(e)},
		})
	}
	return t
}

// cut keeps the first rows that hold at most so many bytes of text, and says so.
func (t table) cut(bytes int) table {
	for i, row := range t.Rows {
		for _, c := range row {
			bytes -= len(named(c.Text, c.Aside)) + len(" | ")
		}
		if bytes < 0 {
			t.Note += fmt.Sprintf(" The first %d of %s; the HTML report has them all.", i, number(len(t.Rows)))
			t.Rows = t.Rows[:i]
			break
		}
	}
	return t
}

// limits words what narrows an exception, and is "" if nothing does.
func limits(e drift.Exception) string {
	var words []string
	if len(e.Fields) > 0 {
		words = append(words, "only "+text.Join(e.Fields))
	}
	if len(e.Actors) > 0 {
		words = append(words, "only by "+text.Join(e.Actors))
	}
	return text.Line(strings.Join(words, "; "))
}

func overwroteFact(c *change.Change) string {
	words := make([]string, len(c.Overwrites))
	for i, o := range c.Overwrites {
		words[i] = fmt.Sprintf("%s, set by %s in %s", o.Field, change.ShortActor(o.Actor), o.Change)
	}
	return strings.Join(words, "; ")
}
