package stacks

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/cxapi"
	"github.com/aws/jsii-runtime-go"
	"github.com/tidwall/gjson"

	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/testkit/testenv"
)

const (
	forwarderName = "offtrail-forwarder-us-east-1"
	adoptedStream = "arn:aws:dynamodb:us-east-1:123456789012:table/kept/stream/2026-01-02T03:04:05.678"

	everything = `
alerts:
  subscriptions:
    - email: security@example.com
    - email: platform@example.com
    - email: security@example.com
    - {email: prod@example.com, clusters: [prod]}
    - {https: "https://siem.example.com/offtrail", min_severity: high}
    - https_secret: offtrail/webhook
    - {sqs: "arn:aws:sqs:eu-west-1:111122223333:findings", accounts: ["111122223333"]}
    - slack: {workspace: T0123ABCD, channel: C0123ABCD}
    - teams: {tenant: 11111111-2222-3333-4444-555555555555, team: 66666666-7777-8888-9999-000000000000, channel: "19:abc@thread.tacv2"}
      clusters: [prod]
deploy:
  region: eu-west-1
  regions: [ap-south-1]
  create_trail: true
  audit_concurrency: 4
  member_role: true
  organization: o-a1b2c3d4e5
  accounts: ["111122223333"]
trust_material:
  - {name: konnect, secret: kong/data-plane, region: eu-west-1, role: "arn:aws:iam::123456789012:role/kong"}
kubernetes:
  clusters:
    - name: prod
    - {name: east, region: us-east-2}
    - {name: theirs, account: "111122223333"}`
	adopting = "deploy:\n  adopt_table: " + adoptedStream
)

// scratch outlives each test, as the stacks in [synthesis] do.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "offtrail-stacks-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer jsii.Close()
	m.Run()
}

// noRegion marks a config that is to be taken without one. Any other may leave it out.
const noRegion = "# no region"

// declare adds the stacks for a config to an app that has cdk.json's settings.
func declare(t *testing.T, yaml string) (awscdk.App, error) {
	t.Helper()
	testenv.Tool(t, "node")
	for _, setting := range testenv.AWSEnv("http://" + testenv.FreeAddress(t)) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	var settings struct{ Context map[string]any }
	content, err := os.ReadFile(filepath.Join(testenv.Root(t), "cdk.json"))
	must(t, err)
	must(t, json.Unmarshal(content, &settings))

	cfg, err := config.Parse([]byte(yaml))
	if err != nil {
		return nil, err
	}
	out := filepath.Join(scratch, rand.Text())
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: &out, Context: &settings.Context})
	if !strings.Contains(yaml, noRegion) {
		cfg.Deploy.Region = cmp.Or(cfg.Deploy.Region, testenv.Region)
	}
	return app, Add(app, Props{
		Config: cfg, Sources: catalog.Watched(cfg), Account: testenv.Account, DefaultRegion: testenv.Region,
		Bundle: func(function string) (string, error) {
			dir := t.TempDir()
			return dir, os.WriteFile(filepath.Join(dir, "bootstrap"), []byte(function), 0o600)
		},
	})
}

// synthesised is one stack of a synthesised app.
type synthesised struct {
	cxapi.CloudFormationStackArtifact
	template gjson.Result
}

// synthesis is slow, and gives the same stacks each time.
var synthesis = map[string]map[string]synthesised{}

// synth returns the stacks for a config by their ids.
func synth(t *testing.T, yaml string) map[string]synthesised {
	t.Helper()
	if stacks, done := synthesis[yaml]; done {
		return stacks
	}
	app, err := declare(t, yaml)
	must(t, err)
	synthesis[yaml] = stacksIn(t, app.Synth(nil))
	return synthesis[yaml]
}

// member returns the template for StackSets.
func member(t *testing.T, yaml string) synthesised {
	t.Helper()
	dir := filepath.Join(*synth(t, yaml)[name].Assembly().Directory(), memberFolder)
	return stacksIn(t, cxapi.NewCloudAssembly(&dir, nil))[name+"-member"]
}

func stacksIn(t *testing.T, assembly cxapi.CloudAssembly) map[string]synthesised {
	t.Helper()
	stacks := map[string]synthesised{}
	for _, stack := range *assembly.Stacks() {
		content, err := os.ReadFile(*stack.TemplateFullPath())
		must(t, err)
		stacks[*stack.Id()] = synthesised{stack, gjson.ParseBytes(content)}
	}
	return stacks
}

// all returns the resources of a type such as "SQS::Queue", by logical id.
func (s synthesised) all(resourceType string) map[string]gjson.Result {
	found := map[string]gjson.Result{}
	for id, resource := range s.template.Get("Resources").Map() {
		if resource.Get("Type").Str == "AWS::"+resourceType {
			found[id] = resource
		}
	}
	return found
}

// one returns the only resource of a type whose logical id starts with prefix.
func (s synthesised) one(t *testing.T, resourceType, prefix string) gjson.Result {
	t.Helper()
	var found []gjson.Result
	for id, resource := range s.all(resourceType) {
		if strings.HasPrefix(id, prefix) {
			found = append(found, resource)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%s has %d of %s %s*, want one", *s.StackName(), len(found), resourceType, prefix)
	}
	return found[0]
}

// expect checks values by their gjson paths. An empty value means that the path is absent.
func expect(t *testing.T, in gjson.Result, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := in.Get("@ugly").Get(path).String(); got != value {
			t.Errorf("%s = %s, want %s", path, got, value)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
