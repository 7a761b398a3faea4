package sweep_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

var eventCount = flag.Int("events", 600, "how many events the fault test pushes through the table in memory")

// traffic has sessions of the pipeline, of people, and of people in the pipeline's role, on a few resources.
func traffic(random *rand.Rand, n int) (records []tt.Record) {
	var caller tt.Caller
	for second := 0; len(records) < n; second++ {
		if second%12 == 0 {
			person := tt.Person(fmt.Sprintf("p%d@example.com", second))
			switch caller = tt.Role("ci", "run", second); random.IntN(3) {
			case 0:
				caller = person
			case 1:
				records = append(records, person.Assumes(caller))
			default:
				records = append(records, tt.OIDC("repo:acme/infra").Assumes(caller))
			}
		}
		records = append(records, caller.Calls(fmt.Sprintf("%04x-%d", random.IntN(1<<16), second), second, "eks:UpdateNodegroupConfig",
			fmt.Sprintf(`{"name":"prod","nodegroupName":"g%d","scalingConfig":{"desiredSize":%d}}`, random.IntN(n/8), random.IntN(4))))
	}
	return records
}

func TestFaultsLoseNothing(t *testing.T) {
	t.Run("moto", func(t *testing.T) {
		cfg := testenv.Moto(t)
		pushThroughFaults(t, newRig(t, cfg, ledgertest.Table(t, cfg)), 40)
	})
	t.Run("memory", func(t *testing.T) { pushThroughFaults(t, newRig(t, ledgertest.Fake(), "ledger"), *eventCount) })
}

func pushThroughFaults(t *testing.T, r *rig, n int) {
	random := rand.New(rand.NewPCG(1, 2))
	records := traffic(random, n)
	var queue []string
	var events []*event.Event
	for _, record := range records {
		queue = append(queue, slices.Repeat([]string{record.Envelope()}, 1+random.IntN(5)/4)...)
		events = append(events, eventtest.Parse(record.JSON()))
	}
	random.Shuffle(len(queue), func(i, j int) { queue[i], queue[j] = queue[j], queue[i] })

	r.faultRate = 0.15
	for batches := 1; len(queue) > 0; batches++ {
		size := min(len(queue), 1+random.IntN(10))
		queue = append(queue[size:], r.deliver(queue[:size]...)...)
		if batches%10 == 0 {
			r.tick()
		}
	}
	r.faultRate = 0
	for range 12 {
		r.tick()
	}

	orderly := *r.sweep.Engine
	orderly.Store = ledgertest.SQLite(t)
	must(t, orderly.Add(t.Context(), events))
	want, wantErr := ledger.Collect(orderly.Store.Find(t.Context(), ledger.Query{}))
	got, gotErr := ledger.Collect(r.clean.Find(t.Context(), ledger.Query{}))
	if diff := cmp.Diff(want, got); diff != "" || wantErr != nil || gotErr != nil {
		t.Fatal(wantErr, gotErr, diff)
	}
	told, alerts := r.told(), 0
	for _, c := range want {
		if c.Alert {
			if alerts++; !told[c.ID] {
				t.Errorf("the alert of %s was lost", c.ID)
			}
		}
	}
	if len(r.faults) < 5 || alerts == 0 {
		t.Errorf("the run proves little: %d alerts, and faults %v", alerts, r.faults)
	}
	t.Logf("%d events, %d changes, %d alerts in %d messages, through %v", len(records), len(got), alerts, len(r.messages), r.faults)
}

func (r *rig) told() map[string]bool {
	told := map[string]bool{}
	for _, m := range r.messages {
		for _, id := range append(m.Changes, m.Change.ID) {
			told[id] = true
		}
	}
	return told
}

func TestABurstIsThreeMessagesInTenMinutes(t *testing.T) {
	for _, minutes := range []int{1, 8, 40} {
		r, dana := newRig(t, ledgertest.Fake(), "ledger"), tt.Person("dana@example.com")
		for minute := range minutes {
			for i := range 200 / minutes {
				id := fmt.Sprint(minute, "-", i)
				r.deliver(dana.Calls(id, 60*minute, "iam:CreateGroup", `{"groupName":"g`+id+`"}`).Envelope())
				if r.drain(); id == "0-0" && len(r.messages) != 1 {
					t.Fatal("the first alert waited")
				}
			}
			r.tick()
		}
		before := len(r.messages)
		r.deliver(dana.Calls("stop", 9, "cloudtrail:StopLogging", `{"name":"main"}`).Envelope())
		if r.drain(); len(r.messages) != before+1 {
			t.Fatal("a critical alert waited")
		}
		r.messages = r.messages[:before]
		for range 11 {
			r.tick()
		}
		counted := 0
		for i, m := range r.messages {
			if counted += max(m.Count, 1); i >= 3 && m.at.Sub(r.messages[i-3].at) <= 10*time.Minute {
				t.Errorf("over %d minutes: message %d is the fourth in ten", minutes, i)
			}
		}
		if counted != 200 {
			t.Errorf("over %d minutes: %d messages count %d changes", minutes, len(r.messages), counted)
		}
	}
}

func TestAConsoleChangeTakesFewRoundTrips(t *testing.T) {
	for _, size := range []int{1, 10} {
		r := newRig(t, ledgertest.Fake(), "ledger")
		r.notify.Publisher.Topics = slices.Repeat(r.notify.Publisher.Topics, 3) // Text, JSON and a chat.
		var bodies []string
		for i := range size {
			name := fmt.Sprint("p", i)
			bodies = append(bodies, tt.Person(name).Calls(name, 0, "iam:CreateGroup", `{"groupName":"`+name+`"}`).InConsole().Envelope())
		}
		r.deliver(bodies...)
		const usual, firstOfTheDay = 6, 2 // The first record of a place's day has its coverage noted.
		overflow := 4 * (size / 10)       // A full batch takes a second transaction, with three reads.
		if r.drain(); r.calls > usual+firstOfTheDay+overflow || len(r.messages) != 3*size {
			t.Errorf("%d changes took %d calls, for %d messages", size, r.calls, len(r.messages))
		}
		r.calls = 0
		r.deliver(tt.Person("sam").Calls("later", 0, "iam:CreateGroup", `{"groupName":"later"}`).InConsole().Envelope())
		if r.drain(); r.calls > usual {
			t.Errorf("the day's next change took %d calls", r.calls)
		}
	}
}

func TestTheAlertThatMattersDoesNotWait(t *testing.T) {
	r, dana := newRig(t, ledgertest.Fake(), "ledger"), tt.Person("dana@example.com")
	logsOff := func(cluster, log string) string {
		return `{"name":"` + cluster + `","logging":{"clusterLogging":[{"types":["` + log + `"],"enabled":false}]}}`
	}
	const admin = `,"policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"}`
	for i, step := range []struct {
		action, params string
		atOnce         bool
	}{
		{"iam:CreateUser", `{"userName":"a"}`, true},
		{"iam:CreateUser", `{"userName":"b"}`, false},
		{"iam:AttachUserPolicy", `{"userName":"a"` + admin, true},
		{"iam:AttachUserPolicy", `{"userName":"b"` + admin, false},
		{"eks:UpdateClusterConfig", logsOff("prod", "scheduler"), true},
		{"eks:UpdateClusterConfig", logsOff("prod", "audit"), true},
		{"eks:UpdateClusterConfig", logsOff("prod", "api"), false},
		{"eks:UpdateClusterConfig", logsOff("staging", "audit"), true},
	} {
		before := len(r.messages)
		r.deliver(dana.Calls(fmt.Sprint("c", i), i, step.action, step.params).Envelope())
		if r.drain(); (len(r.messages) > before) != step.atOnce {
			t.Errorf("%s %s: went at once: %t", step.action, step.params, !step.atOnce)
		}
	}
}

func TestAnUnlistedWorkloadIsPacedByItsPrincipal(t *testing.T) {
	r := newRig(t, ledgertest.Fake(), "ledger")
	for i := range 20 {
		session := tt.Role("rotator", fmt.Sprint("run-", i), i)
		r.deliver(tt.Service("lambda.amazonaws.com").Assumes(session).Envelope(), session.Calls(fmt.Sprint("c", i), i, "iam:CreateGroup", fmt.Sprintf(`{"groupName":"g%d"}`, i)).Envelope())
	}
	for range 6 {
		r.tick()
	}
	if len(r.messages) != 2 || r.messages[1].Count != 19 {
		t.Fatalf("got %+v", r.messages)
	}
	cfg, err := config.Parse([]byte(strings.Join(r.messages[0].Listing, "\n")))
	if must(t, err); len(cfg.Controllers) != 1 || fmt.Sprint(cfg.Controllers[0].Principal, cfg.Controllers[0].AssumedBy) != tt.RoleARN("rotator")+"[lambda.amazonaws.com]" {
		t.Errorf("the first alert offers %q", r.messages[0].Listing)
	}
}
