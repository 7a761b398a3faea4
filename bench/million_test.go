//go:build linux

package bench

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// BenchmarkMillion runs each long piece of work once.
func BenchmarkMillion(b *testing.B) {
	const million = 1_000_000
	cli := build(b, "offtrail/cmd/offtrail")
	_, tenth := loadNumbered(b, cli, million/10)
	ledger, first := loadNumbered(b, cli, million)
	report(first.over(tenth) <= 12, "a million changes: 12× the time of 100,000", "%.1f× (%v; 100,000 %v)", first.over(tenth), first, tenth)
	measureQueries(b, cli, ledger, million)

	dir := b.TempDir()
	export, imported := filepath.Join(dir, "export.jsonl"), filepath.Join(dir, "imported.db")
	for _, args := range [][]string{{"rejudge", "--ledger", ledger}, {"export", "--out", export, "--ledger", ledger}, {"import", export, "--ledger", imported}} {
		c := run(b, exec.CommandContext(b.Context(), cli, args...))
		report(c.over(first) <= 1 && c.mib <= memoryBound, args[0]+": no slower than the load, 128 MiB", "%.2f× the time (%v)", c.over(first), c)
	}
	must(b, errors.Join(os.RemoveAll(dir), os.Remove(ledger)))

}
