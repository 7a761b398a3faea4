package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// table is a section made of rows.
type table struct {
	Title, Note string
	Columns     []string
	Rows        [][]cell
}

type cell struct {
	Text string
	// Aside is small print that tells like names apart.
	Aside string
	// Link, if set, lists the changes of the actor or resource whose whole name is Key.
	Key, Link string
	// Badge draws Text, a severity or a status, in its colour.
	Badge bool
}

// subject is an actor or a resource.
type subject struct {
	Key, Name, Aside string
	// filter tells the two apart, since an IAM user is both.
	filter string
}

// Link lists the subject's changes. It is "" for a subject with no key.
func (s subject) Link() string { return text.When(s.Key != "", listLink(s.filter, s.Key)) }

func (s subject) cell() cell { return cell{Text: s.Name, Aside: s.Aside, Key: s.Key, Link: s.Link()} }

func actorOf(c *change.Change) subject {
	return subject{text.Line(cmp.Or(c.Actor, "unknown")), label(cmp.Or(c.Who(), "unknown")), label(resource.Account(c.Actor)), "actor"}
}

// laneOf gives all the sessions of a controller or a role one lane.
func laneOf(c *change.Change) subject {
	if name := c.Workload(); name != c.Actor {
		return subject{text.Line(name), label(change.ShortActor(name)), label(resource.Account(name)), "lane"}
	}
	return actorOf(c)
}

func resourceOf(c *change.Change) subject {
	place := c.Account
	if c.Cluster != "" { // IAM is global, but a cluster's name may recur in each region.
		place += " " + c.Region
	}
	return subject{text.Line(c.Resource), label(resource.Short(c.Resource)), label(place), "resource"}
}

// label cuts a name that is longer than any AWS allows.
func label(s string) string { return text.Clip(text.Line(s), 300) }

// tally sums up changes, which it takes oldest first.
type tally struct {
	subject
	changes, manual, alerts, impaired int
	attempted, unaccounted, decisions int
	worst                             change.Severity
	first, last                       time.Time
}

func (t *tally) add(c *change.Change) {
	t.changes++
	if t.changes == 1 {
		t.first = c.Time
	}
	t.last, t.worst = c.Time, max(t.worst, c.Severity)
	if c.Origin == change.Manual && !c.Action.IsDecision() {
		t.manual++
	}
	if c.Alert {
		t.alerts++
	}
	if kindOf(c) == impaired {
		t.impaired++
	}
	if kindOf(c) == attempted {
		t.attempted++
	}
	if c.Unaccounted() {
		t.unaccounted++
	}
	if c.Action.IsDecision() {
		t.decisions++
	}
}

// tallies groups changes by subject, in no order.
func tallies(changes []*change.Change, of func(*change.Change) subject) []*tally {
	groups := map[string]*tally{}
	for _, c := range changes {
		s := of(c)
		if groups[s.Key] == nil {
			groups[s.Key] = &tally{subject: s}
		}
		groups[s.Key].add(c)
	}
	delete(groups, "")
	return slices.Collect(maps.Values(groups))
}

// drifters ranks subjects by the manual changes that took effect and that matter.
func drifters(changes []*change.Change, of func(*change.Change) subject) []*tally {
	ranked := tallies(slices.DeleteFunc(slices.Clone(changes), func(c *change.Change) bool {
		return !c.NeedsAccounting()
	}), of)
	slices.SortFunc(ranked, func(a, b *tally) int {
		return cmp.Or(b.changes-a.changes, cmp.Compare(b.worst, a.worst), cmp.Compare(a.Key, b.Key))
	})
	return ranked
}

const rankingRows = 10

func ranking(title, noun string, ranked []*tally) table {
	t := table{
		Title:   title,
		Note:    "Manual changes that succeeded, routine and muted ones aside.",
		Columns: []string{noun, "Changes", "Worst", "Latest (UTC)"},
	}
	switch {
	case len(ranked) == 0:
		t.Note = "None: no manual change succeeded, routine and muted ones aside."
	case len(ranked) > rankingRows:
		t.Note += fmt.Sprintf(" The first %d of %s.", rankingRows, number(len(ranked)))
	}
	for _, r := range ranked[:min(len(ranked), rankingRows)] {
		t.Rows = append(t.Rows, []cell{
			{Text: r.Name, Aside: r.Aside, Key: r.Key, Link: r.Link() + "&matters=yes"},
			{Text: number(r.changes)},
			{Text: r.worst.String(), Badge: true},
			{Text: minute(r.last)},
		})
	}
	return t
}
