package reconcile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/alert"
	"offtrail/internal/cli/display"
	"offtrail/internal/cli/table"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

func fieldsOf(r drift.Row) string {
	words := make([]string, len(r.Fields))
	for i, item := range r.Fields {
		words[i] = text.Clip(item.String(), 200)
		if r.Status == drift.Open && item.Exception != nil {
			words[i] += " (owned by " + item.Exception.Owner + " until " + display.Time(item.Exception.Until, time.DateOnly) + ")"
		}
	}
	return strings.Join(words, "; ")
}

// driftLine is a row and, in a table, those that are like it.
type driftLine struct {
	drift.Row
	// like names the resources, if it stands for several.
	like []string
}

// leastFolded is the fewest like rows that take one line.
const leastFolded = 4

// foldDrift puts the gravest first, and makes one line of what one actor did to many like resources. What is grave keeps its own.
func foldDrift(lines []driftLine) (folded []driftLine) {
	weight := func(l driftLine) change.Severity {
		if l.Status.Closed() {
			return 0
		}
		return l.Severity
	}
	slices.SortStableFunc(lines, func(a, b driftLine) int { return cmp.Compare(weight(b), weight(a)) })
	groups := map[string][]string{}
	for _, line := range lines {
		groups[line.likeness()] = append(groups[line.likeness()], resource.Name(line.Resource))
	}
	listed := map[string]bool{}
	for _, line := range lines {
		if key := line.likeness(); len(groups[key]) >= leastFolded && line.Severity < change.High {
			if listed[key] {
				continue
			}
			line.like, listed[key] = groups[key], true
		}
		folded = append(folded, line)
	}
	return folded
}

func (l driftLine) likeness() string {
	parts := []string{string(l.Status), l.Severity.String(), l.Team, l.Owner, l.noun(), l.who()}
	for _, item := range l.Fields {
		parts = append(parts, item.Field+text.When(item.Field == drift.Exists, string(item.Now)))
	}
	return strings.Join(parts, "\x00")
}

func (l driftLine) noun() string {
	if o, isObject := resource.ParseObject(l.Resource); isObject {
		plural, _, _ := strings.Cut(o.Kind, ".")
		return plural
	}
	noun, _, _ := strings.Cut(strings.Replace(resource.Short(l.Resource), ":", "/", 1), "/")
	return noun + "s"
}

// who takes a workload's sessions for one actor.
func (l driftLine) who() string {
	var names []string
	for _, actor := range l.Actors {
		c := change.Change{Verdict: change.Verdict{Actor: actor}}
		names = text.Including(names, change.Brief(c.Workload()))
	}
	return text.Join(names)
}

func (l driftLine) what() string {
	if l.like != nil {
		return text.Listed(strconv.Itoa(len(l.like))+" "+l.noun()+":", l.like)
	}
	return display.Resource(l.Resource)
}

// next returns the step if it fits a line, and otherwise the command that shows it.
func (o *driftOptions) next(l driftLine) string {
	const margin = len("    next: ")
	width := cmp.Or(o.io.Out.Width, math.MaxInt)
	switch {
	case l.like != nil:
		return "each: " + alert.Command(o.ledger.Name, "drift", "--actor", change.Handle(l.Actor), "--output", "csv")
	case len(l.Next.Lines) == 0:
		return ""
	case len(l.Next.Lines) == 1 && len(l.Next.Lines[0])+margin <= width:
		return "next: " + l.Next.Lines[0]
	}
	what := cmp.Or(map[string]string{"config": "list its workload", "import": "import it", "edit": "edit its code"}[l.Next.Kind], "put it back")
	pointer := func(name string) string {
		return what + "; " + alert.Command(o.ledger.Name, append([]string{"drift", "--resource", name}, o.stateFlags()...)...)
	}
	if len(pointer(l.Resource))+margin > width {
		return "next: " + pointer("*"+resource.Name(l.Resource))
	}
	return "next: " + pointer(l.Resource)
}

func (o *driftOptions) stateFlags() (flags []string) {
	for _, path := range o.from.Paths {
		flags = append(flags, "--state", path)
	}
	return flags
}

type driftColumn = table.Column[driftLine]

var statusColors = map[drift.Status]table.Color{drift.Open: table.Yellow, drift.Expired: table.Red, drift.Excepted: table.Green}

func (o *driftOptions) driftList(lines []driftLine) table.List[driftLine] {
	var (
		severity = driftColumn{Name: "severity", Value: func(l driftLine) string { return l.Severity.String() }, Color: func(l driftLine) table.Color { return display.SeverityColors[l.Severity] }}
		status   = driftColumn{Name: "status", Value: func(l driftLine) string { return string(l.Status) }, Color: func(l driftLine) table.Color { return statusColors[l.Status] }}
		team     = driftColumn{Name: "team", Value: func(l driftLine) string { return l.Team }, Min: 8}
		owner    = driftColumn{Name: "owner", Value: func(l driftLine) string { return l.Owner }, Min: 8}
		address  = driftColumn{Name: "address", Value: func(l driftLine) string { return display.Address(l.Row) }, Min: 24}
		fields   = driftColumn{Name: "fields", Value: func(l driftLine) string { return fieldsOf(l.Row) }, Min: 70, Below: true}
	)
	list := table.List[driftLine]{
		Columns: []driftColumn{
			severity, status,
			{Name: "age", Value: func(l driftLine) string { return text.Age(cmp.Or(l.ClosedAt, o.at, time.Now()).Sub(l.Since)) }},
			{Name: "actors", Value: driftLine.who, Min: 18},
			{Name: "account", Value: func(l driftLine) string {
				return text.When(l.like == nil, change.NamedAccount(l.Account, l.AccountName))
			}, Min: 12, Spare: true},
			{Name: "resource", Value: driftLine.what, Min: 36},
		},
		CSV: []driftColumn{
			{Name: "resource", Value: func(l driftLine) string { return l.Resource }},
			status,
			{Name: "since", Value: func(l driftLine) string { return display.Time(l.Since, time.RFC3339) }},
			{Name: "actor", Value: func(l driftLine) string { return l.Actor }},
			owner,
			{Name: "until", Value: func(l driftLine) string { return display.Time(l.Until, time.RFC3339) }},
			{Name: "reason", Value: func(l driftLine) string { return l.Reason }},
			address, fields,
			{Name: "actors", Value: func(l driftLine) string { return strings.Join(l.Actors, "; ") }},
			{Name: "ticket", Value: func(l driftLine) string { return l.Ticket }},
			severity, team,
			{Name: "closed", Value: func(l driftLine) string { return display.Time(l.ClosedAt, time.RFC3339) }},
			{Name: "next", Value: func(l driftLine) string { return strings.Join(l.Next.Lines, "\n") }},
		},
	}
	const minute = "2006-01-02 15:04"
	for _, optional := range []driftColumn{
		team, owner,
		{Name: "until (UTC)", Value: func(l driftLine) string { return display.Time(l.Until, minute) }},
		{Name: "closed (UTC)", Value: func(l driftLine) string { return display.Time(l.ClosedAt, minute) }},
		address,
	} {
		if slices.ContainsFunc(lines, func(l driftLine) bool { return optional.Value(l) != "" }) {
			list.Columns = append(list.Columns, optional)
		}
	}
	list.Columns = append(list.Columns, fields)
	if len(lines) > 1 || len(lines) == 1 && lines[0].like != nil {
		list.Under = o.next
	}
	return list
}
