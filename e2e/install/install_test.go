// Package install tests the CLI as a user gets it, outside the checkout.
package install

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"offtrail/internal/testkit/manualtest"
	"offtrail/internal/testkit/testenv"
)

func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = dir, testenv.Environ("http://127.0.0.1:1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestFromAnArchive(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a release")
	}
	dir, name := t.TempDir(), "offtrail_v0.0.0-test_"+runtime.GOOS+"_"+runtime.GOARCH
	sh(t, dir, `VERSION=v0.0.0-test "$1/scripts/dist.sh" . "$2"; sha256sum -c checksums.txt || shasum -a 256 -c checksums.txt; tar -xzf "$3.tar.gz"`,
		testenv.Root(t), runtime.GOOS+"/"+runtime.GOARCH, name)
	cli := filepath.Join(dir, name, "offtrail")
	runREADME(t, cli, filepath.Join(dir, name))

	if got := sh(t, dir, `"$1" --version`, cli); !strings.Contains(got, "v0.0.0-test") {
		t.Errorf("--version says %s", got)
	}
	if completion, err := os.ReadFile(filepath.Join(dir, name, "completions", "offtrail.bash")); !strings.Contains(string(completion), "__offtrail_") {
		t.Errorf("there is no completion for bash: %v", err)
	}
	if binary, err := elf.Open(cli); err == nil {
		defer binary.Close()
		if libraries, _ := binary.ImportedLibraries(); len(libraries) > 0 {
			t.Errorf("it is not static: it needs %v", libraries)
		}
	}
}

// TestFromAClone installs what is committed, as the README says to.
func TestFromAClone(t *testing.T) {
	root := testenv.Root(t)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil || testing.Short() {
		t.Skip("needs a git checkout, and builds it")
	}
	dir := t.TempDir()
	sh(t, dir, `git clone -q "file://$1" offtrail; cd offtrail; make demo; GOBIN="$2/bin" go install ./cmd/offtrail`, root, dir)
	runREADME(t, filepath.Join(dir, "bin", "offtrail"), filepath.Join(dir, "offtrail"))
}

// TestNothingLinksWhatItDoesNotNeed keeps the CDK out of every binary, SQLite out of the functions, and AWS's clients out of the engine.
func TestNothingLinksWhatItDoesNotNeed(t *testing.T) {
	for packages, banned := range map[string][]string{
		"./cmd/...":         {"aws-cdk-go"},
		"./functions/...":   {"aws-cdk-go", "sqlite", "parquet"},
		"./internal/engine": {"aws-sdk-go-v2/service"},
	} {
		imports := sh(t, testenv.Root(t), `go list -deps "$1"`, packages)
		for _, name := range banned {
			if strings.Contains(imports, name) {
				t.Errorf("%s imports %s", packages, name)
			}
		}
	}
	// The library that has the shapes of secrets links net/http, but no package of ours may use it there.
	const ofOurs = `go list -deps -f '{{if and .Module .Module.Main}}{{.Imports}}{{end}}' ./internal/engine`
	if imports := sh(t, testenv.Root(t), ofOurs); strings.Contains(imports, "net/http") {
		t.Error("the engine imports net/http")
	}
}

// runREADME runs the README's first commands with an installed CLI, outside the folder that has its samples.
// The Makefile's demo is among them, and this is already the tests' run.
func runREADME(t *testing.T, cli, folder string) {
	t.Helper()
	makefile, err := os.ReadFile(filepath.Join(testenv.Root(t), "Makefile"))
	if err != nil {
		t.Fatal(err)
	}
	demo := regexp.MustCompile(`(?m)^\tbin/(offtrail .*\n)`).FindAllStringSubmatch(string(makefile), -1)
	script := `PATH=$(dirname "$1"):$PATH; cp -R "$2/events" .` + "\n"
	for _, line := range demo {
		script += line[1]
	}
	for line := range strings.Lines(manualtest.README(t).Blocks("sh")[0]) {
		if strings.HasPrefix(line, "offtrail ") {
			script += line
		}
	}
	out := sh(t, t.TempDir(), script, cli, folder)
	for _, want := range []string{"3 pipeline", "To put it back", "role/legacy-reports", "Wrote a report"} {
		if !strings.Contains(out, want) {
			t.Errorf("the README's commands do not print %q:\n%s", want, out)
		}
	}
}
