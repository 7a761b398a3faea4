package kube

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

// The settings that say whether admission refuses a request, and the values with which they do, or let it through.
var (
	strictnessKeys = []string{"failurePolicy", "validationFailureAction", "failureAction", "action", "validationActions"}
	refusing       = []string{"fail", "enforce", "deny"}
	permitting     = []string{"ignore", "audit", "warn"}
)

// strictness counts, by the rule or webhook that they are in, the settings that have one of some values.
// Counting them all together would let one that is added make up for one that is taken away.
func strictness(v laxjson.Value, values []string) map[string]int {
	counts := map[string]int{}
	var walk func(v laxjson.Value, within, key string)
	walk = func(v laxjson.Value, within, key string) {
		switch {
		case v.IsArray():
			for _, item := range v.Items() {
				walk(item, within+"/"+item.Key("name").String(), key)
			}
		case v.IsObject():
			for name, member := range v.Members() {
				walk(member, within, name)
			}
		case slices.Contains(strictnessKeys, key) && slices.Contains(values, strings.ToLower(v.String())):
			counts[strings.TrimRight(within, "/")+" "+text.When(key == "failurePolicy", key)]++
		}
	}
	walk(v, "", "")
	return counts
}

var relaxed = kind.FieldCheck{When: "it refuses less than it did", Severity: change.High, Techniques: kind.DisablesTools, Test: func(c *kind.Call, d change.Delta) string {
	if d.Before.Known() && !d.Before.IsDigest() {
		return text.When(refusesLess(d), "it refuses less than it did")
	}
	// With the past unknown, only a patch shows that this write is what relaxed it.
	return text.When(c.Kube.Verb == "patch" && patchPermits(c.Kube.Request), "it is set to let requests through")
}}

// refusesLess reports whether fewer settings refuse, or one that did has come to let requests through.
func refusesLess(d change.Delta) bool {
	refused, refuses := strictness(d.Before.JSON(), refusing), strictness(d.After.JSON(), refusing)
	permitted, permits := strictness(d.Before.JSON(), permitting), strictness(d.After.JSON(), permitting)
	lost := 0
	for place, n := range refused {
		if refuses[place] < n && permits[place] > permitted[place] {
			return true
		}
		lost += n
	}
	for _, n := range refuses {
		lost -= n
	}
	return lost > 0
}

// patchPermits reports whether a patch of any type leaves a rule or webhook letting requests through.
func patchPermits(patch laxjson.Value) bool {
	if patch.IsArray() {
		return slices.ContainsFunc(patch.Items(), func(op laxjson.Value) bool {
			path := strings.TrimRight(op.Key("path").String(), "/-0123456789")
			member := map[string]change.Value{path[strings.LastIndexByte(path, '/')+1:]: cmp.Or(change.Canonical(op.Key("value").Raw()), change.Absent)}
			return op.Key("op").String() != "test" && patchPermits(change.ValueOf(member).JSON())
		})
	}
	refuses := strictness(patch, refusing)
	for place := range strictness(patch, permitting) {
		if refuses[place] == 0 {
			return true
		}
	}
	return false
}
