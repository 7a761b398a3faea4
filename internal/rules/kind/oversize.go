package kind

import (
	"iter"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
)

// Whoever makes a call chooses its size. So what is too large to be read weighs as much as it could.

// Limits that keep a change inside one DynamoDB item. Drift follows every field all the same.
const (
	maxDiff      = 200
	maxSetBytes  = 40 << 10
	maxFieldName = 300
)

// Cut stands in a stored record wherever a part was too large to keep.
const Cut = "TOO_LARGE_TO_KEEP:"

// IsOmitted reports whether CloudTrail or the ledger left a whole value out.
func IsOmitted(v laxjson.Value) bool { return v.Key("omitted").Exists() && v.Key("reason").Exists() }

// IsCut reports whether any part of a value was left out.
func IsCut(v laxjson.Value) bool { return IsOmitted(v) || strings.Contains(v.Raw(), Cut) }

// FieldName shortens a long name in its middle. An ARN ends in its resource's name, and two fields must not become one.
func FieldName(name string) string {
	if len(name) <= maxFieldName {
		return name
	}
	const head, tail = 120, 140
	return text.Clip(name, head) + change.Fingerprint(name) + "…" + strings.ToValidUTF8(name[len(name)-tail:], "")
}

// OutOfReach is a related resource that the ledger had no room to look up. Any of its fields may hold anything.
type OutOfReach struct{}

// Get implements [Before].
func (OutOfReach) Get(string) change.Value { return change.Digest("") }

// All implements [Before].
func (OutOfReach) All() iter.Seq2[string, change.Value] { return Fields{}.All() }

// unlogged applies to every call.
var unlogged = Check{When: "its parameters were too large to be logged", Severity: change.High, Techniques: BlindsLogs, Test: func(c *Call) string {
	return text.When(c.Kube == nil && IsCut(c.Params), "its parameters were too large to be logged")
}}

// raiseWorst records that some checks had nothing to read, and reports whether any could have applied.
func (c *Call) raiseWorst(words string, checks []FieldCheck) bool {
	checks = slices.DeleteFunc(slices.Clone(checks), func(check FieldCheck) bool { return check.OfWrite || check.Severity < change.High })
	for _, check := range checks {
		techniques := check.Techniques
		if c.Life == Creates && change.Techniques(techniques).Impair() {
			techniques = nil // A new defence weakens nothing.
		}
		c.raise(words, check.Severity, techniques)
	}
	return len(checks) > 0
}

// Outgrown is for a field whose checks look for what it has lost. It claims no technique, since a pipeline may well keep a large one.
var Outgrown = FieldCheck{When: "what it replaces was too large to be compared", Severity: change.High, Test: func(_ *Call, d change.Delta) string {
	return text.When(d.Before.IsDigest(), "it may be weaker, since what it replaces was too large to be compared")
}}

// gravestDiff returns a diff within its limit, keeping first the fields that raised a remark.
func gravestDiff(diff []change.Delta, weights map[string]change.Severity) []change.Delta {
	slices.SortStableFunc(diff, func(a, b change.Delta) int { return int(weights[b.Field] - weights[a.Field]) })
	return diff[:maxDiff]
}
