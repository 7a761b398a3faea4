package evidence

import (
	"cmp"
	"context"
	"slices"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
)

// longestGap is the most days on end for which a place may be quiet.
const longestGap = 7

// never is further off than any day.
const never = 1 << 29

// Days is a run of them, with both its ends.
type Days struct{ From, To record.Day }

// Len returns how many there are.
func (d Days) Len() int { return max(int(d.To-d.From)+1, 0) }

func (d Days) String() string {
	if d.From == d.To {
		return d.From.String()
	}
	return d.From.String() + " to " + d.To.String()
}

// Covered is how well one place was seen in a period.
type Covered struct {
	Place coverage.Place
	// Period leaves out any time before the place was made, and after it was gone.
	Period Days
	// Missing has the days on which nothing was seen of it.
	Missing []Days
	// Inferred is as [coverage.Year] has it.
	Inferred bool
	// dark says that a short period lies wholly within a long gap.
	dark bool
}

// Seen counts the days on which something was.
func (c Covered) Seen() int {
	seen := c.Period.Len()
	for _, gap := range c.Missing {
		seen -= gap.Len()
	}
	return seen
}

// TooLong reports whether one of its gaps is more than quiet days can explain.
func (c Covered) TooLong(gap Days) bool { return gap.Len() > longestGap || c.dark }

func (c Covered) lacks() []Lack {
	var long []string
	for _, gap := range c.Missing {
		if c.TooLong(gap) {
			long = append(long, gap.String())
		}
	}
	if len(long) == 0 {
		return nil
	}
	return []Lack{{"The ledger has nothing from " + Name(c.Place) + " for " + text.Clip(text.Join(long), 200), remedyFor(c.Place) + ", or ask about another period or place"}}
}

// period returns the days that a question is about. An open end is where the ledger's coverage has one, or today.
func (s sight) period(q Question, places []coverage.Place, now time.Time) Days {
	period := Days{record.DayOf(now), record.DayOf(now)}
	for _, p := range places {
		if days := s.days(p); len(days) > 0 {
			period.From = min(period.From, days[0])
		}
	}
	switch {
	case !q.Until.IsZero():
		period.To = min(period.To, record.DayOf(q.Until.Add(-time.Nanosecond)))
	case q.Since.IsZero():
		period.To = cmp.Or(s.last(places), period.To)
	}
	if !q.Since.IsZero() {
		period.From = record.DayOf(q.Since)
	}
	period.From = min(period.From, period.To)
	return period
}

func (s sight) cover(ctx context.Context, eng *engine.Engine, q Question, places []coverage.Place) (all []Covered, _ error) {
	if q.Since.IsZero() && q.Until.IsZero() && !q.Whole {
		return nil, nil
	}
	period := s.period(q, places, eng.Now())
	if len(places) == 0 && len(s.expected)+len(q.Clusters) == 0 && !q.Since.IsZero() {
		places = []coverage.Place{{}}
	}
	for _, p := range places {
		c := s.covered(p, period)
		if len(c.lacks()) > 0 {
			life, err := lifeOf(ctx, eng, p)
			if err != nil {
				return nil, err
			}
			c = s.covered(p, Days{max(period.From, life.From), min(period.To, life.To)})
		}
		if c.Period.Len() > 0 {
			all = append(all, c)
		}
	}
	return all, nil
}

func (s sight) covered(p coverage.Place, period Days) Covered {
	c := Covered{Place: p, Period: period, Inferred: s.seen[p] != nil && s.seen[p].inferred}
	previous := record.Day(-never)
	for _, day := range append(slices.Clip(s.days(p)), never) {
		gap := Days{previous + 1, day - 1}
		within := Days{max(gap.From, period.From), min(gap.To, period.To)}
		if within.Len() > 0 {
			c.Missing = append(c.Missing, within)
			c.dark = within == period && isLong(gap, period)
		}
		previous = day
	}
	return c
}

// isLong counts no day after the period for a gap that has no end, since those may be yet to come.
func isLong(gap, period Days) bool {
	if gap.To == never-1 {
		gap.To = period.To
	}
	return gap.Len() > longestGap
}

// lifeOf returns the days between a place's making and its end, as far as the ledger knows of either.
func lifeOf(ctx context.Context, eng *engine.Engine, p coverage.Place) (Days, error) {
	life := Days{-never, never}
	q := ledger.Query{Outcomes: []change.Outcome{change.Succeeded}}
	switch {
	case p.IsPlaced():
		q.Resource, q.Actions = p.String(), []string{"eks:CreateCluster", "eks:DeleteCluster"}
	case p.Name == "" && p.Account != "":
		key, err := ledger.View(ctx, eng.Store, func(tx *ledger.Tx) string { return keyInOrganization(tx, p.Account) })
		if err != nil || key == "" {
			return life, err
		}
		q.Resource, q.Actions = key, []string{"organizations:CloseAccount"}
	default:
		return life, nil
	}
	found, err := ledger.Collect(eng.Find(ctx, q))
	for i, c := range found {
		makes := c.Action.Name == "CreateCluster"
		if makes && i == 0 {
			life.From = record.DayOf(c.Time)
		}
		if !makes && i == len(found)-1 {
			life.To = record.DayOf(c.Time)
		}
	}
	return life, err
}

// keyInOrganization returns an account's, or "". It holds the management account's id, and a pattern would have every change read.
func keyInOrganization(tx *ledger.Tx, account string) string {
	for _, partition := range []string{"aws", "aws-us-gov", "aws-cn"} {
		if keys := history.Subjects(tx, "arn:"+partition+":organizations:", ":account/"+account); len(keys) > 0 {
			return keys[0]
		}
	}
	return ""
}
