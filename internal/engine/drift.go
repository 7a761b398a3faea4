package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"offtrail/internal/engine/exception"
	"offtrail/internal/engine/history"
	"offtrail/internal/ledger"
	"offtrail/internal/rules/drift"
)

// Drift returns a row for each resource with drift that is not closed or, with all, any drift. The oldest is first.
// It returns [ErrNotUpgraded] rather than an answer that lacks a ledger's older changes.
func (e *Engine) Drift(ctx context.Context, all bool) ([]drift.Row, error) {
	exceptions, err := e.Exceptions(ctx)
	if err != nil {
		return nil, err
	}
	return e.driftRows(ctx, all, e.Now(), func(histories []*history.History) []drift.Row { return rowsOf(histories, exceptions, all, e.Now()) })
}

// DriftAt returns the drift that was not closed at a time.
func (e *Engine) DriftAt(ctx context.Context, at time.Time) ([]drift.Row, error) {
	exceptions, err := e.Exceptions(ctx)
	if err != nil {
		return nil, err
	}
	exceptions = exceptions.AsOf(at)
	return e.driftRows(ctx, true, at.Add(time.Microsecond), func(histories []*history.History) (rows []drift.Row) {
		for _, h := range histories {
			items := drift.Items{Open: h.OpenAt(at)}
			if row, ok := items.Row(h.Place(), exceptions, at); ok {
				rows = append(rows, row)
			}
		}
		return rows
	})
}

func (e *Engine) driftRows(ctx context.Context, closed bool, asOf time.Time, read func([]*history.History) []drift.Row) ([]drift.Row, error) {
	if err := e.CheckUpgraded(ctx); err != nil {
		return nil, err
	}
	drifted := func(tx *ledger.Tx) []string { return history.Drifted(tx, closed) }
	rows, err := ledger.Collect(history.InBatches(ctx, e.Store, drifted, func(histories []*history.History) []drift.Row {
		for _, h := range histories {
			h.ExpectDrift()
		}
		return read(histories)
	}))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(rows, byAge)
	return rows, e.Teams().LabelDrift(ctx, rows, asOf)
}

func rowsOf(histories []*history.History, exceptions drift.Exceptions, closed bool, now time.Time) (rows []drift.Row) {
	items := make([]drift.Items, len(histories))
	for i, h := range histories {
		items[i] = h.Items(closed)
	}
	for i, h := range histories {
		h.ExpectChanges(items[i].Open)
		h.ExpectChanges(items[i].Closed)
	}
	for i, h := range histories {
		h.Explain(items[i].Open, exceptions.Concern(h.Place().Resource))
		h.Explain(items[i].Closed, false)
		if row, ok := items[i].Row(h.Place(), exceptions, now); ok {
			rows = append(rows, row)
		}
	}
	return rows
}

func byAge(a, b drift.Row) int {
	return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Account+a.Region, b.Account+b.Region))
}

// Explained returns the rows with every change that has had a hand in each field, and not only the last.
func (e *Engine) Explained(ctx context.Context, rows []drift.Row) ([]drift.Row, error) {
	rows = slices.Clone(rows)
	for i, row := range rows {
		var err error
		rows[i].Fields, err = ledger.View(ctx, e.Store, func(tx *ledger.Tx) []drift.Item {
			items := slices.Clone(row.Fields)
			history.Open(tx, row.Subject()).Explain(items, true)
			return items
		})
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Exceptions returns every exception, those that have lapsed included.
func (e *Engine) Exceptions(ctx context.Context) (drift.Exceptions, error) {
	return ledger.View(ctx, e.Store, exception.All)
}
