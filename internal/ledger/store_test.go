package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/trailtest"
)

// TestStores is the one suite that every store must pass.
func TestStores(t *testing.T) {
	suite := func(t *testing.T, open ledgertest.Open) {
		for name, test := range map[string]func(*testing.T, ledger.Store){
			"round trip": roundTrip, "conditions": conditions, "spans": spans, "retry": retry, "put is conditional": putIsConditional, "queries": queries,
		} {
			t.Run(name, func(t *testing.T) { test(t, open(t)) })
		}
	}
	ledgertest.OnBoth(t, suite)
	t.Run("dynamodb in memory", func(t *testing.T) {
		suite(t, func(testing.TB) ledger.Store { return dynamo.New(ledgertest.Fake(), "ledger") })
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func entry(id string) ledger.Entry {
	return ledger.Entry{Record: `{"eventName":"X"}`, Change: change.Change{
		ID: id, Time: trailtest.Start, Action: change.ParseAction("iam:X"), Severity: change.Low, Summary: "<é> \x00 '; --",
		Diff: []change.Delta{{Field: "gone", Before: `"<a>"`, After: change.Absent}, {Field: "new", After: `["a"]`}},
	}}
}

func roundTrip(t *testing.T, store ledger.Store) {
	want := entry("a")
	note := ledger.Note{Address: ledger.Address{Topic: strings.Repeat("long", 900)}, Body: []byte(`{"n":1}`), Expires: time.Unix(4e9, 0).UTC()}
	must(t, store.Commit(t.Context(), ledger.Batch{Stamp: 7, Entries: []ledger.Entry{want}, Notes: []ledger.Note{note}}))

	entries, notes, err := store.Read(t.Context(), []string{"a", "missing"}, []ledger.Address{note.Address, {Topic: "missing"}})
	must(t, err)
	want.Stamp, note.Stamp = 7, 7
	if diff := cmp.Diff([]ledger.Entry{want}, entries) + cmp.Diff([]ledger.Note{note}, notes); diff != "" {
		t.Error(diff)
	}
}

func conditions(t *testing.T, store ledger.Store) {
	guarded, absent := ledger.Address{Topic: "t", Name: "guarded"}, ledger.Address{Topic: "t", Name: "absent"}
	must(t, store.Commit(t.Context(), ledger.Batch{Stamp: 1, Entries: []ledger.Entry{entry("a")}, Notes: []ledger.Note{{Address: guarded, Body: []byte("1")}}}))
	stale, current := entry("a"), entry("a")
	stale.Stamp, current.Stamp = 9, 1

	for name, b := range map[string]ledger.Batch{
		"entry exists":       {Entries: []ledger.Entry{entry("a")}},
		"entry is stale":     {Entries: []ledger.Entry{stale}},
		"note appeared":      {Guards: map[ledger.Address]ledger.Stamp{guarded: 0}},
		"note vanished":      {Guards: map[ledger.Address]ledger.Stamp{absent: 1}},
		"deleting stale one": {Guards: map[ledger.Address]ledger.Stamp{guarded: 9}, Notes: []ledger.Note{{Address: guarded}}},
	} {
		b.Stamp, b.Entries = 2, slices.Insert(b.Entries, 0, entry("bystander"))
		if err := store.Commit(t.Context(), b); !errors.Is(err, ledger.ErrConflict) {
			t.Errorf("%s: got %v, want a conflict", name, err)
		}
	}
	must(t, store.Commit(t.Context(), ledger.Batch{
		Stamp: 3, Entries: []ledger.Entry{current}, Notes: []ledger.Note{{Address: guarded}}, Guards: map[ledger.Address]ledger.Stamp{guarded: 1, absent: 0},
	}))
	entries, notes, err := store.Read(t.Context(), []string{"a", "bystander"}, []ledger.Address{guarded})
	if err != nil || len(entries) != 1 || entries[0].Stamp != 3 || len(notes) != 0 {
		t.Errorf("got %v, %v, %v; want only the last commit's effects", entries, notes, err)
	}
}

func spans(t *testing.T, store ledger.Store) {
	var names []string
	must(t, ledger.Update(t.Context(), store, func(tx *ledger.Tx) {
		for i := range 80 {
			names = append(names, fmt.Sprintf("%02d", i))
			ledger.Topic[int]("t").Key(names[i]).PutBlind(tx, i)
		}
		ledger.Topic[int]("t2").Key("10").PutBlind(tx, 0)
	}))
	backwards := slices.Clone(names[5:71])
	slices.Reverse(backwards)
	for span, want := range map[ledger.Span][]string{
		{Topic: "t"}: names, {Topic: "t", From: "78"}: names[78:], {Topic: "none"}: nil,
		{Topic: "t", From: "05", To: "70", Descending: true}: backwards,
	} {
		var got []string
		for note, err := range store.Notes(t.Context(), span) {
			must(t, err)
			got = append(got, note.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: got %v", span, got)
		}
	}
}

func retry(t *testing.T, store ledger.Store) {
	key := ledger.Topic[int]("counter").Own()
	increment := func(tx *ledger.Tx) int {
		n, _ := key.Get(tx)
		key.Put(tx, n+1)
		return n + 1
	}
	overtaken := false
	returned, err := ledger.Apply(t.Context(), store, func(tx *ledger.Tx) int {
		n := increment(tx)
		if !overtaken {
			overtaken = true
			_, err := ledger.Apply(t.Context(), store, increment)
			must(t, err)
		}
		return n
	})
	must(t, err)
	if stored, _, err := key.Load(t.Context(), store); stored != 2 || returned != 2 || err != nil {
		t.Errorf("two increments stored %d and returned %d: %v", stored, returned, err)
	}
}

func putIsConditional(t *testing.T, store ledger.Store) {
	key := ledger.Topic[string]("word").Own()
	attempts := 0
	must(t, ledger.Update(t.Context(), store, func(tx *ledger.Tx) {
		key.Put(tx, "mine")
		if attempts++; attempts == 1 {
			must(t, ledger.Update(t.Context(), store, func(tx *ledger.Tx) { key.Put(tx, "theirs") }))
		}
	}))
	if attempts != 2 {
		t.Errorf("a Put that no Get came before took %d attempts", attempts)
	}
}

func queries(t *testing.T, store ledger.Store) {
	var all []change.Change
	for i := range 120 {
		all = append(all, change.Change{
			ID: fmt.Sprintf("%05d-id", i), Time: trailtest.At(i / 3), Action: change.ParseAction([]string{"iam:CreateRole", "eks:DeleteAddon"}[i%2]),
			Account: fmt.Sprint("account", i%3), Region: fmt.Sprint("region", i%4), Resource: fmt.Sprint("role/r_", i%5),
			Cluster: []string{"", "prod"}[i%2], Outcome: change.Outcomes[i%3], Severity: change.Severity(i%5 + 1),
			Verdict: change.Verdict{Origin: change.Origins[i/2%3], Actor: []string{"Dana@example.com", "dana@example.org", "arn:aws:iam::1:user/sam"}[i%3]},
			Session: change.Session{Name: "s", Started: trailtest.At(i % 2)},
		})
		if i%10 == 0 {
			all[i].Techniques = change.Techniques{}.With(change.DisableLogs)
		}
	}
	for batch := range slices.Chunk(all, 60) {
		must(t, ledger.Update(t.Context(), store, func(tx *ledger.Tx) {
			for _, c := range batch {
				tx.PutEntry(&ledger.Entry{Change: c, Record: "{}"})
			}
		}))
	}

	prod := ledger.Where{Clusters: []resource.Cluster{{Name: "prod"}}}
	for name, tc := range map[string]struct {
		q    ledger.Query
		want func(i int) bool
	}{
		"all":       {ledger.Query{}, func(int) bool { return true }},
		"window":    {ledger.Query{Since: trailtest.At(5), Until: trailtest.At(9)}, func(i int) bool { return i >= 15 && i < 27 }},
		"no window": {ledger.Query{Since: trailtest.At(9), Until: trailtest.At(5)}, func(int) bool { return false }},
		"id":        {ledger.Query{IDPrefix: "0001"}, func(i int) bool { return i/10 == 1 }},
		"short id":  {ledger.Query{IDPrefix: "001"}, func(i int) bool { return i >= 100 }},
		"handle":    {ledger.Query{Actors: []string{"dana"}}, func(i int) bool { return i%3 != 2 }},
		"actor":     {ledger.Query{Actors: []string{"dana@example.com"}}, func(i int) bool { return i%3 == 0 }},
		"actor *":   {ledger.Query{Actors: []string{"*:user/*"}}, func(i int) bool { return i%3 == 2 }},
		"resource":  {ledger.Query{Resource: "role/r_3", Where: prod}, func(i int) bool { return i%10 == 3 }},
		"pattern":   {ledger.Query{Resource: "*R_3"}, func(i int) bool { return i%5 == 3 }},
		"cluster":   {ledger.Query{Where: prod}, func(i int) bool { return i%2 == 1 }},
		"session":   {ledger.Query{Sessions: []*change.Change{&all[1]}}, func(i int) bool { return i%6 == 1 }},
		"place":     {ledger.Query{Where: ledger.Where{Accounts: []string{"account0"}, Regions: []string{"region1"}}}, func(i int) bool { return i%3 == 0 && i%4 != 3 }},
		"action":    {ledger.Query{Actions: []string{"EKS:*"}, Outcomes: []change.Outcome{change.Denied}}, func(i int) bool { return i%6 == 1 }},
		"gravity":   {ledger.Query{MinSeverity: change.High, Origins: []change.Origin{change.Manual}}, func(i int) bool { return i%5 >= 3 && i%6 < 2 }},
		"technique": {ledger.Query{Techniques: []change.Technique{"T1562"}}, func(i int) bool { return i%10 == 0 }},
	} {
		var want []change.Change
		for i, c := range all {
			if tc.want(i) {
				want = append(want, c)
			}
		}
		got, err := ledger.Collect(store.Find(t.Context(), tc.q))
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}

		// A small limit makes small pages, so this crosses their boundaries.
		tc.q.Newest, tc.q.Limit = true, 9
		slices.Reverse(want)
		got, err = ledger.Collect(store.Find(t.Context(), tc.q))
		must(t, err)
		if diff := cmp.Diff(want[:min(len(want), 9)], got); diff != "" {
			t.Errorf("%s, newest 9: %s", name, diff)
		}
	}
}
