package kind

import (
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/cloudtrail"
)

// Field is a field of a resource, or a group of fields such as its tags.
//
// It is declared once, and calls take that value. Its methods return altered
// copies, so a call that spells the field differently says only how: see [Field.at].
type Field struct {
	// Name is the field's name in a diff. In a group it ends in ".*".
	Name string
	// Form makes equal settings equal values, wherever they were read.
	Form Form
	// Checks judge each value that differs from the one before. The first that applies decides.
	Checks []FieldCheck

	// Read finds it in a call.
	Read func(*cloudtrail.Record) []Setting
	// Object finds it in a Kubernetes object.
	Object ObjectPath
	// Terraform finds it in a state or a plan.
	Terraform Attribute

	// Restore puts an earlier value back.
	Restore Restore
	// Found says what to make of the value that a scan finds.
	Found Found

	// Gives is the value that a call always gives it, if there is one.
	Gives change.Value
}

// FieldOf declares a field. Calls give it in the parameter of the same name.
func FieldOf(name string, form Form) Field { return Field{Name: name, Form: form}.At(name) }

// GroupOf declares a group of fields. Each call says where it gives the members.
func GroupOf(name string, form Form) Field { return Field{Name: name + ".*", Form: form} }

// Param declares a field whose value needs no form of its own.
func Param(name string) Field { return FieldOf(name, AsGiven) }

// Params is param for several.
func Params(names ...string) []Field {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i] = Param(name)
	}
	return fields
}

// Member reports whether a name in a diff is this field's. For a group it also returns the member that is named.
func (f Field) Member(name string) (string, bool) {
	if prefix, isGroup := strings.CutSuffix(f.Name, "*"); isGroup {
		return strings.CutPrefix(name, prefix)
	}
	return "", name == f.Name
}

// Of returns the name in a diff of one member of a group.
func (f Field) Of(member string) string { return strings.TrimSuffix(f.Name, "*") + member }

func (f Field) isGroup() bool { return strings.HasSuffix(f.Name, "*") }

func (f Field) sameAs(other Field) bool { return f.Name == other.Name }

// Checked returns the field with checks on its values.
func (f Field) Checked(checks ...FieldCheck) Field {
	f.Checks = checks
	return f
}

// ReadBy returns the field as a function finds it in a call.
func (f Field) ReadBy(read func(*cloudtrail.Record) []Setting) Field {
	f.Read = read
	return f
}

// Computed returns the field as a call sets it, unless the value is unknown.
func (f Field) Computed(value func(*cloudtrail.Record) change.Value) Field {
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		if v := value(r); v.Known() {
			return []Setting{{Field: f.Name, Value: v}}
		}
		return nil
	})
}

// At returns the field as a call gives it in the first of these parameters that is present.
func (f Field) At(paths ...string) Field { return f.Computed(f.ValueAt(paths...)) }

// ValueAt returns a reader of the field from the first of some parameters that a call has.
func (f Field) ValueAt(paths ...string) func(*cloudtrail.Record) change.Value {
	return func(r *cloudtrail.Record) change.Value { return f.Form.API(r.Params.First(paths...)) }
}

// Is returns the field as a call sets it that always gives one value.
func (f Field) Is(value change.Value) Field {
	f.Gives = value
	return f.Computed(always(value))
}

// MemberIs returns a group as a call sets it that always gives one value to the member that the parameter at path names.
func (f Field) MemberIs(path string, value change.Value) Field {
	f.Gives = value
	return f.MemberAt(path, always(value))
}

// Implied returns the field as a call sets it by saying nothing of it.
func (f Field) Implied(value change.Value) Field {
	return f.ReadBy(func(*cloudtrail.Record) []Setting { return []Setting{{Field: f.Name, Value: value, Implied: true}} })
}

// Unremarkable returns the field as a call gives it whose diff need not say so.
func (f Field) Unremarkable() Field {
	given := f.Read
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		settings := given(r)
		for i := range settings {
			settings[i].Implied = true
		}
		return settings
	})
}

// ElseReset returns the field as a call sets it that, where it says nothing of the field, gives it its default.
func (f Field) ElseReset(defaultValue change.Value) Field {
	given := f.Read
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		if settings := given(r); len(settings) > 0 || !LogsParameters(r) {
			return settings
		}
		return []Setting{{Field: f.Name, Value: defaultValue, Implied: true}}
	})
}

// LogsParameters reports whether a record has all its parameters, so that one which is missing was not given.
func LogsParameters(r *cloudtrail.Record) bool {
	return !r.LacksParams() && r.Params.Exists() && !IsCut(r.Params)
}

// ElseAnswered returns the field as a call sets it that, where it says nothing of the field, is told the value in its response.
func (f Field) ElseAnswered(answer func(response laxjson.Value) laxjson.Value) Field {
	given, answered := f.Read, f.Computed(func(r *cloudtrail.Record) change.Value { return f.Form.API(answer(r.Response)) }).Read
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		if settings := given(r); len(settings) > 0 {
			return settings
		}
		return answered(r)
	})
}

// Under returns a reader of the value at a path.
func Under(path string) func(laxjson.Value) laxjson.Value {
	return func(v laxjson.Value) laxjson.Value { return v.Get(path) }
}

func always(value change.Value) func(*cloudtrail.Record) change.Value {
	return func(*cloudtrail.Record) change.Value { return value }
}

// MemberAt returns a group as a call sets the one member that the parameter at path names.
func (f Field) MemberAt(path string, value func(*cloudtrail.Record) change.Value) Field {
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		if name := r.Param(path); name != "" {
			return []Setting{{Field: f.Of(name), Value: value(r)}}
		}
		return nil
	})
}

// Entries returns a group as a call sets a member for each key. The parameter at add is a map
// or a list of {key, value}; the one at remove is a list of keys.
func (f Field) Entries(add, remove string) Field {
	return f.ReadBy(func(r *cloudtrail.Record) (settings []Setting) {
		if added := r.Params.Get(add); added.IsArray() {
			for _, pair := range added.Items() {
				settings = append(settings, Setting{Field: f.Of(pair.Key("key").String()), Value: change.ValueOf(pair.Key("value").String())})
			}
		} else {
			for key, value := range added.Members() {
				settings = append(settings, Setting{Field: f.Of(key), Value: change.ValueOf(value.String())})
			}
		}
		for _, key := range r.Params.Get(remove).Strings() {
			settings = append(settings, Setting{Field: f.Of(key), Value: change.Absent})
		}
		return settings
	})
}

// Was returns the field as a call sets it that can only follow one value.
func (f Field) Was(before change.Value) Field {
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		settings := f.Read(r)
		for i := range settings {
			settings[i].Was = before
		}
		return settings
	})
}

// Explicit returns the field as one that a write sets even by leaving it out.
func (f Field) Explicit() Field {
	f.Object.Explicit = true
	return f
}

// Granting returns the field as a call sets it that gives someone a membership, or takes it back.
func (f Field) Granting() Field {
	return f.ReadBy(func(r *cloudtrail.Record) []Setting {
		settings := f.Read(r)
		for i := range settings {
			settings[i].Grants = true
		}
		return settings
	})
}
