package kind

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/redact"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/policy"
)

// Form is the normal form of a field's value. A difference in spelling alone must never look like drift.
type Form struct {
	// API reads a value as AWS or Kubernetes writes it, in a request or a response.
	API func(laxjson.Value) change.Value
	// Terraform reads the same value as a provider writes it.
	Terraform func(laxjson.Value) change.Value
}

var (
	// AsGiven is for a number, a switch, or a structure that is compared whole.
	AsGiven = Form{ValueOf, tfvalue.Canonical}
	// AsText is for a string, which is empty when Terraform has none.
	AsText = Form{ValueOf, TextOf}
	// AsOptional is for a string that a call removes, rather than empties.
	AsOptional = Form{ValueOf, UnlessEmpty(tfvalue.Canonical)}
	// AsSet is for a list of strings whose order does not matter.
	AsSet = Form{ValueOf, change.SetOfItems}
	// AsPresence is for something that is there or not, such as an attachment.
	AsPresence = Form{ValueOf, func(laxjson.Value) change.Value { return change.True }}
	// AsPolicy is for an IAM policy document.
	AsPolicy = Form{DocumentIn, UnlessEmpty(DocumentIn)}
	// AsDigest tells whether a long text changed, and not how.
	AsDigest = Form{DigestOf, func(v laxjson.Value) change.Value { return change.Digest(v.String()) }}
	// AsBlock is for a structure that Terraform writes as a block, in snake case.
	AsBlock = Form{structure, block}
	// AsBlocks is for a list of such structures.
	AsBlocks = Form{structure, blocks}
	// AsSettings is for an add-on's settings, in JSON or YAML.
	AsSettings = Form{settingsIn, settingsIn}
)

// ValueOf makes equal settings equal values: a list of strings is a set, and "true" is true.
func ValueOf(v laxjson.Value) change.Value {
	switch {
	case !v.Exists():
		return ""
	case v.True():
		return change.True
	case v.False():
		return change.False
	case v.IsArray() && len(v.Strings()) == len(v.Items()):
		return change.SetOf(v.Strings())
	}
	return change.Canonical(v.Raw())
}

// DocumentIn returns the value of a policy, whether it is written as text or as JSON.
func DocumentIn(v laxjson.Value) change.Value {
	if !v.Exists() {
		return ""
	}
	return policy.Value(cmp.Or(v.String(), v.Raw()))
}

// TextOf returns any scalar as a string.
func TextOf(v laxjson.Value) change.Value { return change.ValueOf(v.String()) }

// DigestOf stands for a text that is too large or too private to keep.
func DigestOf(v laxjson.Value) change.Value {
	if v.String() == "" {
		return ""
	}
	return change.Digest(resource.Unescape(v.String()))
}

// UnlessEmpty returns a reader for which an empty string means "not set".
func UnlessEmpty(read func(laxjson.Value) change.Value) func(laxjson.Value) change.Value {
	return func(v laxjson.Value) change.Value {
		if v.String() == "" {
			return change.Absent
		}
		return read(v)
	}
}

// settingsIn gives settings as the value that they spell, without secrets, or as a digest if they spell none.
func settingsIn(v laxjson.Value) change.Value {
	if !v.Exists() {
		return ""
	}
	kept := redact.Settings(cmp.Or(v.String(), text.When(v.IsObject(), v.Raw())))
	return cmp.Or(change.Canonical(cmp.Or(strings.TrimSpace(kept), "{}")), change.ValueOf(kept))
}

// structure makes the order of every list in a structure count for nothing, and so what is empty.
func structure(v laxjson.Value) change.Value {
	switch {
	case v.IsObject():
		return membersOf(v, func(key string, member laxjson.Value) (string, change.Value) { return key, structure(member) })
	case v.IsArray():
		return Each(structure)(v)
	}
	return ValueOf(v)
}

func membersOf(v laxjson.Value, read func(string, laxjson.Value) (string, change.Value)) change.Value {
	members := map[string]change.Value{}
	for key, member := range v.Members() {
		if key, value := read(key, member); !slices.Contains([]change.Value{"", "0", `""`, "[]", "{}"}, value) {
			members[key] = value
		}
	}
	return change.ValueOf(members)
}

// block is the form of a block whose attributes are the API's, in snake case. Terraform writes it as a list of one.
func block(v laxjson.Value) change.Value {
	return membersOf(FirstItem(v), func(key string, member laxjson.Value) (string, change.Value) {
		switch isBlock := member.IsArray() && FirstItem(member).IsObject(); {
		case isBlock && strings.HasSuffix(key, "s"):
			return Camel(key), blocks(member)
		case isBlock:
			return Camel(key), block(member)
		}
		return Camel(key), structure(member)
	})
}

// FirstItem returns that of a list, or nothing.
func FirstItem(v laxjson.Value) (first laxjson.Value) {
	if items := v.Items(); len(items) > 0 {
		first = items[0]
	}
	return first
}

func blocks(v laxjson.Value) change.Value { return Each(block)(v) }

var snake = regexp.MustCompile(`_[a-z]`)

// Camel turns Terraform's name_of_a_field into AWS's nameOfAField.
func Camel(s string) string {
	return snake.ReplaceAllStringFunc(s, func(m string) string { return strings.ToUpper(m[1:]) })
}

// Each is the value of a list whose order does not matter, given the value of an item.
func Each(item func(laxjson.Value) change.Value) func(laxjson.Value) change.Value {
	return func(list laxjson.Value) change.Value {
		values := []change.Value{}
		for _, v := range list.Items() {
			if v.Exists() {
				values = append(values, item(v))
			}
		}
		slices.Sort(values)
		return change.ValueOf(slices.Compact(values))
	}
}

// OrAbsent is the value of a member as it stands.
func OrAbsent(v laxjson.Value) change.Value { return cmp.Or(ValueOf(v), change.Absent) }
