package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"slices"
	"sync/atomic"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// InBulk implements [ledger.Bulk]. Each commit is written while the next is being worked out.
func (s *Store) InBulk(ctx context.Context, work func(ledger.Store) error) error {
	if s.readOnly {
		return work(s)
	}
	writer, err := s.db.Conn(ctx)
	if err != nil {
		return s.wrap(err)
	}
	defer writer.Close() //nolint:errcheck // It only goes back to the pool.
	// A page that many commits write is copied only once from a long log. Each statement's journal is small, and would otherwise be a file.
	if _, err := writer.ExecContext(ctx, `PRAGMA wal_autocheckpoint = 16000; PRAGMA temp_store = memory`); err != nil {
		return s.wrap(err)
	}
	b := &bulk{Store: s, writer: writer}
	b.latest.Store(nothing())
	if err := writer.QueryRowContext(ctx, `PRAGMA data_version`).Scan(&b.version); err != nil {
		return s.wrap(err)
	}
	if err := writer.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM changes)`).Scan(&b.isFirst); err != nil {
		return s.wrap(err)
	}
	err = work(b)
	if err = cmp.Or(err, b.wait()); err != nil {
		return err
	}
	return s.wrap(s.buildIndexes(ctx))
}

// InBulk hides the method of the store within.
func (b *bulk) InBulk(_ context.Context, work func(ledger.Store) error) error { return work(b) }

// bulk is a store for one transaction at a time, whose Commit returns before the writing is done.
type bulk struct {
	*Store
	writer *sql.Conn
	// version is the file's when the last commit began. Only other connections' commits alter it.
	version int64
	latest  atomic.Pointer[writing]
	// isFirst says that the ledger had no change when the load began.
	isFirst bool
	// written counts the entries so far.
	written int
}

// unindexedFrom is the size of load from which building a new ledger's indexes last costs less than keeping them up.
const unindexedFrom = 30_000

// writing is a commit that has been promised.
type writing struct {
	stamp   ledger.Stamp
	entries map[string]*ledger.Entry
	notes   map[ledger.Address]*ledger.Note
	done    chan struct{}
	err     error
}

func nothing() *writing {
	w := promise(ledger.Batch{})
	close(w.done)
	return w
}

// wait returns once all that was promised has been written. After one error it returns no other.
func (b *bulk) wait() error {
	w := b.latest.Load()
	<-w.done
	return w.err
}

// Commit implements [ledger.Store].
func (b *bulk) Commit(ctx context.Context, batch ledger.Batch) error {
	w := promise(batch)
	if err := cmp.Or(b.wait(), ctx.Err()); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	tx, err := b.writer.BeginTx(ctx, nil)
	if err != nil {
		return b.wrap(err)
	}
	var version int64
	if err := tx.QueryRowContext(ctx, `PRAGMA data_version`).Scan(&version); err != nil {
		return b.wrap(finish(tx, err))
	}
	if version != b.version {
		b.version = version
		return b.wrap(finish(tx, b.applyAfterOthers(ctx, tx, batch)))
	}
	before := b.written
	b.written += len(batch.Entries)
	if b.isFirst && before < unindexedFrom && b.written >= unindexedFrom {
		if err := dropIndexes(ctx, tx); err != nil {
			return b.wrap(finish(tx, err))
		}
	}
	b.latest.Store(w)
	go func() {
		defer close(w.done)
		w.err = b.wrap(finish(tx, b.apply(ctx, tx, batch)))
	}()
	return nil
}

// applyAfterOthers writes a batch at once. Someone else has written, so there may be a conflict, which the caller must hear of now.
func (b *bulk) applyAfterOthers(ctx context.Context, tx *sql.Tx, batch ledger.Batch) error {
	b.latest.Store(nothing())
	if err := checkGuards(ctx, tx, batch.Guards); err != nil {
		return err
	}
	return b.apply(ctx, tx, batch)
}

func promise(batch ledger.Batch) *writing {
	w := &writing{
		stamp: batch.Stamp, done: make(chan struct{}),
		entries: make(map[string]*ledger.Entry, len(batch.Entries)), notes: make(map[ledger.Address]*ledger.Note, len(batch.Notes)),
	}
	for i := range batch.Entries {
		w.entries[batch.Entries[i].Change.ID] = &batch.Entries[i]
	}
	for i := range batch.Notes {
		w.notes[batch.Notes[i].Address] = &batch.Notes[i]
	}
	return w
}

// Read implements [ledger.Store]. It takes from the latest commit what that has, and the rest from the file.
func (b *bulk) Read(ctx context.Context, ids []string, keys []ledger.Address) ([]ledger.Entry, []ledger.Note, error) {
	w := b.latest.Load()
	var entries []ledger.Entry
	var notes []ledger.Note
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		entry, promised := w.entries[id]
		if promised {
			entries = append(entries, *entry)
			entries[len(entries)-1].Stamp = w.stamp
		}
		return promised
	})
	keys = slices.DeleteFunc(slices.Clone(keys), func(key ledger.Address) bool {
		note, promised := w.notes[key]
		if promised && note.Body != nil {
			notes = append(notes, ledger.Note{Address: key, Body: note.Body, Expires: note.Expires, Stamp: w.stamp})
		}
		return promised
	})
	storedEntries, storedNotes, err := b.Store.Read(ctx, ids, keys)
	return append(storedEntries, entries...), append(storedNotes, notes...), err
}

// Notes implements [ledger.Store].
func (b *bulk) Notes(ctx context.Context, span ledger.Span) iter.Seq2[ledger.Note, error] {
	return afterWriting(b, b.Store.Notes(ctx, span))
}

// Find implements [ledger.Store].
func (b *bulk) Find(ctx context.Context, q ledger.Query) iter.Seq2[change.Change, error] {
	return afterWriting(b, b.Store.Find(ctx, q))
}

func afterWriting[T any](b *bulk, query iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := b.wait(); err != nil {
			var zero T
			yield(zero, err)
			return
		}
		query(yield)
	}
}
