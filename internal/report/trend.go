package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// TrendWeeks is how far back a trend reaches at the least, whatever the report's period.
const TrendWeeks = 12

// Trend is how things have gone, week by week and team by team. Its zero value is ready.
type Trend struct {
	weeks, teams map[string]*figuresOf
}

// figuresOf is those of one week or one team.
type figuresOf struct {
	manual, pipeline int
	// lasted has how long each drift that closed had been open.
	lasted []time.Duration
}

func (t *Trend) each(at time.Time, team string, edit func(*figuresOf)) {
	if t.weeks == nil {
		t.weeks, t.teams = map[string]*figuresOf{}, map[string]*figuresOf{}
	}
	t.weeks[text.Week(at)], t.teams[team] = cmp.Or(t.weeks[text.Week(at)], &figuresOf{}), cmp.Or(t.teams[team], &figuresOf{})
	edit(t.weeks[text.Week(at)])
	edit(t.teams[team])
}

// Add counts a change, if it took effect and was a person's or a pipeline's.
func (t *Trend) Add(c *change.Change) {
	switch {
	case c.NeedsAccounting():
		t.each(c.Time, c.Team, func(f *figuresOf) { f.manual++ })
	case c.Origin == change.Pipeline && c.Outcome == change.Succeeded && c.Severity > change.Info:
		t.each(c.Time, c.Team, func(f *figuresOf) { f.pipeline++ })
	}
}

// AddClosed counts the drift of a resource that closed in a period. What one change closed counts once.
func (t *Trend) AddClosed(row drift.Row, since, until time.Time) {
	began := map[drift.Closure]time.Time{}
	for _, item := range row.Closed {
		if first, seen := began[item.Closure]; !seen || item.Since.Before(first) {
			began[item.Closure] = item.Since
		}
	}
	for closure, first := range began {
		if !closure.Time.Before(since) && closure.Time.Before(until) {
			t.each(closure.Time, row.Team, func(f *figuresOf) { f.lasted = append(f.lasted, closure.Time.Sub(first)) })
		}
	}
}

func (f *figuresOf) share() string {
	return text.When(f.manual+f.pipeline > 0, strconv.Itoa(100*f.pipeline/max(f.manual+f.pipeline, 1))+"%")
}

func (f *figuresOf) median() string {
	if len(f.lasted) == 0 {
		return ""
	}
	return text.Age(slices.Sorted(slices.Values(f.lasted))[len(f.lasted)/2])
}

// tables leaves out the weeks if there is only one, and the teams if nothing has any.
func (t *Trend) tables(open []drift.Row, now time.Time) (all []table) {
	if len(t.weeks) > 1 {
		all = append(all, t.byWeek())
	}
	if byTeam := t.byTeam(open, now); len(byTeam.Rows) > 1 || len(byTeam.Rows) == 1 && byTeam.Rows[0][0].Text != noTeam {
		all = append(all, byTeam)
	}
	return all
}

func (t *Trend) byWeek() table {
	const mostWeeks = 53
	names, most := slices.Sorted(maps.Keys(t.weeks)), 0
	for _, f := range t.weeks {
		most = max(most, f.manual)
	}
	byWeek := table{
		Title:   "Trend",
		Note:    "Changes that took effect, routine ones and services' aside. A week is named by its Monday; the first and the last may be short.",
		Columns: []string{"Week", "Manual changes", "Through a pipeline", "Drift closed", "Median time open"},
	}
	last, _ := time.Parse(time.DateOnly, names[len(names)-1])
	for week := last; text.Week(week) >= names[0] && len(byWeek.Rows) < mostWeeks; week = week.AddDate(0, 0, -7) {
		f := cmp.Or(t.weeks[text.Week(week)], &figuresOf{})
		byWeek.Rows = append(byWeek.Rows, []cell{
			{Text: text.Week(week)}, {Text: strings.TrimSpace(text.Bar(f.manual, most, 12) + " " + number(f.manual))},
			{Text: f.share()}, {Text: number(len(f.lasted))}, {Text: f.median()},
		})
	}
	slices.Reverse(byWeek.Rows)
	return byWeek
}

const noTeam = "(none)"

func (t *Trend) byTeam(open []drift.Row, now time.Time) table {
	byTeam := table{
		Title: "Teams", Note: "Over the weeks of the trend. Open drift is as it stands.",
		Columns: []string{"Team", "Manual changes", "Through a pipeline", "Median time open", "Open drift", "Oldest"},
	}
	rowsOf := map[string][]drift.Row{}
	for name := range t.teams {
		rowsOf[name] = nil
	}
	for _, row := range open {
		rowsOf[row.Team] = append(rowsOf[row.Team], row)
	}
	for _, name := range slices.SortedFunc(maps.Keys(rowsOf), func(a, b string) int { return cmp.Or(len(rowsOf[b])-len(rowsOf[a]), cmp.Compare(a, b)) }) {
		f, oldest := cmp.Or(t.teams[name], &figuresOf{}), ""
		if rows := rowsOf[name]; len(rows) > 0 {
			oldest = text.Age(now.Sub(slices.MinFunc(rows, func(a, b drift.Row) int { return a.Since.Compare(b.Since) }).Since))
		}
		byTeam.Rows = append(byTeam.Rows, []cell{
			{Text: label(cmp.Or(name, noTeam))}, {Text: number(f.manual)}, {Text: f.share()}, {Text: f.median()}, {Text: number(len(rowsOf[name]))}, {Text: oldest},
		})
	}
	return byTeam
}
