package release_test

import (
	"encoding/csv"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"offtrail/internal/testkit/testenv"
)

func TestFlagsOnlyGrow(t *testing.T) {
	for _, r := range []recording{format1, format2} {
		u := newUser(t, r, nowhere(t))
		for command, was := range r.transcript(t, "help.txtar") {
			if len(flags(was)) == 0 {
				t.Errorf("%s: found no flags in the help of %s", command, r)
			}
			if gone := lostFlags(was, u.run(t, command)); len(gone) > 0 {
				t.Errorf("%s has lost %q since %s", command, gone, r)
			}
		}
	}
}

func TestFieldsAndColumnsOnlyGrow(t *testing.T) {
	endpoint := *testenv.Moto(t).BaseEndpoint
	for _, r := range []recording{format1, format2} {
		u := newUser(t, r, endpoint)
		for command, was := range r.transcript(t, "outputs.txtar") {
			if was == "" {
				t.Errorf("%s: %s printed nothing to compare", command, r)
			}
			lost := lostFields
			if strings.HasSuffix(command, "csv") {
				lost = lostColumns
			}
			if gone := lost(was, u.run(t, command)); len(gone) > 0 {
				t.Errorf("%s has lost %q since %s", command, gone, r)
			}
		}
	}
}

func TestComparisonsSeeEachBreak(t *testing.T) {
	const help = "  -o, --output format   one of table, csv (default table)\n      --all   also closed\n"
	const row = `{"id":"a","session":{"name":"s"},"diff":[{"field":"f","after":1}]}`
	edit := func(s, from, to string) string { return strings.Replace(s, from, to, 1) }
	for _, c := range []struct {
		name     string
		lost     func(was, now string) []string
		was, now string
		want     string
	}{
		{"a new flag and choice", lostFlags, help, edit(help, "csv", "ocsf, csv") + "      --new   is new\n", ""},
		{"a renamed flag", lostFlags, help, edit(help, "--all", "--every"), "--all"},
		{"a shorthand", lostFlags, help, edit(help, "-o,", "   "), "-o for --output"},
		{"a switch that takes a value", lostFlags, help, edit(help, "--all", "--all kind"), "--all"},
		{"a choice", lostFlags, help, edit(help, ", csv", ""), "--output csv"},
		{"a default choice", lostFlags, help, edit(help, "default table", "default csv"), "--output table by default"},

		{"a new field", lostFields, row, edit(row, `"id"`, `"new":1,"id"`), ""},
		{"another value in a diff", lostFields, row, edit(row, `1`, `{"a":true}`), ""},
		{"a field's type", lostFields, row, edit(row, `"a"`, `1`), ".id: String"},
		{"a nested field", lostFields, row, edit(row, `"name"`, `"arn"`), ".session.name: String"},
		{"a field in a list", lostFields, row, edit(row, `"after"`, `"now"`), ".diff[].after"},
		{"a field of a later row", lostFields, row + "\n" + `{"muted":true}`, row, ".muted: Boolean"},

		{"a column at the end", lostColumns, "a,b\n1,2\n", "a,b,c\n1,2,3\n", ""},
		{"a column in the middle", lostColumns, "a,b\n", "a,c,b\n", "b"},
		{"a column", lostColumns, "a,b\n", "a\n", "b"},
		{"the columns' order", lostColumns, "a,b\n", "b,a\n", "a; b"},
	} {
		if got := strings.Join(c.lost(c.was, c.now), "; "); got != c.want {
			t.Errorf("%s: lost %q, want %q", c.name, got, c.want)
		}
	}
}

var (
	flagLine = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  +(.*)$`)
	choices  = regexp.MustCompile(`^one of ([\w, -]+?)(?: \(default (\S+)\))?$`)
)

// flags lists the ways in which a command's help says that it can be called.
func flags(help string) map[string]bool {
	ways := map[string]bool{}
	for _, line := range flagLine.FindAllStringSubmatch(help, -1) {
		short, name, value, usage := line[1], line[2], line[3], line[4]
		if value == "" {
			ways[name] = true
		} else {
			ways[name+" VALUE"] = true
		}
		if short != "" {
			ways[short+" for "+name] = true
		}
		if match := choices.FindStringSubmatch(usage); match != nil {
			for choice := range strings.SplitSeq(match[1], ", ") {
				ways[name+" "+choice] = true
			}
			ways[name+" "+match[2]+" by default"] = true
		}
	}
	return ways
}

// resourceValues hold a resource's own values, whose shape is not offtrail's to promise.
var resourceValues = []string{".diff[].before", ".diff[].after", ".fields[].was", ".fields[].now"}

// fields lists the paths in a run of JSON values, each with its type.
func fields(text string) map[string]bool {
	paths := map[string]bool{}
	var walk func(path string, v gjson.Result)
	walk = func(path string, v gjson.Result) {
		switch {
		case slices.ContainsFunc(resourceValues, func(end string) bool { return strings.HasSuffix(path, end) }):
			paths[path] = true
		case v.IsArray():
			for _, item := range v.Array() {
				walk(path+"[]", item)
			}
		case v.IsObject():
			for name, member := range v.Map() {
				walk(path+"."+name, member)
			}
		case v.IsBool():
			paths[path+": Boolean"] = true
		default:
			paths[path+": "+v.Type.String()] = true
		}
	}
	for _, document := range documents(text) {
		walk("", document)
	}
	return paths
}

func lostFlags(was, now string) []string  { return missing(flags(was), flags(now)) }
func lostFields(was, now string) []string { return missing(fields(was), fields(now)) }

func missing(was, now map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(was)), func(name string) bool { return now[name] })
}

// lostColumns lists the columns that are not where they were.
func lostColumns(was, now string) (lost []string) {
	header := func(text string) []string {
		names, _ := csv.NewReader(strings.NewReader(text)).Read() // What cannot be read has no columns.
		return names
	}
	today := header(now)
	for i, name := range header(was) {
		if i >= len(today) || today[i] != name {
			lost = append(lost, name)
		}
	}
	return lost
}
