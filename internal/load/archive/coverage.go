package archive

import (
	"context"

	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/settings"
	"offtrail/internal/ledger"
)

// coverage writes what the ledger knows of its own sight: the configs that judged it, and when it could and could not see.
func (w *writer) coverage(ctx context.Context, store ledger.Store) error {
	terms, err := settings.History(ctx, store)
	if err != nil {
		return err
	}
	for _, t := range terms {
		w.write(line{Kind: term, Term: &t})
	}
	lines, err := ledger.View(ctx, store, func(tx *ledger.Tx) (lines []line) {
		for _, y := range coverage.Years(tx) {
			lines = append(lines, line{Kind: covered, Coverage: &y})
		}
		for _, g := range heartbeat.Record(tx) {
			lines = append(lines, line{Kind: gap, Gap: &g})
		}
		for _, l := range coverage.Unended(tx) {
			lines = append(lines, line{Kind: unended, Load: &l})
		}
		return lines
	})
	for _, l := range lines {
		w.write(l)
	}
	return err
}

// importCoverage goes last, since a day is covered only once its records are stored.
func (v *Verified) importCoverage(ctx context.Context, eng *engine.Engine) error {
	var years []coverage.Year
	err := v.each([]kind{covered, gap, unended}, func(l line) error {
		switch l.Kind {
		case gap:
			return ledger.Update(ctx, eng.Store, l.Gap.Put)
		case unended:
			return ledger.Update(ctx, eng.Store, l.Load.Put)
		}
		years = append(years, *l.Coverage)
		return nil
	})
	if err != nil {
		return err
	}
	if err := coverage.Note(ctx, eng.Store, years); err != nil || v.keptCoverage {
		return err
	}
	return eng.InferCoverage(ctx)
}

// RestoreConfigs gives a ledger that has had no config the history of the export's.
func (v *Verified) RestoreConfigs(ctx context.Context, store ledger.Store) error {
	if _, hasOwn, err := settings.Load(ctx, store); err != nil || hasOwn {
		return err
	}
	return v.each([]kind{term}, func(l line) error { return ledger.Update(ctx, store, l.Term.Put) })
}
