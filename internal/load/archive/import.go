package archive

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/load"
)

// maxBatchBytes bounds the records that are held at once.
const maxBatchBytes = 8 << 20

// Import stores an export's evidence, and judges it by the engine's config. It publishes nothing.
// It returns the ids of the records that this release does not watch, and so has left out.
func (v *Verified) Import(ctx context.Context, eng engine.Engine) (unwatched []string, err error) {
	eng.Live, eng.Quiet = false, true
	err = eng.InBulk(ctx, func() error {
		im := &importer{eng: &eng, late: load.NewBacklog(load.NewLanes(&eng)), excepted: map[string]time.Time{}}
		err := errors.Join(im.run(ctx, v), im.late.Close())
		unwatched = im.unwatched
		return err
	})
	return unwatched, err
}

func (im *importer) run(ctx context.Context, v *Verified) error {
	// What changes are judged by goes first, so that each is judged once.
	if err := im.storeAll(ctx, v, traced, session, operation, decision); err != nil {
		return err
	}
	// The ledger may already have changes that the exceptions cover.
	for pattern, since := range im.excepted {
		if err := im.eng.ApplyException(ctx, pattern, since); err != nil {
			return err
		}
	}
	if err := im.storeAll(ctx, v, record); err != nil {
		return err
	}
	if err := v.importScans(ctx, im.eng); err != nil {
		return err
	}
	if err := im.eng.Settle(ctx); err != nil {
		return err
	}
	return v.importCoverage(ctx, im.eng)
}

type importer struct {
	eng  *engine.Engine
	late *load.Backlog
	// revised has the earlier verdicts that wait for their changes to be stored.
	revised []*evidence

	// excepted has when each key or pattern was first excepted.
	excepted  map[string]time.Time
	unwatched []string
}

// batch is some lines that have been parsed.
type batch struct {
	events  []*event.Event
	revised []*evidence
	size    int
}

// storeAll stores the lines of some kinds. One batch is parsed while another is stored.
func (im *importer) storeAll(ctx context.Context, v *Verified, kinds ...kind) error {
	batches := make(chan batch, 1)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		return im.parseAll(ctx, v, kinds, batches)
	})
	group.Go(func() error {
		for b := range batches {
			if err := im.store(ctx, b); err != nil {
				return err
			}
		}
		return im.flush(ctx)
	})
	return group.Wait()
}

func (im *importer) parseAll(ctx context.Context, v *Verified, kinds []kind, batches chan<- batch) error {
	var b batch
	send := func() error {
		select {
		case batches <- b:
			b = batch{}
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := v.each(kinds, func(l line) error {
		im.parse(l, &b)
		if len(b.events) < load.BatchSize && b.size < maxBatchBytes {
			return nil
		}
		return send()
	})
	if err != nil {
		return err
	}
	return send()
}

func (im *importer) parse(l line, into *batch) {
	var ev *event.Event
	switch l.Kind {
	case session:
		ev = &event.Event{Grant: l.Session}
	case operation:
		ev = &event.Event{StackOp: l.Operation}
	default:
		ev = l.Evidence.Redacted().Event()
		if ev == nil {
			im.unwatched = append(im.unwatched, l.Evidence.ID)
			return
		}
		if len(l.Evidence.Earlier) > 0 {
			into.revised = append(into.revised, &evidence{Stored: event.Stored{ID: l.Evidence.ID}, Earlier: l.Evidence.Earlier})
		}
	}
	if d := ev.Decision; d != nil && d.Action == event.Except {
		if since, seen := im.excepted[d.Resource]; !seen || d.Time.Before(since) {
			im.excepted[d.Resource] = d.Time
		}
	}
	into.events, into.size = append(into.events, ev), into.size+ev.Size()
}

// maxRevised bounds the verdicts that wait for their changes to be stored.
const maxRevised = 20_000

func (im *importer) store(ctx context.Context, b batch) error {
	im.revised = append(im.revised, b.revised...)
	if err := im.late.Add(ctx, b.events); err != nil || len(im.revised) < maxRevised {
		return err
	}
	return im.flush(ctx)
}

// flush stores all that is waiting.
func (im *importer) flush(ctx context.Context) error {
	if err := im.late.Flush(ctx); err != nil {
		return err
	}
	for batch := range slices.Chunk(im.revised, im.eng.Store.BatchSize()) {
		if err := ledger.Update(ctx, im.eng.Store, func(tx *ledger.Tx) { restoreVerdicts(tx, batch) }); err != nil {
			return err
		}
	}
	im.revised = nil
	return nil
}

// restoreVerdicts puts revised verdicts on the changes that have none of their own.
func restoreVerdicts(tx *ledger.Tx, revised []*evidence) {
	for _, e := range revised {
		if stored := tx.Entry(e.ID); stored != nil && len(stored.Context.Earlier) == 0 {
			entry := *stored
			entry.Context.Earlier = e.Earlier
			tx.PutEntry(&entry)
		}
	}
}

// Copy brings one ledger's evidence into an engine's.
func Copy(ctx context.Context, from ledger.Store, to engine.Engine) error {
	in, out := io.Pipe()
	defer in.Close() //nolint:errcheck // It only ends the export.
	go func() {
		_, err := Export(ctx, from, nil, out)
		out.CloseWithError(err)
	}()
	v, err := Verify(in)
	if err != nil {
		return err
	}
	if err := v.RestoreConfigs(ctx, to.Store); err != nil {
		return errors.Join(err, v.Close())
	}
	_, err = v.Import(ctx, to)
	return errors.Join(err, v.Close())
}
