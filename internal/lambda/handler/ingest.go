package handler

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/settings"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/metric"
	"offtrail/internal/record"
	"offtrail/internal/source"
)

// Ingest stores the events in SQS messages.
type Ingest struct {
	engine   *engine.Engine
	hub      heartbeat.Site
	log      *slog.Logger
	parser   event.Parser
	reader   source.Reader
	coverage coverage.Recorder
}

// NewIngest returns a handler that logs each change that engine stores.
func NewIngest(eng *engine.Engine, hub heartbeat.Site, parser event.Parser, log *slog.Logger) *Ingest {
	eng.Observe = func(u engine.Update) { logUpdate(log, u) }
	return &Ingest{engine: eng, hub: hub, log: log, parser: parser, reader: source.Reader{Filter: parser}, coverage: coverage.Recorder{Store: eng.Store}}
}

func logUpdate(log *slog.Logger, u engine.Update) {
	fields := []any{"id", u.New.ID, "action", u.New.Action.String(), "origin", u.New.Origin, "severity", u.New.Severity, "alert", u.New.Alert}
	switch {
	case u.Repeat:
		log.Info("already stored", fields...)
	case u.Withdrawn():
		log.Info("withdrawn", fields...)
	case u.Old != nil:
		log.Info("revised", fields...)
	default:
		log.Info("stored", append(fields, metric.Fields(metric.Changes, 1, "Count", "origin")...)...)
	}
}

// Handle reports the messages that it could not read or store. SQS delivers
// them again, and in the end moves them to the dead-letter queue.
func (h *Ingest) Handle(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	ctx, cancel := beforeDeadline(ctx)
	defer cancel()

	found := make([][]*event.Event, len(batch.Records))
	problems := make([]error, len(batch.Records))
	seen := make([]record.Presences, len(batch.Records))
	for i, message := range batch.Records {
		if site, ok := heartbeatIn(message.Body); ok {
			seen[i], problems[i] = site.Covers(h.engine.Config, h.hub, record.DayOf(h.engine.Now())), h.beat(ctx, site)
		} else {
			found[i], seen[i], problems[i] = h.read(message.Body)
		}
	}
	if err := h.engine.Add(ctx, slices.Concat(found...)); err != nil {
		h.log.Warn("the batch failed; taking its messages one by one", "error", err)
		for i := range found {
			problems[i] = errors.Join(problems[i], h.engine.Add(ctx, found[i]))
		}
	}
	for i := range seen {
		if problems[i] == nil {
			problems[i] = h.coverage.Note(ctx, seen[i])
		}
	}

	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for i, problem := range problems {
		if problem != nil {
			id := batch.Records[i].MessageId
			h.log.Error("message failed", append(metric.Fields(metric.IngestFailures, 1, "Count"), "message_id", id, "error", problem)...)
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: id})
		}
	}
	return response, nil
}

func (h *Ingest) beat(ctx context.Context, site heartbeat.Site) error {
	// The config goes first: the CLI takes heartbeats without one for the work of an older release.
	if err := RememberConfig(ctx, h.engine); err != nil {
		return err
	}
	return heartbeat.Monitor{Store: h.engine.Store, Now: h.engine.Now}.Beat(ctx, site, site == h.hub)
}

// RememberConfig stores the deployed config in the ledger, unless it is there, so that imports are judged by it.
func RememberConfig(ctx context.Context, eng *engine.Engine) error {
	return settings.Save(ctx, eng.Store, settings.Stored{YAML: eng.Config.Shareable(), Deployed: true}, eng.Now())
}

// heartbeatIn reads the event of a site's schedule, or of its relay. EventBridge sets the account and region.
func heartbeatIn(body string) (heartbeat.Site, bool) {
	tick := laxjson.Parse(body)
	site := heartbeat.Site{Account: tick.Key("account").String(), Region: tick.Key("region").String()}
	site.Relay = tick.Key("source").String() == record.RelaySource && tick.Get("detail.heartbeat").True()
	return site, site.Relay || tick.Key("source").String() == "aws.events" && tick.Key("detail-type").String() == "Scheduled Event"
}

var errNoRecord = errors.New("the message holds no CloudTrail record")

func (h *Ingest) read(body string) (found []*event.Event, seen record.Presences, problem error) {
	h.reader.Record = h.parser.AppendTo(&found)
	h.reader.Problem = func(err error) { problem = err }
	h.reader.Presence = seen.Add
	tally := h.reader.Read("body", strings.NewReader(body))
	if tally.Records == 0 && problem == nil {
		problem = errNoRecord
	}
	return found, seen, problem
}
