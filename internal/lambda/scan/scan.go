// Package scan reads, every few hours, each account and region that the hub watches.
package scan

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/source/account"
	"offtrail/internal/source/live"
)

// Scan is the scheduled function's handler.
type Scan struct {
	Engine *engine.Engine
	Log    *slog.Logger
	AWS    aws.Config
	Hub    heartbeat.Site
}

const (
	// placeTime is what an invocation must have left to begin another place. One that outlasts that is read in part.
	placeTime = 10 * time.Minute
	// storeTime is kept back for storing what has been read.
	storeTime = 3 * time.Minute
	maxUnread = 20
)

// Handle begins a round if one is due, and goes on with it for as long as it has time.
func (s *Scan) Handle(ctx context.Context, _ struct{}) (struct{}, error) {
	err := s.run(ctx)
	if errors.Is(err, engine.ErrNotUpgraded) {
		return struct{}{}, nil // Sweep is seeing to that.
	}
	return struct{}{}, err
}

func (s *Scan) run(ctx context.Context) error {
	round, _, err := scans.LastRound.Load(ctx, s.Engine.Store)
	if err != nil {
		return err
	}
	if now := s.Engine.Now().UTC(); !round.Going() {
		// Ticks wander, and one that is a little early must not cost a whole tick.
		if now.Sub(round.Began) < s.Engine.Config.Deploy.ScanEvery.Duration-config.ScanTick/2 {
			return nil
		}
		round = scans.Round{Began: now, Ended: round.Ended}
	}
	places, err := s.placesAfter(ctx, round.After)
	if err != nil {
		return err
	}
	for i, place := range places {
		if deadline, limited := ctx.Deadline(); i > 0 && limited && time.Until(deadline) < placeTime {
			return nil
		}
		if err := s.read(ctx, place, &round); err != nil {
			return err
		}
	}
	round.After, round.Ended = "", s.Engine.Now().UTC()
	return s.save(ctx, round)
}

// placesAfter returns, in order, each region that forwards its calls, the IAM of each account whose home region does, and the config's clusters.
func (s *Scan) placesAfter(ctx context.Context, last string) (places []live.Place, _ error) {
	heard, err := heartbeat.Monitor{Store: s.Engine.Store, Now: s.Engine.Now}.Heard(ctx)
	for _, site := range slices.AppendSeq(heartbeat.Expected(s.Engine.Config, s.Hub), maps.Keys(heard)) {
		// Without its calls, all that changes in a place would seem to have no record.
		if !site.Relay && (site.Account == s.Hub.Account || s.Engine.Config.Deploy.ReadsMembers()) {
			places = append(places, live.Place{Account: site.Account, Region: site.Region})
			if site.Region == resource.HomeRegion(site.Region) {
				places = append(places, live.Place{Account: site.Account})
			}
		}
	}
	for _, cluster := range s.Engine.Config.Kubernetes.Clusters {
		if account, region := cluster.Place(s.Hub.Account, s.Hub.Region); account == s.Hub.Account || s.Engine.Config.Deploy.ReadsMembers() {
			places = append(places, live.Place{Account: account, Region: region, Cluster: cluster.Name})
		}
	}

	slices.SortFunc(places, func(a, b live.Place) int { return strings.Compare(a.String(), b.String()) })
	return slices.DeleteFunc(slices.Compact(places), func(p live.Place) bool { return p.String() <= last }), err
}

func (s *Scan) read(ctx context.Context, place live.Place, round *scans.Round) error {
	reach, readCtx := s.AWS, ctx
	if place.Account != s.Hub.Account {
		reach = account.Through(s.AWS, place.Account, own.MemberRole)
	}
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		readCtx, cancel = context.WithDeadline(ctx, deadline.Add(-storeTime))
		defer cancel()
	}
	cfg := s.Engine.Config
	reader := live.Reader{Now: s.Engine.Now, Unwatched: cfg.Unwatched, Kinds: cfg.Kubernetes.Kinds, Delegate: text.When(cfg.Deploy.Organization != "", s.Hub.Account)}
	result := reader.Read(readCtx, reach, place)
	if err := s.Engine.AddListings(ctx, result.Listings); err != nil {
		return err
	}
	s.Log.Info("scanned", "place", place.String(), "resources", result.Resources(), "unread", result.Unread)
	if err := cmp.Or(s.report(ctx, place, result.Unread), s.reportGaps(ctx, place, result.Gaps)); err != nil {
		return err
	}
	round.After, round.Resources, round.Unread = place.String(), round.Resources+result.Resources(), append(round.Unread, result.Unread...)
	round.Unread = round.Unread[:min(len(round.Unread), maxUnread)]
	return s.save(ctx, *round)
}

func (s *Scan) report(ctx context.Context, place live.Place, unread []string) error {
	var problems []outbox.Problem
	if len(unread) > 0 {
		problems = append(problems, outbox.Problem{Key: place.String(), Words: strings.Join(unread, "; "), Account: place.Account})
	}
	heading := outbox.Notice{Kind: "scan-incomplete", Severity: change.Medium, Title: "A scan could not read everything", Command: []string{"doctor"}}
	return s.Engine.Reporter().ReportSome(ctx, heading, problems, func(key string) bool { return key == place.String() })
}

func (s *Scan) save(ctx context.Context, round scans.Round) error {
	return ledger.Update(ctx, s.Engine.Store, func(tx *ledger.Tx) { scans.LastRound.Put(tx, round) })
}

func (s *Scan) reportGaps(ctx context.Context, place live.Place, gaps []string) error {
	var problems []outbox.Problem
	for _, gap := range gaps {
		problems = append(problems, outbox.Problem{Key: place.String() + ": " + change.Fingerprint(gap), Words: gap, Account: place.Account, Once: true})
	}
	heading := outbox.Notice{Kind: "scan-gap", Severity: change.Low, Title: "Something is closed to scans"}
	return s.Engine.Reporter().ReportSome(ctx, heading, problems, func(key string) bool { return strings.HasPrefix(key, place.String()+": ") })
}
