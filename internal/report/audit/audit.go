// Package audit accounts for every change of a period, and says what the ledger could not see.
package audit

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/access"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/settings"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// Report is the evidence for one period and some accounts.
type Report struct {
	// Query has the period and the place.
	Query     ledger.Query
	Generated time.Time
	// Scope words the place, and PopulationSHA256 is the digest of the CSV.
	Scope, PopulationSHA256 string

	Total  int
	Counts map[Class]int
	// Accounts counts the changes of each account.
	Accounts map[string]int
	// Automated counts the changes of each pipeline and service.
	Automated map[Account]int
	// Listed has, oldest first, the changes that someone must answer for, and Decisions the answers.
	Listed    map[Class][]change.Change
	Decisions []change.Change
	// SelfReviewed counts those that only their maker reviewed, or granted the exception for.
	SelfReviewed int

	// Drift and Exceptions are as they stood at the period's end.
	Drift      []drift.Row
	Exceptions drift.Exceptions
	Configs    []Config
	// Gained has the spans of administrators' access that began in the period.
	Gained []access.Row
	Blind  Blind
	// Evidence has the coverage of the period, and what the ledger lacks to say that nothing is unaccounted.
	Evidence evidence.Assessment

	question evidence.Question
}

// Config is one that was in force in the period, or that judges the ledger now.
type Config struct {
	settings.Term
	// To is zero for the present one.
	To time.Time
}

// New returns a report with nothing in it. Its period ends now at the latest.
func New(q ledger.Query, now time.Time) *Report {
	question := evidence.About(q)
	question.Whole = true
	return &Report{
		Query: q.Within(q.Since, now), question: question, Generated: now,
		Counts: map[Class]int{}, Accounts: map[string]int{}, Automated: map[Account]int{}, Listed: map[Class][]change.Change{},
	}
}

// Finding words what the audit comes to.
func (r *Report) Finding() string {
	if r.Counts[Unaccounted] == 0 && len(r.Evidence.Lacks) > 0 {
		return "those are accounted for, but evidence is lacking"
	}
	return strconv.Itoa(r.Counts[Unaccounted]) + " unaccounted"
}

// Add counts a change. They come oldest first.
func (r *Report) Add(c change.Change) {
	account := AccountOf(&c)
	r.Total++
	r.Counts[account.Class]++
	r.Accounts[change.NamedAccount(c.Account, c.AccountName)+text.When(c.Group != "", " ("+c.Group+")")]++
	r.Blind.add(c)
	switch account.Class {
	case Verified, Unverified, Service:
		who, _, _ := strings.Cut(account.Who, " (") // A service's session would make each a row of its own.
		r.Automated[Account{Class: account.Class, Who: who}]++
	case Routine:
		if c.Action.IsDecision() {
			r.Decisions = append(r.Decisions, c)
		} else if len(r.Listed[Routine]) < maxRoutine {
			c.Diff = nil
			r.Listed[Routine] = append(r.Listed[Routine], c)
		}
	default:
		c.Diff = nil
		r.Listed[account.Class] = append(r.Listed[account.Class], c)
	}
	if account.Self {
		r.SelfReviewed++
	}
}

// Complete adds all that does not come from the period's changes.
func (r *Report) Complete(ctx context.Context, eng *engine.Engine) (err error) {
	end := r.Query.Until.Add(-time.Microsecond)
	if r.Drift, err = eng.DriftAt(ctx, end); err != nil {
		return err
	}
	if r.Exceptions, err = eng.Exceptions(ctx); err != nil {
		return err
	}
	r.Drift = slices.DeleteFunc(r.Drift, func(row drift.Row) bool { return !r.Query.HasDrift(row) })
	r.Exceptions = slices.DeleteFunc(r.Exceptions.AsOf(end), func(e drift.Exception) bool {
		account := resource.Account(e.Resource)
		return e.Lapsed(end) || resource.IsAccount(account) && !r.Query.HasAccount(account)
	})
	opened, err := access.Ask(ctx, eng.Store, access.Question{To: access.In(r.Query.Where), Since: cmp.Or(r.Query.Since, time.Unix(0, 0)), Until: r.Query.Until, OnlyNew: true})
	if err != nil {
		return err
	}
	r.Gained = slices.DeleteFunc(opened.Rows, func(row access.Row) bool { return row.Implied && r.Query.Clusters == nil })
	terms, err := settings.History(ctx, eng.Store)
	if err != nil {
		return err
	}
	for i, term := range terms {
		config := Config{Term: term}
		if i+1 < len(terms) {
			config.To = terms[i+1].From
		}
		if config.To.IsZero() || r.overlaps(config.From, config.To) {
			r.Configs = append(r.Configs, config)
		}
	}
	return nil
}

// overlaps reports whether a stretch of time, which lasts if it has no end, touches the period.
func (r *Report) overlaps(from, to time.Time) bool {
	return from.Before(r.Query.Until) && (to.IsZero() || to.After(r.Query.Since))
}

// maxRoutine keeps a flood of refused calls from burying the page, which says how many it leaves to the CSV.
const maxRoutine = 2000
