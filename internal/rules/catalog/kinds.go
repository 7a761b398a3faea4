package catalog

import (
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/around"
	"offtrail/internal/rules/catalog/eks"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/catalog/logging"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/rules/kind"
)

// kinds lists every family of kinds. Services are listed to readers in the order in which they first appear.
var kinds = slices.Concat(eks.Kinds, iam.Kinds, logging.Kinds, around.Kinds, kube.Kinds, own.Kinds)

// everyCall has the checks that apply whatever the kind.
var everyCall = []kind.Check{own.Disarms}

// Kinds returns every kind. Callers must not alter them.
func Kinds() []*kind.Kind { return registered.kinds }

// KindOf returns the first kind that a resource key fits, or nil.
func KindOf(key string) *kind.Kind {
	name := strings.ToLower(resource.LocalName(key))
	for _, k := range Kinds() {
		if k.Fits(name) {
			return k
		}
	}
	return nil
}

// ParentKey returns the key of the resource whose deletion takes this one with
// it, or "": the cluster of a node group, or the namespace of an object.
func ParentKey(key string) string {
	if k := KindOf(key); k != nil && k.Parent != nil {
		return k.Parent.Holder(key)
	}
	// The config can watch kinds of object that have no descriptor.
	return kube.NamespaceOf(key)
}

// LiveField returns the field, as a scan reads it, to which a name belongs in a resource.
func LiveField(key, name string) kind.Field {
	k := KindOf(key)
	if k == nil {
		k = kube.Other(kind.Object{}, false)
	}
	fields := k.Fields
	if k.Live != nil {
		fields = k.Live.Sets
	}
	f, _ := (&kind.Kind{Fields: fields}).Field(name)
	return f
}

// ScanActions lists the permissions that a scan takes.
func ScanActions() []string {
	actions := []string{"ec2:DescribeRegions"}
	for _, k := range Kinds() {
		if k.Live != nil {
			actions = append(actions, k.Live.Actions...)
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

// ScopeOf returns the start that a key shares with all that are listed with it, or "" if no scan reads it.
func ScopeOf(key string) string {
	if o, ok := resource.ParseObject(key); ok {
		o.Name = ""
		return o.Key()
	}
	k := KindOf(key)
	if k == nil || k.Live == nil {
		return ""
	}
	return k.Scope(strings.TrimSuffix(key, resource.Short(key)), resource.ClusterOf(key))
}
