//go:build unix

package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	tt "offtrail/internal/testkit/trailtest"
)

// workload is a log of several batches, newest first, so that an ingest has revisions left to make.
func workload() []byte {
	var log bytes.Buffer
	for i := 3500; i > 0; i-- {
		session := tt.Role("ci", "run", i/50*50)
		log.WriteString(session.Calls(fmt.Sprint("c", i), i, "eks:UpdateClusterVersion", fmt.Sprintf(`{"name":"c%d","version":"%d"}`, i%90, i)).JSON() + "\n")
		if i%50 == 0 {
			log.WriteString(tt.User(fmt.Sprint("u", i)).Assumes(session).JSON() + "\n")
		}
	}
	return log.Bytes()
}

func shell(t *testing.T, dir, script string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir = dir
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func TestAnIngestThatGoesWrongLeavesALedgerThatASecondCompletes(t *testing.T) {
	const ingest, list = "exec offtrail ingest log.jsonl", "offtrail changes --output jsonl"
	log := workload()
	fresh := func() string {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "log.jsonl"), log, 0o600); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	calm := fresh()
	output(t, shell(t, calm, ingest))
	want := output(t, shell(t, calm, list))

	for name, mishap := range map[string]func(t *testing.T, dir string){
		"kill -9": func(t *testing.T, dir string) {
			// Its input stays open, so it cannot finish first.
			cmd := shell(t, dir, "exec offtrail ingest -")
			stdin, _ := cmd.StdinPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			go func() { _, _ = io.Copy(stdin, bytes.NewReader(log)) }()
			for stored := []byte{}; len(stored) == 0 && t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
				stored, _ = shell(t, dir, list+" --limit 1").Output()
			}
			if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
				t.Fatalf("it was not killed: %v", err)
			}
			if said := output(t, shell(t, dir, "offtrail drift")); !strings.Contains(said, "has not ended") {
				t.Errorf("drift does not say that a load was cut short:\n%.300s", said)
			}
			output(t, shell(t, dir, "offtrail ingest - <log.jsonl"))
		},
		"full disk": func(t *testing.T, dir string) {
			// A limit on the size of files refuses writes as a full disk does, and needs no privilege.
			out, err := shell(t, dir, "ulimit -f 6000; "+ingest).CombinedOutput()
			if err == nil || !strings.Contains(string(out), "free space") {
				t.Fatalf("got %v\n%s", err, out)
			}
		},
		"two at once": func(t *testing.T, dir string) {
			output(t, shell(t, dir, "("+ingest+") & other=$!; ("+ingest+") && wait $other"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := fresh()
			mishap(t, dir)
			output(t, shell(t, dir, list))
			output(t, shell(t, dir, ingest))
			if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(output(t, shell(t, dir, list)), "\n")); diff != "" {
				t.Errorf("the ledger differs: %.3000s", diff)
			}
		})
	}
}
