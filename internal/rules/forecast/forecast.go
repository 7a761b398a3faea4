// Package forecast ranks what is likely to be changed by hand in the next week.
//
// A resource's chance is the share of weeks, since it was first changed by hand, in which it was changed again.
// A week counts half as much for each four that have passed since. One imagined week with a chance of a tenth is
// added, so that a short history says little.
package forecast

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
)

// Week is the period that is forecast.
const Week = 7 * 24 * time.Hour

const (
	// Memory is how many weeks are looked at.
	Memory = 26
	// Least is how many there must be.
	Least = 4

	halfLife    = 4
	priorChance = 0.1
)

// Row is one resource. Its JSON names are a public contract.
type Row struct {
	Rank int `json:"rank"`
	drift.Place
	Fields []string `json:"fields"`
	Chance float64  `json:"chance"`
	Advice string   `json:"advice"`
}

// History is the changes of the weeks before a time.
type History struct {
	At        time.Time
	resources map[string]*habit
	// weeks is how many of them the ledger reaches back.
	weeks int
}

// habit is what was done to one resource.
type habit struct {
	drift.Place
	// changed says, by how many weeks ago, whether it was changed by hand. gone says whether it was deleted by the week's end.
	changed, gone [Memory]bool
	byHand        []deed
	overwritten   int
}

// deed is as much of a change as advice needs.
type deed struct {
	time    time.Time
	actor   string
	channel change.Channel
	fields  []string
}

// Add takes in a change of any origin. They come oldest first.
func (h *History) Add(c *change.Change) {
	ago := int(h.At.Sub(c.Time) / Week)
	if c.Time.After(h.At) || ago >= Memory || c.Action.IsDecision() {
		return
	}
	h.weeks = max(h.weeks, ago+1)
	r := h.resources[c.Subject()]
	if r == nil && c.NeedsAccounting() && c.Resource != "" {
		if r = (&habit{Place: drift.Place{Resource: c.Resource, Account: c.Account, Region: c.Region, Cluster: c.Cluster}}); h.resources == nil {
			h.resources = map[string]*habit{}
		}
		h.resources[c.Subject()] = r
	}
	if r == nil || c.Outcome != change.Succeeded {
		return
	}
	for week := range ago + 1 {
		r.gone[week] = c.Order == change.Deletion
	}
	if len(c.Overwrites) > 0 {
		r.overwritten++
	}
	if c.NeedsAccounting() {
		d := deed{c.Time, c.Workload(), c.Channel, nil}
		for _, delta := range c.Diff {
			d.fields = append(d.fields, delta.Field)
		}
		r.changed[ago], r.byHand = true, append(r.byHand, d)
	}
}

// Weeks returns how far back the history reaches.
func (h *History) Weeks() int { return h.weeks }

// chance is that of a change in the week after the one that ended so many weeks ago.
func (r *habit) chance(ago int) float64 {
	first := Memory - 1
	for first >= ago && !r.changed[first] {
		first--
	}
	if first < ago {
		return 0
	}
	repeats, weeks := priorChance, 1.0
	for week := ago; week < first; week++ {
		weight := math.Pow(0.5, float64(week-ago)/halfLife)
		if weeks += weight; r.changed[week] {
			repeats += weight
		}
	}
	// What is gone stays so, unless making and deleting it is the habit.
	if r.gone[ago] && repeats == priorChance {
		return 0
	}
	return repeats / weeks
}

// ranked returns the resources that have any chance, the likeliest first.
func (h *History) ranked(ago int) []*habit {
	all := slices.DeleteFunc(slices.Collect(maps.Values(h.resources)), func(r *habit) bool { return r.chance(ago) == 0 })
	slices.SortFunc(all, func(a, b *habit) int {
		return cmp.Or(cmp.Compare(b.chance(ago), a.chance(ago)), cmp.Compare(a.Subject(), b.Subject()))
	})
	return all
}

// Rows returns those that are at least as likely as one that was changed for the first time last week.
func (h *History) Rows() (rows []Row) {
	for i, r := range h.ranked(0) {
		if chance := r.chance(0); chance >= priorChance {
			fields := r.usualFields()
			rows = append(rows, Row{i + 1, r.Place, fields, math.Round(chance*100) / 100, r.advice(fields)})
		}
	}
	return rows
}
