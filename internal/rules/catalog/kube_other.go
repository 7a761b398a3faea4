package catalog

import (
	"cmp"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
)

// otherKind describes a kind that the config adds. Its replicas are a field of
// their own, since a write to its scale subresource shows nothing else.
func otherKind(o Object, scaled bool) *Kind {
	replicas := Field{Name: "spec.replicas", Object: ObjectPath{Keys: []string{"spec", "replicas"}}, Form: Form{API: orAbsent}}.moving()
	if scaled {
		replicas.Form.API = func(v laxjson.Value) change.Value { return cmp.Or(valueOf(v), "0") } // A Scale leaves out a zero.
		return &Kind{Object: &o, Fields: []Field{replicas.explicit()}}
	}
	rest := spec()
	rest.Form.API = withoutReplicas
	return clusterObject(o, rest, replicas)
}

func withoutReplicas(spec laxjson.Value) change.Value {
	if !spec.Has("replicas") {
		return orAbsent(spec)
	}
	members := map[string]change.Value{}
	for key, member := range spec.Members() {
		if key != "replicas" {
			members[key] = change.Canonical(member.Raw())
		}
	}
	return change.ValueOf(members)
}
