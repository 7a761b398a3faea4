// Package load takes many records at once to a ledger: in the order that costs the engine least,
// in several lanes, and without reading a log twice.
package load

import (
	"context"
	"errors"

	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/record"
	"offtrail/internal/source"
)

// loading takes an ingest's batches to the ledger. It remembers a log only once
// all its records are there, so a run that is killed loses nothing.
type loading struct {
	late   *Backlog
	memory *Memory
	seen   record.Presences
}

// maxUnsaved bounds how many series of logs a killed run must read again because late records were waiting.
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

// Options says what else decides which logs are read.
type Options struct {
	// Cluster is the one that audit logs are taken to be of, and Force has every log read.
	Cluster string
	Force   bool
}

// Memory returns an engine's, for one run.
func (o Options) Memory(eng *engine.Engine) *Memory {
	return &Memory{Store: eng.Store, Scope: eng.Scope() + o.Cluster, Force: o.Force}
}

// Logs stores what a pump finds in some logs, and returns how many of them it had no need to read.
func Logs(ctx context.Context, eng *engine.Engine, pump source.Pump[*event.Event], logs source.Logs, opts Options) (skipped int, err error) {
	l := loading{late: NewBacklog(NewLanes(eng)), memory: opts.Memory(eng)}
	logs = l.memory.Unread(ctx, logs)
	pump.BatchSize, pump.Store = BatchSize, l.store
	if err = pump.Run(ctx, logs); err == nil {
		err = l.flush(ctx)
	}
	if err == nil {
		err = eng.Settle(ctx)
	}
	return l.memory.Skipped(), errors.Join(err, l.late.Close())
}
