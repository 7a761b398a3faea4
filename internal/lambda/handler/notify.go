package handler

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/alert/publish"
	"offtrail/internal/lambda/tamper"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/model/metric"
)

// Notify publishes the alerts that appear on the table's stream, and watches it for tampering.
type Notify struct {
	Publisher *publish.Publisher

	Watch tamper.Watch
	Log   *slog.Logger
}

// Handle reports the records whose alerts it could not publish. Lambda replays
// the stream from the first of them.
func (h *Notify) Handle(ctx context.Context, batch events.DynamoDBEvent) (events.DynamoDBEventResponse, error) {
	ctx, cancel := beforeDeadline(ctx)
	defer cancel()

	var alerts []outbox.Alert
	positions := map[string]string{}
	tampering := outbox.Notice{Kind: "evidence-altered", Severity: change.Critical, Title: "Evidence in the ledger was altered or deleted"}
	tampering.Techniques = tampering.Techniques.With(change.DisableTools)
	queue := func(a outbox.Alert, record events.DynamoDBEventRecord) {
		if _, queued := positions[a.Name]; !queued {
			alerts, positions[a.Name] = append(alerts, a), record.Change.SequenceNumber
		}
	}
	for _, record := range batch.Records {
		before, after := imageOf(record.Change.OldImage), imageOf(record.Change.NewImage)
		if harm := h.Watch.Check(before, after, h.Publisher.Now()); harm != nil {
			tampering.Add(harm.Words, harm.Account, harm.Cluster)
			if len(tampering.Lines) == 1 {
				queue(outbox.Alert{Name: "evidence#" + record.Change.SequenceNumber, Notice: &tampering}, record)
			}
		}
		switch a, ok := h.alertIn(after); {
		case !ok:
		case a.Heartbeat:
			h.Log.Info("heartbeat", metric.Fields(metric.Heartbeat, 1, "Count")...)
		case a.Due.IsZero(): // Sweep publishes those that are held.
			queue(a, record)
		}
	}

	response := events.DynamoDBEventResponse{BatchItemFailures: []events.DynamoDBBatchItemFailure{}}
	failed := h.Publisher.Publish(ctx, alerts)
	for _, a := range alerts {
		if failed[a.Name] != nil {
			response.BatchItemFailures = append(response.BatchItemFailures, events.DynamoDBBatchItemFailure{ItemIdentifier: positions[a.Name]})
		}
	}
	return response, nil
}

func (h *Notify) alertIn(image dynamo.Image) (a outbox.Alert, ok bool) {
	item, err := image.Item()
	// Sweep publishes one that is in pieces.
	if !strings.HasPrefix(item.PK, dynamo.OutboxPrefix) || image.IsTombstone() || item.Pieces > 0 {
		return a, false
	}
	if err == nil {
		err = json.Unmarshal([]byte(item.Doc), &a)
	}
	if err != nil || a.Change == nil && a.Notice == nil && !a.Heartbeat {
		// Trying again could only hold up the shard. The item stays in the table.
		h.Log.Error("an item in the outbox is not an alert", "key", item.SK, "error", err)
		return a, false
	}
	return a, true
}

func imageOf(attributes map[string]events.DynamoDBAttributeValue) dynamo.Image {
	image := dynamo.Image{}
	for name, value := range attributes {
		if value.DataType() == events.DataTypeString {
			image[name] = value.String()
		} else if value.DataType() == events.DataTypeNumber {
			image[name] = value.Number()
		}
	}
	return image
}
