package scans

import (
	"context"
	"iter"
	"slices"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog"
)

// Scope is one kind of resource in one place, as it was scanned.
type Scope string

// ScopeOf returns the scope that a resource is in, if it is of a kind that is scanned.
func ScopeOf(key, account, region string) (Scope, bool) {
	prefix := catalog.ScopeOf(key)
	return Scope(resource.Subject(prefix, account, region)), prefix != ""
}

// summary is what is read of a scope whenever one of its resources changes.
type summary struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Whole is the latest scan that was whole.
	Whole *Scan `json:"whole,omitempty"`
}

const (
	scopes    ledger.List           = ledger.Scopes
	summaries ledger.Topic[summary] = ledger.Scans
	scans     ledger.Topic[Scan]    = ledger.Scans
)

func (s Scope) summary() ledger.Key[summary] { return summaries.Of(string(s)).Own() }

// Address returns the note that says whether, and when, the scope has been scanned.
func (s Scope) Address() ledger.Address { return s.summary().Address }

// Scans has them by [Scan.Name].
func (s Scope) Scans() ledger.Topic[Scan] { return scans.Of(string(s)) }

// After yields the scans from a time on, oldest first.
func (s Scope) After(tx *ledger.Tx, at time.Time) iter.Seq[Scan] {
	return func(yield func(Scan) bool) {
		known, scanned := s.summary().Peek(tx)
		if !scanned || known.Last.Before(at) {
			return
		}
		for _, scan := range s.Scans().Range(tx, ledger.Span{From: change.Position(at, "")}) {
			if !yield(scan) {
				return
			}
		}
	}
}

// WholeBefore returns the last whole scan before a time or, if that is zero, of all. It is nil if there is none.
func (s Scope) WholeBefore(tx *ledger.Tx, at time.Time) *Scan {
	known, _ := s.summary().Peek(tx)
	if known.Whole == nil || at.IsZero() || known.Whole.Time.Before(at) {
		return known.Whole
	}
	if !known.First.Before(at) {
		return nil
	}
	for _, scan := range s.Scans().Range(tx, ledger.Span{To: change.Position(at, ""), Descending: true}) {
		if scan.Whole {
			return &scan
		}
	}
	return nil
}

// Scopes returns each that has been scanned.
func Scopes(tx *ledger.Tx) (all []Scope) {
	for name := range scopes.Names(tx, ledger.Span{}) {
		all = append(all, Scope(name))
		tx.Expect(Scope(name).Address())
	}
	return all
}

// Latest returns the time of the latest scan of anything, which is zero if there has been none.
func Latest(tx *ledger.Tx) (latest time.Time) {
	for _, s := range Scopes(tx) {
		known, _ := s.summary().Peek(tx)
		if known.Last.After(latest) {
			latest = known.Last
		}
	}
	return latest
}

// All yields every scan, scope by scope.
func All(ctx context.Context, store ledger.Store) iter.Seq2[Scan, error] {
	return func(yield func(Scan, error) bool) {
		all, err := ledger.View(ctx, store, Scopes)
		if err != nil {
			yield(Scan{}, err)
			return
		}
		for _, s := range all {
			for scan, err := range s.Scans().Values(ctx, store, "") {
				if !yield(scan, err) {
					return
				}
			}
		}
	}
}

// Any reports whether anything has been scanned.
func Any(tx *ledger.Tx) bool { return len(slices.Collect(scopes.Names(tx, ledger.Span{Limit: 1}))) > 0 }

// FirstWhole returns the earliest scan that was whole, or nil.
func (s Scope) FirstWhole(tx *ledger.Tx) *Scan {
	known, _ := s.summary().Peek(tx)
	if known.Whole == nil || known.Whole.Time.Equal(known.First) {
		return known.Whole
	}
	for scan := range s.After(tx, known.First) {
		if scan.Whole {
			return &scan
		}
	}
	return nil
}

// LastOfAccount returns when an account's roles were last scanned, or the zero time.
func LastOfAccount(tx *ledger.Tx, partition, account string) time.Time {
	scope, _ := ScopeOf("arn:"+partition+":iam::"+account+":role/any", account, "")
	known, _ := scope.summary().Peek(tx)
	return known.Last
}
