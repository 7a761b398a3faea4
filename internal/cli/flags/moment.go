package flags

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"offtrail/internal/model/text"
)

// The directions in which a duration counts from now.
const (
	Ago   = -1
	Hence = 1
)

// parseMoment reads a duration (90m, 2h, 7d, 2w), a date, or an RFC 3339 time. Without a zone it is UTC.
func parseMoment(s string, now time.Time, direction int) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, s); err == nil {
			return t.UTC(), nil
		}
	}
	if d, ok := text.ParseDuration(s); ok {
		return now.Add(time.Duration(direction) * d).UTC(), nil
	}
	return time.Time{}, errors.New("use a duration (90m, 2h, 7d), a date (2026-12-01) or an RFC 3339 time (2026-12-01T14:00:00Z)")
}

// AddMoment adds a flag that takes a time.
func AddMoment(cmd *cobra.Command, to *time.Time, name string, direction int, usage string) {
	cmd.Flags().Var(Moment(to, direction), name, usage+": "+MomentForms)
}

// MomentForms lists the ways to give a time, for help.
const MomentForms = "2h, 7d, a date or an RFC 3339 time"

// Moment is a flag that takes a time, or a duration from now.
func Moment(to *time.Time, direction int) pflag.Value {
	return Single("time", to, func(value string) (time.Time, error) { return parseMoment(value, time.Now(), direction) })
}
