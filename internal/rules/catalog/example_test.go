package catalog

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	tt "offtrail/internal/testkit/trailtest"
)

// It builds offtrail with the page's one file and one line laid over the source, and uses the result.
func TestTheExampleInTheDocsWorks(t *testing.T) {
	dir := t.TempDir()
	must := func(value string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatalf("%v\n%s", err, value)
		}
		return value
	}
	read := func(path string) string {
		data, err := os.ReadFile(path)
		return must(string(data), err)
	}
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		return must(path, os.WriteFile(path, []byte(content), 0o600))
	}
	run := func(name string, args ...string) string {
		out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
		return must(string(out), err)
	}

	page := read("../../../docs/kinds.md")
	_, source, _ := strings.Cut(page, "```go\n")
	source, _, _ = strings.Cut(source, "```")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {
		"around/ecr_repository.go": write("ecr_repository.go", source),
		"around/around.go":         write("around.go", strings.Replace(read("around/around.go"), "[]*kind.Kind{\n", "[]*kind.Kind{\nrepository,\n", 1)),
	}})
	offtrail, ledger := filepath.Join(dir, "offtrail"), "--ledger="+filepath.Join(dir, "ledger.db")
	run("go", "build", "-overlay", write("overlay.json", must(string(overlay), err)), "-o", offtrail, "offtrail/cmd/offtrail")

	dana := tt.User("dana")
	run(offtrail, "ingest", ledger, write("trail.json",
		dana.Calls("made", 0, "ecr:CreateRepository", `{"repositoryName":"web","imageTagMutability":"IMMUTABLE"}`).JSON()+"\n"+
			dana.Calls("loosened", 60, "ecr:PutImageTagMutability", `{"repositoryName":"web","imageTagMutability":"MUTABLE"}`).JSON()))
	state := write("state.json", `{"version":4,"resources":[{"mode":"managed","type":"aws_ecr_repository","name":"web","instances":[{"attributes":{"name":"web"}}]}]}`)
	shown := run(offtrail, "show", "loosened", ledger, "--state", state)
	for _, want := range []string{
		"Updated repository web: imageTagMutability IMMUTABLE → MUTABLE",
		"aws ecr put-image-tag-mutability --repository-name web --image-tag-mutability IMMUTABLE --region eu-west-1",
		"aws_ecr_repository",
	} {
		if !strings.Contains(shown, want) || !strings.Contains(page, want) {
			t.Errorf("both the page and the output must have %q; the output is:\n%s", want, shown)
		}
	}
}
