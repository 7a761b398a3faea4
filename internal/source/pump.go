package source

import (
	"cmp"
	"context"
	"io"
	"iter"
	"runtime"
	"sync"
	"time"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
)

// Parsed is a pointer to what a [Parser] makes of a record.
type Parsed interface {
	comparable
	// Size is roughly the memory that it holds.
	Size() int
}

// Parser reads the records that it wants.
type Parser[E Parsed] interface {
	record.Filter
	// Parse returns nil for a record that proves of no interest.
	Parse(record.Raw) E
}

// Batch is some parsed records.
type Batch[E Parsed] struct {
	Parsed []E
	// Seen has the days and places of all the records that were read, parsed or not. A later batch may repeat some.
	Seen record.Presences
	// Done has the logs that were read cleanly, and whose last records and presences are in this batch or an earlier one.
	Done []Log
}

// LongestSession is how long before a change the session that made it can have begun.
const LongestSession = 12 * time.Hour

// Pump reads and parses logs on every core, and hands the results over in batches.
type Pump[E Parsed] struct {
	Parser    Parser[E]
	BatchSize int
	// Envelope stands for what neither a record nor its wrappers say.
	Envelope record.Envelope
	// Parquet is given to each [Reader].
	Parquet func(*io.SectionReader) iter.Seq2[[]byte, error]
	// Readers is how many logs are read at once. Zero suits those that are local, or are fetched before their turn.
	Readers int
	// Store is given each batch, one at a time. Its error ends the run.
	Store func(context.Context, Batch[E]) error
	// Problem and Finished are told of what could not be read and of each log that
	// has been. They are called from several goroutines.
	Problem  func(error)
	Finished func(Log, Tally)
}

// maxReaders bounds memory: each reader may come to hold the largest record.
const maxReaders = 8

// maxBatchBytes bounds memory where records are large.
const maxBatchBytes = 8 << 20

// Run reads all the logs. Batches that were stored stay so, whatever it returns.
func (p Pump[E]) Run(ctx context.Context, logs Logs) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	queue := make(chan Log, 4)
	go func() {
		ahead := newPrefetcher(queue)
		defer ahead.close()
		for log, err := range logs {
			if ctx.Err() != nil {
				return
			}
			if err != nil {
				p.Problem(err)
			} else if !ahead.add(ctx, log) {
				return
			}
		}
	}()

	batches := batcher[E]{size: p.BatchSize, full: make(chan Batch[E], 2)}
	go func() {
		var readers sync.WaitGroup
		for range cmp.Or(p.Readers, min(runtime.GOMAXPROCS(0), maxReaders)) {
			readers.Go(func() { p.read(ctx, queue, &batches) })
		}
		readers.Wait()
		batches.flush(ctx)
		close(batches.full)
	}()

	for {
		select {
		case <-ctx.Done(): // A reader may be waiting on a terminal, so do not wait for it.
			return ctx.Err()
		case batch, open := <-batches.full:
			if !open {
				return ctx.Err()
			}
			if err := p.Store(ctx, batch); err != nil {
				return err
			}
		}
	}
}

func (p Pump[E]) read(ctx context.Context, queue <-chan Log, batches *batcher[E]) {
	report := func(err error) {
		if ctx.Err() == nil {
			p.Problem(err)
		}
	}
	reader := Reader{Envelope: p.Envelope, Filter: p.Parser, Problem: report, Parquet: p.Parquet}
	reader.Presence = func(seen record.Presence) { batches.see(ctx, seen) }
	reader.Record = func(raw record.Raw) {
		var none E
		if parsed := p.Parser.Parse(raw); parsed != none {
			batches.add(ctx, parsed)
		}
	}
	ofPreludes := reader
	ofPreludes.Filter, ofPreludes.Presence = sessionsOnly{p.Parser}, nil
	for log := range queue {
		content, err := log.Open(ctx)
		if err != nil {
			report(err)
			continue
		}
		reader.Envelope = cmp.Or(log.Envelope, p.Envelope)

		read := reader.Read
		if log.Prelude {
			read = ofPreludes.Read
		}
		tally := read(log.Name, interruptible{ctx.Err, content})
		_ = content.Close() // It was only read.
		if ctx.Err() == nil {
			p.Finished(log, tally)
			if tally.IsClean() {
				batches.finish(ctx, log)
			}
		}
	}
}

// sessionsOnly narrows a filter to the calls that begin sessions.
type sessionsOnly struct{ record.Filter }

func (f sessionsOnly) WantsCall(service, name string, readOnly laxjson.Value) bool {
	return service == "sts" && f.Filter.WantsCall(service, name, readOnly)
}

func (sessionsOnly) WantsVerb(string) bool { return false }

type batcher[E Parsed] struct {
	size int
	full chan Batch[E]

	mu    sync.Mutex
	batch Batch[E]
	bytes int
}

func (b *batcher[E]) add(ctx context.Context, e E) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batch.Parsed, b.bytes = append(b.batch.Parsed, e), b.bytes+e.Size()
	if len(b.batch.Parsed) >= b.size || b.bytes >= maxBatchBytes {
		b.flush(ctx)
	}
}

func (b *batcher[E]) see(ctx context.Context, p record.Presence) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batch.Seen.Add(p)
	if len(b.batch.Seen) >= b.size {
		b.flush(ctx)
	}
}

func (b *batcher[E]) finish(ctx context.Context, log Log) {
	b.mu.Lock()
	defer b.mu.Unlock()
	log.Open = nil
	b.batch.Done = append(b.batch.Done, log)
	if len(b.batch.Done) >= b.size {
		b.flush(ctx)
	}
}

func (b *batcher[E]) flush(ctx context.Context) {
	if len(b.batch.Parsed)+len(b.batch.Seen)+len(b.batch.Done) > 0 {
		send(ctx, b.full, b.batch)
	}
	b.batch, b.bytes = Batch[E]{}, 0
}

func send[T any](ctx context.Context, to chan<- T, v T) bool {
	select {
	case to <- v:
		return true
	case <-ctx.Done():
		return false
	}
}
