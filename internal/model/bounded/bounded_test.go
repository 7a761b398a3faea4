package bounded

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestALimitIsExact(t *testing.T) {
	const limit MiB = 1
	path := filepath.Join(t.TempDir(), "file")
	for size, refused := range map[int64]bool{1 << 20: false, 1<<20 + 1: true} {
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		if content, err := limit.ReadFile(path); (err != nil) != refused || !refused && int64(len(content)) != size {
			t.Errorf("%d bytes: read %d, %v", size, len(content), err)
		}
	}
	if _, err := limit.ReadAll("the pipe", endless{}); err == nil || !strings.HasPrefix(err.Error(), "the pipe is over the limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestYAMLToJSON(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"b: [1, true, ~, '1']\n80: x":                   `{"80":"x","b":[1,true,null,"1"]}`,
		"- &a {x: 1, y: 1}\n- {y: 2, <<: [*a, {x: 3}]}": `[{"x":1,"y":1},{"x":1,"y":2}]`,
		"a: 1\n---\nb: 2":                               `{"a":1} {"b":2}`,
		"a: 1\na: 2":                                    "line 2: this key comes twice",
		"a: &a [*a]":                                    "line 1: ",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "line 1: this is nested deeper than 200",
		laughs: "aliases repeat this too often",
		"a: &a " + strings.Repeat("x", 9000) + "\nb: [" + strings.Repeat("*a,", 9000) + "]": "aliases repeat this too often",
	} {
		documents, err := YAMLToJSON(text)
		if got := strings.Join(documents, " "); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %.80s, %v", text, got, err)
		}
	}
}
