package start

import (
	"testing"
	"time"
)

func TestProgressSaysHowLongIsLeftOnceTheLogsAreCounted(t *testing.T) {
	in := newIngestion(nil, "")
	in.logs, in.read.Records, in.changes = 100, 5000, 7
	now := in.began.Add(time.Minute)
	if got := in.progressLine(now); got != "100 logs, 5000 records, 7 changes" {
		t.Errorf("before the count: %s", got)
	}
	if in.expect(400); in.progressLine(now) != "100 of 400 logs, 5000 records, 7 changes, about 3m0s left" {
		t.Errorf("after it: %s", in.progressLine(now))
	}
}
