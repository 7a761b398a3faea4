package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

const (
	// ticketBytes is within GitHub's limit of 65,536 characters for an issue.
	ticketBytes = 64_000
	// standingBytes is the share of open drift, and that of exceptions.
	standingBytes = 10_000
	// These keep one huge change from crowding out the rest.
	ticketLineBytes, ticketDiffLines = 600, 20
	markdownSlots                    = 40
)

// document is Markdown. Text from a log enters it through inline, or indented as code.
type document struct{ strings.Builder }

func inline(s string) string { return text.Markdown(text.Clip(s, ticketLineBytes)) }

func (d *document) line(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func (d *document) row(cells ...string) { d.line("| %s |", strings.Join(cells, " | ")) }

func (d *document) header(columns ...string) {
	d.line("")
	d.row(columns...)
	d.line("|%s", strings.Repeat("---|", len(columns)))
}

func writeMarkdown(w io.Writer, in Input) error {
	o := newOverview(in)
	var d document
	d.heading(o)
	d.impaired(o)
	d.incident(o.Incident)
	for _, t := range slices.Concat(o.Trend, o.Standing) {
		d.table(t.cut(standingBytes))
	}
	if len(o.Changes) > 0 {
		d.timeline(newTimeline(o.Changes, markdownSlots))
		for _, t := range o.Tables {
			d.table(t)
		}
		d.changes(o.Changes)
	}
	_, err := io.WriteString(w, d.String())
	return err
}

func (d *document) heading(o overview) {
	d.line("# %s\n", o.Title)
	if len(o.Changes) == 0 {
		d.line("%s\n", o.None())
	} else {
		var figures []string
		for _, f := range o.Figures {
			figures = append(figures, "**"+number(f.Count)+"** "+f.Label)
		}
		d.line("%s\n\n- Period: %s", strings.Join(figures, " · "), o.Period)
	}
	if o.Accounts != "" {
		d.line("- Accounts: %s", inline(o.Accounts))
	}
	if o.Filters != "" {
		d.line("- Filters: %s", inline(o.Filters))
	}
	if o.Inventory != "" {
		d.line("- Resources: %s", o.Inventory)
	}
	d.line("- Written by offtrail at %s", o.Generated)
}

func (d *document) impaired(o overview) {
	if len(o.Impaired) == 0 {
		return
	}
	d.line("\n## Impaired defences\n\n%s\n", o.ImpairedNote)
	for _, e := range o.Impaired {
		d.line("- %s, **%s**, %s: %s", e.Time, e.Severity, inline(e.Who), flagged(e))
	}
}

func (d *document) timeline(t timeline) {
	var legend []string
	for _, k := range kinds {
		legend = append(legend, "`"+k.Glyph()+"` "+k.Label())
	}
	d.line("\n## Timeline\n\n%s.", strings.Join(legend, ", "))
	d.header("Actor", "Changes", period(t.From, t.To))
	for _, l := range t.Lanes {
		strip := slices.Repeat([]string{"·"}, markdownSlots)
		for _, m := range l.Layered() {
			strip[m.Slot] = m.Kind().Glyph()
		}
		d.row(named(l.Name, l.Aside), number(l.Count), "`"+strings.Join(strip, "")+"`")
	}
}

func (d *document) table(t table) {
	d.line("\n## %s\n\n%s", t.Title, t.Note)
	if len(t.Rows) > 0 {
		d.header(t.Columns...)
	}
	for _, row := range t.Rows {
		var cells []string
		for _, c := range row {
			cells = append(cells, named(c.Text, c.Aside))
		}
		d.row(cells...)
	}
}

// changes lists the gravest changes that fit in a ticket, oldest first.
func (d *document) changes(all []*change.Change) {
	const headings = 500 // bytes
	var trial document
	var kept []*change.Change
	for _, c := range slices.SortedFunc(slices.Values(all), byGravity) {
		e := newEntry(c)
		trial.summary(e)
		trial.details(e)
		if d.Len()+headings+trial.Len() > ticketBytes {
			break
		}
		kept = append(kept, c)
	}
	slices.SortFunc(kept, byTime)

	d.line("\n## Changes")
	if len(kept) < len(all) {
		d.line("\nThese are the gravest %s of %s, so that the report fits in a ticket. The HTML report has them all.", number(len(kept)), number(len(all)))
	}
	d.header("Time (UTC)", "Severity", "Origin", "Actor", "Change")
	listed := entries(kept)
	for _, e := range listed {
		d.summary(e)
	}
	d.line("\n## Details")
	for _, e := range listed {
		d.details(e)
	}
}

func (d *document) summary(e entry) {
	d.row(e.Time, e.Severity.String(), string(e.Origin), inline(e.Who), flagged(e))
}

func (d *document) details(e entry) {
	d.line("\n### %s %s\n", e.Time, inline(e.Summary))
	// The diff comes first: after a list, indented code would be part of the last item.
	for _, line := range e.Diff[:min(len(e.Diff), ticketDiffLines)] {
		d.line("    %s", text.Clip(line, ticketLineBytes))
	}
	if more := len(e.Diff) - ticketDiffLines; more > 0 {
		d.line("    … and %s", text.Count(more, "more line"))
	}
	if len(e.Diff) > 0 {
		d.line("")
	}
	d.line("- Verdict: %s, by %s", inline(e.Verdict), inline(e.Actor))
	for _, reason := range e.Reasons {
		d.line("  - %s", inline(reason))
	}
	for _, fact := range e.Facts {
		d.line("- %s: %s", fact[0], inline(fact[1]))
	}
	if e.Run != "" {
		d.line("- Run's page: <%s>", e.Run)
	}
}

// flagged is the summary, with what the reader must not miss.
func flagged(e entry) string {
	s := inline(e.Summary)
	if e.Outcome != change.Succeeded {
		s += " **(" + string(e.Outcome) + ")**"
	}
	if e.Kind == impaired {
		s += " **(" + e.Kind.Label() + ")**"
	}
	if e.Accounting != "" && e.Accounting != unaccounted {
		s += " (" + string(e.Accounting) + ")"
	}
	return s
}

func named(name, aside string) string {
	if aside != "" {
		name += " (" + aside + ")"
	}
	return inline(name)
}
