package sqlite_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/ledger/sqlite"
	"offtrail/internal/model/change"
	tt "offtrail/internal/testkit/trailtest"
)

func open(t *testing.T, path string) *sqlite.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), path, time.Now)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

var counter = ledger.Topic[int]("counter").Own()

func increment(tx *ledger.Tx) {
	n, _ := counter.Get(tx)
	counter.Put(tx, n+1)
}

func TestABulkLoadSeesItsOwnCommitsAndOthers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	store, other := open(t, path), open(t, path)
	const rounds = 30
	err := store.InBulk(t.Context(), func(bulk ledger.Store) (err error) {
		for i := range rounds {
			interrupted := i%10 != 5
			err = errors.Join(err, ledger.Update(t.Context(), bulk, func(tx *ledger.Tx) {
				increment(tx)
				ledger.List("list").Add(tx, fmt.Sprint(i))
				if !interrupted { // Another process commits between this one's reading and its writing.
					interrupted = true
					tx.Fail(ledger.Update(t.Context(), other, increment))
				}
			}))
		}
		listed, listErr := ledger.Collect(bulk.Notes(t.Context(), ledger.Span{Topic: "list"}))
		if len(listed) != rounds {
			t.Errorf("%d notes are listed", len(listed))
		}
		return errors.Join(err, listErr)
	})
	if n, _, _ := counter.Load(t.Context(), other); err != nil || n != rounds+3 {
		t.Errorf("counted to %d: %v", n, err)
	}
}

func TestALoadThatStoppedGetsItsIndexesWhenNextOpened(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	stopped := errors.New("stopped")
	const batches, size = 7, 5000
	err := open(t, path).InBulk(t.Context(), func(bulk ledger.Store) error {
		for b := range batches {
			batch := ledger.Batch{Stamp: 1, Entries: make([]ledger.Entry, size)}
			for i := range batch.Entries {
				batch.Entries[i].Change = change.Change{ID: fmt.Sprint(b, "-", i), Time: tt.At(i), Resource: fmt.Sprint("r", i)}
			}
			if err := bulk.Commit(t.Context(), batch); err != nil {
				return err
			}
		}
		return stopped
	})
	if !errors.Is(err, stopped) {
		t.Fatal(err)
	}
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	indexes := func() (n int) {
		if err := db.QueryRowContext(t.Context(), `SELECT count(*) FROM sqlite_schema WHERE tbl_name = 'changes' AND name GLOB 'by_*'`).Scan(&n); err != nil {
			t.Fatal(err)
		}
		return n
	}
	before := indexes()
	found, err := ledger.Collect(open(t, path).Find(t.Context(), ledger.Query{Since: tt.At(size - 1)}))
	if before != 0 || indexes() != 5 || len(found) != batches || err != nil {
		t.Errorf("%d indexes, then %d, and %d changes: %v", before, indexes(), len(found), err)
	}
}
