// Package coverage keeps the days on which the ledger saw each account and cluster, and which loads have not ended.
package coverage

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
)

// Place is an account or, if it has a name, the inside of a cluster.
type Place = resource.Cluster

// Year is what was seen of one place in one year. It is written at most once a day, and once for each new region.
type Year struct {
	Place
	Year int `json:"year"`
	// Days has a bit for each day of each month.
	Days    [12]uint32 `json:"days"`
	Regions []string   `json:"regions,omitempty"`
	// Inferred says that some of it was worked out from a ledger that kept no coverage, which shows no day that had only reads.
	Inferred bool `json:"inferred,omitempty"`
}

const years ledger.Sharded[Year] = ledger.Coverage

func (y Year) name() string {
	return strings.Join([]string{y.Account, y.Region, text.Clip(y.Name, 200), strconv.Itoa(y.Year)}, "#")
}

// with returns what two notes of one place and year say between them.
func (y Year) with(other Year) Year {
	for month := range other.Days {
		other.Days[month] |= y.Days[month]
	}
	other.Regions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(y.Regions, other.Regions))))
	other.Inferred = y.Inferred || other.Inferred && other.Days != y.Days
	return other
}

// Of gathers presences into years. Those that have no place say nothing.
func Of(seen record.Presences) []Year {
	byName := map[string]Year{}
	for p := range seen {
		year, month, day := p.Day.Start().Date()
		y := Year{Place: Place{Name: p.Cluster, Account: p.Account}, Year: year}
		y.Days[month-1] = 1 << (day - 1)
		if p.Cluster != "" {
			y.Region = p.Region
		}
		if p.Region != "" {
			y.Regions = []string{p.Region}
		}
		if p.Cluster != "" || p.Account != "" {
			byName[y.name()] = byName[y.name()].with(y)
		}
	}
	return slices.Collect(maps.Values(byName))
}

// Note adds to what the ledger has seen. The records must be stored already.
func Note(ctx context.Context, store ledger.Store, seen []Year) error {
	for batch := range slices.Chunk(seen, store.Capacity()) {
		err := ledger.Update(ctx, store, func(tx *ledger.Tx) {
			for _, y := range batch {
				tx.Expect(years.Key(y.name()).Address)
			}
			for _, y := range batch {
				key := years.Key(y.name())
				known, _ := key.Peek(tx)
				if both := known.with(y); !change.Alike(known, both) {
					key.Put(tx, both)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Recorder notes presences for a function, which meets the same few all day.
type Recorder struct {
	Store ledger.Store
	noted record.Presences
}

// maxNoted bounds a recorder's memory.
const maxNoted = 10_000

// Note calls the store only for what is news to the recorder.
func (r *Recorder) Note(ctx context.Context, seen record.Presences) error {
	news := maps.Clone(seen)
	maps.DeleteFunc(news, func(p record.Presence, _ struct{}) bool {
		_, noted := r.noted[p]
		return noted
	})
	if err := Note(ctx, r.Store, Of(news)); err != nil {
		return err
	}
	if len(r.noted) > maxNoted {
		clear(r.noted)
	}
	for p := range news {
		r.noted.Add(p)
	}
	return nil
}

// Years returns all that is on record, in order.
func Years(tx *ledger.Tx) []Year {
	all := maps.Collect(years.All(tx))
	return slices.SortedFunc(maps.Values(all), func(a, b Year) int { return strings.Compare(a.name(), b.name()) })
}

// Seen returns the year's days, in order.
func (y Year) Seen() (days []record.Day) {
	for month, bits := range y.Days {
		for day := range 31 {
			if bits&(1<<day) != 0 {
				days = append(days, record.DayOf(time.Date(y.Year, time.Month(month+1), day+1, 0, 0, 0, 0, time.UTC)))
			}
		}
	}
	return days
}

// Inferred is [Of] for a ledger or an export that kept no coverage.
func Inferred(seen record.Presences) []Year {
	all := Of(seen)
	for i := range all {
		all[i].Inferred = true
	}
	return all
}

// PresenceOf returns the place and day of a change's record, if it has one from a log.
func PresenceOf(c *change.Change) (record.Presence, bool) {
	p := record.Presence{Day: record.DayOf(c.Time), Account: c.Account, Region: c.Region}
	if c.Action.IsKubernetes() {
		p.Cluster = c.Cluster
		return p, c.Cluster != ""
	}
	return p, c.Action.Service != change.Offtrail
}
