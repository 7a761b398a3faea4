// Package auditlog reads clusters' audit logs from CloudWatch Logs, which sends only the writes that are watched.
package auditlog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/aws/smithy-go"

	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/record"
	"offtrail/internal/rules/logfilter"
	"offtrail/internal/source"
	"offtrail/internal/source/paced"
)

const (
	// requestsPerSecond is the lowest that any region allows an account.
	requestsPerSecond = 5
	auditStreams      = "kube-apiserver-audit"
	// spanLength is how much of a log is remembered as one.
	spanLength = 6 * time.Hour
	// settleTime is how long an entry may take to be found.
	settleTime = 15 * time.Minute
)

// Client reads the logs of one account and region.
type Client struct {
	api    *cloudwatchlogs.Client
	writes string
}

// New returns one that takes the usual kinds, and some more.
func New(cfg aws.Config, region string, kinds []string) *Client {
	writes, _ := logfilter.Writes(kinds) // The parser drops what a widened one lets through.
	return &Client{writes: writes, api: cloudwatchlogs.NewFromConfig(cfg, func(o *cloudwatchlogs.Options) {
		o.Region, o.Retryer = region, retry.AddWithMaxAttempts(o.Retryer, paced.Attempts)
		o.HTTPClient = paced.Client(o.HTTPClient, requestsPerSecond)
	})}
}

// ErrNoLog means that a cluster has no log group.
var ErrNoLog = errors.New("it has no log group; turn its audit log on with 'aws eks update-cluster-config'")

// Logs yields a cluster's log in whole spans that cover a period. Those that are over have a version, and so need be read only once.
func (c *Client) Logs(ctx context.Context, cluster resource.Cluster, since, until, now time.Time) source.Logs {
	return func(yield func(source.Log, error) bool) {
		// One error says as much as one for each span.
		if _, err := c.api.FilterLogEvents(ctx, search(cluster, now.Add(-time.Second), now, "")); err != nil {
			yield(source.Log{}, fmt.Errorf("the audit log of %s: %w", cluster, explain(err)))
			return
		}
		for start := since.UTC().Truncate(spanLength); start.Before(until); start = start.Add(spanLength) {
			end := start.Add(spanLength)
			log := c.log(cluster, start, end, c.writes, logfilter.Cut, "")
			if now.Sub(end) > settleTime {
				log.Place, log.Version = "logs://"+cluster.String()+start.Format("/2006/01/02/15"), "whole"
			}
			if !yield(log, nil) {
				return
			}
		}
	}
}

// Writes returns the watched writes between two times, and nothing that shows whether the log was on.
func (c *Client) Writes(cluster resource.Cluster, since, until time.Time) source.Log {
	return c.log(cluster, since, until, c.writes, logfilter.Cut)
}

func (c *Client) log(cluster resource.Cluster, since, until time.Time, patterns ...string) source.Log {
	return source.Log{
		Name:     fmt.Sprintf("the audit log of %s from %s", cluster, since.UTC().Format(time.RFC3339)),
		Envelope: record.Envelope{Account: cluster.Account, Region: cluster.Region, Cluster: cluster.Name},
		Filtered: true,
		Open: func(ctx context.Context) (io.ReadCloser, error) {
			content, writer := io.Pipe()
			go func() {
				var err error
				for _, pattern := range patterns {
					if err == nil {
						err = c.copy(ctx, writer, search(cluster, since, until, pattern))
					}
				}
				writer.CloseWithError(explain(err))
			}()
			return content, nil
		},
	}
}

// search with no pattern asks for any one entry, which shows that the cluster was logging then.
func search(cluster resource.Cluster, since, until time.Time, pattern string) *cloudwatchlogs.FilterLogEventsInput {
	in := &cloudwatchlogs.FilterLogEventsInput{
		LogGroupName: new(config.Cluster{Name: cluster.Name}.LogGroup()), LogStreamNamePrefix: new(auditStreams),
		StartTime: new(since.UnixMilli()), EndTime: new(until.UnixMilli() - 1),
	}
	if pattern == "" {
		in.Limit = aws.Int32(1)
	} else {
		in.FilterPattern = &pattern
	}
	return in
}

// copy writes each entry that a search finds on a line, as an export has it.
func (c *Client) copy(ctx context.Context, to io.Writer, in *cloudwatchlogs.FilterLogEventsInput) error {
	lines := json.NewEncoder(to)
	for pages := cloudwatchlogs.NewFilterLogEventsPaginator(c.api, in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, e := range page.Events {
			if err := lines.Encode(entry{aws.ToInt64(e.Timestamp), aws.ToString(e.LogStreamName), aws.ToString(e.Message)}); err != nil {
				return err
			}
		}
		if in.FilterPattern == nil && len(page.Events) > 0 {
			break
		}
	}
	return nil
}

type entry struct {
	Timestamp int64  `json:"timestamp"`
	Stream    string `json:"logStreamName"`
	Message   string `json:"message"`
}

func explain(err error) error {
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		return ErrNoLog
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && strings.HasPrefix(refusal.ErrorCode(), "AccessDenied") {
		return fmt.Errorf("%w; it needs logs:FilterLogEvents, and in another account a --role", err)
	}
	return err
}
