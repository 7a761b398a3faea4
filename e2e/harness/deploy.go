// Package harness deploys offtrail to an AWS emulator with the real CDK, and plays
// the part of the Lambda service, which the emulator lacks. What is wired to what,
// each function's environment and its permissions all come from the template.
package harness

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"offtrail/internal/testkit/testenv"
)

// Deployment is offtrail, running. It lasts as long as the test that made it.
type Deployment struct {
	// Hub is the main stack.
	Hub *Stack

	stacks    map[string]*Stack
	aws       aws.Config
	assembly  string
	cli       string
	functions map[string]*function
	pollers   []poller

	front *front
}

// Deploy runs `cdk synth`, `cdk bootstrap` and `cdk deploy --all` with the config at path.
// app is a clone, or an unpacked deployment archive. With the archive, the CDK finds no Go.
func Deploy(t *testing.T, app, configPath string) *Deployment {
	t.Helper()
	for _, tool := range []string{"node", "cdk", "aws-lambda-rie"} {
		testenv.Tool(t, tool)
	}
	configPath, err := filepath.Abs(configPath)
	check(t, err)
	d := &Deployment{
		aws:       testenv.Moto(t, "MOTO_IAM_LOAD_MANAGED_POLICIES=true"),
		assembly:  t.TempDir(),
		cli:       filepath.Join(t.TempDir(), "offtrail"),
		functions: map[string]*function{},
	}

	d.front = newFront(t, *d.aws.BaseEndpoint)
	d.cdk(t, app, "synth", "--quiet", "--output", d.assembly, "--context", "config="+configPath)
	stacks := readAssembly(t, d.assembly)
	bootstrap := []string{"bootstrap"}
	for _, stack := range stacks {
		stack.aws = d.AWS(stack.Region)
		stack.adapt(t)
		if place := "aws://" + testenv.Account + "/" + stack.Region; !slices.Contains(bootstrap, place) {
			bootstrap = append(bootstrap, place)
		}
	}
	// Away from cdk.json, the CDK does not run the app again.
	d.cdk(t, t.TempDir(), bootstrap...)
	d.cdk(t, t.TempDir(), "deploy", "--all", "--app", d.assembly, "--method=direct", "--require-approval=never")

	for _, stack := range stacks {
		stack.describe(t)
		stack.subscribe(t)
		for _, id := range stack.ids(typeFunction) {
			d.functions[id] = d.startFunction(t, stack, id)

			if name, ok := stack.resources[id].Properties["FunctionName"].(string); ok {
				d.front.functions[name] = d.functions[id].url
			}
		}
		for _, id := range stack.ids(typeMapping) {
			d.pollers = append(d.pollers, d.newPoller(t, stack, id))
		}
	}
	d.stacks, d.Hub = stacks, stacks["offtrail"]
	createQueue(t, d.Hub.aws, noticeQueue)
	goBuild(t, "offtrail/cmd/offtrail", d.cli)
	return d
}

// AWS returns a config for the emulator that may do anything.
func (d *Deployment) AWS(region string) aws.Config {
	cfg := d.aws.Copy()
	cfg.Region = region
	return cfg
}

// CLI runs offtrail in the hub's region, and returns its standard output.
func (d *Deployment) CLI(t *testing.T, args ...string) []byte {
	t.Helper()
	return run(t, d.command(t, d.front.url, args))
}

// CLIBeside runs offtrail while the functions work. It calls meanwhile between their batches.
func (d *Deployment) CLIBeside(t *testing.T, meanwhile func(), args ...string) string {
	t.Helper()
	var said []byte
	ended := make(chan error)
	go func() {
		var err error
		said, err = d.command(t, d.front.url, args).CombinedOutput()
		ended <- err
	}()
	for {
		select {
		case err := <-ended:
			if err != nil {
				t.Fatalf("offtrail %q: %v\n%s", args, err, said)
			}
			return string(said)
		case <-time.After(200 * time.Millisecond):
			meanwhile()
			d.Settle(t)
		}
	}
}

// CLIAs runs offtrail with only the managed policy that an output of the hub names, and returns what that refused.
func (d *Deployment) CLIAs(t *testing.T, output string, args ...string) (refused error) {
	t.Helper()
	g := newGate(t, d.front.url, d.Hub.managedPolicy(t, output), nil)
	said, err := d.command(t, g.url, args).CombinedOutput()
	if refused = g.refusals(); (err != nil) != (refused != nil) {
		t.Fatalf("offtrail %q ended with %v, and the policy refused %v:\n%s", args, err, refused, said)
	}
	return refused
}

func (d *Deployment) command(t *testing.T, endpoint string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), d.cli, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(testenv.Environ(endpoint), "AWS_REGION="+d.Hub.Region)
	return cmd
}

func (d *Deployment) cdk(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "cdk"), slices.Concat(args, []string{"--no-notices"})...)
	cmd.Dir = dir
	cmd.Env = append(testenv.Environ(*d.aws.BaseEndpoint), "CDK_HOME="+t.TempDir())

	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err != nil {
		cmd.Env = append(cmd.Env, "PATH="+onlyNode(t))
	}
	run(t, cmd)
}

func goBuild(t *testing.T, pkg, output string, flags ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", slices.Concat([]string{"build", "-buildvcs=false", "-o", output}, flags, []string{pkg})...)
	cmd.Dir = testenv.Root(t)
	run(t, cmd)
}

func run(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return stdout
}

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	check(t, json.Unmarshal(content, into))
}

// convert copies one JSON-shaped value into another.
func convert(t *testing.T, from, into any) {
	t.Helper()
	check(t, json.Unmarshal(marshal(t, from), into))
}

func marshal(t *testing.T, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	check(t, err)
	return text
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onlyNode returns a folder for PATH that has no other program.
func onlyNode(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.Symlink(testenv.Tool(t, "node"), filepath.Join(dir, "node")))
	return dir
}

// Archive builds the deployment archive for this machine, and returns the folder that it unpacks to.
func Archive(t *testing.T) string {
	t.Helper()
	dir, platform := t.TempDir(), runtime.GOOS+"/"+runtime.GOARCH
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `VERSION=v0.0.0-test "$0" . "$1"; mkdir app; tar -xzf offtrail-deploy_*.tar.gz -C app --strip-components 1`,
		filepath.Join(testenv.Root(t), "scripts", "dist.sh"), platform)
	cmd.Dir = dir
	run(t, cmd)
	return filepath.Join(dir, "app")
}

// Templates returns, by stack, those that `cdk synth` gives in a clone or an archive.
func Templates(t *testing.T, app, configPath string) map[string]string {
	t.Helper()
	configPath, err := filepath.Abs(configPath)
	check(t, err)
	d := &Deployment{aws: testenv.Moto(t), assembly: t.TempDir()}
	d.cdk(t, app, "synth", "--quiet", "--output", d.assembly, "--context", "config="+configPath)
	templates := map[string]string{}
	for name, stack := range readAssembly(t, d.assembly) {
		templates[name] = string(marshal(t, stack.resources))
	}
	return templates
}
