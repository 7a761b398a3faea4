package terraform

import (
	"maps"
	"regexp"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/tfvalue"
)

// indexes matches the instance keys in an address.
var indexes = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)

// addBlocks gathers the expressions of every resource block, by address.
func addBlocks(to map[string]map[string]*tfjson.Expression, prefix string, m *tfjson.ConfigModule) {
	if m == nil {
		return
	}
	for _, r := range m.Resources {
		if r != nil {
			to[prefix+r.Address] = map[string]*tfjson.Expression{}
			maps.Copy(to[prefix+r.Address], r.Expressions)
		}
	}
	for name, call := range m.ModuleCalls {
		if call != nil {
			addBlocks(to, prefix+"module."+name+".", call.Module)
		}
	}
}

// expression returns what the code gives an attribute, or nil.
func (t *transition) expression(attr string) (e *tfjson.Expression) {
	within := t.code
	for key := range strings.SplitSeq(strings.Replace(attr, "tags_all", "tags", 1), ".") {
		e = within[key]
		if e == nil || e.ExpressionData == nil {
			return nil
		}
		if len(e.NestedBlocks) == 0 {
			break
		}
		within = e.NestedBlocks[0]
	}
	return e
}

// proves reports whether the code is the source of a value that the plan leaves alone.
// Otherwise the plan may only be repeating what the refresh found.
func (t *transition) proves(f *field, name string, value change.Value) bool {
	e := t.expression(f.inCode())
	switch {
	case t.code == nil:
		return false
	case f.attr == tfvalue.Whole:
		written, _ := f.read(t.asWritten(), name)
		return written == value && (e != nil || !f.mirror)
	case e == nil:
		return !f.mirror && (tfvalue.IsEmpty(value.JSON()) || value == f.missing)
	case t.valueOf(e) == nil:
		// A block that is one member exists because the code has it.
		return strings.Contains(f.name, "{") && value == change.True
	}
	alone := *f
	alone.attr = "constant"
	if f.members == nil {
		alone.name = name
	}
	constant, _ := alone.read(change.ValueOf(map[string]any{alone.attr: t.valueOf(e)}).JSON(), name)
	return constant == value
}

// asWritten returns the planned attributes, with the code's constants in place of what a refresh may have found.
func (t *transition) asWritten() laxjson.Value {
	attrs := map[string]change.Value{}
	for key, member := range t.after.attrs.Members() {
		attrs[key] = change.Value(member.Raw())
	}
	for key, e := range t.code {
		if e != nil && e.ExpressionData != nil && e.ConstantValue != nil && e.ConstantValue != tfjson.UnknownConstantValue {
			attrs[key] = change.ValueOf(e.ConstantValue)
		}
	}
	return change.ValueOf(attrs).JSON()
}
