// Package heartbeat keeps the time at which each site was last heard, so that silence is noticed.
package heartbeat

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
)

// Site is an account's region, from which events are sent to the hub.
type Site struct {
	Account, Region string
	// Relay marks the relay of a place's clusters, as opposed to its forwarder.
	Relay bool `json:",omitempty"`
}

func (s Site) String() string {
	if s.Relay {
		return s.Account + " " + s.Region + " relay"
	}
	return s.Account + " " + s.Region
}

// Expected returns the sites that a config says should send heartbeats. It does not say which
// regions of another account have a forwarder, nor whether one that has a relay has any.
func Expected(cfg *config.Config, hub Site) (sites []Site) {
	for _, region := range cfg.Deploy.WatchedRegions(hub.Region) {
		sites = append(sites, Site{Account: hub.Account, Region: region})
	}
	relayed := map[string]bool{}
	for _, cluster := range cfg.Kubernetes.Clusters {
		account, region := cluster.Place(hub.Account, hub.Region)
		if relay := (Site{account, region, true}); (account != hub.Account || region != hub.Region) && !slices.Contains(sites, relay) {
			sites, relayed[account] = append(sites, relay), true
		}
	}
	for _, account := range cfg.Deploy.Accounts {
		if account != hub.Account && !relayed[account] {
			sites = append(sites, Site{Account: account, Region: resource.HomeRegion(hub.Region)})
		}
	}
	return sites
}

// beat is a site's last heartbeat.
type beat struct {
	Site Site      `json:"site"`
	Time time.Time `json:"time"`
	// Counted says that the start of this run of heartbeats is on record. Format 1 kept none.
	Counted bool `json:"counted,omitempty"`
}

const (
	beats ledger.Sharded[beat] = ledger.Heartbeats
	// unheard has when each site that has sent none was first expected to.
	unheard ledger.Topic[map[string]time.Time] = ledger.Unheard
)

const (
	// Silence is how long a site may go without a heartbeat. Each sends one every five minutes.
	Silence = 20 * time.Minute
	// memory is how long a silent site is remembered, so that one that was removed is in the end forgotten.
	memory = 30 * 24 * time.Hour
)

// Monitor keeps heartbeats in a ledger.
type Monitor struct {
	Store ledger.Store
	Now   func() time.Time
}

// Beat takes in a site's heartbeat. The hub's own goes on through the outbox, to prove the rest of the path.
func (m Monitor) Beat(ctx context.Context, site Site, isHub bool) error {
	return ledger.Update(ctx, m.Store, func(tx *ledger.Tx) {
		now := m.Now().UTC()
		key := beats.Key(site.String())
		last, _ := key.Get(tx)
		noteStart(tx, site, last, now)
		key.PutUntil(tx, beat{site, now, true}, now.Add(memory))
		if isHub {
			outbox.Alert{Name: "heartbeat", Queued: now, Heartbeat: true}.Put(tx)
		}
	})
}

// Heard returns the time of each site's last heartbeat.
func (m Monitor) Heard(ctx context.Context) (map[Site]time.Time, error) {
	return ledger.View(ctx, m.Store, heard)
}

func heard(tx *ledger.Tx) map[Site]time.Time {
	last := map[Site]time.Time{}
	for _, b := range beats.All(tx) {
		last[b.Site] = b.Time
	}
	return last
}

// Covers returns what a site's heartbeat shows to be watched on a day: its account, or the clusters whose logs it takes.
func (s Site) Covers(cfg *config.Config, hub Site, day record.Day) (covered record.Presences) {
	if !s.Relay {
		covered.Add(record.Presence{Day: day, Account: s.Account, Region: s.Region})
	}
	for _, cluster := range cfg.Kubernetes.Clusters {
		account, region := cluster.Place(hub.Account, hub.Region)
		if account == s.Account && region == s.Region && (s.Relay || s == hub) {
			covered.Add(record.Presence{Day: day, Account: account, Region: region, Cluster: cluster.Name})
		}
	}
	return covered
}

// ReportSilence names the sites that have stopped sending heartbeats, and those of configured and of organization that never have.
// The last are named only once, since some accounts may have been left out on purpose.
func (m Monitor) ReportSilence(ctx context.Context, configured, organization []Site) error {
	expected := slices.Concat(configured, slices.DeleteFunc(slices.Clone(organization), func(s Site) bool { return slices.Contains(configured, s) }))
	heard, err := m.Heard(ctx)
	if err != nil {
		return err
	}
	began, err := m.firstExpected(ctx, expected, heard)
	if err != nil {
		return err
	}
	var problems []outbox.Problem
	silent := func(site Site, words string) {
		once := heard[site].IsZero() && !slices.Contains(configured, site)
		problems = append(problems, outbox.Problem{Key: site.String(), Words: site.String() + " " + words, Account: site.Account, Once: once})
	}
	for _, site := range expected {
		// A site is given as long to send its first as its next.
		if heard[site].IsZero() && m.Now().Sub(began[site.String()]) > Silence {
			silent(site, "has never sent a heartbeat")
		}
	}
	for _, site := range slices.SortedFunc(maps.Keys(heard), func(a, b Site) int { return heard[a].Compare(heard[b]) }) {
		if quiet := m.Now().Sub(heard[site]); quiet > Silence {
			silent(site, "has been silent for "+text.Age(quiet))
		}
	}
	return outbox.Reporter(m).Report(ctx, outbox.Notice{
		Kind: "silent-forwarder", Severity: change.High, Title: "Forwarders or relays are silent, so changes there may go unseen", Command: []string{"doctor"},
	}, problems)
}

// firstExpected returns when each site that has never been heard was first expected.
func (m Monitor) firstExpected(ctx context.Context, expected []Site, heard map[Site]time.Time) (map[string]time.Time, error) {
	return ledger.Apply(ctx, m.Store, func(tx *ledger.Tx) map[string]time.Time {
		was, _ := unheard.Own().Get(tx)
		began := map[string]time.Time{}
		for _, site := range expected {
			if heard[site].IsZero() {
				began[site.String()] = cmp.Or(was[site.String()], m.Now().UTC())
			}
		}
		if !maps.Equal(began, was) {
			unheard.Own().Put(tx, began)
		}
		return began
	})
}

// Watches reports whether the changes in a place reach the hub: an account's region, its IAM if that is "", or the inside of a cluster.
func Watches(cfg *config.Config, heard map[Site]time.Time, in resource.Cluster, home string) bool {
	if in.Name == "" {
		return !heard[Site{Account: in.Account, Region: cmp.Or(in.Region, home)}].IsZero()
	}
	return slices.ContainsFunc(cfg.Kubernetes.Clusters, func(c config.Cluster) bool {
		account, region := c.Place(string(cfg.Deploy.Account), string(cfg.Deploy.Region))
		return in.MayBe(resource.Cluster{Name: c.Name, Account: account, Region: region})
	})
}
