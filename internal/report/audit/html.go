package audit

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/evidence"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

var (
	//go:embed audit.html
	layout string
	//go:embed audit.css
	style template.CSS
)

// page is what audit.html renders.
type page struct {
	*Report
	Classes []Class
	Style   template.CSS
}

// WriteHTML writes one page that has no script, and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("audit").Funcs(template.FuncMap{
		"line":    text.Line,
		"short":   func(s string) string { return text.Line(change.ShortActor(s)) },
		"join":    func(values []string) string { return text.Line(text.Join(values)) },
		"count":   text.Count,
		"place":   evidence.Name,
		"account": func(c change.Change) Account { return AccountOf(&c) },
		"when": func(t time.Time, unknown ...string) string {
			return cmp.Or(text.When(!t.IsZero(), t.UTC().Format(time.DateTime)), cmp.Or(unknown...))
		},
	}).Parse(layout)
	if err != nil {
		return err
	}
	return t.Execute(w, page{r, classes, style})
}

// section is the changes of a class that are listed one by one.
type section struct {
	Class   Class
	Changes []change.Change
}

// Sections puts first what needs an answer.
func (p page) Sections() []section {
	return []section{{Unaccounted, p.Listed[Unaccounted]}, {Incident, p.Listed[Incident]}, {Reviewed, p.Listed[Reviewed]}, {Excepted, p.Listed[Excepted]}, {Routine, p.Listed[Routine]}}
}

// Unaccounted counts that class.
func (p page) Unaccounted() int { return p.Counts[Unaccounted] }

// Unverified counts that class.
func (p page) Unverified() int { return p.Counts[Unverified] }

type automation struct {
	Account
	Changes int
}

// Automation lists the pipelines and then the services, the busiest first.
func (p page) Automation() (rows []automation) {
	for account, n := range p.Automated {
		rows = append(rows, automation{account, n})
	}
	slices.SortFunc(rows, func(a, b automation) int {
		return cmp.Or(slices.Index(classes, a.Class)-slices.Index(classes, b.Class), b.Changes-a.Changes, strings.Compare(a.Who, b.Who))
	})
	return rows
}

// Anchor names the part of the page that lists a class.
func (c Class) Anchor() string {
	if c == Verified || c == Unverified || c == Service {
		return "automated"
	}
	return strings.ReplaceAll(string(c), " ", "-")
}

// RoutineLeftOut counts the routine changes that only the CSV has.
func (p page) RoutineLeftOut() int {
	return p.Counts[Routine] - len(p.Decisions) - len(p.Listed[Routine])
}

// Incidents counts that class.
func (p page) Incidents() int { return p.Counts[Incident] }
