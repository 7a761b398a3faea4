package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A trail is very many small objects, and fetching one is nearly all waiting. So as many are asked for as fit
// in a budget of memory: the longer each takes, the more of it is in flight, and the less is waiting to be read.
const (
	prefetchBudget = 24 << 20
	// perFetch is about what a connection and its goroutines take.
	perFetch = 80 << 10
	// maxPrefetched is the size from which reading a log takes longer than asking for it.
	maxPrefetched = 2 << 20
)

// prefetcher passes logs on to a queue, having fetched those that are worth it.
type prefetcher struct {
	queue    chan<- Log
	budget   *semaphore.Weighted
	fetching sync.WaitGroup
}

func newPrefetcher(queue chan<- Log) *prefetcher {
	return &prefetcher{queue: queue, budget: semaphore.NewWeighted(prefetchBudget)}
}

// add waits until there is room for a log, and reports whether the run goes on.
func (p *prefetcher) add(ctx context.Context, log Log) bool {
	if log.Size == 0 || log.Size > maxPrefetched {
		return send(ctx, p.queue, log)
	}
	if p.budget.Acquire(ctx, log.Size+perFetch) != nil {
		return false
	}
	p.fetching.Go(func() {
		defer p.budget.Release(log.Size + perFetch)
		content, err := fetch(ctx, log)
		log.Open = func(context.Context) (io.ReadCloser, error) { return io.NopCloser(content), err }
		send(ctx, p.queue, log)
	})
	return true
}

func (p *prefetcher) close() {
	p.fetching.Wait()
	close(p.queue)
}

func fetch(ctx context.Context, log Log) (*bytes.Buffer, error) {
	body, err := log.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close() //nolint:errcheck // It is only read.
	content := bytes.NewBuffer(make([]byte, 0, log.Size+bytes.MinRead))
	if _, err := content.ReadFrom(body); err != nil {
		return nil, fmt.Errorf("%s: %w", log.Name, unreadable(err))
	}
	return content, nil
}
