package release_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
)

func TestAnUpgradedStackSendsWhatWasWaiting(t *testing.T) {
	d := deploy(t, format1)
	d.invoke(t, "sweep", struct{}{})
	expect(t, "the unfinished revision", d.show(t, "unfinished"), finishedRevision)
	d.invoke(t, "notify", events.DynamoDBEvent{Records: d.inserted(t)})

	alerts := d.received(t)
	var told []string
	for _, alert := range documents(alerts) {
		for _, id := range alert.Get("[change.id,changes].@flatten").Array() {
			told = append(told, id.Str)
		}
	}
	slices.Sort(told)
	const want = "burst-1 burst-2 burst-3 held pending unfinished"
	if got := strings.Join(told, " "); got != want {
		t.Errorf("alerts told of %q, want %q", got, want)
	}

	// A receiver drops repeats by id, so an alert that was waiting must keep its own.
	was := format1.read(t, "alerts.jsonl")
	same(t, keyed(was, "id"), keyed(alerts, "id"), "version", "kind", "change.id", "changes", "earlier_verdict.pipeline")
	if gone := lostFields(was, alerts); len(gone) > 0 {
		t.Errorf("the JSON alert has lost %q", gone)
	}
}
