package engine_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

func TestABookmarkDoesNotOutliveAnotherConfig(t *testing.T) {
	const other = `pipelines: [{name: other, principal: "arn:aws:iam::111122223333:user/sam"}]`
	w, sam := newWorld(t, ledgertest.SQLite(t)), tt.User("sam")
	w.Live = false
	var records []tt.Record
	for i := range 1100 {
		records = append(records, sam.Calls(fmt.Sprint("c", i), i, "iam:CreateGroup", fmt.Sprintf(`{"groupName":"g%d"}`, i)))
	}
	w.add(records...)

	w.configure(other)
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	pages := 0
	if _, err := w.Rejudge(ctx, engine.RejudgeOptions{Progress: func(int, time.Time) {
		if pages++; pages == 2 {
			kill()
		}
	}}); err == nil {
		t.Fatal("the rejudge was not cut short")
	}

	w.configure(testConfig)
	w.add(sam.Calls("early", -5, "iam:CreateGroup", `{"groupName":"early"}`))
	w.configure(other)
	w.must(w.Refresh(t.Context(), nil))
	if c := w.entry("early").Change; c.Origin != change.Pipeline {
		t.Errorf("a change before the bookmark is still %s", c.Origin)
	}
}

// stumbling fails one read as a throttled table does.
type stumbling struct {
	ledger.Store
	after int
}

func (s *stumbling) Read(ctx context.Context, ids []string, keys []ledger.Address) ([]ledger.Entry, []ledger.Note, error) {
	if s.after--; s.after == 0 {
		return nil, nil, ledger.ErrConflict
	}
	return s.Store.Read(ctx, ids, keys)
}

func TestARetriedReadListsNothingTwice(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.add(dana.Calls("a", 20, "iam:AttachRolePolicy", attach), dana.Calls("b", 20, "eks:UpdateClusterConfig", auditOff))
	w.must(w.Upgrade(t.Context(), nil))
	steady := w.Store
	for after := 1; after < 10; after++ {
		w.Store = &stumbling{steady, after}
		now, err := w.Drift(t.Context(), true)
		w.must(err)
		w.Store = &stumbling{steady, after}
		then, err := w.DriftAt(t.Context(), tt.At(50))
		if w.must(err); len(now) != 2 || len(then) != 2 {
			t.Errorf("with read %d retried, there are %d rows now and %d then", after, len(now), len(then))
		}
	}
}

func TestNewRulesReadTheRecordsOfSessionsAgain(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	misread := parse(dana.Assumes(pipeline))[0]
	misread.Grant.To.Name, misread.Grant.To.Type, misread.Grant.To.ARN = "repo:acme/infra:x/main", cloudtrail.WebIdentityUser, ""
	w.must(w.Add(t.Context(), []*event.Event{misread}))
	w.add(pipeline.Calls("c", 20, "iam:AttachRolePolicy", attach))
	if c := w.entry("c").Change; c.Actor == "dana@example.com" {
		t.Fatal("the session was not misread")
	}

	earlier := ledger.Note{Address: ledger.Address{Topic: ledger.Status}, Body: []byte(`{"format":3,"bases":[{"rules":2}]}`)}
	w.must(w.Store.Commit(t.Context(), ledger.Batch{Stamp: 1, Notes: []ledger.Note{earlier}}))
	w.must(w.Refresh(t.Context(), nil))
	if c := w.entry("c").Change; c.Actor != "dana@example.com" || c.Origin != change.Manual {
		t.Errorf("got %+v", c.Verdict)
	}
}
