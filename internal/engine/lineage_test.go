package engine_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/ledger/sqlite"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

const (
	mainBranch = "repo:acme/infra:ref:refs/heads/main"
	cfn        = "cloudformation.amazonaws.com"
)

var (
	signIn    = tt.OIDC(mainBranch).Assumes(pipeline)
	execution = tt.Role("cfn-exec", "AWSCloudFormation", 0).Via(cfn)
)

func changeBy(c tt.Caller, second int) tt.Record {
	return c.Calls("c", second, "iam:AttachRolePolicy", attach)
}

func stackOp(by tt.Caller, second int, call, params string) tt.Record {
	params = strings.ReplaceAll(params, "ROLE", `"roleARN":"`+tt.RoleARN("cfn-exec")+`"`)
	return by.Calls(fmt.Sprint("op", second), second, "cloudformation:"+call, "{"+params+"}")
}

func TestVerdicts(t *testing.T) {
	var (
		jump, legacy, spoke = tt.Role("jump", "s", 5), tt.Role("legacy", "s", 10), tt.Role("spoke", "s", 10)
		build, again        = tt.Role("build", "s", 10), tt.Role("ci/terraform-apply", "GitHubActions", 15)
		hub                 = tt.Role("arn:aws:iam::444455556666:role/hub", "s", 5)
		codebuild           = tt.Service("codebuild.amazonaws.com")
		hour                = 3600
		otherKey            = pipeline
	)
	otherKey.AccessKey = "ASIAOTHER"
	late := dana.Assumes(pipeline)
	late.Time = late.Time.Add(time.Second)
	from := func(account string) tt.Caller { return tt.Caller{Type: "AWSAccount", Account: account} }
	const setARN = `arn:aws:cloudformation:eu-west-1:111122223333:changeSet/fix/1`
	created := stackOp(dana, 20, "CreateChangeSet", `"stackName":"A","changeSetName":"fix",ROLE`)
	created.Response = []byte(`{"id":"` + setARN + `"}`)

	for name, tc := range map[string]struct {
		ruling, actor string
		records       []tt.Record
	}{
		"traced":             {"pipeline infra (verified)", mainBranch, []tt.Record{signIn, changeBy(pipeline, 20)}},
		"assumed again":      {"pipeline infra (verified)", mainBranch, []tt.Record{signIn, pipeline.Assumes(again), changeBy(again, 20)}},
		"another branch":     {"manual", "heads/try", []tt.Record{tt.OIDC("repo:acme/infra:ref:refs/heads/try").Assumes(pipeline), changeBy(pipeline, 20)}},
		"a second off":       {"manual", "dana", []tt.Record{late, changeBy(otherKey, 20)}},
		"two roles back":     {"manual", "dana", []tt.Record{dana.Assumes(jump), jump.Assumes(legacy), changeBy(legacy, 20)}},
		"SAML":               {"manual", "eli", []tt.Record{tt.Caller{Type: "SAMLUser", UserName: "eli"}.Assumes(legacy), changeBy(legacy, 20)}},
		"IAM user":           {"manual", "user/sam", []tt.Record{tt.User("sam").Assumes(jump), jump.Assumes(legacy), changeBy(legacy, 20)}},
		"a pipeline's user":  {"pipeline legacy (unverified)", "jenkins", []tt.Record{tt.User("jenkins").Assumes(legacy), changeBy(legacy, 20)}},
		"user in assumed_by": {"pipeline spoke (verified)", "robot", []tt.Record{tt.User("robot").Assumes(spoke), changeBy(spoke, 20)}},
		"account only":       {"pipeline spoke (unverified)", "444455556666", []tt.Record{from("444455556666").Assumes(spoke), changeBy(spoke, 20)}},
		"wrong account":      {"manual", "999999999999", []tt.Record{from("999999999999").Assumes(spoke), changeBy(spoke, 20)}},
		"both copies":        {"pipeline spoke (verified)", "hub", []tt.Record{from("444455556666").Assumes(spoke), hub.Assumes(spoke), changeBy(spoke, 20)}},
		"service":            {"pipeline build (verified)", "codebuild", []tt.Record{codebuild.Assumes(build), changeBy(build, 20)}},
		"service, far back":  {"manual", "jump", []tt.Record{codebuild.Assumes(jump), jump.Assumes(build), changeBy(build, 20)}},
		"subject as service": {"manual", "codebuild", []tt.Record{tt.OIDC("codebuild.amazonaws.com").Assumes(build), changeBy(build, 20)}},
		"a loop":             {"manual", "jump", []tt.Record{jump.Assumes(jump), changeBy(jump, 20)}},
		"denied session":     {"pipeline infra (unverified)", "terraform-apply", []tt.Record{dana.Assumes(pipeline).Fails("AccessDenied"), changeBy(pipeline, 20)}},

		"stack keeps its role": {"manual", "dana", []tt.Record{
			signIn, stackOp(pipeline, 20, "CreateStack", `"stackName":"A",ROLE`),
			stackOp(dana, 99*hour, "UpdateStack", `"stackName":"arn:aws:cloudformation:eu-west-1:111122223333:stack/A/1"`), changeBy(execution, 99*hour+9),
		}},
		"another stack's role": {"pipeline infra (verified)", mainBranch, []tt.Record{
			signIn, stackOp(pipeline, 20, "CreateStack", `"stackName":"A",ROLE`), stackOp(dana, 30, "UpdateStack", `"stackName":"B"`), changeBy(execution, 40),
		}},
		"manual in the hour": {"manual", "dana", []tt.Record{
			signIn, stackOp(dana, 20, "UpdateStack", `"stackName":"B",ROLE`), stackOp(pipeline, 30, "UpdateStack", `"stackName":"A",ROLE`), changeBy(execution, 40),
		}},
		"manual before the hour": {"pipeline infra (verified)", mainBranch, []tt.Record{
			signIn, stackOp(dana, 20, "UpdateStack", `"stackName":"B",ROLE`), stackOp(pipeline, hour, "UpdateStack", `"stackName":"A",ROLE`), changeBy(execution, hour+21),
		}},
		"a person's change set": {"manual", "dana", []tt.Record{
			signIn, created, stackOp(pipeline, 30, "ExecuteChangeSet", `"changeSetName":"`+setARN+`"`), changeBy(execution, 40),
		}},
		"a change set gives its role": {"manual", "sam", []tt.Record{
			signIn, created, stackOp(pipeline, 30, "ExecuteChangeSet", `"changeSetName":"`+setARN+`"`),
			stackOp(tt.User("sam"), 9*hour, "DeleteStack", `"stackName":"A"`), changeBy(execution, 9*hour),
		}},
		"nested stack": {"pipeline infra (verified)", mainBranch, []tt.Record{
			signIn, stackOp(pipeline, 20, "UpdateStack", `"stackName":"A",ROLE`), stackOp(execution, 30, "UpdateStack", `"stackName":"A-B",ROLE`), changeBy(execution, 40),
		}},
		"posing as CloudFormation": {"manual", "dana", []tt.Record{
			signIn, stackOp(pipeline, 20, "UpdateStack", `"stackName":"A",ROLE`), dana.Assumes(execution), changeBy(execution, 40),
		}},
	} {
		w := newWorld(t, ledgertest.SQLite(t))
		for i := range tc.records {
			w.add(tc.records[len(tc.records)-1-i])
		}
		if c := w.entry("c").Change; c.Ruling() != tc.ruling || !strings.Contains(c.Actor, tc.actor) {
			t.Errorf("%s: got %s by %s: %q", name, c.Ruling(), c.Actor, c.Reasons)
		}
	}
}

func TestALateSessionRevisesAndAlerts(t *testing.T) {
	w := newWorld(t, ledgertest.SQLite(t))
	w.add(changeBy(pipeline, 20))
	w.add(dana.Assumes(pipeline))
	earlier, pending := w.entry("c").Context.Earlier, w.pending()
	if len(earlier) != 1 || earlier[0].Pipeline != "infra" || len(pending) != 1 || !pending[0].Due.IsZero() || pending[0].Was == nil {
		t.Errorf("earlier verdicts %+v, alerts %+v", earlier, pending)
	}
}

func TestAnOpenVerdictHoldsItsAlert(t *testing.T) {
	unknown := tt.Role("workload-admin", "s", 15)
	for name, tc := range map[string]struct {
		records []tt.Record
		want    string
	}{
		"untraced":  {[]tt.Record{changeBy(unknown, 20)}, "held"},
		"execution": {[]tt.Record{changeBy(execution, 20)}, "held"},
		"console":   {[]tt.Record{changeBy(unknown, 20).InConsole()}, "now"},
		"impairs":   {[]tt.Record{unknown.Calls("c", 20, "eks:UpdateClusterConfig", auditOff)}, "now"},
		"a person":  {[]tt.Record{changeBy(unknown, 20), dana.Assumes(unknown)}, "now"},
		"cleared":   {[]tt.Record{changeBy(unknown, 20), pipeline.Assumes(unknown)}, ""},
	} {
		w, got := newWorld(t, ledgertest.SQLite(t)), ""
		for _, r := range tc.records {
			w.add(r)
		}
		for _, a := range w.pending() {
			got += map[bool]string{true: "now", false: "held"}[a.Due.IsZero()]
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestRejudgeOutlivesTracesAndIsSilent(t *testing.T) {
	now := tt.Start
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "l.db"), func() time.Time { return now })
	w := newWorld(t, store)
	w.must(err)
	defer store.Close()
	w.add(signIn, changeBy(pipeline, 20))
	now = now.AddDate(0, 2, 0)
	w.add(tt.User("jenkins").Calls("purges", 30, "iam:CreateGroup", ""))
	if w.add(pipeline.Calls("after", 40, "iam:CreateGroup", "")); !w.entry("after").Change.IsVerified() {
		t.Fatal("a trace that a verdict rests on expired")
	}

	w.configure(strings.Replace(testConfig, "*/main", "*/release", 1))
	for _, dryRun := range []bool{true, false} {
		_, err := w.Rejudge(t.Context(), engine.RejudgeOptions{DryRun: dryRun})
		w.must(err)
		if c := w.entry("c").Change; c.Alert == dryRun || c.Actor != mainBranch || len(w.pending()) != 0 {
			t.Errorf("dry run %t: got %+v with %d alerts", dryRun, c, len(w.pending()))
		}
	}
}

// stepped is a store that waits its turn before each read and commit.
type stepped struct {
	ledger.Store
	step func()
}

func (s stepped) Read(ctx context.Context, ids []string, keys []ledger.Address) ([]ledger.Entry, []ledger.Note, error) {
	s.step()
	return s.Store.Read(ctx, ids, keys)
}

func (s stepped) Commit(ctx context.Context, b ledger.Batch) error {
	s.step()
	return s.Store.Commit(ctx, b)
}

// interleave runs two jobs a step at a time. Where both could go next, it
// follows choices, and then takes the first. It returns how often it had the choice.
func interleave(store ledger.Store, choices []int, jobs [2]func(ledger.Store)) (forks int) {
	var ready, proceed [2]chan bool
	var running [2]bool
	for i, job := range jobs {
		ready[i], proceed[i] = make(chan bool), make(chan bool)
		go func() {
			defer close(ready[i])
			job(stepped{store, func() { ready[i] <- true; <-proceed[i] }})
		}()
		running[i] = <-ready[i]
	}
	for running[0] || running[1] {
		next := 0
		if !running[0] {
			next = 1
		} else if running[1] {
			if forks < len(choices) {
				next = choices[forks]
			}
			forks++
		}
		proceed[next] <- true
		running[next] = <-ready[next]
	}
	return forks
}

func TestASessionAndItsChangeMeetInEveryInterleaving(t *testing.T) {
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		runs := 0
		for queue := [][]int{nil}; len(queue) > 0; queue, runs = queue[1:], runs+1 {
			w, choices := newWorld(t, open(t)), queue[0]
			handler := func(r tt.Record) func(ledger.Store) {
				return func(store ledger.Store) {
					eng := engine.Engine{Store: store, Config: w.Config, Now: w.Now, Live: true}
					if err := eng.Add(t.Context(), parse(r)); err != nil {
						t.Error(err)
					}
				}
			}
			forks := interleave(w.Store, choices, [2]func(ledger.Store){handler(changeBy(pipeline, 20)), handler(dana.Assumes(pipeline))})
			if c := w.entry("c").Change; c.Actor != "dana@example.com" || len(w.pending()) != 1 {
				t.Errorf("order %v: actor %s, %d alerts", choices, c.Actor, len(w.pending()))
			}
			for fork := len(choices); fork < forks; fork++ {
				other := make([]int, fork+1)
				copy(other, choices)
				other[fork] = 1
				queue = append(queue, other)
			}
		}
		if runs < 6 {
			t.Errorf("only %d interleavings were tried", runs)
		}
	})
}

func TestABusyAccountsChangeFitsOneTransaction(t *testing.T) {
	w := newWorld(t, dynamo.New(ledgertest.Fake(), "ledger"))
	for i := range 80 {
		w.add(stackOp(tt.Role("deploy", "s", 30*i), 30*i, "UpdateStack", `"stackName":"A",ROLE`))
	}
	if w.add(changeBy(execution, 3000)); !w.entry("c").Change.Alert {
		t.Error("a change after untraced operations did not alert")
	}
}
