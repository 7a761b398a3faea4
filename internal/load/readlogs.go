package load

import (
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"sync"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/source"
)

// Memory is a ledger's, for one run. It keeps one small mark for each series of logs. A log that is in none is a series of one.
type Memory struct {
	Store ledger.Store
	// Scope identifies all that decides what is taken from a log. One that was read under another is read again.
	Scope string
	// Force has every log read, and remembered anew.
	Force bool

	mu      sync.Mutex
	skipped int
	// reading has the series of which some logs are yet to be stored, and finished those that wait to be saved.
	reading  map[string]*series
	finished []*series
}

// mark says which logs of a series have been read: those that were added up to a time, if they still give a digest.
// So a log that comes later is read alone, and one that turns up among the earlier ones has them all read again.
type mark struct {
	Digest string    `json:"digest"`
	Until  time.Time `json:"until,omitzero"`
}

const marks ledger.Topic[mark] = ledger.LogsRead

type series struct {
	name string
	logs []source.Log
	// whole is its mark once it has been read, and unread counts the logs until then.
	whole  mark
	unread int
}

func seriesOf(log source.Log) string { return cmp.Or(log.Series, log.Place) }

func (s *series) key() ledger.Key[mark] {
	folder, name := path.Split(s.name)
	return marks.Of(change.Fingerprint(folder)).Key(change.Fingerprint(name))
}

func (m *Memory) markOf(s *series, until time.Time) mark {
	parts := []string{m.Scope}
	for _, log := range s.logs {
		if !log.Added.After(until) {
			parts = append(parts, log.Place, log.Version)
		}
	}
	return mark{change.Fingerprint(parts...), until}
}

// lookups is about how many logs are looked up at once.
const lookups = 500

// Unread yields those of some logs that are new, or have changed.
func (m *Memory) Unread(ctx context.Context, logs source.Logs) source.Logs {
	return func(yield func(source.Log, error) bool) {
		var waiting []*series
		count := 0
		flush := func() bool {
			unread := m.unread(ctx, waiting)
			waiting, count = nil, 0
			return !slices.ContainsFunc(unread, func(log source.Log) bool { return !yield(log, nil) })
		}
		for log, err := range logs {
			if err != nil || log.Version == "" {
				if !flush() || !yield(log, err) {
					return
				}
				continue
			}
			if len(waiting) == 0 || waiting[len(waiting)-1].name != seriesOf(log) {
				if count >= lookups && !flush() {
					return
				}
				waiting = append(waiting, &series{name: seriesOf(log)})
			}
			last := waiting[len(waiting)-1]
			last.logs, count = append(last.logs, log), count+1
		}
		flush()
	}
}

func (m *Memory) unread(ctx context.Context, all []*series) (unread []source.Log) {
	known := m.recall(ctx, all)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.reading == nil {
		m.reading = map[string]*series{}
	}
	for _, s := range all {
		was, logs := known[s.name], s.logs
		if m.reading[s.name] != nil { // Two paths lead to it, and one mark cannot stand for both.
			m.reading[s.name].unread = math.MaxInt
			unread = append(unread, logs...)
			continue
		}
		s.whole = m.markOf(s, slices.MaxFunc(logs, func(a, b source.Log) int { return a.Added.Compare(b.Added) }).Added)
		if m.markOf(s, was.Until).Digest == was.Digest {
			logs = slices.DeleteFunc(logs, func(log source.Log) bool { return !log.Added.After(was.Until) })
		}
		m.skipped += len(s.logs) - len(logs)
		if s.logs, s.unread = nil, len(logs); s.unread > 0 {
			m.reading[s.name], unread = s, append(unread, logs...)
		}
	}
	return unread
}

// recall returns the marks of some series, by name. It gives none if it fails: reading again is safe, and storing will say what is wrong.
func (m *Memory) recall(ctx context.Context, all []*series) map[string]mark {
	if m.Force {
		return nil
	}
	known, _ := ledger.View(ctx, m.Store, func(tx *ledger.Tx) map[string]mark {
		keys := make([]ledger.Key[mark], len(all))
		for i, s := range all {
			keys[i] = s.key()
			tx.Expect(keys[i].Address)
		}
		known := map[string]mark{}
		for i, s := range all {
			known[s.name], _ = keys[i].Peek(tx)
		}
		return known
	})
	return known
}

// Skipped returns how many logs Unread has left out.
func (m *Memory) Skipped() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.skipped
}

// Add is told of logs that Unread gave, once they have been read. It returns how many series are waiting to be saved.
func (m *Memory) Add(logs []source.Log) (pending int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, log := range logs {
		if s := m.reading[seriesOf(log)]; s != nil {
			if s.unread--; s.unread == 0 {
				m.finished = append(m.finished, s)
				delete(m.reading, s.name)
			}
		}
	}
	return len(m.finished)
}

// Save remembers the series that have been read. Every record of theirs must be in the ledger.
func (m *Memory) Save(ctx context.Context) error {
	m.mu.Lock()
	finished := m.finished
	m.finished = nil
	m.mu.Unlock()
	for batch := range slices.Chunk(finished, m.Store.Capacity()) {
		err := ledger.Update(ctx, m.Store, func(tx *ledger.Tx) {
			for _, s := range batch {
				s.key().PutBlind(tx, s.whole) // Losing another run's mark only has logs read again.
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Count returns how many of some logs are unread. It leaves the memory of no use for reading them.
func (m *Memory) Count(ctx context.Context, logs source.Logs) (count int) {
	for log, err := range m.Unread(ctx, logs) {
		if err == nil {
			count++
			m.Add([]source.Log{log})
			m.finished = nil
		}
	}
	return count
}
