package kind

import (
	"cmp"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
)

// TerraformType is a type of Terraform resource that manages a kind. Its _v1 twin is the same.
type TerraformType struct {
	Name string
	// Key is the [LocalName] of what it manages, with an {attribute} for what varies. A list gives a key for each item.
	Key string
	// ImportID may use {name}, {arn}, {cluster}, {principal} and {member}. Without one, no import is offered.
	ImportID string
	// Part marks a type that manages some fields of a resource, and not the resource.
	Part bool
	// Fields defaults to those of the kind that have an attribute.
	Fields []Field
}

// Whole is a type that manages a resource.
func Whole(name, key, importID string, fields ...Field) TerraformType {
	return TerraformType{Name: name, Key: key, ImportID: importID, Fields: fields}
}

// Part is a type that manages only some fields of a resource.
func Part(name, key, importID string, fields ...Field) TerraformType {
	return TerraformType{Name: name, Key: key, ImportID: importID, Fields: fields, Part: true}
}

// Attribute says where Terraform has a field.
type Attribute struct {
	// Path is dotted, and leads through blocks. It is "" if the field is not mapped.
	Path string
	// Member, in a type that manages one member of a group, names it: "{policy_arn}".
	Member string
	// Members reads an attribute that holds many members of a group.
	Members func(laxjson.Value) map[string]change.Value
	// Missing is the value of a member that Members lacks. If it is unknown, the attribute speaks only for those that it has.
	Missing change.Value
	// Mirror marks an attribute that only copies the live value unless the code sets it.
	Mirror bool
	// OftenIgnored marks one that is commonly under ignore_changes, which a plan does not record.
	OftenIgnored bool
}

// InTerraform returns the field with the attribute that holds it.
func (f Field) InTerraform(path string) Field {
	f.Terraform = Attribute{Path: path}
	return f
}

// MemberInTerraform returns a group with the attribute that holds one member, which a template names.
func (f Field) MemberInTerraform(member, path string) Field {
	f.Terraform = Attribute{Path: path, Member: member}
	return f
}

// MembersInTerraform returns a group with the attribute that holds all its members.
func (f Field) MembersInTerraform(path string, members func(laxjson.Value) map[string]change.Value) Field {
	f.Terraform = Attribute{Path: path, Members: members, Missing: change.Absent}
	return f
}

// WhenUnlisted returns the field with the value of a member that Terraform does not list.
func (f Field) WhenUnlisted(value change.Value) Field {
	f.Terraform.Missing = value
	return f
}

// Mirrored returns the field as one whose attribute only copies the live value unless the code sets it.
func (f Field) Mirrored() Field {
	f.Terraform.Mirror = true
	return f
}

// OftenIgnored returns the field as one that is commonly under ignore_changes.
func (f Field) OftenIgnored() Field {
	f.Terraform.OftenIgnored = true
	return f
}

// Pairs reads a map as members.
func Pairs(v laxjson.Value) map[string]change.Value {
	members := map[string]change.Value{}
	for key, value := range v.Members() {
		members[key] = TextOf(value)
	}
	return members
}

// Flags reads a list of names as members that are true.
func Flags(v laxjson.Value) map[string]change.Value {
	members := map[string]change.Value{}
	for _, name := range v.Strings() {
		members[name] = change.True
	}
	return members
}

// Keyed reads blocks as members, named by a template.
func Keyed(template, attr string, form Form) func(laxjson.Value) map[string]change.Value {
	return func(v laxjson.Value) map[string]change.Value {
		members := map[string]change.Value{}
		for _, item := range v.Items() {
			if name := tfvalue.Expand(template, func(path string) string { return item.Key(path).String() }); name != "" {
				members[name] = form.Terraform(item.Key(attr))
			}
		}
		return members
	}
}

// Unread is the value of a member that is listed without its content.
const Unread change.Value = `"(listed)"`

// NamesOnly reads a list of names that says nothing of their values.
func NamesOnly(v laxjson.Value) map[string]change.Value {
	members := Flags(v)
	for name := range members {
		members[name] = Unread
	}
	return members
}

// ManagedAs returns a kind of object with the Terraform type that manages it.
func (k *Kind) ManagedAs(name string, fields ...Field) *Kind {
	k.Terraform = append(k.Terraform, Whole(name, k.keyInTerraform(), "{name}", fields...))
	return k
}

// PartlyManagedAs returns a kind of object with a Terraform type that manages some of its fields.
func (k *Kind) PartlyManagedAs(name string, fields ...Field) *Kind {
	k.Terraform = append(k.Terraform, Part(name, k.keyInTerraform(), "", fields...))
	return k
}

func (k *Kind) keyInTerraform() string {
	return "k8s:" + cmp.Or(text.When(k.Parent != nil, "{metadata.namespace}"), "-") + "/" + k.Object.Resource + "/{metadata.name}"
}

// ShapedInTerraform returns a field with its attribute, which shape makes into what the object would hold.
func (f Field) ShapedInTerraform(path string, shape func(laxjson.Value) any) Field {
	read := f.Form.API
	f.Form.Terraform = func(v laxjson.Value) change.Value { return read(change.ValueOf(shape(v)).JSON()) }
	return f.InTerraform(path)
}
