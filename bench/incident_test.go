//go:build linux

package bench

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func BenchmarkInvestigate(b *testing.B) {
	cli, logs, ledger := build(b, "offtrail/cmd/offtrail"), generated(b, 500_000), filepath.Join(b.TempDir(), "ledger.db")
	run(b, exec.CommandContext(b.Context(), cli, "ingest", logs, "--ledger", ledger))
	investigate := func(key string) func() cost {
		return func() cost {
			return run(b, exec.CommandContext(b.Context(), cli, "investigate", "--access-key", key, "--logs", logs, "--ledger", ledger))
		}
	}
	c := medians(*runs, investigate(usual(1).Caller.AccessKey), ingest(b, cli, logs))
	report(c[0].over(c[1]) <= 1 && c[0].mib <= memoryBound, "investigate --logs: as fast as ingest, 128 MiB", "%.2f× the time (%v)", c[0].over(c[1]), c[0])
	note("the same, for the key behind every record", "%v", investigate(usual(0).Caller.AccessKey)())
}
