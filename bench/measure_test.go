//go:build linux

// Package bench measures the whole product beside its peers. `make bench` runs it.
package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"offtrail/internal/testkit/testenv"
)

var (
	ownTrail = flag.String("trail", "", "a `folder` of gzipped CloudTrail files to use in place of a generated one")
	runs     = flag.Int("runs", 5, "how many times to run each, for its median")
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// build compiles a package as a release is compiled.
func build(b *testing.B, pkg string) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "program")
	cmd := exec.CommandContext(b.Context(), "go", "build", "-trimpath", "-tags=lambda.norpc", "-ldflags=-s -w", "-o", binary, pkg)
	cmd.Dir, cmd.Env = testenv.Root(b), append(os.Environ(), "CGO_ENABLED=0")
	run(b, cmd)
	return binary
}

// cached returns a path under .tools/bench, which fill makes the first time.
func cached(b *testing.B, name string, fill func(path string)) string {
	b.Helper()
	path := filepath.Join(testenv.Root(b), ".tools", "bench", name)
	if _, err := os.Stat(path + ".done"); err != nil {
		must(b, os.RemoveAll(path))
		must(b, os.MkdirAll(filepath.Dir(path), 0o700))
		fill(path)
		must(b, os.WriteFile(path+".done", nil, 0o600))
	}
	return path
}

// cost is what a process took.
type cost struct {
	wall time.Duration
	mib  int64
}

func (c cost) String() string {
	return fmt.Sprintf("%v, %d MiB", c.wall.Round(100*time.Microsecond), c.mib)
}

func (c cost) over(other cost) float64 { return c.wall.Seconds() / other.wall.Seconds() }

func run(b *testing.B, cmd *exec.Cmd) cost {
	b.Helper()
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out[max(len(out)-2000, 0):])
	}
	return cost{time.Since(start), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10}
}

// medians takes turns between the contenders, so that a noisy moment hits them
// alike. It returns each one's median time and peak memory.
func medians(times int, contenders ...func() cost) []cost {
	walls := make([][]time.Duration, len(contenders))
	results := make([]cost, len(contenders))
	for range times {
		for i, contender := range contenders {
			c := contender()
			walls[i], results[i].mib = append(walls[i], c.wall), max(results[i].mib, c.mib)
		}
	}
	for i := range results {
		results[i].wall = slices.Sorted(slices.Values(walls[i]))[times/2]
	}
	return results
}

// report prints a result beside its target. A miss is a finding, not a failure.
func report(met bool, target, format string, args ...any) {
	fmt.Printf("%-6s %-46s %s\n", map[bool]string{true: "met", false: "MISSED"}[met], target, fmt.Sprintf(format, args...))
}

// note prints a result that has no target.
func note(what, format string, args ...any) {
	fmt.Printf("%-6s %-46s %s\n", "", what, fmt.Sprintf(format, args...))
}
