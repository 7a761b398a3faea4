package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/iac/inventory"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// overview is what a report says before it lists the changes.
type overview struct {
	// Changes are oldest first.
	Changes                              []*change.Change
	Period, Accounts, Filters, Generated string
	// Inventory is its tally, or "".
	Inventory string
	Figures   []figure
	// Impaired has the gravest changes that impair defences, oldest first, and
	// ImpairedNote counts them all, as the figures do.
	Impaired     []entry
	ImpairedNote string
	// Standing is open drift and exceptions, which do not depend on Changes.
	Standing, Tables []table
	Trend            []table
	// Title names the report, and Incident is set if it is of one.
	Title    string
	Incident *incidentView
}

// figure is a headline number. Kind, if set, is the colour it takes.
type figure struct {
	Count int
	Label string
	Kind  kind
	// Link, if set, lists the very changes that are counted.
	Link string
}

const listedImpaired, listedAccounts = 10, 4

func newOverview(in Input) overview {
	o := overview{Filters: text.Line(in.Filters), Generated: stamp(in.Generated) + " UTC", Standing: standing(in)}
	o.Trend = in.Trend.tables(in.Drift, in.Generated)
	o.Title, o.Incident = "Change report", viewOf(in.Incident)
	if o.Incident != nil {
		o.Title = "Incident report"
	}
	if len(in.Inventory) > 0 {
		o.Inventory = inventory.Tally(in.Inventory)
	}
	for i := range in.Changes {
		o.Changes = append(o.Changes, &in.Changes[i])
	}
	slices.SortFunc(o.Changes, byTime)
	if len(o.Changes) == 0 {
		return o
	}

	var all tally
	var impairing []*change.Change
	groupOf := map[string]string{}
	for _, c := range o.Changes {
		all.add(c)
		groupOf[change.NamedAccount(c.Account, c.AccountName)] = c.Group
		if c.Techniques.Impair() {
			impairing = append(impairing, c)
		}
	}
	o.Period = period(all.first, all.last)
	o.Accounts = someOf(accountNames(groupOf), listedAccounts)

	resources, people := drifters(o.Changes, resourceOf), drifters(o.Changes, actorOf)
	o.Figures = figures(all, len(resources))
	o.Tables = []table{
		ranking("Resources that drift most", "Resource", resources),
		ranking("People who drift most", "Actor", people),
	}

	if o.Incident != nil {
		o.Tables = nil
	}
	slices.SortFunc(impairing, byGravity)
	listed := impairing[:min(len(impairing), listedImpaired)]
	slices.SortFunc(listed, byTime)
	o.Impaired, o.ImpairedNote = entries(listed), impairedNote(all)
	return o
}

func accountNames(groupOf map[string]string) []string {
	var names []string
	for _, account := range slices.Sorted(maps.Keys(groupOf)) {
		if account != "" {
			names = append(names, (&change.Change{Account: account, Group: groupOf[account]}).Where())
		}
	}
	return names
}

func figures(all tally, resources int) []figure {
	byHand := listLink("origin", string(manual)) + text.When(all.decisions > 0, "&decisions=no")
	list := []figure{
		{all.changes, plural(all.changes, "change", "changes"), "", "#"},
		{all.manual, "manual", manual, byHand},
		{all.alerts, plural(all.alerts, "alert", "alerts"), "", listLink("alerts", "yes")},
		{all.unaccounted, string(unaccounted), "", listLink("unaccounted", "yes")},
		{all.impaired, impaired.Label(), impaired, listLink("kind", string(impaired))},
	}
	if all.attempted > 0 {
		list = append(list, figure{all.attempted, attempted.Label(), attempted, listLink("kind", string(attempted))})
	}
	return append(list, figure{Count: resources, Label: plural(resources, "resource", "resources") + " changed by hand"})
}

func impairedNote(all tally) string {
	note := number(all.impaired) + " " + impaired.Label()
	if all.attempted > 0 {
		note += ", and " + number(all.attempted) + " " + attempted.Label()
	}
	if all.impaired+all.attempted > listedImpaired {
		note += ". These are the gravest " + number(listedImpaired)
	}
	return note + "."
}

func byTime(a, b *change.Change) int {
	return change.Compare(a, b)
}

// byGravity puts first what a list must keep when it is cut.
func byGravity(a, b *change.Change) int {
	return cmp.Or(kindOf(a).compare(kindOf(b)), cmp.Compare(b.Severity, a.Severity), byTime(b, a))
}

func stamp(t time.Time) string { return t.UTC().Format(time.DateTime) }

func period(first, last time.Time) string {
	from, to := stamp(first), stamp(last)
	if from == to {
		return from + " UTC"
	}
	return from + " to " + strings.TrimPrefix(to, first.UTC().Format(time.DateOnly+" ")) + " UTC"
}

func someOf(names []string, limit int) string {
	list := text.Line(text.Join(names[:min(len(names), limit)]))
	if len(names) > limit {
		list += " and " + number(len(names)-limit) + " more"
	}
	return list
}

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// number writes a count as "10,000".
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return number(n/1000) + "," + strconv.Itoa(1000 + n%1000)[1:]
}

// None is what a report without changes says.
func (o overview) None() string {
	if o.Incident != nil {
		return "The ledger has no change by these identities."
	}
	return "No changes match."
}
