package terraform

import (
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/kind"
)

// field maps an attribute to a field of the ledger, or to a group of them.
type field struct {
	// name is the ledger's. It may end in {attribute}, or in * if there are members.
	name, attr string
	form       func(laxjson.Value) change.Value
	members    func(laxjson.Value) map[string]change.Value
	// missing is the value of a member that is not there.
	missing change.Value
	// mirror marks an attribute that only copies the live value unless the code sets it.
	mirror bool
	// ignored marks one that is commonly under ignore_changes, which a plan does not record.
	ignored bool
}

func fieldOf(f kind.Field) field {
	a, name := f.Terraform, f.Name
	if a.Member != "" {
		name = strings.TrimSuffix(name, "*") + a.Member
	}
	return field{name: name, attr: a.Path, form: f.Form.Terraform, members: a.Members, missing: a.Missing, mirror: a.Mirror, ignored: a.OftenIgnored}
}

// inCode returns the attribute that sets the field. One that is read from a whole object has its group's name.
func (f *field) inCode() string {
	if f.attr == tfvalue.Whole {
		return strings.TrimSuffix(f.name, ".*")
	}
	return f.attr
}

func (f *field) expanded(attrs laxjson.Value) string {
	return tfvalue.Expand(f.name, func(path string) string { return tfvalue.At(attrs, path).String() })
}

// read reports false if the field is not the one that is named.
func (f *field) read(attrs laxjson.Value, name string) (change.Value, bool) {
	v := tfvalue.At(attrs, f.attr)
	if f.members == nil {
		if f.expanded(attrs) != name {
			return "", false
		}
		if tfvalue.IsWithheld(v) {
			return "", true
		}
		return f.form(v), true
	}
	member, ok := strings.CutPrefix(name, strings.TrimSuffix(f.name, "*"))
	if !ok {
		return "", false
	}
	value, ok := f.members(v)[member]
	switch {
	case !ok && tfvalue.IsWithheld(v) && !v.IsObject(), strings.Contains(string(value), tfvalue.Withheld):
		return "", true
	case !ok:
		// Without a value for what is missing, the list speaks only for its members.
		return f.missing, f.missing.Known()
	}
	return value, true
}

// names lists the fields to which attributes give a value.
func (f *field) names(attrs laxjson.Value) (names []string) {
	if f.members == nil {
		names = []string{f.expanded(attrs)}
	} else {
		for _, member := range slices.Sorted(maps.Keys(f.members(tfvalue.At(attrs, f.attr)))) {
			names = append(names, strings.TrimSuffix(f.name, "*")+member)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || strings.Contains(name, tfvalue.Withheld) })
}

// member returns the rest of a field's name, if the field is one of these.
func (f *field) member(name string) (string, bool) {
	if i := strings.IndexAny(f.name, "{*"); i >= 0 {
		return strings.CutPrefix(name, f.name[:i])
	}
	return "", name == f.name
}
