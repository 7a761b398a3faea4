// Package alert words alerts, within SNS's limits whatever a record held.
package alert

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

const (
	// maxSubject is in bytes, and so is under SNS's 100 characters however they are counted.
	maxSubject = 99
	// MaxBody lets ten messages, with their attributes, share one PublishBatch of 256 KiB.
	MaxBody = 20 << 10
	maxLine = 600
)

// Layout lays out labelled lines, within limits on their number and length.
type Layout struct{ lines, length int }

// The layouts: Brief for an alert, and Full for whoever asks to see it all.
var (
	Brief = Layout{12, maxLine}
	Full  = Layout{math.MaxInt, math.MaxInt}
)

// Details is Brief's.
func Details(c *change.Change) string { return Brief.Details(c) }

// Line is Brief's.
func Line(label string, values ...string) string { return Brief.Line(label, values...) }

// Message is an alert ready for SNS.
type Message struct {
	Subject, Body string
	Attributes    Attributes
}

// Text words an alert for people. ledger is the --ledger that holds it, or "" for the default.
func Text(a outbox.Alert, ledger string) Message {
	if a.Notice != nil {
		return noticeText(a.Notice, ledger)
	}
	c, revised := a.Change, ""
	if a.Was != nil {
		revised = Line("Revised", "a later record overturned the first verdict, "+a.Was.Ruling())
	}
	var listing string
	if len(a.Listing) > 0 {
		listing = Line("Expected?", append([]string{"If this is a workload of yours, and nobody else can use its role, list it:"}, a.Listing...)...)
	}
	commands := Line("More", ShowCommand(c.ID, ledger)) + Line("Ack", AckCommand(c, ledger)) + Line("Undo", undoCommands(a)...)
	return Message{
		Subject:    subject(c.Severity, c.Who()+": "+Headline(c)),
		Body:       text.Clip(Headline(c)+"\n\n"+Details(c)+revised+listing, MaxBody-maxLine-len(commands)) + "\n" + commands,
		Attributes: attributesOf(c),
	}
}

func noticeText(n *outbox.Notice, ledger string) Message {
	body := text.Clip(text.Line(n.Title), maxLine) + "\n\n"
	for _, line := range n.Lines {
		body += "- " + text.Line(line) + "\n"
	}
	var tail string
	if n.Omitted > 0 {
		tail = fmt.Sprintf("- and %d more\n", n.Omitted)
	}
	if n.Command != nil {
		tail += "\n" + Line("More", noticeCommand(n, ledger)) + Line("Ack", noticeAck(n, ledger))
	}
	return Message{Subject: subject(n.Severity, n.Title), Body: text.Clip(body, MaxBody-maxLine-len(tail)) + tail, Attributes: noticeAttributes(n)}
}

func subject(severity change.Severity, about string) string {
	return text.Clip(text.Line("["+strings.ToUpper(severity.String())+"] "+about), maxSubject)
}

// Headline is the change's summary, marked if the update was only requested.
func Headline(c *change.Change) string {
	line := text.Clip(text.Line(c.Summary), maxLine)
	if c.Requested {
		line += " (requested)"
	}
	if len(c.Overwrites) > 0 {
		line = "Overwrote a manual change. " + line
	}
	return line
}

// Details lays out who did what to which resource, through what, and the verdict's grounds.
func (l Layout) Details(c *change.Change) string {
	var diff []string
	for _, delta := range c.Diff {
		if c.Order == change.Creation {
			delta.Before = change.Absent
		}
		diff = append(diff, delta.Lines()...)
	}
	var undid []string
	for _, o := range c.Overwrites {
		undid = append(undid, o.Field+", which "+o.Actor+" had changed by hand in "+o.Change)
	}
	return l.Line("Who", c.Actor) +
		l.Line("Action", c.Action.String()+", "+c.Result()) +
		l.Line("Resource", c.Resource) +
		l.Line("Changed", diff...) +
		l.Line("Undid", undid...) +
		l.Line("Excepted", c.Exception.Words()) +
		l.Line("Reviewed", c.Review.Words()) +
		l.Line("Team", c.Team) +
		l.Line("Where", c.Where()) +
		l.Line("When", c.Time.Format(time.RFC3339)) +
		l.Line("Through", c.Through()) +
		l.Line("Key", keyLines(c)...) +
		l.Line("Run", cmp.Or(c.Run.URL, c.Run.ID)) +
		l.Line("Version", text.When(len(c.Unapproved) > 0, "not approved: "+strings.Join(c.Unapproved, ", "))) +
		l.Line("Verdict", append([]string{c.Ruling()}, c.Reasons...)...) +
		l.Line("Severity", c.Severity.String()) +
		l.Line("ATT&CK", c.Techniques.Named()...)
}

// Line lays out a label and its values, one to a line. Without values it is empty.
func (l Layout) Line(label string, values ...string) string {
	if len(values) > l.lines {
		values = append(values[:l.lines-1:l.lines-1], fmt.Sprintf("and %d more", len(values)-l.lines+1))
	}
	var b strings.Builder
	for _, value := range values {
		if value != "" {
			fmt.Fprintf(&b, "%-9s %s\n", label, text.Clip(text.Line(value), l.length))
			label = ""
		}
	}
	return b.String()
}
