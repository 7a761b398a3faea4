package access

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine"
	"offtrail/internal/engine/team"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/reach"
)

// AnnounceGains queues an alert for each live change by hand that has opened a certain path. One replay serves all that are due.
func AnnounceGains(ctx context.Context, eng *engine.Engine) error {
	due, err := engine.Unweighed.LoadAll(ctx, eng.Store)
	now := eng.Now().UTC()
	maps.DeleteFunc(due, func(_ string, at time.Time) bool { return at.After(now) })
	if err != nil || len(due) == 0 {
		return err
	}
	positions := slices.Sorted(maps.Keys(due))
	since, _ := change.ParsePosition(positions[0])
	until, _ := change.ParsePosition(positions[len(positions)-1])
	a, err := Ask(ctx, eng.Store, Question{Since: since, Until: until.Add(time.Microsecond), OnlyNew: true, OnlyCertain: true})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(positions, eng.Store.Capacity()/4) {
		err := ledger.Update(ctx, eng.Store, func(tx *ledger.Tx) {
			for _, position := range batch {
				key := engine.Unweighed.Key(position)
				if _, isStillDue := key.Get(tx); !isStillDue {
					continue
				}
				key.Delete(tx)
				_, id := change.ParsePosition(position)
				gained := slices.DeleteFunc(slices.Clone(a.Rows), func(r Row) bool { return r.OpenedBy != id })
				if entry := tx.Entry(id); len(gained) > 0 && entry != nil && entry.Change.Origin == change.Manual && entry.Change.Deploy == "" {
					notice := noticeOf(&entry.Change, gained)
					notice.Teams = []string{team.AtOnce(tx, eng.Config.Teams, &entry.Change)}
					outbox.Alert{Name: "access#" + id, Queued: now, Notice: notice}.Put(tx)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func noticeOf(c *change.Change, gained []Row) *outbox.Notice {
	principals := map[reach.Node]bool{}
	for _, r := range gained {
		principals[r.Who] = true
	}
	// What follows from administering an account goes without saying, unless it is all that is new.
	if plain := slices.DeleteFunc(slices.Clone(gained), func(r Row) bool { return r.Implied }); len(plain) > 0 {
		gained = plain
	}
	who := gained[0].Who.Words()
	if len(principals) > 1 {
		who = text.Count(len(principals), "principal")
	}
	n := &outbox.Notice{
		Kind: "access-gained", Severity: change.High, Command: []string{"show", c.ID}, Ack: []string{c.ID},
		Title: fmt.Sprintf("%s can now administer %s, through a change by %s", who, gained[0].Of.Words(), change.ShortActor(c.Actor)),
	}
	n.Add("Change "+c.ID+": "+c.Summary, c.Account, c.Cluster)
	for _, r := range gained {
		n.Add(r.Of.Words()+": "+r.Who.Words()+" "+r.Words(), resource.Account(r.Target), resource.ClusterName(r.Target))
	}
	return n
}
