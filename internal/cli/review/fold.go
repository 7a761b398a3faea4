package review

import (
	"iter"
	"slices"
	"time"

	"offtrail/internal/alert"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// leastFolded is the shortest run of a service's changes that takes one line.
const leastFolded = 3

// folded yields changes, newest first, with each controller's or service's part of a run of theirs as one.
// A change that alerts or is grave always has its own line.
func folded(changes iter.Seq2[change.Change, error], ledgerName string) iter.Seq2[change.Change, error] {
	return func(yield func(change.Change, error) bool) {
		var runs []*run
		flush := func() bool {
			for _, r := range runs {
				if slices.ContainsFunc(r.lines(ledgerName), func(c change.Change) bool { return !yield(c, nil) }) {
					return false
				}
			}
			runs = nil
			return true
		}
		for c, err := range changes {
			if err != nil || c.Origin != change.Service || c.Alert || c.Severity >= change.High {
				if !flush() || !yield(c, err) {
					return
				}
				continue
			}
			i := slices.IndexFunc(runs, func(r *run) bool { return r.first[0].Workload() == c.Workload() })
			if i < 0 {
				i, runs = len(runs), append(runs, &run{})
			}
			runs[i].add(c)
		}
		flush()
	}
}

// run is the changes of one controller or service, between two of anyone else's.
type run struct {
	first   []change.Change
	count   int
	oldest  time.Time
	gravest change.Severity
}

func (r *run) add(c change.Change) {
	if r.count++; r.count < leastFolded {
		r.first = append(r.first, c)
	}
	r.oldest, r.gravest = c.Time, max(r.gravest, c.Severity)
}

func (r *run) lines(ledgerName string) []change.Change {
	if r.count < leastFolded {
		return r.first
	}
	line := r.first[0]
	until := line.Time.Truncate(time.Second).Add(time.Second)
	line.ID, line.Severity, line.Actor, line.Account = "", r.gravest, line.Workload(), ""
	line.Summary = text.Count(r.count, "change") + ": " +
		alert.Command(ledgerName, "changes", "--origin", "service", "--since", r.oldest.Format(time.RFC3339), "--until", until.Format(time.RFC3339))
	return []change.Change{line}
}
