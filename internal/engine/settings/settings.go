// Package settings keeps, in a ledger, the config that judges it.
package settings

import (
	"context"
	"fmt"
	"slices"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
)

// Stored is a config as a ledger has it.
type Stored struct {
	// YAML is its [config.Config.Shareable] text.
	YAML string `json:"yaml"`
	// Deployed says that the stack's functions stored it, so that no command may replace it.
	Deployed bool `json:"deployed,omitempty"`
}

// Config parses the text.
func (s Stored) Config() (*config.Config, error) {
	cfg, err := config.Parse([]byte(s.YAML))
	if err != nil {
		return nil, fmt.Errorf("the ledger's own config: %w; a newer offtrail may have stored it, so upgrade", err)
	}
	return cfg, nil
}

// Load returns the config that judges a ledger, and whether it has one.
func Load(ctx context.Context, store ledger.Store) (Stored, bool, error) {
	return configs.Own().Load(ctx, store)
}

// Save makes a config the one that judges a ledger from a time on. It writes
// only if that is news, and keeps the earlier ones on record.
func Save(ctx context.Context, store ledger.Store, s Stored, now time.Time) error {
	return ledger.Update(ctx, store, func(tx *ledger.Tx) {
		was, found := configs.Own().Get(tx)
		if !found || was != s {
			configs.Own().Put(tx, s)
			Term{s, now}.Put(tx)
		}
	})
}

// Term is a config, and the time from which it judged the ledger.
type Term struct {
	Stored
	From time.Time `json:"from"`
}

// Put adds the term to the ledger's history.
func (t Term) Put(tx *ledger.Tx) { configs.Key(change.Position(t.From, "")).Put(tx, t.Stored) }

// History returns every config that has judged a ledger, oldest first. One that only followed itself is left out.
func History(ctx context.Context, store ledger.Store) ([]Term, error) {
	return ledger.View(ctx, store, func(tx *ledger.Tx) (terms []Term) {
		for name, stored := range configs.Range(tx, ledger.Span{}) {
			from, _ := change.ParsePosition(name)
			terms = append(terms, Term{stored, from})
		}
		return slices.CompactFunc(terms, func(a, b Term) bool { return a.YAML == b.YAML })
	})
}

// configs has the present one as its own note, and each that has judged the ledger by the time from which it did.
const configs ledger.Topic[Stored] = ledger.Configs
