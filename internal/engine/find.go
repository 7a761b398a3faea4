package engine

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/history"
	"offtrail/internal/engine/pivot"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/team"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
)

// Find yields the changes that a query selects, each with its team.
func (e *Engine) Find(ctx context.Context, q ledger.Query) iter.Seq2[change.Change, error] {
	if len(q.Teams) == 0 {
		return e.Teams().Labelled(ctx, e.find(ctx, q))
	}
	wider := q
	wider.Teams, wider.Limit = nil, 0
	return q.Select(e.Teams().Labelled(ctx, e.find(ctx, wider)))
}

// find takes the quickest way that misses none.
func (e *Engine) find(ctx context.Context, q ledger.Query) iter.Seq2[change.Change, error] {
	// The slow way is right in any format, and meets any error again.
	if len(q.AccessKeys)+len(q.Addresses) > 0 && e.CheckUpgraded(ctx) != nil {
		return pivot.FindUnnoted(ctx, e.Store, q)
	}
	return pivot.Find(ctx, e.Store, q)
}

// Teams returns what says whose each resource is.
func (e *Engine) Teams() *team.Book { return team.Open(e.Store, e.Config.Teams) }

// renames are the calls that give a resource another key.
var renames = []string{"iam:UpdateUser", "iam:UpdateGroup", "iam:UpdateServerCertificate", change.Observed.String()}

// OtherNames returns some keys and patterns, with every key that one of their resources has had before or since.
func (e *Engine) OtherNames(ctx context.Context, resources []string) ([]string, error) {
	all := slices.Clone(resources)
	isSettled := func(name string) bool { return !glob.IsPattern(name) && !strings.Contains(name, ":iam:") }
	for news := slices.DeleteFunc(slices.Clone(resources), isSettled); len(news) > 0; {
		found, err := ledger.Collect(e.Find(ctx, ledger.Query{Where: ledger.Where{Resources: news}, Actions: renames, Outcomes: []change.Outcome{change.Succeeded}}))
		if err != nil {
			return nil, err
		}
		news = nil
		for _, c := range found {
			for _, key := range []string{c.Resource, c.RenamedTo} {
				if c.RenamedTo != "" && !slices.Contains(all, key) {
					all, news = append(all, key), append(news, key)
				}
			}
		}
	}
	return all, nil
}

// Period returns the times of the ledger's oldest and newest changes, which are zero if it has none.
func (e *Engine) Period(ctx context.Context) (first, last time.Time, _ error) {
	for end, newest := range map[*time.Time]bool{&first: false, &last: true} {
		// A decision is made today, whatever period the logs cover.
		for c, err := range e.Store.Find(ctx, ledger.Query{Newest: newest, Limit: 100}) {
			if err != nil {
				return first, last, err
			}
			if *end = c.Time; !c.Action.IsDecision() {
				break
			}
		}
	}
	return first, last, nil
}

// Accounts returns those that scans of an organization have listed.
func (e *Engine) Accounts(ctx context.Context) ([]scans.Account, error) {
	return ledger.View(ctx, e.Store, scans.AllAccounts)
}

// Clusters returns those that exist, as far as the ledger knows.
func (e *Engine) Clusters(ctx context.Context) ([]resource.Cluster, error) {
	subjects := func(tx *ledger.Tx) []string { return history.Subjects(tx, "arn:", ":cluster/") }
	all, err := ledger.Collect(history.Each(ctx, e.Store, subjects, func(h *history.History) resource.Cluster {
		if key := h.Place().Resource; strings.Contains(key, ":eks:") && !h.State().Gone() {
			return resource.ParseCluster(key)
		}
		return resource.Cluster{}
	}))
	return slices.DeleteFunc(all, func(c resource.Cluster) bool { return !c.IsPlaced() }), err
}
