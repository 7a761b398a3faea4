// Package kind has what the descriptor of a kind of resource is made of.
package kind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
)

// Kind describes one kind of resource. docs/kinds.md shows how to add one.
type Kind struct {
	// Key matches the keys of such resources, as [LocalName] spells them: "iam:role/*".
	Key string
	// Parent, if set, is the kind whose deletion takes this one with it.
	Parent *Kind
	// Holder, on a kind that is a parent, returns the key of the one that holds a child.
	Holder func(childKey string) string
	// Fields lists those that Terraform manages or a command puts back. [Kinds] adds the others that Calls set.
	Fields []Field
	// Terraform lists the types that manage such a resource, in whole or in part.
	Terraform []TerraformType

	// Lifecycle says how to delete it, and how to make it again.
	Lifecycle Lifecycle
	// Live, if set, says how a scan reads it.
	Live *Live

	// Service is the event source of Calls, without ".amazonaws.com". It defaults to the service in Key.
	Service string
	// On finds the resource in a record.
	On    *Locator
	Calls []Rule
	// Harmless has patterns, in lower case, for the parameters of Calls that need no field. Any other that has none opens drift.
	Harmless []string
	// Ripples says that AWS may pass an update on to other fields, or to what is tied to the resource.
	Ripples bool

	// Object takes the place of those three for a Kubernetes object, whose rules follow from its fields.
	Object *Object

	lowerKey string
	besides  []Check
}

// Field returns the field, or the group of fields, to which a name in a diff belongs.
func (k *Kind) Field(name string) (Field, bool) {
	for _, f := range k.Fields {
		if _, ok := f.Member(name); ok {
			return f, true
		}
	}
	return Field{}, false
}

// Completed returns a copy of the kind with its defaults filled in, and with checks that apply to all its changes.
func (k Kind) Completed(besides []Check) (*Kind, error) {
	k.besides = besides
	keyService, _, _ := strings.Cut(k.Key, ":")
	k.Service, k.lowerKey = cmp.Or(k.Service, keyService), strings.ToLower(k.Key)
	k.Fields, k.Calls, k.Terraform = slices.Clone(k.Fields), slices.Clone(k.Calls), slices.Clone(k.Terraform)
	for i, rule := range k.Calls {
		k.Calls[i].On, k.Calls[i].Besides = cmp.Or(rule.On, k.On), besides
		k.Calls[i].Harmless, k.Calls[i].Ripples = k.Harmless, k.Ripples && rule.Life == "" && rule.Severity > change.Low
		for _, f := range rule.Sets {
			if !slices.ContainsFunc(k.Fields, f.sameAs) {
				k.Fields = append(k.Fields, f)
			}
		}
	}
	for i, t := range k.Terraform {
		if t.Fields == nil {
			k.Terraform[i].Fields = slices.DeleteFunc(slices.Clone(k.Fields), func(f Field) bool { return f.Terraform.Path == "" })
		}
	}
	return &k, k.validate()
}

func (k *Kind) validate() error {
	switch {
	case !strings.Contains(k.Key, ":"):
		return fmt.Errorf("kind %q: its Key must be SERVICE:PATTERN", k.Key)
	case k.On == nil && k.Object == nil:
		return fmt.Errorf("kind %s: it needs On, to find its resource in a record", k.Key)
	case k.Parent != nil && k.Parent.Holder == nil:
		return fmt.Errorf("kind %s: its parent %s needs a Holder", k.Key, k.Parent.Key)
	}
	for _, f := range k.Fields {
		isSet := slices.ContainsFunc(k.Calls, func(rule Rule) bool { return slices.ContainsFunc(rule.Sets, f.sameAs) })
		if !isSet && k.Object == nil {
			return fmt.Errorf("kind %s: no call sets its field %s", k.Key, f.Name)
		}
	}
	for _, f := range cmp.Or(k.Live, &Live{}).Sets {
		if !slices.ContainsFunc(k.Fields, f.sameAs) {
			return fmt.Errorf("kind %s: a scan reads %s, which is not one of its fields", k.Key, f.Name)
		}
	}
	for _, t := range k.Terraform {
		for _, f := range t.Fields {
			if !slices.ContainsFunc(k.Fields, f.sameAs) {
				return fmt.Errorf("kind %s: %s maps %s, which is not one of its fields", k.Key, t.Name, f.Name)
			}
		}
	}
	return nil
}

// Fits reports whether a resource is of the kind, given its [resource.LocalName] in lower case.
func (k *Kind) Fits(name string) bool { return glob.Match(k.lowerKey, name) }

// CanBeRenamed reports whether a call gives such a resource another key.
func (k *Kind) CanBeRenamed() bool {
	_, named := k.Field(NameField)
	return named && k.Service == "iam"
}
