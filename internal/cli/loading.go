package cli

import (
	"context"
	"errors"

	"offtrail/internal/cli/readlogs"
	"offtrail/internal/engine"
	"offtrail/internal/engine/backlog"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/record"
	"offtrail/internal/source"
)

// loading takes an ingest's batches to the ledger. It remembers a log only once
// all its records are there, so a run that is killed loses nothing.
type loading struct {
	late   *backlog.Backlog
	memory *readlogs.Memory
	seen   record.Presences
}

// maxUnsaved bounds how many logs a killed run must read again because late records were waiting.
const maxUnsaved = 20_000

func (l *loading) store(ctx context.Context, batch source.Batch[*event.Event]) error {
	if err := l.late.Add(ctx, batch.Parsed); err != nil {
		return err
	}
	for p := range batch.Seen {
		l.seen.Add(p)
	}
	pending := l.memory.Add(batch.Done)
	if l.late.Holds() && pending < maxUnsaved {
		return nil
	}
	return l.flush(ctx)
}

func (l *loading) flush(ctx context.Context) error {
	if err := l.late.Flush(ctx); err != nil {
		return err
	}
	if err := coverage.Note(ctx, l.memory.Store, coverage.Of(l.seen)); err != nil {
		return err
	}
	l.seen = nil
	return l.memory.Save(ctx)
}

// load stores what a pump finds in some logs, and returns how many of them it had no need to read.
func (a *app) load(ctx context.Context, eng *engine.Engine, pump source.Pump[*event.Event], logs source.Logs, from inputs) (skipped int, err error) {
	l := loading{late: backlog.New(eng.Loader()), memory: &readlogs.Memory{Store: eng.Store, Scope: eng.Scope() + from.cluster}}
	if !from.force {
		logs = l.memory.Unread(ctx, logs)
	}
	pump.BatchSize, pump.Store = engine.LoadSize, l.store
	if err = pump.Run(ctx, logs); err == nil {
		err = l.flush(ctx)
	}
	if err == nil {
		err = eng.Settle(ctx)
	}
	return l.memory.Skipped(), errors.Join(err, l.late.Close())
}
