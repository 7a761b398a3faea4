package report

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// timeline has a lane per actor. Time is cut into slots. A few changes in one slot are stacked, and
// many share a mark, so its size does not grow with their number.
type timeline struct {
	From, To time.Time
	Ticks    []tick
	Lanes    []*lane
	// markOf has each change's mark.
	markOf map[*change.Change]*mark
}

type tick struct {
	Label   string
	Percent float64
}

type lane struct {
	subject
	Count int
	// Marks are in order of time.
	Marks []*mark
	// Rows is the height of its tallest stack.
	Rows int
}

type mark struct {
	ID, Slot, Count int
	// Gravest gives the mark its look and its place.
	Gravest *change.Change
	Percent float64
	// Row is its place in a stack.
	Row  int
	lane *lane
}

// Y is in pixels from the top of the lane.
func (m *mark) Y() int { return laneMargin + m.Row*rowHeight }

// Height is in pixels.
func (l *lane) Height() int { return 2*laneMargin + (l.Rows-1)*rowHeight }

const laneMargin, rowHeight = 18, 16

// Kind is how the mark is drawn.
func (m *mark) Kind() kind { return kindOf(m.Gravest) }

// Radius grows with the count, in pixels.
func (m *mark) Radius() int { return 5 + min(bits.Len(uint(m.Count))/2, 4) } //nolint:gosec // A count is positive.

// Title says what the mark stands for.
func (m *mark) Title() string {
	title := stamp(m.Gravest.Time) + " " + label(m.Gravest.Summary)
	if m.Count > 1 {
		title += ", and " + number(m.Count-1) + " more"
	}
	return title
}

// Link lists the mark's changes, or opens its only one.
func (m *mark) Link() string {
	if m.Count == 1 {
		return changeLink(text.Line(m.Gravest.ID))
	}
	return listLink("mark", strconv.Itoa(m.ID))
}

// Layered returns the marks in the order of drawing, so that none hides a graver one.
func (l *lane) Layered() []*mark {
	return slices.SortedStableFunc(slices.Values(l.Marks), func(a, b *mark) int { return b.Kind().compare(a.Kind()) })
}

const (
	maxLanes, maxTicks = 25, 7
	// maxStack is the most changes in a slot that each have a mark, in a lane of at most maxStacked.
	maxStack, maxStacked = 12, 100
	// otherLanes is the key of the lane that the rest share.
	otherLanes = "(others)"
)

// newTimeline lays out changes, which are oldest first.
func newTimeline(changes []*change.Change, slots int) timeline {
	if len(changes) == 0 {
		return timeline{}
	}
	t := timeline{markOf: make(map[*change.Change]*mark, len(changes))}
	t.scale(changes[0].Time, changes[len(changes)-1].Time)
	lanes := t.assignLanes(changes)
	type place struct {
		lane *lane
		slot int
	}
	placeOf := func(c *change.Change) place {
		return place{lanes[laneOf(c).Key], min(int(t.percent(c.Time)/100*float64(slots)), slots-1)}
	}
	crowd := map[place]int{}
	for _, c := range changes {
		crowd[placeOf(c)]++
		placeOf(c).lane.Count++
	}
	for i, c := range changes {
		at := placeOf(c)
		l := at.lane
		switch last := len(l.Marks) - 1; {
		case last < 0 || l.Marks[last].Slot != at.slot:
			l.Marks = append(l.Marks, &mark{ID: i, Slot: at.slot, lane: l})
		case crowd[at] <= maxStack && l.Count <= maxStacked:
			l.Marks = append(l.Marks, &mark{ID: i, Slot: at.slot, lane: l, Row: l.Marks[last].Row + 1})
		}
		m := l.Marks[len(l.Marks)-1]
		if m.Gravest == nil || byGravity(c, m.Gravest) < 0 {
			m.Gravest, m.Percent = c, t.percent(c.Time)
		}
		m.Count++
		l.Rows, t.markOf[c] = max(l.Rows, m.Row+1), m
	}
	return t
}

// assignLanes gives a lane to each actor, gravest first. Past maxLanes, they share the last.
func (t *timeline) assignLanes(changes []*change.Change) map[string]*lane {
	actors := tallies(changes, laneOf)
	slices.SortFunc(actors, func(a, b *tally) int {
		return cmp.Or(b.impaired-a.impaired, b.alerts-a.alerts, b.manual-a.manual, b.changes-a.changes, cmp.Compare(a.Key, b.Key))
	})
	byKey := map[string]*lane{}
	for i, actor := range actors {
		switch rest := len(actors) - i; {
		case i == maxLanes-1 && rest > 1:
			t.Lanes = append(t.Lanes, &lane{subject: subject{Key: otherLanes, Name: number(rest) + " other actors", filter: "lane"}})
		case i < maxLanes:
			t.Lanes = append(t.Lanes, &lane{subject: actor.subject})
		}
		byKey[actor.Key] = t.Lanes[len(t.Lanes)-1]
	}
	return byKey
}

const day = 24 * time.Hour

var tickSteps = []time.Duration{
	time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, 7 * day, 14 * day, 28 * day, 91 * day, 365 * day, 5 * 365 * day, 50 * 365 * day,
}

// scale sets the ends, with a margin, and puts ticks at round times between them.
func (t *timeline) scale(first, last time.Time) {
	margin := max(last.Sub(first)/25, 2*time.Second)
	t.From, t.To = first.Add(-margin).UTC(), last.Add(margin).UTC()
	i, _ := slices.BinarySearch(tickSteps, t.To.Sub(t.From)/maxTicks)
	step := tickSteps[min(i, len(tickSteps)-1)]

	for at := t.From.Truncate(step).Add(step); at.Before(t.To) && len(t.Ticks) < maxTicks; at = at.Add(step) {
		layout := "15:04"
		switch {
		case step >= 91*day:
			layout = "Jan 2006"
		case at.Truncate(day).Equal(at):
			layout = "Jan 2"
		case step < time.Minute:
			layout = time.TimeOnly
		}
		t.Ticks = append(t.Ticks, tick{at.Format(layout), t.percent(at)})
	}
}

func (t *timeline) percent(at time.Time) float64 {
	return 100 * float64(at.Sub(t.From)) / float64(t.To.Sub(t.From))
}
