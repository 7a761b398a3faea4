package release_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/tidwall/gjson"

	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
)

// deployment is a stack just after its upgrade: today's table, holding the release's items.
type deployment struct {
	user
	aws                  aws.Config
	table, inbox         string
	textTopic, jsonTopic string

	// status is the stack's, and queue the one that ingest reads.
	status *atomic.Value
	queue  string
}

func deploy(t *testing.T, r recording) deployment {
	t.Helper()
	cfg := testenv.Moto(t)
	d := deployment{user: newUser(t, r, *cfg.BaseEndpoint), aws: cfg, table: ledgertest.Table(t, cfg)}
	d.ledger = "dynamodb://" + d.table
	d.load(t, r)

	d.playCloudFormation(t)
	events, err := sqs.NewFromConfig(cfg).CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("events")})
	must(t, err)
	d.queue = *events.QueueUrl
	d.textTopic, d.jsonTopic = d.topic(t, "text"), d.topic(t, "json")

	queue, err := sqs.NewFromConfig(cfg).CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("inbox")})
	must(t, err)
	d.inbox = *queue.QueueUrl
	_, err = sns.NewFromConfig(cfg).Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: &d.jsonTopic, Protocol: new("sqs"), Endpoint: new("arn:aws:sqs:" + cfg.Region + ":" + testenv.Account + ":inbox"),
		Attributes: map[string]string{"RawMessageDelivery": "true"},
	})
	must(t, err)
	return d
}

// playCloudFormation answers for the stack, whose updates the emulator cannot do.
func (d *deployment) playCloudFormation(t *testing.T) {
	t.Helper()
	emulator, err := url.Parse(d.endpoint)
	must(t, err)
	proxy, status := httputil.NewSingleHostReverseProxy(emulator), &atomic.Value{}
	status.Store("UPDATE_COMPLETE")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/cloudformation/") {
			proxy.ServeHTTP(w, r)
			return
		}
		fmt.Fprintf(w, `<R><DescribeStacksResult><Stacks><member><StackStatus>%s</StackStatus></member></Stacks></DescribeStacksResult></R>`, status.Load())
	}))
	t.Cleanup(server.Close)
	d.endpoint, d.status = server.URL, status
}

func (d deployment) topic(t *testing.T, name string) string {
	t.Helper()
	topic, err := sns.NewFromConfig(d.aws).CreateTopic(t.Context(), &sns.CreateTopicInput{Name: &name})
	must(t, err)
	return *topic.TopicArn
}

func (d deployment) load(t *testing.T, r recording) {
	t.Helper()
	client := dynamodb.NewFromConfig(d.aws)
	for _, line := range documents(r.read(t, "dynamodb.jsonl")) {
		item := map[string]types.AttributeValue{}
		for name, value := range line.Map() {
			if number := value.Get("N"); number.Exists() {
				item[name] = &types.AttributeValueMemberN{Value: number.Str}
			} else {
				item[name] = &types.AttributeValueMemberS{Value: value.Get("S").Str}
			}
		}
		_, err := client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &d.table, Item: item})
		must(t, err)
	}
}

// inserted returns each of the table's items as the stream would show its insertion.
func (d deployment) inserted(t *testing.T) (records []events.DynamoDBEventRecord) {
	t.Helper()
	pages := dynamodb.NewScanPaginator(dynamodb.NewFromConfig(d.aws), &dynamodb.ScanInput{TableName: &d.table})
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		must(t, err)
		for _, item := range page.Items {
			write := events.DynamoDBStreamRecord{SequenceNumber: strconv.Itoa(len(records)), NewImage: image(t, item)}
			records = append(records, events.DynamoDBEventRecord{EventName: "INSERT", Change: write})
		}
	}
	return records
}

func image(t *testing.T, item map[string]types.AttributeValue) map[string]events.DynamoDBAttributeValue {
	t.Helper()
	converted := map[string]events.DynamoDBAttributeValue{}
	for name, value := range item {
		switch value := value.(type) {
		case *types.AttributeValueMemberS:
			converted[name] = events.NewStringAttribute(value.Value)
		case *types.AttributeValueMemberN:
			converted[name] = events.NewNumberAttribute(value.Value)
		default:
			t.Fatalf("attribute %s is a %T; teach image to convert it", name, value)
		}
	}
	return converted
}

// invoke runs one of today's functions once, under AWS's Runtime Interface Emulator.
func (d deployment) invoke(t *testing.T, function string, event any) string {
	t.Helper()
	return d.invokeProgram(t, build(t, "functions/"+function), event)
}

func (d deployment) invokeProgram(t *testing.T, program string, event any) string {
	t.Helper()
	address := testenv.FreeAddress(t)
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "aws-lambda-rie"),
		"--runtime-interface-emulator-address", address, "--runtime-api-address", testenv.FreeAddress(t), program)
	cmd.Env = append(testenv.AWSEnv(d.endpoint),
		"LAMBDA_TASK_ROOT="+d.dir, "OFFTRAIL_TABLE="+d.table, "OFFTRAIL_ACCOUNT="+testenv.Account,
		"OFFTRAIL_TOPIC="+d.textTopic, "OFFTRAIL_JSON_TOPIC="+d.jsonTopic, "OFFTRAIL_ALARM_TOPIC="+d.textTopic, "OFFTRAIL_QUEUE="+d.queue, "OFFTRAIL_OWN="+d.textTopic)
	testenv.Serve(t, cmd, address)

	payload, err := json.Marshal(event)
	must(t, err)
	invocations := "http://" + address + "/2015-03-31/functions/function/invocations"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, invocations, bytes.NewReader(payload))
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != http.StatusOK || gjson.GetBytes(reply, "errorMessage").Exists() {
		t.Fatalf("%s failed: %s", program, reply)
	}
	return string(reply)
}

// received returns the JSON alerts that have been published, one a line.
func (d deployment) received(t *testing.T) string {
	t.Helper()
	var alerts []string
	for {
		batch, err := sqs.NewFromConfig(d.aws).ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{
			QueueUrl: &d.inbox, MaxNumberOfMessages: 10, VisibilityTimeout: 3600,
		})
		must(t, err)
		if len(batch.Messages) == 0 {
			return strings.Join(alerts, "\n")
		}
		for _, message := range batch.Messages {
			alerts = append(alerts, *message.Body)
		}
	}
}
