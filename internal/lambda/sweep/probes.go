package sweep

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/scans"
	"offtrail/internal/health/probe"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
)

// probeEvery is how often each check is made.
const probeEvery = 5 * time.Minute

// runProbes reports whatever would keep the hub's account's changes from reaching offtrail, or alerts from reaching people.
func (s *Sweep) runProbes(ctx context.Context) error {
	var errs []error

	err := s.Engine.Reporter().Every(ctx, "sight", probeEvery, func(time.Time) ([]outbox.Notice, error) {
		// A check that fails must not make the others run every minute.
		errs = append(errs, s.reportSilence(ctx), s.reportSubscriptions(ctx))
		var found findings
		for _, p := range s.ownPlaces() {
			errs = append(errs, s.look(ctx, p, &found))
		}
		errs = append(errs, found.report(ctx, s.Engine.Reporter()))
		return nil, nil
	})
	return errors.Join(append(errs, err)...)
}

func (s *Sweep) reportSilence(ctx context.Context) error {
	var organization []heartbeat.Site
	if s.Engine.Config.Deploy.Organization != "" {
		accounts, err := ledger.View(ctx, s.Engine.Store, scans.ActiveAccounts)
		if err != nil {
			return err
		}
		for _, id := range accounts {
			organization = append(organization, heartbeat.Site{Account: id, Region: resource.HomeRegion(s.Hub.Region)})
		}
	}
	monitor := heartbeat.Monitor{Store: s.Engine.Store, Now: s.Engine.Now}
	return monitor.ReportSilence(ctx, heartbeat.Expected(s.Engine.Config, s.Hub), organization)
}

// blindness is a way in which offtrail may be unable to see.
type blindness struct {
	kind, title string
	severity    change.Severity
}

var (
	noTrail     = blindness{"trail-not-logging", "No trail is logging, so offtrail is blind", change.Critical}
	noAuditLog  = blindness{"audit-log-off", "A watched cluster sends no audit log", change.High}
	noFilter    = blindness{"audit-filter-gone", "A watched cluster's audit log no longer reaches offtrail", change.High}
	unreachable = blindness{"account-unreachable", "Accounts cannot be read, so their gaps and trails go unchecked", change.Medium}
)

// findings gathers what has been looked at, and what was wrong with it.
type findings struct {
	mu       sync.Mutex
	looked   map[blindness]map[string]bool
	problems map[blindness][]outbox.Problem
}

// add takes in one check of a place, or of a cluster there. problem is "" if all is well.
func (f *findings) add(b blindness, p place, cluster, problem string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.looked == nil {
		f.looked, f.problems = map[blindness]map[string]bool{}, map[blindness][]outbox.Problem{}
	}
	if f.looked[b] == nil {
		f.looked[b] = map[string]bool{}
	}
	key := strings.TrimSpace(p.String() + " " + cluster)
	f.looked[b][key] = true
	if problem != "" {
		f.problems[b] = append(f.problems[b], outbox.Problem{Key: key, Words: p.String() + ": " + problem, Account: p.Account, Cluster: cluster})
	}
}

func (f *findings) report(ctx context.Context, reporter outbox.Reporter) error {
	var errs []error
	for b, looked := range f.looked {
		heading := outbox.Notice{Kind: b.kind, Title: b.title, Severity: b.severity, Command: []string{"doctor"}}
		if b != unreachable {
			heading.Techniques = heading.Techniques.With(change.DisableLogs)
		}
		errs = append(errs, reporter.ReportSome(ctx, heading, f.problems[b], func(key string) bool { return looked[key] }))
	}
	return errors.Join(errs...)
}

// look checks a place's trails and clusters. One check that fails does not keep it from the others.
func (s *Sweep) look(ctx context.Context, p place, found *findings) error {
	var errs []error
	note := func(b blindness, cluster, problem string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("checking %s for %s: %w", p.Site, b.kind, err))
		} else {
			found.add(b, p, cluster, problem)
		}
	}
	if p.forwards {
		logging, err := probe.Trail(ctx, p.aws, p.Region)
		note(noTrail, "", logging.Problem, err)
	}
	for _, cluster := range s.clustersIn(p) {
		problem, err := probe.AuditLog(ctx, p.aws, p.Region, cluster.Name)
		note(noAuditLog, cluster.Name, problem, err)
		problem, err = probe.LogFilters(ctx, p.aws, p.Region, cluster)
		note(noFilter, cluster.Name, problem, err)
	}
	return errors.Join(errs...)
}
