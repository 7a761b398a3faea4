package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Copy returns a copy of the ledger in a temporary folder, which closing it removes.
func (s *Store) Copy(ctx context.Context) (*Store, error) {
	return inScratch(ctx, s.now, func(path string) error {
		_, err := s.db.ExecContext(ctx, `VACUUM INTO ?`, path)
		return s.wrap(err)
	})
}

// Temporary returns an empty ledger in a temporary folder, which closing it removes.
func Temporary(ctx context.Context, now func() time.Time) (*Store, error) {
	return inScratch(ctx, now, func(string) error { return nil })
}

func inScratch(ctx context.Context, now func() time.Time, fill func(path string) error) (*Store, error) {
	folder, err := os.MkdirTemp("", "offtrail-")
	if err != nil {
		return nil, fmt.Errorf("making a working copy of the ledger: %w; set TMPDIR to a folder with room for it", err)
	}
	path := filepath.Join(folder, "ledger.db")
	if err := fill(path); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	s, err := Open(ctx, path, now)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	s.scratch = folder
	// A vacuum leaves a file in SQLite's usual mode, in which readers and the writer wait for each other.
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = wal"); err != nil {
		return nil, errors.Join(s.wrap(err), s.Close())
	}
	return s, nil
}
