package stacks

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/tidwall/gjson"

	"offtrail/internal/model/change"
	"offtrail/internal/testkit/testenv"
)

func TestTheTerraformModuleMakesWhatTheTemplateDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Terraform")
	}
	// The emulator's own account is the member.
	const yaml = `
deploy: {account: "444455556666", region: eu-west-1, organization: o-a1b2c3d4e5, tags: {owner: security}}
pipelines: [{name: ci, principal: "arn:aws:iam::*:role/${x}-*"}]`
	template, cfg, dir := member(t, yaml), testenv.Moto(t), t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "member"), os.DirFS(filepath.Join(*synth(t, yaml)[name].Assembly().Directory(), moduleFolder))))
	must(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`module "offtrail" { source = "./member" }`), 0o600))
	program, plugins := testenv.Terraform(t)
	for _, args := range [][]string{{"init", "-plugin-dir=" + plugins}, {"apply", "-auto-approve", "-no-color"}} {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, testenv.Environ(*cfg.BaseEndpoint)
		if said, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("terraform %s: %v\n%s", args[0], err, said[max(0, len(said)-3000):])
		}
	}

	bus := eventbridge.NewFromConfig(cfg)
	listed, err := bus.ListRules(t.Context(), &eventbridge.ListRulesInput{})
	must(t, err)
	if len(listed.Rules) != len(template.all("Events::Rule")) {
		t.Errorf("the module made %d rules, and the template has %d", len(listed.Rules), len(template.all("Events::Rule")))
	}
	for _, declared := range template.all("Events::Rule") {
		want := declared.Get("Properties")
		rule, err := bus.DescribeRule(t.Context(), &eventbridge.DescribeRuleInput{Name: new(want.Get("Name").Str)})
		must(t, err)
		targets, err := bus.ListTargetsByRule(t.Context(), &eventbridge.ListTargetsByRuleInput{Rule: rule.Name})
		must(t, err)
		if !reflect.DeepEqual(gjson.Parse(aws.ToString(rule.EventPattern)).Value(), want.Get("EventPattern").Value()) ||
			string(rule.State) != want.Get("State").Str || aws.ToString(rule.ScheduleExpression) != want.Get("ScheduleExpression").Str {
			t.Errorf("%s is %s with %s, and in the template %s", *rule.Name, rule.State, aws.ToString(rule.EventPattern), want.Raw)
		}
		if len(targets.Targets) != 1 || *targets.Targets[0].Arn != "arn:aws:events:eu-west-1:444455556666:event-bus/offtrail" ||
			!strings.HasSuffix(aws.ToString(targets.Targets[0].RoleArn), "role/offtrail-sender-us-east-1") {
			t.Errorf("%s sends to %s", *rule.Name, change.ValueOf(targets.Targets))
		}
	}
	reader, err := iam.NewFromConfig(cfg).GetRole(t.Context(), &iam.GetRoleInput{RoleName: new("offtrail-reader")})
	must(t, err)
	if trust, _ := url.QueryUnescape(*reader.Role.AssumeRolePolicyDocument); !strings.Contains(trust, "arn:aws:iam::444455556666:role/offtrail-ScanRole*") || len(reader.Role.Tags) != 1 {
		t.Errorf("the reader trusts %s, and has %d tags", trust, len(reader.Role.Tags))
	}
}
