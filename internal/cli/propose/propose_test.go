package propose_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"offtrail/internal/cli/propose"
	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/model/config"
	"offtrail/internal/testkit/eventtest"
	"offtrail/internal/testkit/ledgertest"
	tt "offtrail/internal/testkit/trailtest"
)

const terraform, mainBranch = "Terraform/1.13.3", "repo:acme/infra:ref:refs/heads/main"

func token(issuer, subject string) tt.Caller {
	c := tt.OIDC(subject)
	c.Provider = "arn:aws:iam::" + tt.Account + ":oidc-provider/" + issuer
	return c
}

func github(subject string) tt.Caller { return token("token.actions.githubusercontent.com", subject) }

func pod(account string) tt.Caller {
	return token("oidc.eks.example/id/1", "system:serviceaccount:"+account)
}

// proposed returns what init makes of some records.
func proposed(t *testing.T, records ...tt.Record) (yaml string, cfg *config.Config) {
	t.Helper()
	eng := engine.Engine{Store: ledgertest.SQLite(t), Config: config.Default(), Now: time.Now}
	var events []*event.Event
	for _, r := range records {
		events = append(events, eventtest.Parse(r.JSON()))
	}
	if err := eng.Add(t.Context(), events); err != nil {
		t.Fatal(err)
	}
	proposal, err := propose.From(t.Context(), eng.Store)
	if err != nil {
		t.Fatal(err)
	}
	return proposal.YAML(), parsed(t, proposal.YAML())
}

func parsed(t *testing.T, yaml string) *config.Config {
	t.Helper()
	cfg, err := config.Parse([]byte(yaml))
	if err != nil {
		t.Fatalf("%v in\n%s", err, yaml)
	}
	return cfg
}

func names(entries config.Principals) string {
	var all []string
	for _, entry := range entries {
		all = append(all, entry.Name)
	}
	return strings.Join(all, " ")
}

func TestProposesWhatSTSVouchesFor(t *testing.T) {
	const subject = "repo:acme/infra:\"x\"\n  - name: evil"
	ci, deploy, borrowed := tt.Role("ci", "GitHubActions", 1), tt.Role("cdk-hnb659fds-deploy-role", "aws-cdk-runner", 2), tt.Role("ci", "GitHubActions", 30)
	nodes, chained := tt.Role("nodes", "1", 1), tt.Role("ci", "GitHubActions", 40)
	_, cfg := proposed(t,
		github(subject).Assumes(ci), ci.Assumes(deploy),
		deploy.Calls("op", 5, "cloudformation:UpdateStack", `{"stackName":"A","roleARN":"`+tt.RoleARN("exec")+`"}`),
		tt.Role("exec", "AWSCloudFormation", 0).Via("cloudformation.amazonaws.com").Calls("a", 9, "iam:CreateRole", `{"roleName":"nodes","assumeRolePolicyDocument":"{}"}`),
		tt.Person("dana@example.com").Assumes(borrowed), borrowed.Calls("b", 31, "cloudtrail:StopLogging", `{"name":"main"}`),
		tt.Service("lambda.amazonaws.com").Assumes(chained), chained.Calls("c", 41, "iam:CreateGroup", ""),
		pod("kube-system:karpenter").Assumes(nodes), nodes.Calls("d", 50, "iam:CreateInstanceProfile", `{"instanceProfileName":"p"}`),
	)
	want := config.Principals{
		{Name: "ci", Principal: tt.RoleARN("ci"), Session: "GitHubActions*", AssumedBy: []string{subject}},
		{Name: "karpenter", Principal: tt.RoleARN("nodes"), AssumedBy: []string{"system:serviceaccount:kube-system:karpenter"}},
	}
	if diff := cmp.Diff(want, append(cfg.Pipelines, cfg.Controllers...)); diff != "" || len(cfg.Controllers) != 1 {
		t.Error(diff)
	}
}

func TestANameOrAnAgentEarnsOnlyAComment(t *testing.T) {
	var records []tt.Record
	for _, caller := range []tt.Caller{
		tt.Person("terraform@example.com"), tt.User("sam"), tt.User("jenkins"), tt.Role("developer", "sam", 0), tt.Role("x", "GitHubActions", 0),
		tt.Role("KarpenterController-prod", "1", 0), tt.Role("stacksets-exec-0f", "1", 0), tt.Role("AWSControlTowerExecution", "1", 0),
		tt.Role("ack-iam", "1", 0), tt.Role("crossplane", "1", 0), tt.Role("App-CustomAWSCDKOpenIdConnectProvider-X", "1", 0),
	} {
		records = append(records, caller.Calls(caller.AccessKey, 9, "iam:CreateGroup", "").With(terraform))
	}
	yaml, cfg := proposed(t, records...)
	if len(cfg.Pipelines)+len(cfg.Controllers) > 0 {
		t.Fatalf("got\n%s", yaml)
	}

	cfg = parsed(t, regexp.MustCompile(`(?m)^#(  - |    )`).ReplaceAllString(yaml, "$1"))
	if got := names(cfg.Pipelines) + "; " + names(cfg.Controllers); got != "x jenkins; control-tower cdk-custom-resources karpenter ack crossplane stacksets" {
		t.Errorf("without the #s, it lists %s", got)
	}
	for _, c := range cfg.Controllers {
		if c.CustomResource != (c.Name == "cdk-custom-resources") {
			t.Errorf("got %+v", c)
		}
	}
}

func TestADoubtIsWrittenBesideItsEntry(t *testing.T) {
	role, again := tt.Role("r", "s", 10), tt.Role("r", "s", 20)
	tags := role.Calls("c", 11, "iam:TagRole", `{"roleName":"app"}`)
	retrusts := func(by tt.Caller) tt.Record {
		return by.Calls("t", 5, "iam:UpdateAssumeRolePolicy", `{"roleName":"R","policyDocument":"{}"}`)
	}
	for doubt, records := range map[string][]tt.Record{
		"it made a grave change, so see 'offtrail show c'": {
			github(mainBranch).Assumes(role), role.Calls("c", 11, "iam:AttachRolePolicy", `{"roleName":"app","policyArn":"arn:aws:iam::aws:policy/AdministratorAccess"}`),
		},
		"from another issuer":                   {token("intruder.example", mainBranch).Assumes(role), tags},
		"karpenter does not call iam:TagRole":   {pod("kube-system:karpenter").Assumes(role), tags},
		"anyone can make one that looks so":     {pod("default:karpenter").Assumes(role), tags},
		"user/sam chose who can assume it":      {retrusts(tt.User("sam")), github(mainBranch).Assumes(role), tags},
		"several owners: repo:acme, repo:other": {github(mainBranch).Assumes(role), tags, github("repo:other/x").Assumes(again), again.Calls("d", 21, "iam:CreateGroup", "")},
	} {
		if yaml, cfg := proposed(t, records...); len(cfg.Pipelines)+len(cfg.Controllers) > 0 || !strings.Contains(yaml, doubt) {
			t.Errorf("want only a comment with %q, got\n%s", doubt, yaml)
		}
	}
}
