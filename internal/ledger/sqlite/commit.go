package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// Commit implements [ledger.Store].
func (s *Store) Commit(ctx context.Context, b ledger.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A commit is short, and watching a context costs the driver a goroutine for each row.
	ctx = context.WithoutCancel(ctx)
	return s.wrap(s.write(ctx, func(tx *sql.Tx) error {
		if err := checkGuards(ctx, tx, b.Guards); err != nil {
			return err
		}
		return s.apply(ctx, tx, b)
	}))
}

// apply writes a batch whose guards hold.
func (s *Store) apply(ctx context.Context, tx *sql.Tx, b ledger.Batch) error {
	// From its first commit on, an older release must refuse the file.
	if _, err := tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA user_version = %d`, ledger.Format)); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM notes WHERE expires < ?`, s.now().Unix()); err != nil {
		return err
	}
	if err := s.writeEntries(ctx, tx, b); err != nil {
		return err
	}
	return s.writeNotes(ctx, tx, b)
}

func checkGuards(ctx context.Context, tx *sql.Tx, guards map[ledger.Address]ledger.Stamp) error {
	result, err := tx.QueryContext(ctx, `SELECT topic, name, stamp FROM `+joinKeys, keyList(slices.Collect(maps.Keys(guards))))
	if err != nil {
		return err
	}
	defer result.Close() //nolint:errcheck // Err reports the same.
	stored := make(map[ledger.Address]ledger.Stamp, len(guards))
	for result.Next() {
		var note ledger.Note
		if err := result.Scan(&note.Topic, &note.Name, &note.Stamp); err != nil {
			return err
		}
		stored[note.Address] = note.Stamp
	}
	if err := result.Err(); err != nil {
		return err
	}
	for key, stamp := range guards {
		if stored[key] != stamp {
			return ledger.ErrConflict
		}
	}
	return nil
}

func (s *Store) writeEntries(ctx context.Context, tx *sql.Tx, b ledger.Batch) error {
	// In order, neighbours share the pages of most indexes.
	entries := inOrder(b.Entries, func(x, y *ledger.Entry) int { return x.Change.Time.Compare(y.Change.Time) })
	added := s.rowsOf(tx, `INSERT OR IGNORE INTO changes (id, stamp, at, resource, session, actor, cluster, origin, severity, doc, context, record)`)
	for _, e := range entries {
		doc, docErr := change.Encode(&e.Change)
		context, contextErr := change.Encode(&e.Context)
		if err := errors.Join(docErr, contextErr); err != nil {
			return err
		}
		keys := ledger.IndexKeys(&e.Change)
		row := []any{
			e.Change.ID, int64(b.Stamp), e.Change.Time.UnixMicro(),
			orNull(keys[ledger.ByResource]), orNull(keys[ledger.BySession]), orNull(keys[ledger.ByActor]), orNull(keys[ledger.ByCluster]),
			string(e.Change.Origin), int64(e.Change.Severity), doc, context, e.Record,
		}
		var err error
		if e.Stamp == 0 {
			err = added.add(ctx, row...)
		} else {
			err = s.writeExactly(ctx, tx, 1, updateEntry, append(row, int64(e.Stamp)))
		}
		if err != nil {
			return err
		}
	}
	return added.flush(ctx)
}

const updateEntry = `UPDATE changes SET stamp = ?2, at = ?3, resource = ?4, session = ?5,
	actor = ?6, cluster = ?7, origin = ?8, severity = ?9, doc = ?10, context = ?11, record = ?12 WHERE id = ?1 AND stamp = ?13`

func (s *Store) writeNotes(ctx context.Context, tx *sql.Tx, b ledger.Batch) error {
	// In order, neighbours share their pages.
	notes := inOrder(b.Notes, func(x, y *ledger.Note) int {
		if x.Topic != y.Topic {
			return strings.Compare(x.Topic, y.Topic)
		}
		return strings.Compare(x.Name, y.Name)
	})
	put := s.rowsOf(tx, `INSERT OR REPLACE INTO notes (topic, name, stamp, expires, doc)`)
	for _, note := range notes {
		var expires any
		if !note.Expires.IsZero() {
			expires = note.Expires.Unix()
		}
		var err error
		if note.Body == nil {
			_, err = s.statements.exec(ctx, s.db, tx, `DELETE FROM notes WHERE topic = ? AND name = ?`, []any{note.Topic, note.Name})
		} else {
			err = put.add(ctx, note.Topic, note.Name, int64(b.Stamp), expires, string(note.Body))
		}
		if err != nil {
			return err
		}
	}
	return put.flush(ctx)
}

// inOrder leaves the items as they are, since a bulk store answers reads from them meanwhile.
func inOrder[T any](items []T, compare func(x, y *T) int) []*T {
	sorted := make([]*T, len(items))
	for i := range items {
		sorted[i] = &items[i]
	}
	slices.SortFunc(sorted, compare)
	return sorted
}

// writeExactly runs a statement that writes so many rows, unless another writer got there first.
func (s *Store) writeExactly(ctx context.Context, tx *sql.Tx, rows int, statement string, args []any) error {
	result, err := s.statements.exec(ctx, s.db, tx, statement, args)
	if err != nil {
		return err
	}
	if written, err := result.RowsAffected(); err != nil || written != int64(rows) {
		return cmp.Or(err, ledger.ErrConflict)
	}
	return nil
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}
