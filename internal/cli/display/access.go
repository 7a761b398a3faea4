package display

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/cli/table"
	"offtrail/internal/engine/access"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/reach"
)

type accessColumn = table.Column[access.Row]

// Access is how every command lists who can reach a target.
func Access(spans bool) table.List[access.Row] {
	people := func(r access.Row) string {
		var words []string
		for _, use := range r.People {
			words = append(words, use.Actor+" ("+Time(use.Last, time.DateOnly)+")")
		}
		return strings.Join(words, "; ")
	}
	columns := []accessColumn{
		{Name: "target", Value: func(r access.Row) string { return r.Of.Words() }, Min: 14},
		{Name: "principal", Value: principalOf, Min: 24},
		{Name: "reach", Value: func(r access.Row) string { return r.Reach.String() + text.When(!r.Certain, "?") }},
		{Name: "since (UTC)", Value: func(r access.Row) string { return Time(r.Since, "2006-01-02 15:04") }},
	}
	if spans {
		columns = append(columns, accessColumn{Name: "until", Value: func(r access.Row) string { return Time(r.Until, "2006-01-02 15:04") }})
	}
	return table.List[access.Row]{
		Columns: append(columns,
			accessColumn{Name: "opened by", Min: 12, Value: func(r access.Row) string {
				return text.When(r.OpenedBy != "", ShortID(r.OpenedBy)+" "+change.Handle(r.Actor))
			}},
			accessColumn{Name: "path", Value: access.Row.Words, Min: 90, Below: true}),
		CSV: []accessColumn{
			{Name: "principal", Value: func(r access.Row) string { return r.Principal }},
			{Name: "kind", Value: func(r access.Row) string { return string(r.Kind) }},
			{Name: "cluster", Value: func(r access.Row) string { return r.Cluster }},
			{Name: "target", Value: func(r access.Row) string { return r.Target }},
			{Name: "reach", Value: func(r access.Row) string { return r.Reach.String() }},
			{Name: "certain", Value: func(r access.Row) string { return strconv.FormatBool(r.Certain) }},
			{Name: "assuming", Value: func(r access.Row) string { return strings.Join(r.Assuming, "; ") }},
			{Name: "path", Value: access.Row.Words},
			{Name: "since", Value: func(r access.Row) string { return Time(r.Since, time.RFC3339) }},
			{Name: "opened_by", Value: func(r access.Row) string { return r.OpenedBy }},
			{Name: "actor", Value: func(r access.Row) string { return r.Actor }},
			{Name: "origin", Value: func(r access.Row) string { return string(r.Origin) }},
			{Name: "until", Value: func(r access.Row) string { return Time(r.Until, time.RFC3339) }},
			{Name: "closed_by", Value: func(r access.Row) string { return r.ClosedBy }},
			{Name: "people", Value: people},
		},
	}
}

// principalOf says where a principal is, if that is not where its target is.
func principalOf(r access.Row) string {
	account := resource.Account(r.Principal)
	switch {
	case r.Cluster != "" && r.Cluster != r.Target:
		return r.Who.Words() + " in " + resource.Name(r.Cluster)
	case (r.Kind == reach.User || r.Kind == reach.Role) && account != resource.Account(r.Target):
		return r.Who.Words() + " of " + account
	}
	return r.Who.Words()
}

// PrintAccess prints rows as a table, and says once what follows from administering an account.
func PrintAccess(out table.Terminal, rows []access.Row, spans bool) error {
	plain := slices.DeleteFunc(slices.Clone(rows), func(r access.Row) bool { return r.Implied })
	if _, err := Access(spans).Print(out, table.Text, table.Rows(plain)); err != nil {
		return err
	}
	implied := map[reach.Node][]string{}
	for _, r := range rows {
		if r.Implied {
			implied[r.Of] = text.Including(implied[r.Of], principalOf(r))
		}
	}
	for _, target := range slices.SortedFunc(maps.Keys(implied), reach.Node.Compare) {
		line := "Whoever administers account " + resource.Account(target.Name) + " can also take " + target.Words() + ":"
		if _, err := fmt.Fprintln(out, text.Line(text.Listed(line, implied[target]))+"."); err != nil {
			return err
		}
	}
	return nil
}
