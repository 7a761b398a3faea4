package load

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/record/cloudtrail"
)

// maxHeld bounds the memory of the index. With more, those that are held go first.
const maxHeld = 250_000

// busyAfter is in how many batches a resource may come before the rest of its changes are gathered.
const busyAfter = 4

// Backlog orders a load. The engine takes records in any order, but each late one has it judge others again.
// So a backlog passes events on, but for changes that are older than one already
// passed for the same resource or session. Those wait, redacted, in a temporary file.
type Backlog struct {
	add func(context.Context, []*event.Event) error
	// gather has it hold the changes of busy resources too, and pass them on resource by resource.
	// That would leave a store with many lanes only one in use.
	gather bool
	batch  uint32

	// latest has the time of each resource's and session's latest change. One that shares a slot is forgotten, which costs only time.
	latest [1 << 16]passed
	seed   maphash.Seed

	file *os.File
	out  *bufio.Writer
	size int64
	held []extent
}

type passed struct {
	subject uint64
	micros  int64
	// batch is the last that had the resource, and batches how many have.
	batch, batches uint32
}

// extent is where the file has a change.
type extent struct {
	micros, offset int64
	length         uint32
	// group is the same for a busy resource's changes, and zero for the others.
	group uint32
}

// Adder is an [Lanes].
type Adder interface {
	Add(context.Context, []*event.Event) error
	// IsSerial reports whether it runs one transaction at a time.
	IsSerial() bool
}

// NewBacklog returns one in front of a loader. Close it.
func NewBacklog(to Adder) *Backlog {
	return &Backlog{add: to.Add, gather: to.IsSerial(), seed: maphash.MakeSeed()}
}

// Add passes on the events that are not late, and holds the others.
func (b *Backlog) Add(ctx context.Context, events []*event.Event) error {
	slices.SortStableFunc(events, func(x, y *event.Event) int { return x.Facts.Time.Compare(y.Facts.Time) })
	var timely []*event.Event
	b.batch++
	for _, e := range events {
		if group, waits := b.waits(e); !waits {
			timely = append(timely, e)
		} else if err := b.hold(e, group); err != nil {
			return fmt.Errorf("setting late records aside: %w; set TMPDIR to a folder with room", err)
		}
	}
	if err := b.add(ctx, timely); err != nil || len(b.held) < maxHeld {
		return err
	}
	return b.Flush(ctx)
}

// waits reports whether an event is to be held, and in which group.
func (b *Backlog) waits(e *event.Event) (group uint32, _ bool) {
	if e.Facts.Resource == "" {
		return 0, false
	}
	micros := e.Facts.Time.UnixMicro()
	resource, index := b.slot(e.Facts.Subject(), micros)
	if resource.batch != b.batch {
		resource.batch, resource.batches = b.batch, resource.batches+1
	}
	// CloudFormation's changes stay in order of time, since neighbours in time share their stack operations.
	byStack := e.Caller.InvokedBy == cloudtrail.CloudFormation
	if b.gather && resource.batches > busyAfter && !byStack {
		return index + 1, true
	}
	// A session's changes lie together in the indexes, and one STS record can have them all judged again.
	session, _ := b.slot(e.Facts.Session.Name+e.Facts.Session.AccessKey, micros)
	if micros < max(resource.micros, session.micros) {
		return 0, true
	}
	resource.micros, session.micros = micros, micros
	return 0, false
}

// slot returns what has been passed of a resource or a session, and where that is kept.
func (b *Backlog) slot(name string, micros int64) (*passed, uint32) {
	subject := maphash.String(b.seed, name)
	index := uint32(subject % uint64(len(b.latest))) //nolint:gosec // It is small.
	slot := &b.latest[index]
	if slot.subject != subject {
		*slot = passed{subject: subject, micros: micros}
	}
	return slot, index
}

func (b *Backlog) hold(e *event.Event, group uint32) (err error) {
	if b.file == nil {
		if b.file, err = os.CreateTemp("", "offtrail-"); err != nil {
			return err
		}
		b.out = bufio.NewWriter(b.file)
	}
	encoded, err := change.Encode(e.Stored())
	if err != nil {
		return err
	}
	b.held = append(b.held, extent{e.Facts.Time.UnixMicro(), b.size, uint32(len(encoded)), group}) //nolint:gosec // A record is small.
	b.size += int64(len(encoded))
	_, err = b.out.WriteString(encoded)
	return err
}

// Holds reports whether any change is waiting.
func (b *Backlog) Holds() bool { return len(b.held) > 0 }

// Flush passes on the changes that are held, oldest first.
func (b *Backlog) Flush(ctx context.Context) error {
	if !b.Holds() {
		return nil
	}
	if err := b.out.Flush(); err != nil {
		return err
	}
	slices.SortFunc(b.held, func(x, y extent) int { return cmp.Or(cmp.Compare(x.group, y.group), cmp.Compare(x.micros, y.micros)) })
	room := b.held
	// One batch is read again while another is stored.
	batches := make(chan []*event.Event)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(batches)
		for len(b.held) > 0 {
			events, err := b.next()
			if err != nil {
				return err
			}
			select {
			case batches <- events:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		for events := range batches {
			if err := b.add(ctx, events); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	b.held, b.size = room[:0], 0
	_, err := b.file.Seek(0, io.SeekStart)
	return err
}

// maxBatchBytes bounds memory where records are large.
const maxBatchBytes = 8 << 20

// next takes a batch off the front of what is held.
func (b *Backlog) next() (events []*event.Event, err error) {
	for bytes := 0; len(b.held) > 0 && len(events) < BatchSize && bytes < maxBatchBytes; b.held = b.held[1:] {
		encoded := make([]byte, b.held[0].length)
		if _, err := b.file.ReadAt(encoded, b.held[0].offset); err != nil {
			return nil, err
		}
		var stored event.Stored
		if err := json.Unmarshal(encoded, &stored); err != nil {
			return nil, err
		}
		e := stored.Event()
		if e == nil {
			return nil, fmt.Errorf("record %s could not be read a second time; please report this", stored.ID)
		}
		events, bytes = append(events, e), bytes+len(encoded)
	}
	return events, nil
}

// Close removes the file.
func (b *Backlog) Close() error {
	if b.file == nil {
		return nil
	}
	return errors.Join(b.file.Close(), os.Remove(b.file.Name()))
}
