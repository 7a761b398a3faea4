package outbox

import (
	"context"
	"fmt"
	"maps"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// Reporter queues the notices that the clock prompts, each no more often than it should be.
type Reporter struct {
	Store ledger.Store
	Now   func() time.Time
}

// Every runs a job unless it ran within the period, and queues its notices in
// the commit that marks it done. The job is told when it last ran, if it has.
func (r Reporter) Every(ctx context.Context, name string, period time.Duration, job func(last time.Time) ([]Notice, error)) error {
	key, started := lastRuns.Of(name).Own(), r.Now().UTC()
	last, _, err := key.Load(ctx, r.Store)
	if err != nil || started.Sub(last) < period {
		return err
	}
	notices, err := job(last)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return ledger.Update(ctx, r.Store, func(tx *ledger.Tx) {
		if current, _ := key.Get(tx); !current.Equal(last) {
			return // Another run got there first.
		}
		key.Put(tx, started)
		for i := range notices {
			Alert{Name: fmt.Sprintf("%s#%d#%d", name, started.Unix(), i), Queued: r.Now().UTC(), Notice: &notices[i]}.Put(tx)
		}
	})
}

// Problem is something that is wrong now.
type Problem struct {
	// Key is the same for as long as the same thing is wrong.
	Key, Words       string
	Account, Cluster string
	// Once marks one that is told of when it begins, and not again.
	Once bool
}

// repeatAfter is how long a problem that persists goes unmentioned.
const repeatAfter = 24 * time.Hour

// Report queues one notice of those problems that are new, or were last told of
// a day ago. A problem that has gone is forgotten, and so is news if it comes back.
func (r Reporter) Report(ctx context.Context, heading Notice, problems []Problem) error {
	return r.ReportSome(ctx, heading, problems, func(string) bool { return true })
}

// ReportSome is [Reporter.Report] for a check that has looked at only some of the keys.
func (r Reporter) ReportSome(ctx context.Context, heading Notice, problems []Problem, looked func(key string) bool) error {
	key := lastTold.Of(heading.Kind).Own()
	return ledger.Update(ctx, r.Store, func(tx *ledger.Tx) {
		notice, now := heading, r.Now().UTC()
		was, _ := key.Get(tx)
		told := map[string]int64{}
		for key, at := range was {
			if !looked(key) && now.Sub(time.Unix(at, 0)) < forgetAfter {
				told[key] = at
			}
		}
		for _, p := range problems {
			told[p.Key] = was[p.Key]
			if now.Sub(time.Unix(was[p.Key], 0)) < repeatAfter {
				continue
			}
			told[p.Key] = now.Unix()
			if !p.Once || was[p.Key] == 0 {
				notice.Add(p.Words, p.Account, p.Cluster)
			}
		}
		if !maps.Equal(told, was) {
			key.Put(tx, told)
		}
		if len(notice.Lines) > 0 {
			Alert{Name: fmt.Sprintf("%s#%d#%s", notice.Kind, now.UnixMilli(), change.Fingerprint(notice.Lines...)), Queued: now, Notice: &notice}.Put(tx)
		}
	})
}

const (
	// lastRuns has when each periodic job last ran.
	lastRuns ledger.Topic[time.Time] = ledger.Schedule
	// lastTold has, for each kind of problem, the Unix time at which each was last told of.
	lastTold ledger.Topic[map[string]int64] = ledger.Problems
)

// forgetAfter is how long a problem is remembered that nothing looks at any more.
const forgetAfter = 30 * repeatAfter
