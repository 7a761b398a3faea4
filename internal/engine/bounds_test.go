package engine_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"offtrail/internal/engine"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

func tagGroup(by tt.Caller, id string, second int, value string) tt.Record {
	return by.Calls(id, second, "eks:TagResource",
		fmt.Sprintf(`{"resourceArn":"arn:aws:eks:%s:%s:nodegroup/prod/workers/1","tags":{"team":%q}}`, tt.Region, tt.Account, value))
}

func TestALateRecordReadsOnlyWhatItAlters(t *testing.T) {
	const length = 1000
	store := &ledgertest.Counted{Store: ledgertest.SQLite(t)}
	w := newWorld(t, store)
	w.must(w.Upgrade(t.Context(), nil))
	var records []tt.Record
	for i := range length {
		records = append(records, scale(dana, fmt.Sprint("c", i), 60*(i+1), 2+i*7%40, 99))
	}
	w.add(append(records, tagGroup(dana, "last tag", 60*length, "z"))...)

	for _, late := range []tt.Record{
		scale(dana, "a minute late", 60*length-30, 77, 99),
		scale(tt.User("sam"), "in the middle", 30*length+30, 77, 99),
		scale(dana, "the oldest", 1, 77, 99),
		tagGroup(dana, "a field that is next written at the far end", 2, "a"),
		scale(dana, "future-dated", 600*length, 77, 99),
		scale(dana, "after the future-dated one", 60*length+60, 78, 99),
	} {
		if read := store.During(func() { w.add(late) }); read > 30 {
			t.Errorf("%s: read %d items", late.ID, read)
		}
	}
	if got := fmt.Sprint(w.entry("last tag").Change.Diff); got != "[tags.team: a → z]" {
		t.Errorf("the far end has %s", got)
	}
	row := w.drift()[0]
	if !row.Since.Equal(tt.At(1)) || len(row.Actors) != 2 {
		t.Errorf("got since %s, by %q", row.Since, row.Actors)
	}
	// A row is as grave as the gravest change behind it, so each of those is read, with its moment.
	if read := store.During(func() { w.drift() }); read > 2*length+30 {
		t.Errorf("listing drift read %d items", read)
	}
}

func TestAResourceThatIsOftenMadeAgainKeepsItsMomentsSmall(t *testing.T) {
	const lives = 100
	w := newWorld(t, ledgertest.SQLite(t))
	tag := func(life int) tt.Record {
		return dana.Calls(fmt.Sprint("tag", life), 10*life+1, "iam:TagRole", fmt.Sprintf(`{"roleName":"ci","tags":[{"key":"run%d","value":"x"}]}`, life))
	}
	var records []tt.Record
	for life := range lives {
		records = append(records, dana.Calls(fmt.Sprint("create", life), 10*life, "iam:CreateRole", `{"roleName":"ci"}`), tag(life),
			dana.Calls(fmt.Sprint("delete", life), 10*life+2, "iam:DeleteRole", `{"roleName":"ci"}`))
	}
	w.add(records...)

	moments, err := ledger.Collect(w.Store.Notes(t.Context(), ledger.Span{Topic: ledger.Moments + "#" + tt.RoleARN("ci")}))
	if err != nil || len(moments) != len(records) {
		t.Fatalf("%d moments: %v", len(moments), err)
	}
	for _, moment := range moments {
		if len(moment.Body) > 1000 {
			t.Fatalf("the moment at %s takes %d bytes", moment.Name, len(moment.Body))
		}
	}
}

// rationed is a store whose process is killed after some commits.
type rationed struct {
	ledger.Store
	commits int
}

var errKilled = errors.New("killed")

func (r *rationed) Commit(ctx context.Context, b ledger.Batch) error {
	if r.commits == 0 {
		return errKilled
	}
	r.commits--
	return r.Store.Commit(ctx, b)
}

func borrowed(count int) (records []tt.Record) {
	for i := range count {
		records = append(records, pipeline.Calls(fmt.Sprint("c", i), 20+i/10, "iam:CreateGroup", fmt.Sprintf(`{"groupName":"g%d"}`, i)))
	}
	return records
}

func TestARevisionGoesOnFromWhereItWasKilled(t *testing.T) {
	const count = 120
	store := &rationed{Store: dynamo.New(ledgertest.Fake(), "ledger"), commits: -1}
	w := newWorld(t, store)
	w.add(borrowed(count)...)

	store.commits = 3
	err := w.Add(t.Context(), parse(dana.Assumes(pipeline)))
	for runs := 1; errors.Is(err, errKilled) && runs < count; runs++ {
		store.commits = 1
		err = w.Settle(t.Context())
	}
	if w.must(err); len(w.pending()) != count {
		t.Errorf("%d changes alerted", len(w.pending()))
	}
}

func TestAnInterruptedRejudgeResumes(t *testing.T) {
	const count = 2500
	store := &rationed{Store: ledgertest.SQLite(t), commits: -1}
	w := newWorld(t, store)
	w.add(borrowed(count)...)
	w.configure("")
	due := func() bool {
		stale, err := w.Staleness(t.Context())
		w.must(err)
		return stale.Due()
	}

	store.commits = 3
	if _, err := w.Rejudge(t.Context(), engine.RejudgeOptions{}); !errors.Is(err, errKilled) || !due() {
		t.Fatalf("got %v; due: %t", err, due())
	}
	store.commits = -1
	result, err := w.Rejudge(t.Context(), engine.RejudgeOptions{})
	if w.must(err); result.ResumedAt.IsZero() || result.Changes >= count || due() {
		t.Errorf("got %+v; due: %t", result, due())
	}

	fresh := newWorld(t, ledgertest.SQLite(t))
	fresh.configure("")
	fresh.add(borrowed(count)...)
	if diff := cmp.Diff(change.ValueOf(fresh.changes()), change.ValueOf(w.changes())); diff != "" || len(w.drift()) != count || len(w.pending()) != 0 {
		t.Errorf("%d rows of drift, %d alerts, and %.500s", len(w.drift()), len(w.pending()), diff)
	}
}

func TestThousandsOfOpenFieldsFitDynamoDB(t *testing.T) {
	const calls, each = 6, 500
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		w := newWorld(t, open(t))
		for call := range calls {
			tags := map[string]string{}
			for i := range each {
				tags[fmt.Sprint("key-", call, "-", i)] = "value"
			}
			w.add(dana.Calls(fmt.Sprint("c", call), 20+call, "iam:TagRole", `{"roleName":"orders","tags":`+string(change.ValueOf(tags))+`}`))
		}
		if got := len(w.drift()[0].Fields); got != calls*each {
			t.Errorf("%d fields are open", got)
		}
	})
}
