package kube

import (
	"cmp"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/rules/kind"
)

// Other describes a kind that the config adds. Its replicas are a field of
// their own, since a write to its scale subresource shows nothing else.
func Other(o kind.Object, scaled bool) *kind.Kind {
	replicas := kind.Field{Name: "spec.replicas", Object: kind.ObjectPath{Keys: []string{"spec", "replicas"}, Spell: asItIs}, Form: kind.Form{API: kind.OrAbsent}}.Moving()
	if scaled {
		replicas.Form.API = func(v laxjson.Value) change.Value { return cmp.Or(kind.ValueOf(v), "0") } // A Scale leaves out a zero.
		return &kind.Kind{Object: &o, Fields: []kind.Field{replicas.Explicit()}}
	}
	rest := spec()
	rest.Form.API = withoutReplicas
	return ClusterObject(o, rest, replicas)
}

func withoutReplicas(spec laxjson.Value) change.Value {
	if !spec.Has("replicas") {
		return kind.OrAbsent(spec)
	}
	members := map[string]change.Value{}
	for key, member := range spec.Members() {
		if key != "replicas" {
			members[key] = change.Canonical(member.Raw())
		}
	}
	return change.ValueOf(members)
}
