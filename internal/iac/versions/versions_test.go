package versions

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"offtrail/internal/model/config"
	"offtrail/internal/testkit/testenv"
)

func TestSources(t *testing.T) {
	for source, want := range map[string]bool{
		"git::https://example.com/a.git":                     false,
		"git::https://example.com/a-1.2.git?ref=main":        false,
		"git::https://example.com/a.git?ref=release-1.2.x":   false,
		"git@example.com:a/b.git//c?depth=1&ref=v1.2.0":      true,
		"github.com/a/b?ref=51d462976d84fdea54b47d80dcabbf6": true,
		"https://10.1.2.3/vpc.zip":                           false,
		"s3::https://example.com/vpc-1.2.0.zip":              true,
	} {
		if _, _, got := splitSource(source); got != want {
			t.Errorf("%s: pinned = %v", source, got)
		}
	}
}

func TestFindings(t *testing.T) {
	const lock = "-- .terraform.lock.hcl --\nprovider \"registry.opentofu.org/hashicorp/aws\" {\n version = \"6.1.0\"\n}\n"
	const core = "-- a.tf --\nterraform { required_version = \"1.13.3\" }\n"
	aws := func(name, constraint string) string {
		return fmt.Sprintf("-- %s --\nterraform {\n required_providers {\n aws = { version = %q, configuration_aliases = [aws.b] }\n}\n}\n", name, constraint)
	}
	for name, c := range map[string]struct{ files, want string }{
		"clean":           {core + lock + aws("b.tf", "~> 6"), ""},
		"stale":           {core + lock + aws("b.tf", "~> 5"), "stale-lock .terraform.lock.hcl:2;"},
		"override":        {core + lock + aws("z.tf", "~> 5") + aws("b_override.tf", "6.1.0"), ""},
		"tofu":            {core + lock + aws("b.tf", "~> 5") + aws("b.tofu", ">= 6"), "floating b.tofu:3;"},
		"built in":        {core + `resource "terraform_data" "a" {}`, ""},
		"implied":         {core + lock + "-- b.tf --\nresource \"random_id\" \"a\" {}", "floating b.tf:1;stale-lock b.tf:1;"},
		"shared module":   {core + `module "m" { source = "./m" }` + "\n" + lock + aws("b.tf", "~> 6.0") + aws("m/a.tf", ">= 4") + aws("modules/x/a.tf", ">= 4"), ""},
		"cycle":           {core + `module "m" { source = "./" }` + "\n" + lock, ""},
		"computed source": {core + lock + "-- b.tf --\nmodule \"m\" { source = var.a }", "floating b.tf:1;"},
		"maybe a branch":  {core + lock + "-- b.tf --\nmodule \"m\" { source = \"github.com/a/b?ref=release-1.2\" }", "floating b.tf:1;"},
		"a short tag":     {core + lock + "-- b.tf --\nmodule \"m\" { source = \"github.com/a/b?ref=v1.2\" }", ""},
		"ranges that fit": {core + "-- b/a.tf --\nterraform { required_version = \"> 1.13.2, < 2\" }", ""},
		"ranges apart":    {core + "-- b/a.tf --\nterraform { required_version = \"~> 1.12.0\" }", "folders-disagree b/a.tf:1;"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			files, err := txtar.FS(txtar.Parse([]byte(c.files)))
			if err != nil || os.CopyFS(".", files) != nil {
				t.Fatal("writing the files: ", err)
			}
			roots, err := Read([]string{"."})
			var got strings.Builder
			for _, f := range Check(roots, nil, config.Default(), nil) {
				fmt.Fprintf(&got, "%s %s;", f.Rule, f.Place)
			}
			if err != nil || len(roots) == 0 || got.String() != c.want {
				t.Errorf("%d roots, %v: got %q, want %q", len(roots), err, &got, c.want)
			}
		})
	}
}

func TestCorpus(t *testing.T) {
	corpus := filepath.Join(testenv.Root(t), "..", "shared", "corpus", "terraform")
	if _, err := os.Stat(corpus); err != nil {
		t.Skip("there is no corpus")
	}
	read := 0
	err := filepath.WalkDir(corpus, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != lockName && entry.Name() != "modules.json" {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		read++
		if entry.Name() == lockName {
			roots, err := Read([]string{filepath.Dir(path)})
			if len(roots) == 0 || !strings.Contains(string(content), `= "`+roots[0].locked[awsProvider].value+`"`) {
				t.Errorf("%s: no AWS provider was read", path)
			}
			return err
		}
		dir := t.TempDir()
		if err := os.CopyFS(filepath.Join(dir, ".terraform", "modules"), fstest.MapFS{entry.Name(): {Data: content}}); err != nil {
			return err
		}
		installed, err := readInstalled(dir)
		if want := strings.Count(string(content), `"Key"`) - 1; len(installed) != want {
			t.Errorf("%s: %d modules, want %d", path, len(installed), want)
		}
		return err
	})
	if err != nil || read == 0 {
		t.Errorf("read %d files: %v", read, err)
	}
}

func TestCodeThatWouldExhaustTheStackIsRefused(t *testing.T) {
	many := func(s string) string { return strings.Repeat(s, maxOperators+1) }
	doubling := map[string]string{}
	for i := range 16 {
		doubling[strings.Repeat("m/", i)+"a.tf"] = "module \"a\" { source = \"./m\" }\nmodule \"b\" { source = \"./m\" }\n"
	}
	doubling[strings.Repeat("m/", 16)+"a.tf"] = ""
	const deep = ":2: this is nested deeper than 200"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"lists":           {map[string]string{"a.tf": "\na = " + many("[")}, deep},
		"wrong closers":   {map[string]string{"a.tf": "\na = " + strings.Repeat("[)", 300)}, deep},
		"blocks":          {map[string]string{"a.tf": "\n" + many("a {")}, deep},
		"templates":       {map[string]string{"a.tf": "\na = " + many(`"${`)}, deep},
		"directives":      {map[string]string{"a.tf": "\na = \"" + many("%{if a}")}, deep},
		"negations":       {map[string]string{"a.tf": "\na = " + many("!") + "b"}, deep},
		"conditions":      {map[string]string{"a.tf": "\na = " + many("a ? b : ") + "c"}, deep},
		"indexes":         {map[string]string{"a.tf": "\na = b" + many("[c]")}, deep},
		"JSON":            {map[string]string{"a.tf.json": "\n" + many("[")}, deep},
		"a JSON template": {map[string]string{"a.tf.json": "\n" + `{"terraform":{"required_version":"${` + many("(") + `"}}`}, deep},
		"a lock file":     {map[string]string{lockName: "\na = " + many("[")}, deep},
		"large":           {map[string]string{"a.tf": strings.Repeat(" ", 16<<20+1)}, "over the limit of 16 MiB"},
		"doubling calls":  {doubling, "over 10000 calls"},
		"a long list":     {map[string]string{"a.tf": "a = [" + many("b.c + 1,") + "]\nlocals {\n" + strings.Repeat("x {\na = b.c[0]\n}\n", maxOperators) + "}"}, ""},
	} {
		dir, files := t.TempDir(), fstest.MapFS{}
		for path, content := range c.files {
			files[path] = &fstest.MapFile{Data: []byte(content)}
		}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		if _, err := Read([]string{dir}); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
}
