// Package manualtest reads the manual, for the tests that run its examples.
package manualtest

import (
	"io/fs"
	"os"
	"regexp"
	"testing"

	"offtrail/internal/testkit/testenv"
)

// Page is one Markdown file. Its Name is its path from the repository's root.
type Page struct{ Name, Text string }

// Pages returns the README, the changelog and the docs.
func Pages(t testing.TB) []Page {
	t.Helper()
	names, err := fs.Glob(os.DirFS(testenv.Root(t)), "docs/*.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("finding the docs: %v", err)
	}
	pages := []Page{README(t), read(t, "CHANGELOG.md")}
	for _, name := range names {
		pages = append(pages, read(t, name))
	}
	return pages
}

// README returns that page.
func README(t testing.TB) Page { return read(t, "README.md") }

func read(t testing.TB, name string) Page {
	t.Helper()
	content, err := fs.ReadFile(os.DirFS(testenv.Root(t)), name)
	if err != nil {
		t.Fatal(err)
	}
	return Page{name, string(content)}
}

var fenced = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")

// Blocks returns the page's blocks of code in a language.
func (p Page) Blocks(language string) (blocks []string) {
	for _, found := range fenced.FindAllStringSubmatch(p.Text, -1) {
		if found[1] == language {
			blocks = append(blocks, found[2])
		}
	}
	return blocks
}
