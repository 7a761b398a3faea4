package terraform

import (
	"slices"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
)

// mapping says what one type of Terraform resource is to the ledger.
type mapping struct {
	// kind is the type. Its _v1 twin has the same mapping.
	kind string
	// keys are SERVICE:RESOURCE, with an {attribute} for what varies. A list gives a key for each item.
	keys []string
	// part marks a type that manages some fields of a resource, and not the resource.
	part bool
	// id is its import id, in the words of [subject.Subject.Word]. Without one, no import is offered.
	id     string
	fields []field
}

// mappings has the catalogue's Terraform types in its order, and byType has them by name.
var mappings, byType = mappingsOf(catalog.Kinds())

func mappingsOf(kinds []*kind.Kind) (all []*mapping, byName map[string]*mapping) {
	byName = map[string]*mapping{}
	for _, kind := range kinds {
		for _, t := range kind.Terraform {
			// One type may serve several kinds, with the same fields, as aws_iam_policy_attachment does.
			if m := byName[t.Name]; m != nil {
				m.keys = append(m.keys, t.Key)
				continue
			}
			m := &mapping{kind: t.Name, keys: []string{t.Key}, part: t.Part, id: t.ImportID}
			for _, f := range t.Fields {
				m.fields = append(m.fields, fieldOf(f))
			}
			all = append(all, m)
			byName[t.Name] = m
		}
	}
	return all, byName
}

// fits reports whether the type is for resources with names like this one.
func (m *mapping) fits(name string) bool {
	return slices.ContainsFunc(m.keys, func(key string) bool {
		return glob.MatchFold(tfvalue.Pattern(key), name)
	})
}

// maps reports whether the type can manage a field of a resource.
func (m *mapping) maps(key, name string) bool {
	return m.fits(resource.LocalName(key)) && slices.ContainsFunc(m.fields, func(f field) bool {
		_, ok := f.member(name)
		return ok
	})
}
