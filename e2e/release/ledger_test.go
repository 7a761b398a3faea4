package release_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

const (
	mainBranch = "repo:acme/infra:ref:refs/heads/main"
	nodeGroups = "arn:aws:eks:eu-west-1:111122223333:nodegroup/prod/"
)

func TestTheLedgersOfFormat1OpenWhole(t *testing.T) {
	for store, open := range map[string]func(*testing.T) user{
		"sqlite":   func(t *testing.T) user { return newUser(t, format1, nowhere(t)) },
		"dynamodb": func(t *testing.T) user { return deploy(t, format1).user },
	} {
		t.Run(store, func(t *testing.T) {
			u := open(t)
			t.Run("changes", u.findsChanges)
			t.Run("filters", u.findsByEachIndex)
			t.Run("records", u.findsRecords)
			t.Run("lineage", u.findsLineage)
			t.Run("drift", u.findsDrift)
			t.Run("exceptions", u.findsExceptions)
			t.Run("coverage", u.infersCoverage)
			t.Run("later records", u.carriesOn) // It writes, so it goes last.
		})
	}
}

// same checks that today's rows have the values that the release's had.
func same(t *testing.T, was, now map[string]gjson.Result, paths ...string) {
	t.Helper()
	if len(was) == 0 {
		t.Fatal("the release printed nothing to compare")
	}
	for key, row := range was {
		if !now[key].Exists() {
			t.Errorf("%s is gone", key)
			continue
		}
		want := map[string]string{}
		for _, path := range paths {
			if value := row.Get(path); value.Exists() {
				want[path] = value.String()
			}
		}
		expect(t, key, now[key], want)
	}
}

// findsChanges leaves out severity and wording, which later rules may correct.
func (u user) findsChanges(t *testing.T) {
	const command = "changes -o jsonl"
	was, now := keyed(format1.transcript(t, "outputs.txtar")[command], "id"), keyed(u.run(t, command), "id")
	if len(now) != len(was) {
		t.Errorf("found %d changes, want %d", len(now), len(was))
	}
	delete(was, "unfinished") // Its revision may be finished at any time.
	same(t, was, now, "time", "account", "region", "cluster", "action", "resource", "outcome", "error",
		"origin", "pipeline", "verified", "controller", "actor", "principal", "session.name", "source_ip", "tool.version",
		"diff.#.field", "diff.#.before", "diff.#.after", "overwrites.#.change", "partial", "muted")
}

func (u user) findsByEachIndex(t *testing.T) {
	for filter, want := range map[string]string{
		"--resource " + nodeGroups + "workers":                       "open-drift imported-pipeline",
		"--session burst-1":                                          "burst-3 burst-2 burst-1",
		"--actor arn:aws:iam::111122223333:user/kim":                 "pending",
		"--cluster prod --since 2026-12-01T09:30:00Z --action k8s:*": "kubernetes",
		"--since 2026-12-01T09:12:00Z --until 2026-12-01T09:21:00Z":  "revised by-stack",
	} {
		var ids []string
		for _, change := range documents(u.run(t, "changes -o jsonl "+filter)) {
			ids = append(ids, change.Get("id").Str)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s finds %q, want %q", filter, got, want)
		}
	}
}

func (u user) findsRecords(t *testing.T) {
	for id, was := range keyed(format1.read(t, "evidence.jsonl"), "id") {
		now := gjson.Parse(u.run(t, "show --raw "+id))
		if diff := cmp.Diff(was.Get("record").Value(), now.Value()); diff != "" {
			t.Errorf("the record of %s (-release +today):\n%s", id, diff)
		}
	}
}

func (u user) findsLineage(t *testing.T) {
	for id, want := range map[string]map[string]string{
		"revised": {
			"earlier_verdicts.0.pipeline": "infra", "earlier_verdicts.0.until": "2026-12-01T09:20:12Z",
			"lineage.chain.1.assumed.call": "AssumeRole", "alerts": "1",
		},
		"traced":          {"lineage.chain.1.name": mainBranch, "imported": ""},
		"by-stack":        {"lineage.stacks.0.event_id": "stack-network", "lineage.stacks.0.chain.1.name": mainBranch},
		"kubernetes":      {"lineage.kubernetes.name": "kubernetes-admin"},
		"imported-manual": {"imported": "true", "alerts": ""},
	} {
		expect(t, id, u.show(t, id), want)
	}
}

func (u user) findsDrift(t *testing.T) {
	const command = "drift --all -o jsonl"
	was, now := keyed(format1.transcript(t, "outputs.txtar")[command], "resource"), keyed(u.run(t, command), "resource")
	same(t, was, now, "status", "since", "actor", "owner", "reason", "until",
		"fields.#.field", "fields.#.was", "fields.#.now", "fields.#.change", "fields.#.closed.change")
}

// findsExceptions leaves out when the replaced one ends: rejudge moves that to when it was replaced.
func (u user) findsExceptions(t *testing.T) {
	expect(t, "the replaced exception", u.show(t, "under-replaced").Get("exception"),
		map[string]string{"owner": "dana", "reason": "Load test"})
	expect(t, "the exception in force", u.show(t, "under-exception").Get("exception"),
		map[string]string{"owner": "eli", "reason": "Longer load test", "until": "2099-01-01T00:00:00Z"})
}

// carriesOn ingests records that can be judged only with what the release stored.
func (u user) carriesOn(t *testing.T) {
	u.run(t, "ingest later.jsonl")
	for id, want := range map[string]map[string]string{
		"after-session": {"pipeline": "infra", "verified": "true", "actor": mainBranch},
		"after-stack":   {"origin": "manual", "actor": "eli@example.com", "lineage.stacks.0.stack": "storage"},
		"after-drift":   {"diff.0.before": "20", "overwrites.0.change": "open-drift"},
		"partial":       {"partial": "", "resource": "arn:aws:iam::111122223333:group/contractors"},
		"unfinished":    finishedRevision,
	} {
		expect(t, id, u.show(t, id), want)
	}
	u.run(t, "rejudge")
	u.findsExceptions(t)
	u.findsLineage(t)
}

var finishedRevision = map[string]string{"origin": "manual", "actor": "eli@example.com", "earlier_verdicts.0.pipeline": "infra"}
