package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/namesake"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
)

// sight is what a ledger has seen.
type sight struct {
	seen map[coverage.Place]*seen
	// clusters has, for each name that is asked about, those of which there is any record, even if nothing from inside.
	clusters map[string]namesake.Clusters
	// expected has the accounts that must have been seen: those that are named, or else those that a deployment is to watch.
	expected []string
	unended  []coverage.Load
	scanned  bool

	// unread has the accounts that send their events to a hub which may not read them, and that no recent scan has.
	unread []string
}

// seen is the coverage of one place.
type seen struct {
	days     []record.Day
	regions  []string
	inferred bool
}

func sightOf(tx *ledger.Tx, cfg *config.Config, q Question) sight {
	s := sight{seen: map[coverage.Place]*seen{}, clusters: map[string]namesake.Clusters{}, unended: coverage.Unended(tx), scanned: scans.Any(tx)}
	for _, y := range coverage.Years(tx) {
		place := y.Place
		if place.Name != "" && !place.IsPlaced() {
			known, _ := namesake.Of(place.Name).Peek(tx)
			place = known.Place(place)
		}
		all := cmp.Or(s.seen[place], &seen{})
		all.days, all.regions, all.inferred = append(all.days, y.Seen()...), append(all.regions, y.Regions...), all.inferred || y.Inferred
		slices.Sort(all.days)
		s.seen[place] = all
	}
	for _, c := range q.Clusters {
		s.clusters[c.Name], _ = namesake.Of(c.Name).Peek(tx)
	}
	s.expected = slices.Clone(q.Accounts)
	for _, group := range cfg.Accounts {
		if slices.Contains(q.Groups, group.Name) {
			s.expected = append(s.expected, group.IDs...)
		}
	}
	if len(q.Accounts)+len(q.Groups)+len(q.Clusters) == 0 && cfg.Deploy.HasMembers() && len(heartbeat.Record(tx)) > 0 {
		s.expected = slices.Clone(cfg.Deploy.Accounts)
		if cfg.Deploy.Organization != "" {
			s.expected = append(s.expected, scans.ActiveAccounts(tx)...)
		}
	}
	s.expected = slices.DeleteFunc(s.expected, glob.IsPattern)
	slices.Sort(s.expected)
	s.expected = slices.Compact(s.expected)
	return s
}

// isIn reports whether a place is within a question's accounts and regions.
func isIn(q Question, p coverage.Place) bool {
	return q.HasAccount(p.Account) && (p.Region == "" || len(q.Regions) == 0 || slices.Contains(q.Regions, p.Region))
}

// matching returns the clusters that a name or an ARN stands for. One that is not placed answers for no account.
func (s sight) matching(q Question, c resource.Cluster) (found []coverage.Place) {
	all := slices.AppendSeq(slices.Clone(s.clusters[c.Name].Placed), maps.Keys(s.seen))
	for _, p := range all {
		if p.MayBe(c) && (p.IsPlaced() || !c.IsPlaced()) && isIn(q, p) && !slices.Contains(found, p) {
			found = append(found, p)
		}
	}
	return found
}

// places returns, in order, those that a question is about and that the ledger knows of.
func (s sight) places(q Question) (all []coverage.Place) {
	for _, c := range q.Clusters {
		for _, p := range s.matching(q, c) {
			all = append(all, p, coverage.Place{Account: p.Account})
		}
	}
	for p := range s.seen {
		if len(q.Clusters) == 0 && isIn(q, p) {
			all = append(all, p)
		}
	}
	for _, account := range s.expected {
		if s.has(func(p coverage.Place) bool { return p.Account == account }) {
			all = append(all, coverage.Place{Account: account})
		}
	}
	all = slices.DeleteFunc(all, func(p coverage.Place) bool { return p == coverage.Place{} })
	slices.SortFunc(all, func(a, b coverage.Place) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Region, b.Region))
	})
	return slices.Compact(all)
}

func (s sight) has(test func(coverage.Place) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.seen)), test)
}

func (s sight) days(p coverage.Place) []record.Day { return cmp.Or(s.seen[p], &seen{}).days }

func (s sight) last(places []coverage.Place) (last record.Day) {
	for _, p := range places {
		if days := s.days(p); len(days) > 0 {
			last = max(last, days[len(days)-1])
		}
	}
	return last
}

// unseen names each account, group, region and cluster that is asked about, and that the ledger has never seen.
func (s sight) unseen(q Question) (lacks []Lack) {
	lack := func(what, remedy string) {
		lacks = append(lacks, Lack{"The ledger has never seen " + what, "check the spelling, or " + remedy})
	}
	for _, account := range s.expected {
		if !s.has(func(p coverage.Place) bool { return p.Account == account }) {
			lack("account "+account, "give it its first evidence by running 'offtrail scan' there")
		}
	}
	for _, group := range q.Groups {
		if !s.has(func(p coverage.Place) bool { return p.Account != "" && q.GroupOf(p.Account) == group }) {
			lack("an account of group "+group, "run 'offtrail scan' in each")
		}
	}
	for _, region := range q.Regions {
		if !s.has(func(p coverage.Place) bool {
			return q.HasAccount(p.Account) && slices.Contains(s.seen[p].regions, region)
		}) {
			lack("region "+region, "run 'offtrail scan --region "+region+"'")
		}
	}
	for _, c := range q.Clusters {
		if len(s.matching(q, c)) == 0 {
			lack("cluster "+c.String()+text.When(len(q.Accounts)+len(q.Groups)+len(q.Regions) > 0, " there"), "run 'offtrail scan' in its account and region")
		}
	}
	return lacks
}

// unwatched names each place in which something has stirred, and that was not seen in the week before.
func (s sight) unwatched(q Question) (lacks []Lack) {
	until := record.DayOf(q.StirredAt)
	inWeek := func(day record.Day) bool { return day >= until-longestGap && day <= until }
	for _, stirred := range q.Stirred {
		watched := s.has(func(p coverage.Place) bool { return p.MayBe(stirred) && slices.ContainsFunc(s.days(p), inWeek) })
		if !watched {
			what := fmt.Sprintf("Something has changed in %s that no record explains, and the ledger has nothing from there in the week before %s", Name(stirred), until)
			lacks = append(lacks, Lack{what, remedyFor(stirred)})
		}
	}
	return lacks
}

// Name words a place.
func Name(p coverage.Place) string {
	switch {
	case p.Name != "":
		return "cluster " + p.String()
	case p.Account != "":
		return "account " + p.Account
	}
	return "an account"
}

func remedyFor(p coverage.Place) string {
	if p.Name != "" {
		return "ingest its audit log of those days"
	}
	return "ingest its trail of those days"
}

// unreadMembers returns the accounts in which a lost event would go unnoticed.
func unreadMembers(tx *ledger.Tx, cfg *config.Config, now time.Time) (accounts []string) {
	if !cfg.Deploy.HasMembers() || cfg.Deploy.ReadsMembers() {
		return nil
	}
	for _, gap := range heartbeat.Record(tx) {
		if gap.Site.Account != string(cfg.Deploy.Account) {
			accounts = text.Including(accounts, gap.Site.Account)
		}
	}
	return slices.DeleteFunc(accounts, func(account string) bool {
		return now.Sub(scans.LastOfAccount(tx, resource.Partition(string(cfg.Deploy.Region)), account)) <= longestGap*24*time.Hour
	})
}

// unhealed names those of them that a question is about.
func (s sight) unhealed(places []coverage.Place) (lacks []Lack) {
	for _, account := range s.unread {
		if slices.ContainsFunc(places, func(p coverage.Place) bool { return p.Account == account }) {
			lacks = append(lacks, Lack{
				"With deploy.member_role off, account " + account + " is neither scanned nor healed, so a lost event would go unnoticed",
				"turn that on, or run 'offtrail scan' there each week",
			})
		}
	}
	return lacks
}
