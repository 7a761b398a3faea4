package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/rules/survey"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

// scan adds what the AWS CLI printed at a second.
func (w *world) scan(second int, answer string) {
	survey := survey.Survey{Now: func() time.Time { return tt.At(second) }, Account: tt.Account, Region: tt.Region}
	w.must(survey.Add(laxjson.Parse(answer)))
	w.must(w.AddListings(w.t.Context(), survey.Listings()))
}

// scanUsers adds a whole listing, which may be empty, as a scan of AWS gives it.
func (w *world) scanUsers(s accountScan) {
	survey := survey.Survey{Now: func() time.Time { return tt.At(s.second) }, Account: tt.Account, Region: tt.Region}
	for _, user := range s.users {
		w.must(survey.Put("UserDetailList", user))
	}
	survey.Complete("UserDetailList", "")
	w.must(w.AddListings(w.t.Context(), survey.Listings()))
}

// arrival is a record or a scan on its way to a ledger.
type arrival func(*world)

func arrivalsOf(records ...tt.Record) (all []arrival) {
	for _, r := range records {
		all = append(all, func(w *world) { w.add(r) })
	}
	return all
}

func (a *account) arrivals() []arrival {
	all := arrivalsOf(a.records...)
	for _, s := range a.scans {
		all = append(all, func(w *world) { w.scanUsers(s) })
	}
	return all
}

func (w *world) receive(arrivals []arrival) {
	for _, arrive := range arrivals {
		arrive(w)
	}
}

func (w *world) receiveShuffled(t *rapid.T, arrivals []arrival) {
	order := make([]int, len(arrivals))
	for i := range order {
		order[i] = i
	}
	for _, i := range rapid.Permutation(order).Draw(t, "order") {
		arrivals[i](w)
	}
}

func (w *world) observations() (summaries []string) {
	for _, c := range w.changes() {
		if c.Action == change.Observed {
			summaries = append(summaries, c.Time.Format(time.TimeOnly)+" "+c.Summary)
		}
	}
	return summaries
}

func TestScansObserveNothingThatARecordExplains(t *testing.T) {
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		runs := 100
		if strings.HasSuffix(t.Name(), "dynamodb") {
			runs = 2
		}
		check(t, runs, func(rt *rapid.T) {
			a, w := newAccount(), newWorld(t, open(t))
			a.live(rt)
			w.receiveShuffled(rt, a.arrivals())
			if found := append(w.observations(), a.falsehoods(w)...); len(found) > 0 {
				rt.Fatalf("%s\nafter\n%s", strings.Join(found, "\n"), a.story())
			}
		})
	})
}

func TestScansFindTheDriftOfLostRecords(t *testing.T) {
	check(t, 200, func(rt *rapid.T) {
		a, w := newAccount(), newWorld(t, ledgertest.SQLite(t))
		a.live(rt)
		a.lose(rt)
		w.receiveShuffled(rt, a.arrivals())
		if found := a.falseDrift(w); len(found) > 0 {
			rt.Fatalf("%s\nafter\n%s", strings.Join(found, "\n"), a.story())
		}
	})
}

func TestScansEndTheSameInAnyOrderAndAfterAnImport(t *testing.T) {
	check(t, 60, func(rt *rapid.T) {
		a := newAccount()
		a.live(rt)
		a.lose(rt)
		orderly, shuffled, imported := newWorld(t, ledgertest.SQLite(t)), newWorld(t, ledgertest.SQLite(t)), newWorld(t, ledgertest.SQLite(t))
		orderly.receive(a.arrivals())
		shuffled.receiveShuffled(rt, a.arrivals())
		imported.imports(shuffled.exported())
		for name, w := range map[string]*world{"shuffled": shuffled, "imported": imported} {
			if diff := cmp.Diff(orderly.changes(), w.changes()) + cmp.Diff(orderly.drift(), w.drift()); diff != "" {
				rt.Fatalf("%s: %s\nafter\n%s", name, diff, a.story())
			}
		}
	})
}

func TestDriftEndsWithWhatCameAndWentUnrecorded(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.scanUsers(accountScan{second: 0})
	w.add(dana.Calls("c", 20, "iam:TagUser", `{"userName":"u0","tags":[{"key":"team","value":"x"}]}`))
	w.scanUsers(accountScan{second: 7200})
	if row, open := openDrift(w.drift(), "u0"); open {
		t.Errorf("a user that does not exist has the drift %v", row.Fields)
	}
}

func TestAPipelinesRenameDoesNotExplainAUserThatNoRecordMade(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.scanUsers(accountScan{second: 0})
	w.add(pipeline.Calls("rename", 20, "iam:UpdateUser", `{"userName":"stray","newUserName":"u0"}`))
	w.scanUsers(accountScan{7200, usersOfTeam("shop", 1)})
	if _, open := openDrift(w.drift(), "u0"); !open || len(w.observations()) != 1 {
		t.Errorf("got the drift %v and the observations %q", w.drift(), w.observations())
	}
}

func TestAPipelinesRenameOfAScannedUserIsNoDrift(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.scanUsers(accountScan{0, []string{fields{"name": "old", "tags.team": "shop"}.detail()}})
	w.add(pipeline.Calls("rename", 20, "iam:UpdateUser", `{"userName":"old","newUserName":"u0"}`))
	w.scanUsers(accountScan{7200, usersOfTeam("shop", 1)})
	if len(w.drift())+len(w.observations()) > 0 {
		t.Errorf("got the drift %v and the observations %q", w.drift(), w.observations())
	}
}

func usersOfTeam(team string, count int) (users []string) {
	for i := range count {
		users = append(users, fields{"name": fmt.Sprint("u", i), "tags.team": team}.detail())
	}
	return users
}

func TestAnImportedBaselineGivesALaterChangeItsBefore(t *testing.T) {
	w, other := newWorld(t, ledgertest.SQLite(t)), newWorld(t, ledgertest.SQLite(t))
	w.scanUsers(accountScan{0, usersOfTeam("shop", 1)})
	other.imports(w.exported())
	other.add(dana.Calls("c", 20, "iam:TagUser", `{"userName":"u0","tags":[{"key":"team","value":"x"}]}`))
	if diff := other.entry("c").Change.Diff; len(diff) != 1 || diff[0].Before != `"shop"` {
		t.Errorf("got %v", diff)
	}
}

// weighed is a store that adds up what is written to it.
type weighed struct {
	ledger.Store
	bytes int
}

func (s *weighed) Commit(ctx context.Context, batch ledger.Batch) error {
	s.bytes += len(change.ValueOf(batch.Entries)) + len(change.ValueOf(batch.Notes))
	return s.Store.Commit(ctx, batch)
}

func TestAScanThatFindsNothingNewStoresNextToNothing(t *testing.T) {
	store := &weighed{Store: ledgertest.SQLite(t)}
	w, users := newWorld(t, store), usersOfTeam("shop", 300)
	w.scanUsers(accountScan{0, users})
	first := store.bytes
	w.scanUsers(accountScan{6 * 3600, users})
	if again := store.bytes - first; again == 0 || again > 2000 || first < 100*again {
		t.Errorf("the first scan wrote %d bytes, and the second %d", first, again)
	}
}
