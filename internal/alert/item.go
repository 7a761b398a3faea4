package alert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
)

// Item is what one message is about: an alert, or a digest of several.
type Item struct {
	outbox.Alert
	// Members are the alerts that it stands for, itself included unless it is a digest.
	Members []outbox.Alert
}

// Gather makes one item of the alerts of each digest, and one of each other alert.
func Gather(alerts []outbox.Alert) []Item {
	var items []Item
	digests := map[string]int{}
	for _, a := range alerts {
		if i, ok := digests[a.Digest]; ok && a.Digest != "" {
			items[i].Members = append(items[i].Members, a)
			continue
		}
		digests[a.Digest], items = len(items), append(items, Item{a, []outbox.Alert{a}})
	}
	for i, item := range items {
		if len(item.Members) > 1 {
			items[i].Alert = outbox.Alert{Name: item.Name + "+", Queued: item.Queued, Notice: digest(item.Members)}
		}
	}
	return items
}

// digest lists changes, the gravest first.
func digest(members []outbox.Alert) *outbox.Notice {
	slices.SortFunc(members, func(a, b outbox.Alert) int {
		return cmp.Or(cmp.Compare(b.Change.Severity, a.Change.Severity), change.Compare(a.Change, b.Change), cmp.Compare(a.Name, b.Name))
	})
	gravest := members[0].Change
	n := &outbox.Notice{
		Kind: "digest", Severity: gravest.Severity, Command: []string{"changes", "--session", gravest.ID},
		Title: text.Count(len(members), "more change") + " in one session of " + gravest.Who(),
	}
	if members[0].Workload == "" && gravest.Session.Name != "" && gravest.NeedsAccounting() {
		n.Ack = []string{"--session", gravest.ID}
	}
	if workload := members[0].Workload; workload != "" {
		n.Title = text.Count(len(members), "more change") + " by " + change.ShortActor(workload) + ", which is not listed"
		n.Command = []string{"changes", "--origin", "manual", "--since", earliest(members).Format(time.RFC3339)}
	}
	if gravest.Action == change.Observed {
		n.Title = "A scan found " + text.Count(len(members), "change") + " that no record explains"
		n.Command = []string{"changes", "--action", gravest.Action.String(), "--since", earliest(members).Format(time.RFC3339)}
	}
	for _, a := range members {
		c := a.Change
		n.Add(fmt.Sprintf("[%s] %s %s (%s)", c.Severity, c.Time.Format(time.TimeOnly), text.Clip(Headline(c), 200), c.ID), c.Account, c.Cluster)
		n.Techniques = n.Techniques.With(c.Techniques...)
	}
	return n
}

func earliest(members []outbox.Alert) time.Time {
	return slices.MinFunc(members, func(a, b outbox.Alert) int { return a.Change.Time.Compare(b.Change.Time) }).Change.Time
}

// Scope returns what a subscription's filters look at.
func (it Item) Scope() (severity change.Severity, accounts, clusters []string) {
	if it.Notice != nil {
		return it.Notice.Severity, it.Notice.Accounts, it.Notice.Clusters
	}
	return it.Change.Severity, []string{it.Change.Account}, []string{it.Change.Cluster}
}

// IsFor reports whether the item passes the filters of a subscription that the publisher applies.
// A digest does if one of its changes does. Any other notice has no resource and no origin.
func (it Item) IsFor(s config.Subscription) bool {
	if it.Notice != nil && it.Members[0].Change == nil {
		isFor := func(team string) bool { return s.Routes(&change.Change{Techniques: it.Notice.Techniques, Team: team}) }
		return it.Notice.ForAll || isFor("") || slices.ContainsFunc(it.Notice.Teams, isFor)
	}
	return slices.ContainsFunc(it.Members, func(a outbox.Alert) bool { return s.Routes(a.Change) })
}
