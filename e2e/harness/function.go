package harness

import (
	"bytes"
	"debug/buildinfo"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"offtrail/internal/testkit/testenv"
)

// function is one of the stack's functions, under AWS's Runtime Interface Emulator.
type function struct {
	id   string
	url  string
	gate *gate
	log  func() string
}

func (d *Deployment) startFunction(t *testing.T, stack *Stack, id string) *function {
	t.Helper()
	declared := stack.resources[id]
	var settings struct {
		Handler       string
		Architectures [1]string
		Timeout       int
		Environment   struct{ Variables map[string]string }
	}
	properties := map[string]any{}
	for _, name := range []string{"Handler", "Architectures", "Timeout", "Environment"} {
		properties[name] = declared.Properties[name]
	}
	stack.decode(t, properties, &settings)

	taskRoot := t.TempDir()
	check(t, os.CopyFS(taskRoot, os.DirFS(filepath.Join(d.assembly, declared.Metadata["aws:asset:path"].(string)))))
	binary := filepath.Join(taskRoot, settings.Handler)
	rebuildForHost(t, binary, settings.Architectures[0])

	g := newGate(t, d.front.url, stack.policyOf(t, target(declared.Properties["Role"])), stack.topicKeys(t))
	g.assumed = d.memberPolicy(t)
	address := testenv.FreeAddress(t)
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "aws-lambda-rie"),
		"--runtime-interface-emulator-address", address, "--runtime-api-address", testenv.FreeAddress(t), binary)
	cmd.Dir = taskRoot
	cmd.Env = append(testenv.AWSEnv(g.url),
		"AWS_REGION="+stack.Region,
		"LAMBDA_TASK_ROOT="+taskRoot,
		"AWS_LAMBDA_FUNCTION_TIMEOUT="+strconv.Itoa(settings.Timeout))
	for name, value := range settings.Environment.Variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return &function{
		id:   id,
		url:  "http://" + address + "/2015-03-31/functions/function/invocations",
		gate: g,
		log:  testenv.Serve(t, cmd, address),
	}
}

// rebuildForHost checks that the deployed binary suits its function, then replaces
// it with the same package, built with the same tags for this machine.
func rebuildForHost(t *testing.T, binary, architecture string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	check(t, err)
	built := map[string]string{}
	for _, setting := range info.Settings {
		built[setting.Key] = setting.Value
	}
	if platform := built["GOOS"] + "/" + built["GOARCH"]; platform != "linux/"+architecture {
		t.Fatalf("%s is built for %s, but its function runs on %s", info.Path, platform, architecture)
	}
	check(t, os.Remove(binary))
	goBuild(t, info.Path, binary, "-tags="+built["-tags"])
}

// invoke sends an event, and returns the ids that the function reports as failed.
// It fails the test if the function fails as a whole, or oversteps its role.
func (f *function) invoke(t *testing.T, event any) (failed []string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, f.url, bytes.NewReader(marshal(t, event)))
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)

	if err := f.gate.refusals(); err != nil {
		t.Fatalf("%s: %v", f.id, err)
	}
	var result struct {
		ErrorMessage      string
		BatchItemFailures []struct{ ItemIdentifier string }
	}
	if json.Unmarshal(body, &result) != nil || result.ErrorMessage != "" || response.StatusCode != http.StatusOK {
		t.Fatalf("%s failed: %s\n%s", f.id, body, f.log())
	}
	for _, failure := range result.BatchItemFailures {
		failed = append(failed, failure.ItemIdentifier)
	}
	return failed
}

// Output returns the end of the log of the function with a construct id, such as "Notify".
func (d *Deployment) Output(t *testing.T, construct string) string {
	t.Helper()
	for id, fn := range d.functions {
		if strings.HasPrefix(id, construct) {
			return fn.log()
		}
	}
	t.Fatalf("there is no function %s", construct)
	return ""
}
