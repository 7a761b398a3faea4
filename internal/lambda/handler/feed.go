package handler

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/aws/aws-lambda-go/events"

	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/model/config"
	"offtrail/internal/record"
	"offtrail/internal/source"
)

// Feed takes the Kubernetes writes out of what a Logs subscription delivers.
type Feed struct {
	keep   func(context.Context, []*event.Event) error
	parser event.Parser
	reader source.Reader
}

// NewFeed returns a handler that gives keep the writes to the clusters in a
// region. A payload names its account and its cluster, but not its region.
func NewFeed(cfg *config.Config, region string, log *slog.Logger, keep func(context.Context, []*event.Event) error) *Feed {
	parser := event.NewParser(cfg)
	return &Feed{keep: keep, parser: parser, reader: source.Reader{
		Envelope: record.Envelope{Region: region},
		Filter:   parser,
		Problem:  func(err error) { log.Error("unreadable entry", "error", err) },
	}}
}

// NewAudit returns the feed that stores the writes.
func NewAudit(eng *engine.Engine, region string, log *slog.Logger) *Feed {
	eng.Observe = func(u engine.Update) { logUpdate(log, u) }
	covered := coverage.Recorder{Store: eng.Store}
	return NewFeed(eng.Config, region, log, func(ctx context.Context, found []*event.Event) error {
		if err := eng.Add(ctx, found); err != nil {
			return err
		}
		var seen record.Presences
		for _, e := range found {
			if p, ok := coverage.PresenceOf(&e.Facts); ok {
				seen.Add(p)
			}
		}
		return covered.Note(ctx, seen)
	})
}

// Handle logs and passes an entry that it cannot read. It fails if keep
// does, or if the payload itself is damaged: Lambda then tries again, and in the
// end moves the payload to the dead-letter queue.
func (h *Feed) Handle(ctx context.Context, delivery events.CloudwatchLogsEvent) (struct{}, error) {
	ctx, cancel := beforeDeadline(ctx)
	defer cancel()
	return struct{}{}, h.take(ctx, delivery)
}

func (h *Feed) take(ctx context.Context, delivery events.CloudwatchLogsEvent) error {
	payload, err := json.Marshal(delivery)
	if err != nil {
		return err
	}
	// The reader goes first, since it saves what comes before any damage.
	var found []*event.Event
	h.reader.Record = h.parser.AppendTo(&found)
	tally := h.reader.Read("payload", bytes.NewReader(payload))
	if err := h.keep(ctx, found); err != nil {
		return fmt.Errorf("keeping audit events: %w", err)
	}
	if tally.Problems > 0 || tally.Records == 0 {
		if _, err := delivery.AWSLogs.Parse(); err != nil {
			return fmt.Errorf("awslogs.data is not a whole subscription payload (%w); export the log group and run offtrail ingest on it", err)
		}
	}
	return nil
}
