// Package display has the columns and colours with which every command shows a change.
package display

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/alert"
	"offtrail/internal/cli/table"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// ChangeColumn is a column of a list of changes.
type ChangeColumn = table.Column[change.Change]

// Changes is how every command lists changes.
var Changes = table.List[change.Change]{
	Columns: []ChangeColumn{
		{Name: "time (UTC)", Value: func(c change.Change) string { return c.Time.Format(time.DateTime) }},
		{Name: "id", Value: func(c change.Change) string { return ShortID(c.ID) }},
		{Name: "severity", Value: func(c change.Change) string { return c.Severity.String() }, Color: func(c change.Change) table.Color { return SeverityColors[c.Severity] }},
		{Name: "origin", Value: func(c change.Change) string { return string(c.Origin) }, Color: func(c change.Change) table.Color { return OriginColors[c.Origin] }},
		{Name: "actor", Value: func(c change.Change) string { return change.Brief(cmp.Or(c.Controller, c.Actor)) }, Min: 18},
		{Name: "channel", Value: func(c change.Change) string { return string(c.Channel) }, Spare: true},
		{Name: "account", Value: func(c change.Change) string { return change.NamedAccount(c.Account, c.AccountName) }, Min: 12, Spare: true},
		{Name: "summary", Value: func(c change.Change) string { return c.Summary }, Min: 70, Below: true},
	},
	CSV: []ChangeColumn{
		{Name: "id", Value: func(c change.Change) string { return c.ID }},
		{Name: "time", Value: func(c change.Change) string { return c.Time.Format(time.RFC3339Nano) }},
		{Name: "account", Value: func(c change.Change) string { return c.Account }},
		{Name: "region", Value: func(c change.Change) string { return c.Region }},
		{Name: "action", Value: func(c change.Change) string { return c.Action.String() }},
		{Name: "resource", Value: func(c change.Change) string { return c.Resource }},
		{Name: "cluster", Value: func(c change.Change) string { return c.Cluster }},
		{Name: "outcome", Value: func(c change.Change) string { return string(c.Outcome) }},
		{Name: "origin", Value: func(c change.Change) string { return string(c.Origin) }},
		{Name: "pipeline", Value: func(c change.Change) string { return c.Pipeline }},
		{Name: "verified", Value: func(c change.Change) string { return strconv.FormatBool(c.IsVerified()) }},
		{Name: "actor", Value: func(c change.Change) string { return c.Actor }},
		{Name: "channel", Value: func(c change.Change) string { return string(c.Channel) }},
		{Name: "severity", Value: func(c change.Change) string { return c.Severity.String() }},
		{Name: "techniques", Value: func(c change.Change) string { return text.Join(c.Techniques) }},
		{Name: "alert", Value: func(c change.Change) string { return strconv.FormatBool(c.Alert) }},
		{Name: "summary", Value: func(c change.Change) string { return c.Summary }},
		{Name: "reasons", Value: func(c change.Change) string { return strings.Join(c.Reasons, " ") }},
		{Name: "principal", Value: func(c change.Change) string { return c.Principal }},
		{Name: "access_key", Value: func(c change.Change) string { return strings.Join(c.AccessKeys(), " ") }},
		{Name: "source_ip", Value: func(c change.Change) string { return c.SourceIP }},
		{Name: "exception", Value: func(c change.Change) string { return c.Exception.Words() }},
		{Name: "review", Value: func(c change.Change) string { return c.Review.Words() }},
		{Name: "run", Value: func(c change.Change) string { return cmp.Or(c.Run.URL, c.Run.ID) }},
		{Name: "team", Value: func(c change.Change) string { return c.Team }},
	},
}

// WithReached returns a list that also says how each change was reached.
func WithReached(list table.List[change.Change]) table.List[change.Change] {
	// It goes before the team, since programs may count a release's columns.
	reached := ChangeColumn{Name: "reached", Value: func(c change.Change) string { return c.Reached }}
	list.CSV = slices.Insert(slices.Clone(list.CSV), len(list.CSV)-1, reached)
	list.Columns = slices.Clone(list.Columns)
	list.Columns[len(list.Columns)-1].Value = func(c change.Change) string {
		return c.Summary + text.When(c.Reached != "", " ← "+ShortIDs(c.Reached))
	}
	return list
}

var (
	// SeverityColors has the colour of each severity.
	SeverityColors = map[change.Severity]table.Color{change.Critical: table.Alarm, change.High: table.Red, change.Medium: table.Yellow, change.Info: table.Faint}
	// OriginColors has the colour of each origin.
	OriginColors = map[change.Origin]table.Color{change.Manual: table.Yellow, change.Pipeline: table.Green, change.Service: table.Faint}
)

// ShortID is nearly always enough for show.
func ShortID(id string) string { return strings.ToValidUTF8(id[:min(len(id), 8)], "") }

// Headline returns a change's first line, with its severity in colour.
func Headline(out table.Terminal, c *change.Change) string {
	severity := out.Paint(SeverityColors[c.Severity], "["+strings.ToUpper(c.Severity.String())+"]")
	return severity + " " + out.Paint(table.Bold, alert.Headline(c)) + "\n"
}

// Time formats a time in UTC, and is "" for none.
func Time(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(layout)
}

// Address returns a row's address in Terraform, or says that it has none.
func Address(r drift.Row) string {
	if r.Managed != nil && !*r.Managed {
		return "(unmanaged)"
	}
	return r.Address
}

var uuid = regexp.MustCompile(`\b([0-9a-f]{8})(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`)

// ShortIDs shortens the ids of changes in some words.
func ShortIDs(words string) string { return uuid.ReplaceAllString(words, "$1") }

// Resource returns as much of a key as tells it from others in its account.
func Resource(key string) string {
	o, isObject := resource.ParseObject(key)
	if !isObject {
		return resource.Short(key)
	}
	kind, _, _ := strings.Cut(o.Kind, ".")
	return text.When(o.Cluster != "", o.Cluster+": ") + kind + "/" + text.When(o.Namespace != "", o.Namespace+"/") + o.Name
}
