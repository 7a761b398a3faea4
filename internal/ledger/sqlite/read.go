package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// rows yields what scan makes of each row of a query, up to the first error.
func rows[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		result, err := s.statements.query(ctx, s.db, query, args)
		if err != nil {
			yield(zero, s.wrap(err))
			return
		}
		defer result.Close() //nolint:errcheck // Err reports the same.
		for result.Next() {
			if v, err := scan(result); !yield(v, s.wrap(err)) || err != nil {
				return
			}
		}
		if err := result.Err(); err != nil {
			yield(zero, s.wrap(err))
		}
	}
}

// joinKeys selects the notes named by the argument that keyList makes.
const joinKeys = `json_each(?) AS wanted CROSS JOIN notes ON topic = wanted.value ->> 0 AND name = wanted.value ->> 1`

func keyList(keys []ledger.Address) string {
	pairs := make([][2]string, len(keys))
	for i, key := range keys {
		pairs[i] = [2]string{key.Topic, key.Name}
	}
	return string(change.ValueOf(pairs))
}

// Read implements [ledger.Store].
func (s *Store) Read(ctx context.Context, ids []string, keys []ledger.Address) (entries []ledger.Entry, notes []ledger.Note, err error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	ctx = context.WithoutCancel(ctx) // As in Commit.
	if len(ids) > 0 {
		entries, err = ledger.Collect(rows(ctx, s, scanEntry,
			`SELECT stamp, doc, context, record FROM changes WHERE id IN (SELECT value FROM json_each(?))`, string(change.ValueOf(ids))))
	}
	if len(keys) > 0 && err == nil {
		notes, err = ledger.Collect(rows(ctx, s, scanNote, `SELECT topic, name, stamp, expires, doc FROM `+joinKeys, keyList(keys)))
	}
	return entries, notes, err
}

// Notes implements [ledger.Store].
func (s *Store) Notes(ctx context.Context, span ledger.Span) iter.Seq2[ledger.Note, error] {
	query, args := `SELECT topic, name, stamp, expires, doc FROM notes WHERE topic = ? AND name >= ?`, []any{span.Topic, span.From}
	if span.To != "" {
		query, args = query+` AND name <= ?`, append(args, span.To)
	}
	if plainPattern.MatchString(span.Holding) {
		query, args = query+` AND name LIKE ?`, append(args, "%"+span.Holding+"%")
	}
	query += ` ORDER BY name` + direction(span.Descending)
	if span.Limit > 0 {
		// SQLite would plan the query again for each value of a parameter here.
		query, ctx = query+` LIMIT `+strconv.Itoa(span.Limit), context.WithoutCancel(ctx)
	}
	return rows(ctx, s, scanNote, query, args...)
}

func direction(descending bool) string {
	if descending {
		return " DESC"
	}
	return ""
}

func scanChange(row *sql.Rows) (c change.Change, err error) {
	var doc sql.RawBytes
	if err := row.Scan(&doc); err != nil {
		return c, err
	}
	return c, damaged(json.Unmarshal(doc, &c))
}

func scanEntry(row *sql.Rows) (e ledger.Entry, err error) {
	var doc, context sql.RawBytes
	if err := row.Scan(&e.Stamp, &doc, &context, &e.Record); err != nil {
		return e, err
	}
	return e, damaged(errors.Join(json.Unmarshal(doc, &e.Change), json.Unmarshal(context, &e.Context)))
}

func scanNote(row *sql.Rows) (n ledger.Note, err error) {
	var expires sql.NullInt64
	if err = row.Scan(&n.Topic, &n.Name, &n.Stamp, &expires, &n.Body); expires.Valid {
		n.Expires = time.Unix(expires.Int64, 0).UTC()
	}
	return n, err
}

func damaged(err error) error {
	if err != nil {
		return fmt.Errorf("a stored change is damaged; ingest the logs into a new ledger: %w", err)
	}
	return nil
}
