// Package history reads CloudTrail's event history, which needs no trail.
package history

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"offtrail/internal/rules/origin"
	"offtrail/internal/source"
	"offtrail/internal/source/paced"
)

// Retention is how far back the history goes.
const Retention = 90 * 24 * time.Hour

const (
	requestsPerSecond = 2 // for each account and region
	pageSize          = 50
)

// Filter picks events by one attribute, which is all that LookupEvents allows.
// The zero Filter picks every event.
type Filter struct {
	key   types.LookupAttributeKey
	value string
}

// Writes picks the events that are not read-only.
func Writes() Filter { return Filter{types.LookupAttributeKeyReadOnly, "false"} }

// Named picks the events of one call, such as AssumeRole.
func Named(call string) Filter { return Filter{types.LookupAttributeKeyEventName, call} }

// Sessions picks the events of STS.
func Sessions() Filter { return Filter{types.LookupAttributeKeyEventSource, "sts.amazonaws.com"} }

// Query is one search of the history. A zero time sets no bound.
type Query struct {
	Since, Until time.Time
	Filter       Filter
}

// Changes returns the queries that find a period's changes, and then the starts
// of the sessions that can have made them, which are logged as reads.
func Changes(since, until time.Time) []Query {
	queries := []Query{{since, until, Writes()}}
	if !since.IsZero() {
		since = since.Add(-source.LongestSession)
	}
	for _, call := range origin.AssumeCalls {
		queries = append(queries, Query{since, until, Named(call)})
	}
	return queries
}

// Client reads the history of some regions, each within its own rate limit.
type Client struct{ regions []region }

type region struct {
	name string
	api  *cloudtrail.Client
}

// New returns a client for the regions.
func New(cfg aws.Config, regions ...string) *Client {
	var c Client
	for _, name := range regions {
		api := cloudtrail.NewFromConfig(cfg, func(o *cloudtrail.Options) {
			o.Region, o.Retryer = name, retry.AddWithMaxAttempts(o.Retryer, paced.Attempts)
			o.HTTPClient = paced.Client(o.HTTPClient, requestsPerSecond)
		})
		c.regions = append(c.regions, region{name, api})
	}
	return &c
}

type page struct {
	log source.Log
	err error
}

// Logs yields each page of results as a log. Regions are read side by side. One
// that fails yields an error, and does not stop the others.
func (c *Client) Logs(ctx context.Context, queries ...Query) source.Logs {
	return func(yield func(source.Log, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		pages := make(chan page)
		defer func() {
			cancel()
			for range pages { //nolint:revive // Draining lets the readers end.
			}
		}()
		var readers sync.WaitGroup
		for _, r := range c.regions {
			readers.Go(func() {
				if err := r.read(ctx, queries, pages); err != nil {
					pages <- page{err: fmt.Errorf("event history of %s: %w; check the region, the credentials, and that they allow cloudtrail:LookupEvents", r.name, err)}
				}
			})
		}
		go func() {
			readers.Wait()
			close(pages)
		}()
		for p := range pages {
			if !yield(p.log, p.err) {
				return
			}
		}
	}
}

func (r region) read(ctx context.Context, queries []Query, pages chan<- page) error {
	n := 0
	for _, q := range queries {
		for results := cloudtrail.NewLookupEventsPaginator(r.api, q.input()); results.HasMorePages(); {
			out, err := results.NextPage(ctx)
			if err != nil {
				return err
			}
			if len(out.Events) > 0 {
				n++
				pages <- page{log: logOf(fmt.Sprintf("event history of %s, page %d", r.name, n), out.Events)}
			}
		}
	}
	return nil
}

func (q Query) input() *cloudtrail.LookupEventsInput {
	in := &cloudtrail.LookupEventsInput{MaxResults: aws.Int32(pageSize)}
	if !q.Since.IsZero() {
		in.StartTime = &q.Since
	}
	if !q.Until.IsZero() {
		in.EndTime = &q.Until
	}
	if q.Filter != (Filter{}) {
		in.LookupAttributes = []types.LookupAttribute{{AttributeKey: q.Filter.key, AttributeValue: &q.Filter.value}}
	}
	return in
}

func logOf(name string, events []types.Event) source.Log {
	records := make([]string, len(events))
	for i, e := range events {
		records[i] = aws.ToString(e.CloudTrailEvent)
	}
	return source.Log{Name: name, Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(strings.Join(records, "\n"))), nil
	}}
}
