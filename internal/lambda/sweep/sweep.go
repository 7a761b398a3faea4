// Package sweep does, each minute, what no event will prompt: it publishes what
// was held, heals gaps, and says so when offtrail cannot see.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/alert/publish"
	"offtrail/internal/engine"
	"offtrail/internal/engine/access"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/lambda/handler"
	"offtrail/internal/model/config"
)

// Sweep is the scheduled function's handler.
type Sweep struct {
	Engine    *engine.Engine
	Publisher *publish.Publisher
	Log       *slog.Logger
	AWS       aws.Config
	Parser    event.Parser
	Hub       heartbeat.Site
	Topics    handler.Topics

	// members has the config of each other account that has been visited, with its credentials.
	members sync.Map
}

// place is an account's region, with the means to read it.
type place struct {
	heartbeat.Site
	aws aws.Config
	// forwards says that its calls are sent to the hub. Otherwise it only has a cluster.
	forwards bool
}

// ownPlaces returns those of the hub's account.
func (s *Sweep) ownPlaces() (own []place) {
	for _, p := range placesOf(heartbeat.Expected(s.Engine.Config, s.Hub)) {
		if p.Account == s.Hub.Account {
			p.aws = s.AWS
			own = append(own, p)
		}
	}
	return own
}

// placesOf returns each place that has a site, once and in order.
func placesOf(sites []heartbeat.Site) (places []place) {
	forwards := map[heartbeat.Site]bool{}
	for _, site := range sites {
		at := heartbeat.Site{Account: site.Account, Region: site.Region}
		forwards[at] = forwards[at] || !site.Relay
	}
	for at := range forwards {
		places = append(places, place{Site: at, forwards: forwards[at]})
	}
	slices.SortFunc(places, func(a, b place) int { return strings.Compare(a.String(), b.String()) })
	return places
}

// clustersIn returns the config's clusters that are in a place.
func (s *Sweep) clustersIn(p place) []config.Cluster {
	return slices.DeleteFunc(slices.Clone(s.Engine.Config.Kubernetes.Clusters), func(c config.Cluster) bool {
		account, region := c.Place(s.Hub.Account, s.Hub.Region)
		return account != p.Account || region != p.Region
	})
}

// jobTime keeps one slow job from costing the others their turn.
const jobTime = 25 * time.Second

// Handle does every job, even if one fails.
func (s *Sweep) Handle(ctx context.Context, _ struct{}) (struct{}, error) {
	var errs []error
	for _, job := range []func(context.Context) error{
		s.Flush, s.Revise, s.weighAccess, s.remind, s.ReportUntraced, s.runProbes, s.heal,
	} {
		jobCtx, cancel := context.WithTimeout(ctx, jobTime)
		errs = append(errs, job(jobCtx))
		cancel()
	}
	return struct{}{}, errors.Join(append(errs, s.visitMembers(ctx))...)
}

// Revise goes on with the revisions that handlers had no time to finish, with an upgrade, and with a rejudge under new rules or a new config.
// All save their progress, so running out of time is no failure.
func (s *Sweep) Revise(ctx context.Context) error {
	if err := handler.RememberConfig(ctx, s.Engine); err != nil {
		return err
	}
	// Revisions get their turn first, since they may alert.
	err := s.Engine.Settle(ctx)
	if err == nil {
		err = s.Engine.Refresh(ctx, nil)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		s.Log.Warn("revision goes on in the next run")
		return nil
	}
	return err
}

// remind tells of expired exceptions and ageing drift, once an upgrade has made drift known.
func (s *Sweep) remind(ctx context.Context) error {
	err := errors.Join(s.Engine.AnnounceExpiries(ctx), s.Engine.DigestDrift(ctx))
	if errors.Is(err, engine.ErrNotUpgraded) {
		return nil
	}
	return err
}

// Flush publishes the alerts whose wait has ended, and those that notify has missed.
func (s *Sweep) Flush(ctx context.Context) error {
	var due []outbox.Alert
	now := s.Engine.Now()
	pending, err := outbox.Pending.LoadAll(ctx, s.Engine.Store)
	for _, a := range pending {
		// The heartbeat is notify's alone, or it would prove nothing.
		if a.Change == nil && a.Notice == nil {
			continue
		}
		if held := !a.Due.IsZero(); held && !a.Due.After(now) || !held && now.Sub(a.Queued) >= outbox.Overdue {
			due = append(due, a)
		}
	}
	slices.SortFunc(due, func(a, b outbox.Alert) int { return cmp.Or(a.Queued.Compare(b.Queued), cmp.Compare(a.Name, b.Name)) })
	for _, failure := range s.Publisher.Publish(ctx, due) {
		return errors.Join(err, failure) // The log has each.
	}
	return err
}

func (s *Sweep) weighAccess(ctx context.Context) error { return access.AnnounceGains(ctx, s.Engine) }
