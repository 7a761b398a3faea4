package handler_test

import (
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/klauspost/compress/zstd"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/alert/publish"
	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/lambda/handler"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/config"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func consoleChange(id string) tt.Record {
	return tt.Person(id+"@example.com").Calls(id, 0, "iam:CreateGroup", `{"groupName":"`+id+`"}`).InConsole()
}

func messages(bodies ...string) (batch events.SQSEvent) {
	for i, body := range bodies {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: string(rune('A' + i)), Body: body})
	}
	return batch
}

func newIngest(store ledger.Store) *handler.Ingest {
	return handler.NewIngest(&engine.Engine{Store: store, Config: config.Default(), Now: time.Now, Live: true}, heartbeat.Site{}, event.Parser{}, quiet)
}

// stream returns the outbox as the table's stream would show it.
func stream(t testing.TB, store ledger.Store) (batch events.DynamoDBEvent) {
	must(t, ledger.Update(t.Context(), store, func(tx *ledger.Tx) {
		for name, pending := range outbox.Pending.All(tx) {
			_, notes, err := store.Read(t.Context(), nil, []ledger.Address{pending.Key().Address})
			must(t, err)
			batch.Records = append(batch.Records, events.DynamoDBEventRecord{Change: events.DynamoDBStreamRecord{
				SequenceNumber: name,
				NewImage: map[string]events.DynamoDBAttributeValue{
					"pk": events.NewStringAttribute(dynamo.NotePrefix + pending.Key().Topic), "doc": events.NewStringAttribute(string(notes[0].Body)),
				},
			}})
		}
	}))
	return batch
}

// allergic is a store that cannot commit one change.
type allergic struct {
	ledger.Store
	to string
}

func (s allergic) Commit(ctx context.Context, b ledger.Batch) error {
	if slices.ContainsFunc(b.Entries, func(e ledger.Entry) bool { return e.Change.ID == s.to }) {
		return errors.New("refused")
	}
	return s.Store.Commit(ctx, b)
}

func TestIngestFailsOnlyTheMessagesAtFault(t *testing.T) {
	store := ledgertest.SQLite(t)
	response, err := newIngest(allergic{store, "poison"}).Handle(t.Context(), messages(
		consoleChange("first").Envelope(), "{not JSON", consoleChange("poison").Envelope(), `{"hello":1}`,
		tt.User("sam").Calls("read", 0, "s3:GetObject", "").Envelope(), consoleChange("last").Envelope()))
	must(t, err)
	var failed string
	for _, failure := range response.BatchItemFailures {
		failed += failure.ItemIdentifier
	}
	stored, err := ledger.Collect(store.Find(t.Context(), ledger.Query{}))
	if must(t, err); failed != "BCD" || len(stored) != 2 {
		t.Errorf("failed %s and stored %d", failed, len(stored))
	}
}

// picky is an SNS that refuses the messages that hold a word.
type picky struct {
	refuses string
	taken   []string
}

func (p *picky) PublishBatch(_ context.Context, in *sns.PublishBatchInput, _ ...func(*sns.Options)) (*sns.PublishBatchOutput, error) {
	var out sns.PublishBatchOutput
	for _, entry := range in.PublishBatchRequestEntries {
		if strings.Contains(*entry.Message, p.refuses) {
			out.Failed = append(out.Failed, types.BatchResultErrorEntry{Id: entry.Id, Code: new("Throttled")})
		} else {
			out.Successful = append(out.Successful, types.PublishBatchResultEntry{Id: entry.Id})
			p.taken = append(p.taken, *entry.Message)
		}
	}
	return &out, nil
}

func TestNotifyKeepsWhatSNSDidNotTake(t *testing.T) {
	store, topic := ledgertest.SQLite(t), &picky{refuses: "unlucky"}
	_, err := newIngest(store).Handle(t.Context(), messages(consoleChange("fine").Envelope(), consoleChange("unlucky").Envelope()))
	must(t, err)
	notify := handler.Notify{Log: quiet, Publisher: &publish.Publisher{SNS: topic, Topics: []publish.Topic{publish.TextTopic("t")}, Store: store, Log: quiet, Now: time.Now}}

	response, err := notify.Handle(t.Context(), stream(t, store))
	must(t, err)
	left := stream(t, store).Records
	if len(topic.taken) != 1 || len(left) != 1 || len(response.BatchItemFailures) != 1 ||
		response.BatchItemFailures[0].ItemIdentifier != "unlucky#1" || left[0].Change.SequenceNumber != "unlucky#1" {
		t.Errorf("took %q, reported %v, left %v", topic.taken, response, left)
	}
}

func TestNotifyReadsACompressedAlertAndPassesADamagedOne(t *testing.T) {
	store, topic := ledgertest.SQLite(t), &picky{refuses: "nothing at all"}
	_, err := newIngest(store).Handle(t.Context(), messages(consoleChange("damaged").Envelope(), consoleChange("sound").Envelope()))
	must(t, err)
	batch := stream(t, store)
	for _, record := range batch.Records {
		item := record.Change.NewImage
		packed := zstd.EncodeTo(nil, []byte(item["doc"].String()))
		if record.Change.SequenceNumber == "damaged#1" {
			packed = packed[:len(packed)/2]
		}
		item["doc"], item["packed"] = events.NewStringAttribute(""), events.NewStringAttribute(base64.StdEncoding.EncodeToString(packed))
	}
	notify := handler.Notify{Log: quiet, Publisher: &publish.Publisher{SNS: topic, Topics: []publish.Topic{publish.TextTopic("t")}, Store: store, Log: quiet, Now: time.Now}}

	response, err := notify.Handle(t.Context(), batch)
	must(t, err)
	left := stream(t, store).Records
	if len(topic.taken) != 1 || len(response.BatchItemFailures) != 0 || len(left) != 1 || left[0].Change.SequenceNumber != "damaged#1" {
		t.Errorf("took %q, reported %v, left %v", topic.taken, response, left)
	}
}

func TestMetricsAreInTheEmbeddedFormat(t *testing.T) {
	var line strings.Builder
	eng := &engine.Engine{Store: ledgertest.SQLite(t), Config: config.Default(), Now: time.Now}
	_, err := handler.NewIngest(eng, heartbeat.Site{}, event.Parser{}, slog.New(slog.NewJSONHandler(&line, nil))).Handle(t.Context(), messages(consoleChange("c").Envelope()))
	const want = `"CloudWatchMetrics":[{"Namespace":"offtrail","Dimensions":[["origin"]],"Metrics":[{"Name":"Changes","Unit":"Count"}]}]},"Changes":1}`
	if must(t, err); !strings.Contains(line.String(), want) || !strings.Contains(line.String(), `"origin":"manual"`) {
		t.Errorf("got %s", &line)
	}
}
