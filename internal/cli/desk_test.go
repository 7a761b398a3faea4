package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"offtrail/internal/testkit/testenv"
	tt "offtrail/internal/testkit/trailtest"
)

// desk is a folder in which a test runs offtrail as a user would, with no AWS in reach.
type desk struct {
	t   *testing.T
	dir string
}

func newDesk(t *testing.T) desk { return desk{t, t.TempDir()} }

// outcome is what a command printed, and its exit status.
type outcome struct {
	stdout, stderr string
	status         int
}

// try runs a command whose arguments are separated by spaces.
func (d desk) try(stdin, command string) outcome {
	d.t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(d.t.Context(), "offtrail", strings.Fields(command)...)
	cmd.Dir, cmd.Env = d.dir, testenv.Environ("http://127.0.0.1:1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		d.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// feed runs a command that must succeed, and returns its stdout.
func (d desk) feed(stdin, command string) string {
	d.t.Helper()
	out := d.try(stdin, command)
	if out.status != 0 {
		d.t.Fatalf("offtrail %s exited %d:\n%s", command, out.status, out.stderr)
	}
	return out.stdout
}

func (d desk) run(command string) string {
	d.t.Helper()
	return d.feed("", command)
}

func (d desk) ingest(records ...tt.Record) {
	d.t.Helper()
	var log strings.Builder
	for _, r := range records {
		log.WriteString(r.JSON() + "\n")
	}
	d.feed(log.String(), "ingest -")
}

func (d desk) write(name, content string) {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

// column returns one member of each row that a command lists.
func (d desk) column(member, command string) (values []string) {
	d.t.Helper()
	for line := range strings.Lines(d.run(command + " --output jsonl")) {
		values = append(values, gjson.Get(line, member).String())
	}
	return values
}

// in returns a record as another place would have logged it.
func in(account, region string, r tt.Record) tt.Record {
	r.Account, r.Region = account, region
	return r
}
