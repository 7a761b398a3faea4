// Package propose drafts a config from a ledger's history.
package propose

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/origin"
)

// evidence is what the ledger shows of one role or user. What people did in it is only counted.
type evidence struct {
	principal                         string
	calls, tools, sessions, assumedBy counts
	channels                          counts
	changes                           int
	// people counts its changes by the people behind them.
	people counts
	// assumers has each identity that assumedBy counts.
	assumers map[string]origin.Link
	// grave counts its calls at high or above, of which firstGrave is the id of one.
	grave      counts
	firstGrave string
}

// trustWrite is a manual change that said who can assume a role.
type trustWrite struct {
	change, actor string
	// credited is the principal that it counts for, or "" if a person was behind it.
	credited string
}

type counts map[string]int

// top returns the keys, the most frequent first.
func (c counts) top() []string {
	return slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(c[b]-c[a], strings.Compare(a, b)) })
}

type survey map[string]*evidence

// From reads a whole ledger.
func From(ctx context.Context, store ledger.Store) (*Proposal, error) {
	s, regions, ofClusters := survey{}, counts{}, counts{}
	trusts := map[string][]trustWrite{}
	for entries, err := range ledger.Entries(ctx, store, ledger.Query{}) {
		if err != nil {
			return nil, err
		}
		for i := range entries {
			c, l := &entries[i].Change, entries[i].Context.Lineage
			if resource.IsRegion(c.Region) {
				regions[c.Region]++
				if c.Cluster != "" {
					ofClusters[c.Region]++
				}
			}
			if l.Kube != nil && len(l.Chain) == 1 && l.Chain[0].Type == origin.KubernetesUser {
				l.Chain[0].ARN = l.Kube.Name // So that it is its own principal.
			}
			var credited string
			if len(l.Stacks) > 0 {
				credited = s.note(c, l.Stacks[0].Chain)
			}
			if len(l.Chain) > 0 && !l.Chain.IsExecutionRole() {
				credited = s.note(c, l.Chain)
			}
			if writesTrust(c) {
				trusts[c.Resource] = append(trusts[c.Resource], trustWrite{c.ID, c.Who(), credited})
			}
		}
	}
	proposal := s.propose(trusts)
	proposal.region = cmp.Or(append(ofClusters.top(), regions.top()...)...)
	var err error
	proposal.teams, err = teamsIn(ctx, store)
	return proposal, err
}

func writesTrust(c *change.Change) bool {
	isTrust := func(d change.Delta) bool { return d.Field == iam.TrustPolicy }
	return c.Origin == change.Manual && c.Outcome == change.Succeeded && slices.ContainsFunc(c.Diff, isTrust)
}

// note credits a change to the first role or user of its chain, since listing
// that covers the roles that it assumes. Usual controllers are credited themselves.
func (s survey) note(c *change.Change, chain origin.Chain) (credited string) {
	first := len(chain) - 1
	for first > 0 && chain[first].Principal() == "" {
		first--
	}
	person := slices.IndexFunc(chain, func(l origin.Link) bool { return l.IsPerson() || l.Console })
	if person < 0 && first > 0 && chain[first].IsIAMUser() && !namedLikeAPipeline(chain[first].Principal()) {
		person = first
	}
	if person >= 0 {
		for _, link := range chain[:person+1] {
			s.of(link.Principal()).people[c.Who()]++
		}
		return ""
	}
	// What a custom resource's handler assumes is covered by the handler's entry.
	if like, isUsual := resembled(chain[0].Principal(), nil, nil); isUsual && like.name != customResources {
		first = 0
	}
	link := chain[first]
	if link.IsServiceLinked() || c.Origin == change.Service && c.Controller == "" {
		return ""
	}
	e := s.of(link.Principal())
	e.changes++
	e.calls[c.Action.String()]++
	e.channels[string(c.Channel)]++
	e.tools[cmp.Or(c.Tool.Name, string(c.Channel))]++
	if _, session, ok := link.RoleSession(); ok {
		e.sessions[session]++
	}
	if first+1 < len(chain) {
		assumer := chain[first+1]
		e.assumedBy[assumer.AsAssumer()]++
		e.assumers[assumer.AsAssumer()] = assumer
	}
	if c.Severity >= change.High {
		e.grave[c.Action.String()]++
		e.firstGrave = cmp.Or(e.firstGrave, c.ID)
	}
	return e.principal
}

func (s survey) of(principal string) *evidence {
	if s[principal] == nil {
		s[principal] = &evidence{
			principal: principal, calls: counts{}, tools: counts{}, sessions: counts{}, assumedBy: counts{}, channels: counts{},
			people: counts{}, grave: counts{}, assumers: map[string]origin.Link{},
		}
	}
	return s[principal]
}
