package bucket

import (
	"regexp"
	"slices"
	"time"

	"offtrail/internal/source"
)

// Selection says which logs are wanted. The zero Selection wants them all.
type Selection struct {
	// Since and Until pick whole days of a trail, in UTC.
	Since, Until time.Time
	Regions      []string
	// Skipped, if set, is told of each folder of digests, Insights or another service's logs. It is called from several goroutines.
	Skipped func(address string)
}

// deliveryDelay is how long after a call its record may be filed, perhaps under the next day.
const deliveryDelay = time.Hour

const dayLayout = "2006/01/02"

var (
	// A trail's keys are [PREFIX/]AWSLogs/[ORGANIZATION/]ACCOUNT/CloudTrail/REGION/YYYY/MM/DD/FILE.
	trailKey      = regexp.MustCompile(`^((?:.*/)?CloudTrail/([a-z]+(?:-[a-z]+)+-\d+)/)(\d{4}/\d\d/\d\d)?`)
	serviceFolder = regexp.MustCompile(`(?:^|/)AWSLogs/(?:o-[a-z0-9]+/)?\d{12}/([^/]+)/$`)
)

// place is where in a trail a key is.
type place struct {
	folder string // the region's
	region string
	day    string // in dayLayout, or "" above the days
}

func placeOf(key string) (place, bool) {
	m := trailKey.FindStringSubmatch(key)
	if m == nil {
		return place{}, false
	}
	return place{m[1], m[2], m[3]}, true
}

func holdsOtherLogs(folder string) bool {
	m := serviceFolder.FindStringSubmatch(folder)
	return m != nil && m[1] != "CloudTrail"
}

func (s Selection) enters(prefix string) bool {
	at, ok := placeOf(prefix)
	return !ok || len(s.Regions) == 0 || slices.Contains(s.Regions, at.region)
}

func (s Selection) firstDay() string {
	if s.Since.IsZero() {
		return ""
	}
	return s.Since.Add(-source.LongestSession).UTC().Format(dayLayout)
}

// isPrelude reports whether a place is of the day before the period, which is read for its sessions.
func (s Selection) isPrelude(at place) bool {
	return at.day != "" && !s.Since.IsZero() && at.day < s.Since.UTC().Format(dayLayout)
}

func (s Selection) isPast(at place) bool {
	return !s.Until.IsZero() && at.day > s.Until.Add(deliveryDelay).UTC().Format(dayLayout)
}

// isStale reports whether an object was written before any record that is wanted of it was.
func (s Selection) isStale(o object) bool {
	if s.isPrelude(o.at) {
		return o.written.Before(s.Since.Add(-source.LongestSession))
	}
	return o.at.day == "" && o.written.Before(s.Since)
}

func (s Selection) skip(address string) {
	if s.Skipped != nil {
		s.Skipped(address)
	}
}
