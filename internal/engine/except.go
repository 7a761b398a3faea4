package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/exception"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
)

// Every change reads the list of exceptions, so each is kept small.
const (
	maxNarrowing = 10
	maxGraveOpen = 100
)

// Except grants an exception from now on, and returns the id of its record.
// Of x it takes the resource, the fields, the actors, the terms and who grants it.
func (e *Engine) Except(ctx context.Context, x drift.Exception) (string, error) {
	now := e.Now()
	unfit := func(s string) bool { return strings.TrimSpace(s) == "" || len(s) > maxName }
	switch narrowing := slices.Concat(x.Fields, x.Actors); {
	case unfit(x.Owner) || len(x.Resource) > 2*maxName:
		return "", fmt.Errorf("give an owner of at most %d characters, and a resource of at most %d", maxName, 2*maxName)
	case len(narrowing) > maxNarrowing || slices.ContainsFunc(narrowing, unfit):
		return "", fmt.Errorf("give at most %d fields and actors, of 1 to %d characters each; a pattern can stand for many", maxNarrowing, maxName)
	}
	if err := e.checkEnd(x.Until); err != nil {
		return "", err
	}
	if err := exception.CheckRoom(ctx, e.Store, x.Resource, now); err != nil {
		return "", err
	}
	open, err := e.graveAndOpen(ctx, x)
	if err != nil {
		return "", err
	}
	d := event.Decision{
		Action: event.Except, By: x.By, Place: drift.Place{Resource: x.Resource}, Fields: x.Fields, Actors: x.Actors, Changes: open, ListsOpen: true,
		Reason: x.Reason, Ticket: x.Ticket, Owner: x.Owner, Until: x.Until.UTC().Truncate(time.Second),
	}
	if account := resource.Account(x.Resource); !glob.IsPattern(account) {
		d.Account = account
	}
	id, err := e.decide(ctx, d)
	if err != nil {
		return "", err
	}
	// Clocks differ, so the ledger may already hold a change that falls under it.
	return id, e.ApplyException(ctx, x.Resource, now)
}

// graveAndOpen returns the ids of the changes that an exception covers only because they are open as it is granted.
func (e *Engine) graveAndOpen(ctx context.Context, x drift.Exception) (ids []string, _ error) {
	if len(x.Actors) > 0 || x.Lapsed(e.Now()) {
		return nil, nil
	}
	x.ListsOpen = true
	rows, err := e.Drift(ctx, false)
	if err != nil {
		return nil, err
	}
	rows, err = e.Explained(ctx, slices.DeleteFunc(rows, func(r drift.Row) bool { return !x.Covers(r.Resource) }))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		for _, item := range row.Fields {
			for _, c := range item.Behind {
				if x.CoversField(item.Field) && !x.Admits(c) {
					ids = append(ids, c.ID)
				}
			}
		}
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) > maxGraveOpen {
		return nil, fmt.Errorf("this would cover %d grave changes by others than its owner, and %d is the most; narrow it, or name them with --actor", len(ids), maxGraveOpen)
	}
	return ids, nil
}

// ApplyException judges again the stored changes that an exception may cover. It queues no alert.
func (e *Engine) ApplyException(ctx context.Context, keyOrPattern string, since time.Time) error {
	return e.newRun(work.Decision).judgeAll(ctx, ledger.Query{Since: since.Truncate(time.Microsecond), Resource: keyOrPattern}, nil)
}
