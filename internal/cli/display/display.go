// Package display has the columns and colours with which every command shows a change.
package display

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/alert"
	"offtrail/internal/cli/table"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

type ChangeColumn = table.Column[change.Change]

// Changes is how every command lists changes.
var Changes = table.List[change.Change]{
	Columns: []ChangeColumn{
		{Name: "time (UTC)", Value: func(c change.Change) string { return c.Time.Format(time.DateTime) }},
		{Name: "id", Value: func(c change.Change) string { return ShortID(c.ID) }},
		{Name: "severity", Value: func(c change.Change) string { return c.Severity.String() }, Color: func(c change.Change) table.Color { return severityColors[c.Severity] }},
		{Name: "origin", Value: func(c change.Change) string { return string(c.Origin) }, Color: func(c change.Change) table.Color { return OriginColors[c.Origin] }},
		{Name: "actor", Value: func(c change.Change) string { return c.Who() }, Min: 18},
		{Name: "channel", Value: func(c change.Change) string { return string(c.Channel) }, Spare: true},
		{Name: "account", Value: func(c change.Change) string { return c.Account }, Spare: true},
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
	},
}

// WithReached returns a list that also says how each change was reached.
func WithReached(list table.List[change.Change]) table.List[change.Change] {
	list.CSV = append(slices.Clip(list.CSV), ChangeColumn{Name: "reached", Value: func(c change.Change) string { return c.Reached }})
	list.Columns = slices.Clone(list.Columns)
	list.Columns[len(list.Columns)-1].Value = func(c change.Change) string { return c.Summary + text.When(c.Reached != "", " ← "+c.Reached) }
	return list
}

var (
	severityColors = map[change.Severity]table.Color{change.Critical: table.Alarm, change.High: table.Red, change.Medium: table.Yellow, change.Info: table.Faint}
	OriginColors   = map[change.Origin]table.Color{change.Manual: table.Yellow, change.Pipeline: table.Green, change.Service: table.Faint}
)

// ShortID is nearly always enough for show.
func ShortID(id string) string { return strings.ToValidUTF8(id[:min(len(id), 8)], "") }

func Headline(out table.Terminal, c *change.Change) string {
	severity := out.Paint(severityColors[c.Severity], "["+strings.ToUpper(c.Severity.String())+"]")
	return severity + " " + out.Paint(table.Bold, alert.Headline(c)) + "\n"
}

func Time(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(layout)
}

func Address(r drift.Row) string {
	if r.Managed != nil && !*r.Managed {
		return "(unmanaged)"
	}
	return r.Address
}
