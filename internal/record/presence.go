package record

import "time"

// Presence says that a log has some record, of interest or not, from a place on a day.
// Any part of the place may be unknown.
type Presence struct {
	Day Day
	// Account is the one that received a call, or that the cluster is in.
	Account, Region string
	// Cluster is set only for an audit event. One whose cluster nothing names
	// has no place at all, so that it cannot pass for its account's trail.
	Cluster string
}

// Presences is a set.
type Presences map[Presence]struct{}

// Add puts p in the set, which may be nil.
func (s *Presences) Add(p Presence) {
	if *s == nil {
		*s = Presences{}
	}
	(*s)[p] = struct{}{}
}

// Day is a date in UTC, as the number of days since 1970 began.
type Day int32

const secondsInDay = 24 * 60 * 60

// DayOf returns the day of a time that is not before 1970.
func DayOf(t time.Time) Day { return Day(t.Unix() / secondsInDay) } //nolint:gosec // That holds five million years.

// Start returns the day's first instant.
func (d Day) Start() time.Time { return time.Unix(int64(d)*secondsInDay, 0).UTC() }

func (d Day) String() string { return d.Start().Format(time.DateOnly) }
