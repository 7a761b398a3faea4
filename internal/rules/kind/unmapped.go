package kind

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
)

// Harmless matches the parameters that set nothing in any call, as [Kind.Harmless] does for one kind.
var Harmless = []string{"*clientrequesttoken", "*clienttoken", "*dryrun", "*xmlns", "host"}

// maxProbed bounds the work on one call. Past it, only whole parameters are tried.
const maxProbed = 120

// Unmapped names what a call may have set that no field shows. It goes by trial, so that no list can fall
// behind the descriptors: a parameter is unmapped if the call reads the same without it, and with another value in it.
func (r *Reading) Unmapped() (names []string) {
	var params map[string]any
	if r.Kube != nil || r.Sight != nil || json.Unmarshal([]byte(r.Record.Params.Raw()), &params) != nil {
		return nil
	}
	read := func() change.Value {
		asked := *r.Record
		asked.Params, asked.Response = change.ValueOf(params).JSON(), laxjson.Value{} // An answer would hide what the request is read for.
		reading := r.Rule.Read(&asked)
		return change.ValueOf([]any{reading.Resource, reading.Sets, reading.Others, reading.Marks, reading.Uses})
	}
	all := leavesOf("", params, true)
	if len(all) > maxProbed {
		all = leavesOf("", params, false)
	}
	asGiven := read()
	for i, l := range all {
		if name := strings.ToLower(l.name); glob.Any(Harmless, name) || glob.Any(r.Rule.Harmless, name) || slices.Contains(names, l.name) {
			continue
		}
		matters := func(other any) bool {
			l.set(other)
			return read() != asGiven
		}
		if i >= maxProbed || !matters(nil) && !matters(anotherThan(l.value)) {
			names = append(names, l.name)
		}
		l.set(l.value)
	}
	if r.Rule.Resets != nil {
		names = append(names, r.Rule.Resets(r.Record)...)
	}
	return names
}

// leaf is one value among a call's parameters.
type leaf struct {
	name  string
	value any
	set   func(any)
}

// leavesOf leaves out what is null, and what is empty inside something else.
func leavesOf(within string, members map[string]any, deep bool) (all []leaf) {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		l := leaf{within + text.When(within != "", ".") + key, members[key], func(v any) { members[key] = v }}
		if list, isList := l.value.([]any); l.value != nil && (!isList || len(list) > 0 || within == "") {
			all = append(all, l.parts(deep)...)
		}
	}
	return all
}

func (l leaf) parts(deep bool) (all []leaf) {
	switch v := l.value.(type) {
	case map[string]any:
		if _, isPolicy := v["Statement"]; len(v) == 0 || deep && !isPolicy {
			return leavesOf(l.name, v, deep)
		}
	case []any:
		for i := 0; i < len(v) && deep; i++ {
			all = append(all, leaf{l.name, v[i], func(item any) { v[i] = item }}.parts(deep)...)
		}
		if len(v) > 0 && deep {
			return all
		}
	}
	return []leaf{l}
}

func anotherThan(value any) any {
	switch v := value.(type) {
	case bool:
		return !v
	case float64:
		return v + 1
	case string:
		if strings.EqualFold(v, "false") {
			return true
		}
		return v + "1"
	}
	return nil
}
