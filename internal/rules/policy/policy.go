// Package policy reads IAM policy documents as statements, so that two which
// differ only in layout, order or Sid are equal, and says what they allow. [Decide] is the one evaluator.
package policy

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
)

// Policy is a document's statements, sorted. As JSON it is a valid Statement list.
type Policy []Statement

// Statement is a statement in which every list is a sorted set.
type Statement struct {
	Effect       string
	Principal    map[string][]string            `json:",omitempty"`
	NotPrincipal map[string][]string            `json:",omitempty"`
	Action       []string                       `json:",omitempty"`
	NotAction    []string                       `json:",omitempty"`
	Resource     []string                       `json:",omitempty"`
	NotResource  []string                       `json:",omitempty"`
	Condition    map[string]map[string][]string `json:",omitempty"`
}

// maxDocument is more than IAM takes, white space included.
const maxDocument = 256 << 10

// Parse reads a document, plain or URL-encoded, or a list of statements.
func Parse(document string) (Policy, bool) {
	document = strings.TrimSpace(document)
	if strings.HasPrefix(document, "%") {
		document, _ = url.PathUnescape(document)
	}
	v := laxjson.Parse(document)
	if len(document) > maxDocument || !gjson.Valid(document) || !v.IsObject() && !v.IsArray() {
		return nil, false
	}
	if v.IsObject() {
		v = v.Key("Statement")
	}
	p := Policy{}
	for _, item := range v.Items() {
		p = append(p, statement(item))
	}
	if len(p) > 1 {
		slices.SortFunc(p, func(a, b Statement) int { return strings.Compare(a.key(), b.key()) })
		p = slices.CompactFunc(p, func(a, b Statement) bool { return a.key() == b.key() })
	}
	return p, true
}

// Of returns the policy in a field's value. It is empty if the value is unknown.
func Of(v change.Value) Policy {
	p, _ := Parse(string(v))
	return p
}

// Value returns a document as a field's value: its statements, or its text if it is not a policy.
func Value(document string) change.Value {
	if p, ok := Parse(document); ok {
		return change.ValueOf(p)
	}
	return change.ValueOf(document)
}

func (s Statement) key() string { return string(change.ValueOf(s)) }

func statement(v laxjson.Value) (s Statement) {
	for key, member := range v.Members() {
		switch strings.ToLower(key) {
		case "effect":
			s.Effect = member.String()
		case "principal":
			s.Principal = principals(member)
		case "notprincipal":
			s.NotPrincipal = principals(member)
		case "action":
			s.Action = set(member.Strings())
		case "notaction":
			s.NotAction = set(member.Strings())
		case "resource":
			s.Resource = set(member.Strings())
		case "notresource":
			s.NotResource = set(member.Strings())
		case "condition":
			s.Condition = map[string]map[string][]string{}
			for operator, tests := range member.Members() {
				s.Condition[operator] = sets(tests)
			}
		}
	}
	return s
}

func principals(v laxjson.Value) map[string][]string {
	if v.String() == "*" {
		return map[string][]string{"AWS": {"*"}}
	}
	return sets(v)
}

func sets(v laxjson.Value) map[string][]string {
	all := map[string][]string{}
	for key, values := range v.Members() {
		all[key] = set(values.Strings())
	}
	return all
}

func set(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}

// Renaming returns the policy with another ARN wherever it names a principal.
func (p Policy) Renaming(from, to string) Policy {
	p = slices.Clone(p)
	for i, s := range p {
		p[i].Principal = maps.Clone(s.Principal)
		if at := slices.IndexFunc(s.Principal[AWS], func(arn string) bool { return strings.EqualFold(arn, from) }); at >= 0 {
			p[i].Principal[AWS] = slices.Replace(slices.Clone(s.Principal[AWS]), at, at+1, to)
		}
	}
	return p
}

// Without returns the policy as IAM has it once a principal that it names has been deleted.
func (p Policy) Without(arn string) Policy { return p.Renaming(arn, "(deleted)") }
