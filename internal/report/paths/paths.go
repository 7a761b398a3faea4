// Package paths draws who can administer each account and cluster, as one page that has no script and loads nothing.
package paths

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"time"

	"offtrail/internal/engine/access"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/reach"
)

var (
	//go:embed paths.html
	layout string
	//go:embed paths.css
	style template.CSS
)

// Page is an answer about a period or, without Since, about the moment Until.
type Page struct {
	*access.Answer
	Since, Until time.Time
	Lacks        []evidence.Lack
}

// Section is the paths to one account or cluster, merged where they end alike.
type Section struct {
	reach.Node
	Root             *branch
	Spans            []access.Row
	Certain, Implied int
	Total            int
}

// branch is a step, and the steps that lead to where it starts.
type branch struct {
	access.Step
	// Rows has the spans of the principal at which the step starts, if that is one.
	Rows     []access.Row
	Branches []*branch
	// Size counts the principals here and beyond.
	Size int
}

func (b *branch) add(row access.Row, steps []access.Step) {
	if b.Size++; len(steps) == 0 {
		b.Rows = append(b.Rows, row)
		return
	}
	last := steps[len(steps)-1]
	i := slices.IndexFunc(b.Branches, func(other *branch) bool { return other.Step == last })
	if i < 0 {
		i, b.Branches = len(b.Branches), append(b.Branches, &branch{Step: last})
	}
	b.Branches[i].add(row, steps[:len(steps)-1])
}

// Sections returns each target with its paths.
func (p Page) Sections() (all []Section) {
	for _, node := range p.Targets {
		t := Section{Node: node, Root: &branch{}}
		for _, row := range p.Rows {
			switch {
			case row.Of != node:
				continue
			case row.Implied:
				t.Implied++
				continue
			case row.Certain:
				t.Certain++
			}
			t.Total++
			t.Root.add(row, row.Path)
			if !row.Since.IsZero() || !row.Until.IsZero() {
				t.Spans = append(t.Spans, row)
			}
		}
		slices.SortStableFunc(t.Spans, func(a, b access.Row) int { return a.Since.Compare(b.Since) })
		all = append(all, t)
	}
	return all
}

// Start is where the timeline begins: with the period, or else with the earliest span.
func (p Page) Start() time.Time {
	start := cmp.Or(p.Since, p.Until.Add(-24*time.Hour))
	for _, row := range p.Rows {
		if p.Since.IsZero() && !row.Since.IsZero() && row.Since.Before(start) {
			start = row.Since
		}
	}
	return start
}

// bar is a span's place on the timeline, in hundredths.
type bar struct{ X, Width float64 }

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	start := p.Start()
	place := func(at time.Time) float64 {
		return min(max(100*at.Sub(start).Seconds()/p.Until.Sub(start).Seconds(), 0), 100)
	}
	t, err := template.New("paths").Funcs(template.FuncMap{
		"line":  text.Line,
		"count": text.Count,
		"short": func(actor string) string { return text.Line(change.ShortActor(actor)) },
		"when":  func(at time.Time) string { return at.UTC().Format("2006-01-02 15:04") },
		"join":  func(values []string) string { return text.Line(text.Join(values)) },
		"style": func() template.CSS { return style },
		"bar": func(r access.Row) bar {
			const narrowest = 0.8 // An hour in a quarter must still show.
			from := min(place(cmp.Or(r.Since, start)), 100-narrowest)
			return bar{from, max(place(cmp.Or(r.Until, p.Until))-from, narrowest)}
		},
	}).Parse(layout)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}
