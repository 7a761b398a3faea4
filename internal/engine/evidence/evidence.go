// Package evidence says whether a ledger can say "none". Every gate and list asks it, and none has rules of its own for that.
package evidence

import (
	"context"
	"slices"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/ledger"
	"offtrail/internal/record"
)

// Question is what an answer is about.
type Question struct {
	ledger.Where
	Teams []string
	// Since and Until bound the period. With neither, none is asked about, unless Whole says that all the ledger's time is.
	Since, Until time.Time
	Whole        bool
	// Stirred has the places in which something was found, at StirredAt, that the ledger does not explain.
	// One with neither an account nor a name stands for any account.
	Stirred   []coverage.Place
	StirredAt time.Time
}

// About returns the question that a query asks.
func About(q ledger.Query) Question {
	return Question{Where: q.Where, Teams: q.Teams, Since: q.Since, Until: q.Until}
}

// Lack is evidence that is missing.
type Lack struct {
	What string `json:"what"`
	// Remedy says how to get it.
	Remedy string `json:"remedy"`
}

func (l Lack) String() string { return l.What + "; " + l.Remedy + "." }

// Assessment is how well a ledger can answer a question.
type Assessment struct {
	Lacks []Lack
	// Covered has each place that the question is about, if it is about a period.
	Covered []Covered
	// Last is the latest day on which any of its places was seen, or zero.
	Last record.Day
}

// Check finds all that a ledger lacks to answer a question.
func Check(ctx context.Context, eng *engine.Engine, q Question) (a Assessment, _ error) {
	stale, err := eng.Staleness(ctx)
	if err != nil {
		return a, err
	}
	if stale.Due() {
		a.Lacks = append(a.Lacks, outdated(stale, eng.ConfigGuessed))
	}
	if stale.Format {
		return a, nil // Its coverage has yet to be worked out.
	}
	s, err := ledger.View(ctx, eng.Store, func(tx *ledger.Tx) sight {
		s := sightOf(tx, eng.Config, q)
		s.unread = unreadMembers(tx, eng.Config, eng.Now())
		return s
	})
	if err != nil {
		return a, err
	}
	for _, load := range s.unended {
		a.Lacks = append(a.Lacks, Lack{"A load that began at " + load.Began.Format(time.RFC3339) + " has not ended", "wait for it, or run it again: " + load.Command})
	}
	empty, err := isEmpty(ctx, eng.Store, s)
	if err != nil {
		return a, err
	}
	if empty {
		a.Lacks = append(a.Lacks, Lack{"The ledger holds no change and no scan", "run 'offtrail scan' or 'offtrail ingest', or name another ledger with --ledger"})
	}
	unseen, err := eng.Teams().Unseen(ctx, q.Teams)
	if err != nil {
		return a, err
	}
	for _, name := range unseen {
		a.Lacks = append(a.Lacks, Lack{"The ledger has never seen a resource of team " + name, "check the spelling, scan its accounts, or name its resources under teams in the config"})
	}
	places := s.places(q)
	a.Last = s.last(places)
	a.Lacks = slices.Concat(a.Lacks, s.unseen(q), s.unwatched(q), s.unhealed(places))
	if a.Covered, err = s.cover(ctx, eng, q, places); err != nil {
		return a, err
	}
	for _, c := range a.Covered {
		a.Lacks = append(a.Lacks, c.lacks()...)
	}
	return a, nil
}

func outdated(stale engine.Staleness, configGuessed bool) Lack {
	lack := Lack{"This may be out of date, since " + stale.String(), "a deployed stack puts that right by itself, and 'offtrail rejudge' does it now"}
	if configGuessed {
		lack.Remedy = "the ledger does not say which config judged it, so name that with --config"
	}
	return lack
}

// isEmpty takes no decision for evidence of an account.
func isEmpty(ctx context.Context, store ledger.Store, s sight) (bool, error) {
	if s.scanned {
		return false, nil
	}
	for c, err := range store.Find(ctx, ledger.Query{Limit: 1000}) {
		if err != nil || !c.Action.IsDecision() {
			return false, err
		}
	}
	return true, nil
}
