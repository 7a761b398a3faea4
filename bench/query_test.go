//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	tt "offtrail/internal/testkit/trailtest"
)

// numbered is the i-th of a run of changes, one each second, by 200 people to 2,000 roles.
func numbered(i int) tt.Record {
	person := tt.Person(fmt.Sprintf("p%d@example.com", i%200))
	person.AccessKey = keyOfPerson(i % 200)
	params := fmt.Sprintf(`{"roleName":"r%d","description":"%d"}`, i%2000, i)
	return person.Calls(fmt.Sprintf("%08x-%d", uint32(i)*2654435761, i), i, "iam:UpdateRole", params).From(fmt.Sprint("192.0.2.", i%200))
}

func keyOfPerson(n int) string { return fmt.Sprintf("ASIAEXAMPLE%09d", n) }

// numberedLog returns the path of a log of so many numbered changes.
func numberedLog(b *testing.B, changes int) string {
	return cached(b, fmt.Sprint("numbered-", changes), func(path string) {
		file, err := os.Create(path)
		must(b, err)
		out := bufio.NewWriter(file)
		for i := range changes {
			_, _ = out.WriteString(numbered(i).JSON() + "\n")
		}
		must(b, errors.Join(out.Flush(), file.Close()))
	})
}

// loadNumbered reads so many numbered changes into a new ledger.
func loadNumbered(b *testing.B, cli string, changes int) (ledger string, _ cost) {
	b.Helper()
	ledger = filepath.Join(b.TempDir(), "ledger.db")
	return ledger, run(b, exec.CommandContext(b.Context(), cli, "ingest", numberedLog(b, changes), "--ledger", ledger))
}

func measureQueries(b *testing.B, cli, ledger string, changes int) {
	for _, filter := range [][]string{
		{"--resource", tt.RoleARN("r7")}, {"--actor", "p7"}, {"--since", tt.At(changes - 3600).Format(time.RFC3339)},
		{"--access-key", keyOfPerson(7)}, {"--ip", "192.0.2.7"},
	} {
		args := append([]string{"changes", "--ledger", ledger, "--limit", "100", "--output", "jsonl"}, filter...)
		if out, err := exec.CommandContext(b.Context(), cli, args...).Output(); bytes.Count(out, []byte("\n")) != 100 {
			b.Fatalf("%v: %v\n%s", filter, err, out)
		}
		c := medians(4**runs+1, func() cost { return run(b, exec.CommandContext(b.Context(), cli, args...)) })[0]
		report(c.wall < 50*time.Millisecond, "changes "+filter[0]+" of a million: 50 ms", "%v", c.wall.Round(100*time.Microsecond))
	}

	for _, form := range []struct {
		name string
		args []string
	}{
		{"ARN", []string{tt.RoleARN("r7")}},
		{"NAME", []string{"role/r1999"}},
		{"--at", []string{tt.RoleARN("r7"), "--at", tt.At(changes / 2).Format(time.RFC3339)}},
	} {
		args := append([]string{"describe", "--ledger", ledger, "--output", "jsonl"}, form.args...)
		if out, err := exec.CommandContext(b.Context(), cli, args...).Output(); !bytes.Contains(out, []byte(`"field":"description"`)) {
			b.Fatalf("%v: %v\n%s", form.args, err, out)
		}
		c := medians(4**runs+1, func() cost { return run(b, exec.CommandContext(b.Context(), cli, args...)) })[0]
		report(c.wall < 50*time.Millisecond, "describe "+form.name+" of a million: 50 ms", "%v", c.wall.Round(100*time.Microsecond))
	}
}
