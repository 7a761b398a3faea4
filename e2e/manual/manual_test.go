// Package manual_test holds the README and the docs to what offtrail does.
package manual_test

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"offtrail/internal/cli"
	"offtrail/internal/model/config"
	"offtrail/internal/testkit/manualtest"
	"offtrail/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"offtrail": func() { os.Exit(cli.Main()) }})
}

func eachPage(t *testing.T, check func(t *testing.T, page manualtest.Page)) {
	for _, page := range manualtest.Pages(t) {
		t.Run(page.Name, func(t *testing.T) { check(t, page) })
	}
}

// TestWalkThroughs runs the console blocks. Each line shown under a command must be part of what it prints.
func TestWalkThroughs(t *testing.T) {
	eachPage(t, func(t *testing.T, page manualtest.Page) {
		dir := t.TempDir()
		if err := os.CopyFS(filepath.Join(dir, "events"), os.DirFS(filepath.Join(testenv.Root(t), "events"))); err != nil {
			t.Fatal(err)
		}
		var command, output string
		for line := range strings.Lines(strings.Join(page.Blocks("console"), "")) {
			line = strings.TrimSpace(line)
			typed, isCommand := strings.CutPrefix(line, "$ ")
			if !isCommand {
				if !strings.Contains(output, line) {
					t.Errorf("%s does not print %q:\n%s", command, line, output)
				}
				continue
			}
			cmd := exec.CommandContext(t.Context(), "sh", "-c", typed)
			cmd.Dir, cmd.Env = dir, append(testenv.AWSEnv("http://127.0.0.1:1"), "PATH="+os.Getenv("PATH"), "USER=sam")
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%s: %v\n%s", typed, err, out)
			}
			command, output = typed, string(out)
		}
	})
}

func TestEveryYAMLBlockIsAConfig(t *testing.T) {
	eachPage(t, func(t *testing.T, page manualtest.Page) {
		for _, block := range page.Blocks("yaml") {
			if _, err := config.Parse([]byte(block)); err != nil {
				t.Errorf("%v\n%s", err, block)
			}
		}
	})
}

func TestEveryLinkHolds(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	pages := manualtest.Pages(t)
	eachPage(t, func(t *testing.T, page manualtest.Page) {
		for _, found := range link.FindAllStringSubmatch(page.Text, -1) {
			target, anchor := page.Name, found[2]
			if found[1] != "" {
				target = path.Join(path.Dir(page.Name), found[1])
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(t), target)); err != nil {
				t.Error(err)
			}
			hasAnchor := func(p manualtest.Page) bool { return p.Name == target && slices.Contains(anchors(p), anchor) }
			if anchor != "" && !slices.ContainsFunc(pages, hasAnchor) {
				t.Errorf("%s has no heading #%s", target, anchor)
			}
		}
	})
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	readme := manualtest.README(t)
	for _, page := range manualtest.Pages(t) {
		if page.Name != readme.Name && !strings.Contains(readme.Text, "("+page.Name+")") {
			t.Errorf("it has no link to %s", page.Name)
		}
	}
}

var heading, punctuation = regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)

// anchors returns the names that GitHub gives a page's headings.
func anchors(page manualtest.Page) (names []string) {
	for _, found := range heading.FindAllStringSubmatch(page.Text, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(found[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}
