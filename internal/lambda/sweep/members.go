package sweep

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"

	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/ledger"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/source/account"
)

// atOnce is how many places of other accounts are visited side by side. Each has rate limits of its own.
const atOnce = 16

// round is how far the visiting of other accounts has got. With many, it takes several runs.
type round struct {
	Began time.Time `json:"began"`
	// After is the last place that has been taken.
	After string `json:"after"`
}

// visitMembers checks and heals the other accounts through their read-only role, if they have one.
func (s *Sweep) visitMembers(ctx context.Context) error {
	if !s.Engine.Config.Deploy.ReadsMembers() {
		return nil
	}
	places, err := s.memberPlaces(ctx)
	var found findings
	for began := time.Now(); err == nil && time.Since(began) < jobTime; {
		var next []place
		if next, err = s.takeNext(ctx, places); len(next) == 0 {
			break
		}
		var visits sync.WaitGroup
		for _, p := range next {
			visits.Go(func() { s.visit(ctx, p, &found) })
		}
		visits.Wait()
	}
	return errors.Join(err, found.report(ctx, s.Engine.Reporter()))
}

// memberPlaces returns those that the config names, and those that have sent a heartbeat.
func (s *Sweep) memberPlaces(ctx context.Context) ([]place, error) {
	heard, err := heartbeat.Monitor{Store: s.Engine.Store, Now: s.Engine.Now}.Heard(ctx)
	sites := slices.AppendSeq(heartbeat.Expected(s.Engine.Config, s.Hub), maps.Keys(heard))
	return slices.DeleteFunc(placesOf(sites), func(p place) bool { return p.Account == s.Hub.Account }), err
}

// takeNext claims the round's next places, so that a run that overlaps this one takes others.
func (s *Sweep) takeNext(ctx context.Context, places []place) ([]place, error) {
	next, err := ledger.Apply(ctx, s.Engine.Store, func(tx *ledger.Tx) []place {
		r, _ := roundKey.Get(tx)
		next := slices.DeleteFunc(slices.Clone(places), func(p place) bool { return p.String() <= r.After })
		if now := s.Engine.Now(); r.Began.IsZero() || len(next) == 0 && now.Sub(r.Began) >= probeEvery {
			r.Began, next = now, places
		}
		if next = next[:min(len(next), atOnce)]; len(next) > 0 {
			r.After = next[len(next)-1].String()
			roundKey.Put(tx, r)
		}
		return next
	})
	if err != nil {
		return nil, err
	}
	return next, nil
}

// visit names a place that cannot be read, rather than fail for it.
func (s *Sweep) visit(ctx context.Context, p place, found *findings) {
	ctx, cancel := context.WithTimeout(ctx, jobTime)
	defer cancel()
	reach, _ := s.members.LoadOrStore(p.Account, account.Through(s.AWS, p.Account, own.MemberRole))
	p.aws, _ = reach.(aws.Config)
	_, err := p.aws.Credentials.Retrieve(ctx)
	if err == nil {
		err = errors.Join(s.look(ctx, p, found), s.healPlace(ctx, p))
	}
	var problem string
	if err != nil {
		s.Log.Warn("cannot read another account", "place", p.String(), "error", err)
		problem = text.Clip(text.Line(err.Error()), 300)
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		problem = refusal.ErrorCode() + ": " + refusal.ErrorMessage()
	}
	found.add(unreachable, p, "", problem)
}

var roundKey = ledger.Topic[round](ledger.Round).Own()
