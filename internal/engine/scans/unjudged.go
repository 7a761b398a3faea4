package scans

import (
	"context"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/survey"
)

// Unjudged is a scan that is stored, and whose judging has not ended.
type Unjudged struct {
	Scan
	// Live says that what it finds is to be published.
	Live bool `json:"live,omitempty"`
	// Precedes says that it is older than the scan which was the first of its place.
	Precedes bool `json:"precedes,omitempty"`
}

const unjudged ledger.Topic[Unjudged] = ledger.Unjudged

func (u Unjudged) key() ledger.Key[Unjudged] {
	return unjudged.Key(u.Name() + change.Fingerprint(string(u.scope())))
}

// AllUnjudged returns them, oldest first.
func AllUnjudged(tx *ledger.Tx) (all []Unjudged) {
	for _, u := range unjudged.Range(tx, ledger.Span{}) {
		all = append(all, u)
	}
	return all
}

// Judged notes that nothing more follows from some scans.
func Judged(ctx context.Context, store ledger.Store, done []Unjudged) error {
	for batch := range slices.Chunk(done, store.BatchSize()) {
		err := ledger.Update(ctx, store, func(tx *ledger.Tx) {
			for _, u := range batch {
				u.key().DeleteBlind(tx) // Whoever has stored it again meanwhile judges the same scan.
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Newest returns the latest scan of each scope, to be judged again.
func Newest(tx *ledger.Tx) (all []Unjudged) {
	for _, scope := range Scopes(tx) {
		for _, scan := range scope.Scans().Range(tx, ledger.Span{From: "0", Descending: true, Limit: 1}) {
			all = append(all, Unjudged{Scan: scan})
		}
	}
	return all
}

// Listing puts the scan together again.
func (s Scan) Listing(tx *ledger.Tx) survey.Listing {
	l := survey.Listing{Scope: s.Prefix, Account: s.Account, Region: s.Region, Time: s.Time, Whole: s.Whole, Items: map[string]string{}}
	for _, name := range s.Pages {
		page, _ := Pages.Of(name).Own().Peek(tx)
		for _, digest := range page {
			tx.Expect(Contents.Of(digest).Own().Address)
		}
		for key, digest := range page {
			content, _ := Contents.Of(digest).Own().Peek(tx)
			l.Items[key] = string(content)
		}
	}
	return l
}

// KeyWithID returns the key of the resource that the scan lists with a unique id, or "".
func (s Scan) KeyWithID(tx *ledger.Tx, id string) string {
	items := s.Listing(tx).Items
	for _, key := range slices.Sorted(maps.Keys(items)) {
		if !strings.Contains(items[key], id) {
			continue
		}
		if ev := s.Sighting(tx, key); ev != nil && ev.Reading.Sight.ID == id {
			return key
		}
	}
	return ""
}
