package incident

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/trace"
	"offtrail/internal/model/change"
	"offtrail/internal/record"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/origin"
)

// sessions reads the ledger's records of sessions, a few at a time.
type sessions struct {
	next func() (event.Stored, error, bool)
	stop func()
	take func(event.Stored) error
	// waiting has been read, and not yet taken.
	waiting *event.Stored
}

func (t *tracer) sessionsSince(ctx context.Context, since time.Time) *sessions {
	s := &sessions{take: func(stored event.Stored) error {
		if stored.Action.Service != "sts" || !t.Until.IsZero() && !stored.Time.Before(t.Until) {
			return nil
		}
		envelope := record.Envelope{Time: stored.Time, Account: stored.Account, Region: stored.Region}
		if found := t.sift(record.Raw{JSON: stored.Record, Envelope: envelope}); found != nil {
			return t.learn(ctx, found)
		}
		return nil
	}}
	s.next, s.stop = iter.Pull2(trace.Since(ctx, t.eng.Store, since))
	return s
}

// while takes records for as long as their times are due.
func (s *sessions) while(isDue func(time.Time) bool) error {
	for {
		if s.waiting == nil {
			stored, err, more := s.next()
			if err != nil || !more {
				return err
			}
			s.waiting = &stored
		}
		if !isDue(s.waiting.Time) {
			return nil
		}
		if err := s.take(*s.waiting); err != nil {
			return err
		}
		s.waiting = nil
	}
}

// sessionOf returns the session or the token that a call to STS gave out.
func sessionOf(r *cloudtrail.Record) []opening {
	grant, given := origin.GrantOf(r)
	if !given || r.Service != "sts" || !slices.Contains(origin.SessionCalls, r.Name) {
		return nil
	}
	id := sessionID(grant.Session)
	if grant.AccessKey != "" {
		id = keyID(grant.AccessKey)
	}
	return []opening{{id, &Identity{
		Name: grant.Session, Kind: Session, Time: r.Time, Record: r.ID, AccessKey: grant.AccessKey,
		Principal: cmp.Or(grant.To.Assumed.Role, r.Identity.ARN),
		Reached:   "session " + change.ShortActor(grant.Session) + ", given by " + r.Name + " in " + r.ID,
	}}}
}
