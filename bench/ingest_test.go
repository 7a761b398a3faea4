//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"offtrail/internal/testkit/testenv"
)

const memoryBound = 128 // MiB

func generated(b *testing.B, records int) string {
	return cached(b, fmt.Sprint("trail-", records), func(path string) { must(b, writeTrail(path, records)) })
}

// trail returns the folder that the user named, or else a generated one of so many records.
func trail(b *testing.B, records int) string {
	switch {
	case *ownTrail == "":
		return generated(b, records)
	case filepath.IsAbs(*ownTrail):
		return *ownTrail
	}
	return filepath.Join(testenv.Root(b), *ownTrail)
}

func ingest(b *testing.B, cli, logs string) func() cost {
	return func() cost {
		dir := b.TempDir()
		defer os.RemoveAll(dir)
		return run(b, exec.CommandContext(b.Context(), cli, "ingest", logs, "--ledger", filepath.Join(dir, "ledger.db")))
	}
}

func BenchmarkIngest(b *testing.B) {
	logs, dir := trail(b, 500_000), b.TempDir()
	must(b, os.Symlink(logs, filepath.Join(dir, "trail")))
	query := filepath.Join(testenv.Root(b), "bench", "peer.sql")
	duckdb, unpack := testenv.Tool(b, "duckdb"), build(b, "offtrail/bench/unpack")

	c := medians(*runs, ingest(b, build(b, "offtrail/cmd/offtrail"), logs),
		func() cost { return run(b, exec.CommandContext(b.Context(), unpack, logs)) },
		func() cost {
			cmd := exec.CommandContext(b.Context(), duckdb, "-bail", "-f", query)
			cmd.Dir = dir
			return run(b, cmd)
		})
	report(c[2].over(c[0]) >= 1, "ingest: as fast as DuckDB", "%.2f× (%v; DuckDB %v)", c[2].over(c[0]), c[0], c[2])
	note("ingest beside only unpacking", "%.2f× the time (unpacking %v)", c[0].over(c[1]), c[1])
	report(c[0].mib <= memoryBound, "ingest: at most 128 MiB", "%d MiB", c[0].mib)
}

func BenchmarkAgain(b *testing.B) {
	cli, logs, ledger := build(b, "offtrail/cmd/offtrail"), trail(b, 500_000), filepath.Join(b.TempDir(), "ledger.db")
	again := func() cost { return run(b, exec.CommandContext(b.Context(), cli, "ingest", logs, "--ledger", ledger)) }
	again()
	c := medians(*runs, again, ingest(b, cli, logs))
	report(c[0].over(c[1]) <= 0.1, "the same folder again: 10% of the first load", "%.1f%% (%v)", 100*c[0].over(c[1]), c[0])
}

func BenchmarkTenTimesAsMany(b *testing.B) {
	cli := build(b, "offtrail/cmd/offtrail")
	c := medians(min(*runs, 3), ingest(b, cli, generated(b, 5_000_000)), ingest(b, cli, generated(b, 500_000)))
	report(c[0].over(c[1]) <= 12 && c[0].mib <= memoryBound, "ten times as many: 12× the time, 128 MiB", "%.1f× (%v)", c[0].over(c[1]), c[0])
}

func BenchmarkOneLargeFile(b *testing.B) {
	logs, path := trail(b, 5_000_000), filepath.Join(b.TempDir(), "large.json")
	file, err := os.Create(path)
	must(b, err)
	out, written, separator := bufio.NewWriter(file), 0, `{"Records":[`
	for written < 1e9 {
		before := written
		must(b, filepath.WalkDir(logs+"/", func(path string, _ fs.DirEntry, err error) error {
			if err != nil || written >= 1e9 || !strings.HasSuffix(path, ".gz") {
				return err
			}
			if records := recordsIn(b, path); len(records) > 0 {
				n, _ := out.Write(append([]byte(separator), records...))
				written, separator = written+n, ","
			}
			return nil
		}))
		if written == before {
			b.Fatalf("%s has no gzipped records", logs)
		}
	}
	_, _ = out.WriteString("]}")
	must(b, out.Flush())
	must(b, file.Close())

	c := medians(min(*runs, 3), ingest(b, build(b, "offtrail/cmd/offtrail"), path))[0]
	report(c.mib <= memoryBound, "one 1 GB file: 128 MiB", "%v", c)
}

// recordsIn returns what is between the brackets of a delivery file.
func recordsIn(b *testing.B, path string) []byte {
	zipped, err := os.ReadFile(path)
	must(b, err)
	unzip, err := gzip.NewReader(bytes.NewReader(zipped))
	must(b, err)
	content, err := io.ReadAll(unzip)
	must(b, err)
	records, ok := bytes.CutPrefix(bytes.TrimSpace(content), []byte(`{"Records":[`))
	if !ok {
		return nil
	}
	return bytes.TrimSuffix(records, []byte("]}"))
}
