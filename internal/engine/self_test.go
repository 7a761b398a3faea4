package engine_test

import (
	"slices"
	"strings"
	"testing"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/record"
	"offtrail/internal/rules/kind"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

func TestOnlyOurOwnPartsAndDeclaredSecretsAreWatched(t *testing.T) {
	scope := event.Parser{Scope: kind.Scope{Own: []string{"key-1"}, Secrets: []string{"kong/cert"}}}
	for _, tc := range []struct {
		action, params string
		want           change.Severity
	}{
		{"events:DisableRule", `{"name":"offtrail-iam"}`, change.Critical},
		{"events:DisableRule", `{"name":"offtrailers"}`, 0},
		{"lambda:PutFunctionConcurrency20171031", `{"functionName":"arn:aws:lambda:r:1:function:offtrail-Ingest1"}`, change.Critical},
		{"lambda:UpdateFunctionCode20150331v2", `{"functionName":"thumbnails"}`, 0},
		{"sqs:PurgeQueue", `{"queueUrl":"https://queue.example/1/offtrail-Events1"}`, change.Critical},
		{"kms:DisableKey", `{"keyId":"arn:aws:kms:r:1:key/key-1"}`, change.Critical},
		{"kms:DisableKey", `{"keyId":"key-2"}`, change.Info},
		{"monitoring:DeleteAlarms", `{"alarmNames":["other","offtrail-Heartbeat"]}`, change.Critical},
		{"iam:DeleteRolePolicy", `{"roleName":"offtrail-IngestRole1","policyName":"p"}`, change.Critical},
		{"iam:TagRole", `{"roleName":"offtrail-Canary1"}`, change.Low},
		{"iam:DeleteRolePolicy", `{"roleName":"offtrail-deployer","policyName":"p"}`, change.Medium},
		{"secretsmanager:PutSecretValue", `{"secretId":"arn:aws:secretsmanager:r:1:secret:kong/cert-Ab12Cd"}`, change.Medium},
		{"secretsmanager:PutSecretValue", `{"secretId":"other"}`, 0},
	} {
		w, got := newWorld(t, ledgertest.SQLite(t)), change.Change{}
		if e := scope.Parse(record.Raw{JSON: dana.Calls("c", 0, tc.action, tc.params).JSON()}); e != nil {
			w.must(w.Add(t.Context(), []*event.Event{e}))
			got = w.entry("c").Change
		}
		if got.Severity != tc.want || got.Techniques.Has(change.DisableTools) != (tc.want == change.Critical) {
			t.Errorf("%s %s: got %s %v", tc.action, tc.params, got.Severity, got.Techniques)
		}
	}
}

func TestADeployOfOfftrailDoesNotPageForEachPart(t *testing.T) {
	for stack, alerts := range map[string]int{"offtrail": 0, "other": 2, "offtrailer": 2, "offtrail-x": 2, "StackSet-offtrail-x": 2} {
		w := newWorld(t, ledgertest.SQLite(t))
		w.add(execution.Calls("a", 30, "events:PutRule", `{"name":"offtrail-iam"}`))
		w.add(stackOp(dana, 20, "UpdateStack", `"stackName":"`+stack+`",ROLE`))
		w.add(execution.Calls("b", 31, "iam:PutRolePolicy", `{"roleName":"offtrail-IngestRole1","policyName":"p"}`))
		sent := 0
		for _, a := range w.pending() {
			if sent++; !a.Due.IsZero() && stack == "offtrail" {
				t.Errorf("%s is still held", a.Name)
			}
		}
		if sent != alerts || len(w.changes()) != 2 {
			t.Errorf("stack %s: %d alerts", stack, sent)
		}
	}
}

func TestADeployHidesOnlyWhatOfftrailsStackCouldDo(t *testing.T) {
	const ours = `"roleName":"offtrail-IngestRoleAF8AE6D8-Ab12Cd34Ef56"`
	inline := func(role, statement string) string {
		return `iam:PutRolePolicy {` + role + `,"policyName":"p","policyDocument":` + policyOf(statement) + `}`
	}
	trust := func(role, rest string) string {
		return `iam:UpdateAssumeRolePolicy {` + role + `,"policyDocument":` + policyOf(`{"Effect":"Allow","Action":"sts:AssumeRole",`+rest+`}`) + `}`
	}
	reader := func(account string) string {
		return trust(`"roleName":"offtrail-reader"`, `"Principal":{"AWS":"`+account+`"},"Condition":{"ArnLike":{"aws:PrincipalArn":"arn:aws:iam::`+account+`:role/offtrail-SweepRole*"}}`)
	}
	const modest = `{"Effect":"Allow","Action":"sqs:ReceiveMessage","Resource":"*"}`
	for call, hidden := range map[string]bool{
		inline(ours, modest):                           true,
		inline(ours, allowAll):                         false,
		inline(`"roleName":"offtrail-helper"`, modest): false,

		`iam:AttachRolePolicy {` + ours + `,"policyArn":"arn:aws:iam::111122223333:policy/unseen"}`: false,
		`iam:DeleteRolePermissionsBoundary {` + ours + `}`:                                          false,

		trust(ours, `"Principal":{"Service":"lambda.amazonaws.com"}`):           true,
		trust(ours, `"Principal":{"AWS":"arn:aws:iam::111122223333:user/sam"}`): false,
		reader("444455556666"): true,
		reader("999999999999"): false,

		`logs:DeleteSubscriptionFilter {"logGroupName":"/aws/eks/prod/cluster","filterName":"offtrail-writes"}`: true,
		`logs:DeleteSubscriptionFilter {"logGroupName":"/aws/eks/prod/cluster","filterName":"offtrail-siem"}`:   false,
		`logs:DeleteLogGroup {"logGroupName":"/aws/eks/offtrail-prod/cluster"}`:                                 false,
	} {
		w := newWorld(t, ledgertest.SQLite(t))
		w.configure(`deploy: {account: "444455556666"}`)
		action, params, _ := strings.Cut(call, " ")
		w.add(stackOp(dana, 20, "UpdateStack", `"stackName":"offtrail",ROLE`), execution.Calls("c", 30, action, params))
		if c := w.entry("c").Change; c.Alert == hidden || (len(w.drift()) == 0) != hidden {
			t.Errorf("%s: alert %t, deploy %q", call, c.Alert, c.Deploy)
		}
	}
}

func TestADeployHidesNobodyElsesStack(t *testing.T) {
	elsewhere := stackOp(dana, 20, "UpdateStack", `"stackName":"offtrail",ROLE`)
	elsewhere.Region = "ap-south-1"
	deploy := stackOp(dana, 20, "UpdateStack", `"stackName":"offtrail",ROLE`)
	for name, tc := range map[string]struct {
		ops    []tt.Record
		hidden bool
	}{
		"in another region":    {[]tt.Record{elsewhere}, false},
		"the deployer's other": {[]tt.Record{deploy, stackOp(dana, 25, "UpdateStack", `"stackName":"shop",ROLE`)}, true},
		"someone else's":       {[]tt.Record{deploy, stackOp(tt.User("sam"), 25, "UpdateStack", `"stackName":"shop",ROLE`)}, false},
	} {
		call := execution.Calls("c", 30, "events:DisableRule", `{"name":"offtrail-iam"}`)
		for _, records := range [][]tt.Record{append(slices.Clip(tc.ops), call), append([]tt.Record{call}, tc.ops...)} {
			w := newWorld(t, ledgertest.SQLite(t))
			w.receive(arrivalsOf(records...))
			if c := w.entry("c").Change; c.Alert == tc.hidden {
				t.Errorf("%s: alert %t, deploy %q", name, c.Alert, c.Deploy)
			}
		}
	}
}
