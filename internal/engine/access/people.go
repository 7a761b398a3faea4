package access

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/trace"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/origin"
)

// Use is someone who was seen to use a principal.
type Use struct {
	Actor string    `json:"actor"`
	Last  time.Time `json:"last"`
}

// usualPeriod is how far back to look for who used a principal, where no period is asked about.
const usualPeriod = 90 * 24 * time.Hour

// AddPeople gives each row those who made a change as its principal, or started a session of it, in the question's period.
func (a *Answer) AddPeople(ctx context.Context, store ledger.Store, q Question, now time.Time) error {
	until := cmp.Or(q.Until, now)
	since := cmp.Or(q.Since, until.Add(-usualPeriod))
	used := map[string]map[string]time.Time{}
	for _, row := range a.Rows {
		used[row.Principal] = map[string]time.Time{}
	}
	note := func(principal, actor string, at time.Time) {
		if last := used[principal]; last != nil && at.After(last[actor]) {
			last[actor] = at
		}
	}
	for c, err := range store.Find(ctx, ledger.Query{Since: since, Until: until.Add(time.Microsecond)}) {
		if err != nil {
			return err
		}
		note(resource.Key(c.Principal), c.Actor, c.Time)
		note(resource.PrincipalKey(c.Session.Name), c.Actor, c.Time)
	}
	for _, topic := range trace.Records.Topics() {
		for page, err := range topic.Pages(ctx, store, change.Position(since, "")) {
			if err != nil {
				return err
			}
			for _, e := range event.ReadAgain(slices.DeleteFunc(page.Values, func(s event.Stored) bool { return s.Time.After(until) })) {
				if e.Grant != nil && e.Grant.To.Assumed.Role != "" {
					actor := origin.Chain{e.Grant.To}.Actor()
					note(resource.Key(e.Grant.To.Assumed.Role), actor, e.Facts.Time)
					note(resource.Key(e.Grant.To.Principal()), actor, e.Facts.Time)
				}
			}
		}
	}
	for i, row := range a.Rows {
		for _, actor := range slices.Sorted(maps.Keys(used[row.Principal])) {
			a.Rows[i].People = append(a.Rows[i].People, Use{actor, used[row.Principal][actor]})
		}
	}
	return nil
}
