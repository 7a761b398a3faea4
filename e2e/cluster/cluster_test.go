// Package cluster_test runs the CLI against a real kube-apiserver.
package cluster_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"offtrail/internal/cli"
	"offtrail/internal/model/change"
	"offtrail/internal/testkit/testenv"
)

const sessions = "arn:aws:sts::111122223333:assumed-role/"

type user = testenv.KubeUser

var (
	dana     = user{Name: "kubernetes-admin", ARN: sessions + "AWSReservedSSO_Admin_0123456789abcdef/dana@example.com"}
	pipeline = user{Name: "deployer", ARN: sessions + "terraform-apply/GitHubActions-7"}
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"offtrail": func() { os.Exit(cli.Main()) }})
}

func TestCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a kube-apiserver")
	}
	c := cluster{Cluster: testenv.Kube(t), ledger: filepath.Join(t.TempDir(), "ledger.db")}
	t.Run("changes are found in the audit log", c.findsChanges)
	t.Run("policy reports apply", c.acceptsReports)
	t.Run("the guard warns", c.warns)
	t.Run("a list agrees with the audit log, and shows what that lacks", c.scans)
	t.Run("an intrusion is undone", c.undoesAnIntrusion)
	t.Run("the guard enforces", c.enforces)
	t.Run("removing the guard alerts", c.alertsOnRemoval)
}

type cluster struct {
	*testenv.Cluster
	ledger string
	// endpoint is the emulator's, if the test has one.
	endpoint string
}

// run is a kubectl command that must succeed. Its words have no spaces.
func (c cluster) run(t *testing.T, as user, stdin, command string) string {
	t.Helper()
	out, err := c.Kubectl(t, as, stdin, strings.Fields(command)...)
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", command, err, out)
	}
	return out
}

func (c cluster) offtrail(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "offtrail", append(args, "--config", "testdata/offtrail.yaml", "--ledger", c.ledger)...)
	cmd.Env, cmd.Stderr = testenv.Environ(cmp.Or(c.endpoint, "http://127.0.0.1:1")), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("offtrail %s: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// changes ingests the audit log so far, and returns the changes that match, oldest first.
func (c cluster) changes(t *testing.T, filters ...string) []change.Change {
	t.Helper()
	// The server is still writing, so the log may end in half a line.
	log, err := os.ReadFile(c.AuditLog)
	whole := filepath.Join(t.TempDir(), "audit.log")
	if err != nil || os.WriteFile(whole, log[:strings.LastIndexByte(string(log), '\n')+1], 0o600) != nil {
		t.Fatalf("copying the audit log: %v", err)
	}
	c.offtrail(t, "ingest", "--cluster", "prod", whole)
	var changes []change.Change
	for line := range strings.Lines(c.offtrail(t, append([]string{"changes", "--output", "jsonl"}, filters...)...)) {
		var found change.Change
		if err := json.Unmarshal([]byte(line), &found); err != nil {
			t.Fatal(err)
		}
		changes = append(changes, found)
	}
	slices.SortFunc(changes, func(a, b change.Change) int { return a.Time.Compare(b.Time) })
	return changes
}
