package heartbeat

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// Gap is a time in which no heartbeat of a site is on record.
type Gap struct {
	Site Site `json:"site"`
	// From is zero if the last one before it is unknown, and To if there has been none since.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// gaps has those that have ended, by when they did. One that an import brought may have no end, and comes last.
const gaps ledger.Topic[Gap] = ledger.Resumed

// Put keeps a gap on record.
func (g Gap) Put(tx *ledger.Tx) {
	name := change.Position(g.To, g.Site.String())
	if g.To.IsZero() {
		name = "~" + change.Position(g.From, g.Site.String())
	}
	gaps.Key(name).Put(tx, g)
}

// noteStart keeps the gap that a heartbeat ends, if it ends one.
func noteStart(tx *ledger.Tx, site Site, last beat, now time.Time) {
	gap := Gap{Site: site, To: now}
	if last.Counted {
		gap.From = last.Time
	}
	if now.Sub(gap.From) > Silence {
		gap.Put(tx)
	}
}

// Record returns each site's gaps in order: the time before its first heartbeat, each silence since, and the time after its last.
func Record(tx *ledger.Tx) (all []Gap) {
	last, began := heard(tx), map[Site]time.Time{}
	for _, gap := range gaps.Range(tx, ledger.Span{}) {
		if gap.To.IsZero() {
			last[gap.Site] = slices.MaxFunc([]time.Time{last[gap.Site], gap.From}, time.Time.Compare)
			continue
		}
		// A site that was silent for long is forgotten. All that is known is when it had last begun.
		gap.From = cmp.Or(gap.From, began[gap.Site])
		all, began[gap.Site] = append(all, gap), gap.To
	}
	for site, start := range began {
		all = append(all, Gap{Site: site, From: slices.MaxFunc([]time.Time{last[site], start}, time.Time.Compare)})
	}
	slices.SortStableFunc(all, func(a, b Gap) int { return strings.Compare(a.Site.String(), b.Site.String()) })
	return all
}

// Gaps returns the [Record], less the time since a heartbeat that is not yet overdue.
func (m Monitor) Gaps(ctx context.Context) ([]Gap, error) {
	all, err := ledger.View(ctx, m.Store, Record)
	return slices.DeleteFunc(all, func(g Gap) bool { return g.To.IsZero() && m.Now().Sub(g.From) <= Silence }), err
}
