package harness

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"

	"offtrail/infra/logfiltertest"
	"offtrail/internal/model/glob"
	"offtrail/internal/testkit/testenv"
)

// subscribe makes the template's subscriptions to topics and to log groups, which the emulator skips.
func (s *Stack) subscribe(t *testing.T) {
	t.Helper()
	for _, id := range s.ids(typeReceiver) {
		var input sns.SubscribeInput
		properties := s.resources[id].Properties
		s.decode(t, properties, &input)
		input.Attributes = map[string]string{}
		for _, name := range []string{"FilterPolicy", "RawMessageDelivery"} {
			if value, ok := properties[name]; ok {
				input.Attributes[name] = string(marshal(t, value))
			}
		}
		if *input.Protocol == "sqs" {
			queue, err := arn.Parse(*input.Endpoint)
			check(t, err)
			createQueue(t, s.aws, queue.Resource)
		}
		_, err := sns.NewFromConfig(s.aws).Subscribe(t.Context(), &input)
		check(t, err)
	}
	filters := map[string][]string{}
	for _, id := range s.ids(typeSubscription) {
		properties := s.resources[id].Properties
		group := properties["LogGroupName"].(string)
		filters[group] = append(filters[group], properties["FilterName"].(string))
	}
	for group, names := range filters {
		check(t, testenv.LogGroup(t.Context(), s.aws, group, names...))
	}
}

// Log plays CloudWatch Logs: it sends the messages that each filter
// on the group passes to that filter's function. It returns how many it sent.
func (d *Deployment) Log(t *testing.T, group string, messages ...string) (sent int) {
	t.Helper()
	for _, stack := range d.stacks {
		sent += d.logIn(t, stack, group, messages)
	}
	return sent
}

func (d *Deployment) logIn(t *testing.T, stack *Stack, group string, messages []string) (sent int) {
	t.Helper()
	for _, id := range stack.ids(typeSubscription) {
		filter := stack.resources[id].Properties
		if filter["LogGroupName"] != group {
			continue
		}
		fn := d.functions[target(filter["DestinationArn"])]
		if fn == nil || !stack.letsLogsInvoke(t, fn.id, group) {
			t.Fatalf("%s has no function that it may invoke", id)
		}
		// A new subscription starts with a test of its destination.
		fn.invoke(t, delivery(t, "CONTROL_MESSAGE", "CloudwatchLogs", "", "CWL CONTROL MESSAGE: Checking health of destination."))

		passed := slices.DeleteFunc(slices.Clone(messages), func(message string) bool {
			return !logfiltertest.Matches(t, filter["FilterPattern"].(string), message)
		})
		if sent += len(passed); len(passed) > 0 {
			fn.invoke(t, delivery(t, "DATA_MESSAGE", testenv.Account, group, passed...))
		}
	}
	return sent
}

func (s *Stack) letsLogsInvoke(t *testing.T, function, group string) bool {
	t.Helper()
	return slices.ContainsFunc(s.ids(typePermission), func(id string) bool {
		p := s.resources[id].Properties
		return target(p["FunctionName"]) == function && p["Principal"] == "logs.amazonaws.com" &&
			s.resolve(t, p["SourceAccount"]) == testenv.Account &&
			glob.Match(s.resolve(t, p["SourceArn"]).(string), arnOf("logs", s.Region, "log-group:"+group+":*"))
	})
}

func delivery(t *testing.T, messageType, owner, group string, messages ...string) events.CloudwatchLogsEvent {
	t.Helper()
	data := events.CloudwatchLogsData{MessageType: messageType, Owner: owner, LogGroup: group, LogStream: "kube-apiserver-audit-0123"}
	for _, message := range messages {
		data.LogEvents = append(data.LogEvents, events.CloudwatchLogsLogEvent{ID: rand.Text(), Timestamp: time.Now().UnixMilli(), Message: message})
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(marshal(t, data))
	check(t, err)
	check(t, w.Close())
	return events.CloudwatchLogsEvent{AWSLogs: events.CloudwatchLogsRawData{Data: base64.StdEncoding.EncodeToString(zipped.Bytes())}}
}
