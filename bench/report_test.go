//go:build linux

package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func BenchmarkReport(b *testing.B) {
	const changes = 50_000
	cli := build(b, "offtrail/cmd/offtrail")
	ledger, _ := loadNumbered(b, cli, changes)
	out := filepath.Join(b.TempDir(), "report.html")
	c := medians(*runs, func() cost {
		return run(b, exec.CommandContext(b.Context(), cli, "report", "--ledger", ledger, "--out", out))
	})[0]
	page, err := os.ReadFile(out)
	must(b, err)
	if written := bytes.Count(page, []byte(`"facts":`)); written != changes {
		b.Fatalf("the report has %d changes", written)
	}
	report(c.mib <= 256, "an HTML report of 50,000 changes: 256 MiB", "%v, for a page of %d MiB", c, len(page)>>20)
}
