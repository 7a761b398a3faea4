package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/sqlite"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

// released returns a copy of the ledger that the release wrote, which takes little in one commit, as DynamoDB does.
func released(t *testing.T) ledger.Store {
	content, err := os.ReadFile(filepath.Join(testenv.Root(t), "e2e/release/testdata/63c7c58/ledger.sqlite"))
	path := filepath.Join(t.TempDir(), "ledger.db")
	if err := errors.Join(err, os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	store, err := sqlite.Open(t.Context(), path, func() time.Time { return tt.Start })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return cramped{store}
}

type cramped struct{ ledger.Store }

func (cramped) BatchSize() int { return 3 }

func (cramped) Capacity() int { return 30 }

func TestAnUpgradeThatIsKilledResumes(t *testing.T) {
	whole := newWorld(t, released(t))
	waiting := len(whole.pending())
	whole.must(whole.Upgrade(t.Context(), nil))

	for commits := 1; ; commits += 2 {
		store := &rationed{Store: released(t), commits: commits}
		w := newWorld(t, store)
		if err := w.Upgrade(t.Context(), nil); !errors.Is(err, errKilled) {
			if w.must(err); commits < 5 {
				t.Fatal("the upgrade was too short to kill")
			}
			return
		}
		if stale, err := w.Staleness(t.Context()); err != nil || !stale.Format {
			t.Fatalf("after %d commits, the ledger passes for upgraded: %v", commits, err)
		}
		if _, err := w.Drift(t.Context(), false); !errors.Is(err, engine.ErrNotUpgraded) && w.changesAndDrift() != whole.changesAndDrift() {
			t.Fatalf("after %d commits, drift gave a part for the whole: %v", commits, err)
		}
		store.commits = -1
		w.must(w.Upgrade(t.Context(), nil))
		if w.changesAndDrift() != whole.changesAndDrift() || len(w.pending()) != waiting {
			t.Fatalf("killed after %d commits, it has %d alerts and\n%s\nwant %d and\n%s", commits, len(w.pending()), w.changesAndDrift(), waiting, whole.changesAndDrift())
		}
	}
}
