//go:build linux

package bench

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"offtrail/internal/testkit/livetest"
	"offtrail/internal/testkit/testenv"
)

func BenchmarkScan(b *testing.B) {
	account := &livetest.Account{Roles: 5000, Clusters: 20, Parts: 5, PageSize: 1000}
	cli, ledger, env := build(b, "offtrail/cmd/offtrail"), filepath.Join(b.TempDir(), "ledger.db"), testenv.Environ(account.Serve(b))
	scan := func() cost {
		cmd := exec.CommandContext(b.Context(), cli, "scan", "--ledger", ledger)
		cmd.Env = env
		return run(b, cmd)
	}
	first, calls := scan(), 0
	for call, count := range account.Calls() {
		if !strings.HasPrefix(call, "/clusters") && call != "DescribeLogGroups" {
			calls += count
		}
	}
	again := scan()

	listed, err := exec.CommandContext(b.Context(), cli, "inventory", "--ledger", ledger, "--output", "jsonl").Output()
	must(b, err)
	if got, want := bytes.Count(listed, []byte("\n")), account.Roles+account.Clusters*(1+6*account.Parts); got != want {
		b.Fatalf("the scan found %d resources of %d", got, want)
	}
	report(max(first.mib, again.mib) <= memoryBound, "scan of 5,000 roles, 20 clusters: 128 MiB", "%v; again %v", first, again)
	report(calls < account.Roles/100, "scan: no call for each role", "%d calls besides those for clusters", calls)
}

func BenchmarkOrganization(b *testing.B) {
	cli := build(b, "offtrail/cmd/offtrail")
	scan := func(members int) func() cost {
		account := &livetest.Account{Members: members, Regions: 17, Roles: 50, PageSize: 1000, Delay: 50 * time.Millisecond}
		env := testenv.Environ(account.Serve(b))
		return func() cost {
			cmd := exec.CommandContext(b.Context(), cli, "scan", "--organization", "--ledger", filepath.Join(b.TempDir(), "ledger.db"))
			cmd.Env = env
			return run(b, cmd)
		}
	}
	c := medians(*runs, scan(50), scan(1))
	report(c[0].over(c[1]) <= 5, "a scan of 50 accounts: 5× the time of one", "%.1f× (%v; one %v)", c[0].over(c[1]), c[0], c[1])
}

func BenchmarkImportOfAScan(b *testing.B) {
	cli := build(b, "offtrail/cmd/offtrail")
	importing := func(roles int) func() cost {
		scan := exec.CommandContext(b.Context(), "sh", "-ec", `"$0" scan; "$0" export --out export.jsonl`, cli)
		scan.Dir, scan.Env = b.TempDir(), testenv.Environ((&livetest.Account{Roles: roles, PageSize: 1000}).Serve(b))
		run(b, scan)
		return func() cost {
			return run(b, exec.CommandContext(b.Context(), cli, "import", filepath.Join(scan.Dir, "export.jsonl"), "--ledger", filepath.Join(b.TempDir(), "ledger.db")))
		}
	}
	c := medians(min(*runs, 3), importing(20_000), importing(2000))
	report(c[0].over(c[1]) <= 12, "import of 20,000 roles: 12× the time of 2,000", "%.1f× (%v; 2,000 %v)", c[0].over(c[1]), c[0], c[1])
}
