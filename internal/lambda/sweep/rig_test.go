package sweep_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"

	"offtrail/internal/alert"
	"offtrail/internal/alert/publish"
	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/lambda/handler"
	"offtrail/internal/lambda/sweep"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/config"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

const rigConfig = `
pipelines: [{name: infra, principal: "arn:aws:iam::111122223333:role/ci", assumed_by: ["repo:acme/*"]}]
kubernetes: {clusters: [{name: prod}]}
`

// message is an alert in its JSON form.
type message struct {
	Kind, Title    string
	Change         struct{ ID string }
	Changes, Lines []string
	Listing        []string `json:"config_lines"`
	Count          int
	at             time.Time
}

// rig is the three handlers, with the queue, the stream and SNS between them, and a clock.
type rig struct {
	t      *testing.T
	now    time.Time
	ingest *handler.Ingest
	notify *handler.Notify
	sweep  *sweep.Sweep
	// clean reaches the table without faults.
	clean *dynamo.Store
	table aws.HTTPClient

	mu sync.Mutex
	// faultRate is the share of calls that go wrong, and dead says that the running handler has been killed.
	faultRate float64
	random    *rand.Rand
	dead      context.CancelFunc
	faults    map[string]int
	calls     int
	stream    []events.DynamoDBEventRecord
	sequence  int
	messages  []message
}

func newRig(t *testing.T, cfg aws.Config, table string) *rig {
	settings, err := config.Parse([]byte(rigConfig))
	must(t, err)
	r := &rig{t: t, now: tt.Start, clean: dynamo.New(cfg, table), table: cfg.HTTPClient, random: rand.New(rand.NewPCG(2026, 12)), faults: map[string]int{}}
	if r.table == nil {
		r.table = http.DefaultClient
	}
	cfg.HTTPClient, cfg.Retryer = r, func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxBackoff, o.RateLimiter = time.Nanosecond, ratelimit.None })
	}
	log, now := slog.New(slog.DiscardHandler), func() time.Time { return r.now }
	eng := func() *engine.Engine {
		return &engine.Engine{Store: dynamo.New(cfg, table), Config: settings, Now: now, Live: true}
	}
	publisher := &publish.Publisher{SNS: r, Topics: []publish.Topic{{Word: alert.JSON}}, Store: eng().Store, Log: log, Now: now}
	hub := heartbeat.Site{Account: tt.Account, Region: "us-east-1"}
	r.ingest = handler.NewIngest(eng(), hub, event.Parser{}, log)
	r.notify = &handler.Notify{Publisher: publisher, Log: log}
	r.sweep = &sweep.Sweep{Engine: eng(), Publisher: publisher, Log: log, Hub: hub}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fault draws what goes wrong with a call, if anything does.
func (r *rig) fault() string {
	if r.calls++; r.random.Float64() >= r.faultRate {
		return ""
	}
	fault := []string{"throttle", "throttle", "timeout", "timeout", "fail after", "fail after", "kill", "kill after"}[r.random.IntN(8)]
	if r.faults[fault]++; strings.HasPrefix(fault, "kill") {
		r.dead()
	}
	return fault
}

var errNetwork = errors.New("connection reset")

// Do stands between the handlers and DynamoDB, and makes the stream.
func (r *rig) Do(request *http.Request) (*http.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	fault := r.fault()
	switch fault {
	case "throttle":
		return ledgertest.Reply(http.StatusBadRequest, map[string]string{"__type": "ThrottlingException"}), nil
	case "timeout", "kill":
		return nil, errNetwork
	}
	body, _ := io.ReadAll(request.Body)
	request = request.WithContext(r.t.Context())
	request.Body = io.NopCloser(bytes.NewReader(body))
	response, err := r.table.Do(request)
	var in ledgertest.Request
	if err == nil && response.StatusCode == http.StatusOK && json.Unmarshal(body, &in) == nil {
		for _, action := range in.TransactItems {
			if item := action["Put"].Item; strings.HasPrefix(item.Text("pk"), dynamo.OutboxPrefix) {
				r.sequence++
				r.stream = append(r.stream, events.DynamoDBEventRecord{Change: events.DynamoDBStreamRecord{
					SequenceNumber: fmt.Sprint(r.sequence),
					NewImage: map[string]events.DynamoDBAttributeValue{
						"pk": events.NewStringAttribute(item.Text("pk")), "doc": events.NewStringAttribute(item.Text("doc")),
						"packed": events.NewStringAttribute(item.Text("packed")), "stamp": events.NewNumberAttribute(item.Text("stamp")),
					},
				}})
			}
		}
	}
	if fault != "" && err == nil {
		return nil, errors.Join(errNetwork, response.Body.Close())
	}
	return response, err
}

func (r *rig) PublishBatch(ctx context.Context, in *sns.PublishBatchInput, _ ...func(*sns.Options)) (*sns.PublishBatchOutput, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var out sns.PublishBatchOutput
	fault := r.fault()
	for i, entry := range in.PublishBatchRequestEntries {
		if fault == "timeout" || fault == "kill" || fault == "throttle" && i%2 == 0 {
			out.Failed = append(out.Failed, types.BatchResultErrorEntry{Id: entry.Id})
			continue
		}
		m := message{at: r.now}
		must(r.t, json.Unmarshal([]byte(*entry.Message), &m))
		r.messages, out.Successful = append(r.messages, m), append(out.Successful, types.PublishBatchResultEntry{Id: entry.Id})
	}
	if fault != "" && fault != "throttle" {
		return nil, errNetwork
	}
	return &out, nil
}

// invoke runs a handler, and reports whether it lived to answer.
func (r *rig) invoke(handle func(context.Context)) bool {
	ctx, kill := context.WithCancel(r.t.Context())
	defer kill()
	r.dead = kill
	handle(ctx)
	return ctx.Err() == nil
}

// deliver gives ingest a batch, and returns what SQS would deliver again.
func (r *rig) deliver(bodies ...string) (again []string) {
	var batch events.SQSEvent
	for _, body := range bodies {
		batch.Records = append(batch.Records, events.SQSMessage{MessageId: body, Body: body})
	}
	if !r.invoke(func(ctx context.Context) {
		response, _ := r.ingest.Handle(ctx, batch)
		for _, failure := range response.BatchItemFailures {
			again = append(again, failure.ItemIdentifier)
		}
	}) {
		return bodies
	}
	return again
}

// drain gives notify the stream, which is replayed from the first record that fails.
func (r *rig) drain() {
	for len(r.stream) > 0 {
		batch := r.stream[:min(len(r.stream), 50)]
		var response events.DynamoDBEventResponse
		if !r.invoke(func(ctx context.Context) { response, _ = r.notify.Handle(ctx, events.DynamoDBEvent{Records: batch}) }) {
			continue
		}
		for _, record := range batch {
			if len(response.BatchItemFailures) > 0 && record.Change.SequenceNumber == response.BatchItemFailures[0].ItemIdentifier {
				break
			}
			r.stream = r.stream[1:]
		}
	}
}

// tick lets a minute pass, with those of sweep's jobs that need only the ledger.
func (r *rig) tick() {
	r.now = r.now.Add(time.Minute)
	r.invoke(func(ctx context.Context) {
		if err := errors.Join(r.sweep.Flush(ctx), r.sweep.Engine.Settle(ctx)); r.faultRate == 0 {
			must(r.t, err)
		}
	})
	r.drain()
}
