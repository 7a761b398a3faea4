// Package release_test holds today's programs to what a release stored and
// printed. It runs them as a user would, so it outlives any change to their insides.
package release_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"offtrail/internal/testkit/testenv"
)

// programs is the folder of what has been built.
var programs string

// recording is the folder of what a release stored and printed. testdata/README.md says what is in each.
type recording string

const (
	format1 recording = "testdata/63c7c58"
	format2 recording = "testdata/8cce8b8"
)

func (r recording) read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(string(r), name))
	must(t, err)
	return string(content)
}

// transcript returns what the release printed, by command.
func (r recording) transcript(t *testing.T, name string) map[string]string {
	t.Helper()
	printed := map[string]string{}
	for _, file := range txtar.Parse([]byte(r.read(t, name))).Files {
		printed[file.Name] = string(file.Data)
	}
	if len(printed) == 0 {
		t.Fatalf("%s has no commands", name)
	}
	return printed
}

func TestMain(m *testing.M) {
	var err error
	programs, err = os.MkdirTemp("", "offtrail-release-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

// build returns the path of one of the module's programs, such as "cmd/offtrail".
func build(t *testing.T, pkg string) string {
	t.Helper()
	path := filepath.Join(programs, filepath.Base(pkg))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", path, "offtrail/"+pkg).CombinedOutput()
	if err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	return path
}

// user runs today's CLI in a copy of the recording.
type user struct {
	dir, ledger, endpoint string
}

// newUser returns a user of the SQLite ledger, for whom AWS is at an endpoint.
func newUser(t *testing.T, r recording, endpoint string) user {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(string(r))))
	return user{dir: dir, ledger: "ledger.sqlite", endpoint: endpoint}
}

// nowhere is an endpoint for tests that need no AWS.
func nowhere(t *testing.T) string {
	t.Helper()
	return "http://" + testenv.FreeAddress(t)
}

// run returns what a command prints. Its arguments are separated by spaces.
func (u user) run(t *testing.T, command string) string {
	t.Helper()
	const foundSomething = 2
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), build(t, "cmd/offtrail"), strings.Fields(command)...)
	cmd.Dir, cmd.Stderr = u.dir, &stderr
	cmd.Env = append(testenv.Environ(u.endpoint), "OFFTRAIL_LEDGER="+u.ledger)
	output, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if err != nil && (!exited || exit.ExitCode() != foundSomething) {
		t.Fatalf("offtrail %s: %v\n%s", command, err, &stderr)
	}
	return string(output)
}

func (u user) show(t *testing.T, id string) gjson.Result {
	t.Helper()
	return gjson.Parse(u.run(t, "show "+id+" -o json"))
}

// documents splits a run of JSON values.
func documents(text string) (all []gjson.Result) {
	gjson.ForEachLine(text, func(document gjson.Result) bool {
		all = append(all, document)
		return true
	})
	return all
}

// keyed returns a run of JSON objects by one of their members.
func keyed(text, member string) map[string]gjson.Result {
	all := map[string]gjson.Result{}
	for _, document := range documents(text) {
		all[document.Get(member).String()] = document
	}
	return all
}

// expect checks values by their gjson paths.
func expect(t *testing.T, what string, in gjson.Result, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := in.Get(path).String(); got != value {
			t.Errorf("%s: %s = %q, want %q", what, path, got, value)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
