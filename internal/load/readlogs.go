package load

import (
	"context"
	"path"
	"slices"
	"sync/atomic"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/source"
)

// Memory is a ledger's, for one run.
type Memory struct {
	Store ledger.Store

	// Scope identifies all that decides what is taken from a log. One that was read under another is read again.
	Scope string

	skipped atomic.Int64
	pending []note
}

// note says that a log was read.
type note struct {
	key ledger.Key[string]
	// reading is a digest of the log's version and the scope.
	reading string
}

func (m *Memory) noteOf(log source.Log) note {
	folder, name := path.Split(log.Place)
	return note{ledger.Topic[string](ledger.LogsRead).Of(change.Fingerprint(folder)).Key(change.Fingerprint(name)), change.Fingerprint(log.Version, m.Scope)}
}

// lookups is how many logs are looked up at once.
const lookups = 500

// Unread yields those of some logs that are new, or have changed.
func (m *Memory) Unread(ctx context.Context, logs source.Logs) source.Logs {
	return func(yield func(source.Log, error) bool) {
		var waiting []source.Log
		flush := func() bool {
			unread := m.unread(ctx, waiting)
			waiting = nil
			return !slices.ContainsFunc(unread, func(log source.Log) bool { return !yield(log, nil) })
		}
		for log, err := range logs {
			if err != nil || log.Version == "" {
				if !flush() || !yield(log, err) {
					return
				}
			} else if waiting = append(waiting, log); len(waiting) == lookups && !flush() {
				return
			}
		}
		flush()
	}
}

func (m *Memory) unread(ctx context.Context, logs []source.Log) []source.Log {
	unread, err := ledger.View(ctx, m.Store, func(tx *ledger.Tx) []source.Log {
		for _, log := range logs {
			tx.Expect(m.noteOf(log).key.Address)
		}
		return slices.DeleteFunc(slices.Clone(logs), func(log source.Log) bool {
			wanted := m.noteOf(log)
			reading, _ := wanted.key.Peek(tx)
			return reading == wanted.reading
		})
	})
	if err != nil {
		return logs // Reading again is safe, and storing will say what is wrong.
	}
	m.skipped.Add(int64(len(logs) - len(unread)))
	return unread
}

// Skipped returns how many logs Unread has left out.
func (m *Memory) Skipped() int { return int(m.skipped.Load()) }

// Add lists logs to be saved, and returns how many are waiting for that.
func (m *Memory) Add(logs []source.Log) (pending int) {
	for _, log := range logs {
		if log.Version != "" {
			m.pending = append(m.pending, m.noteOf(log))
		}
	}
	return len(m.pending)
}

// Save remembers the listed logs. Every record of theirs must be in the ledger.
func (m *Memory) Save(ctx context.Context) error {

	for notes := range slices.Chunk(m.pending, m.Store.Capacity()) {
		err := ledger.Update(ctx, m.Store, func(tx *ledger.Tx) {
			for _, n := range notes {
				n.key.PutBlind(tx, n.reading) // Losing another run's note only has the log read again.
			}
		})
		if err != nil {
			return err
		}
	}
	m.pending = nil
	return nil
}
