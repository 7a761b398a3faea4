// Package kube describes the objects inside a cluster that grant access or guard it.
package kube

import (
	"slices"

	"offtrail/internal/rules/kind"
)

// ClusterObject returns a kind of object that is in no namespace. Every kind has labels.
func ClusterObject(o kind.Object, fields ...kind.Field) *kind.Kind {
	return &kind.Kind{Key: "k8s:*/" + o.Resource + "/*", Object: &o, Fields: append(slices.Clip(fields), labels)}
}

// namespacedObject returns a kind of object that goes with its namespace.
func namespacedObject(o kind.Object, fields ...kind.Field) *kind.Kind {
	k := ClusterObject(o, fields...)
	k.Parent = namespace
	return k
}

// AWSAuth is the one ConfigMap that is watched, in kube-system.
const AWSAuth = "aws-auth"

func spec(checks ...kind.FieldCheck) kind.Field {
	return kind.Field{Name: "spec", Object: kind.ObjectPath{Keys: []string{"spec"}, Merged: true, Spell: asItIs}, Form: kind.Form{API: kind.OrAbsent}, Checks: checks}
}

// Kinds are the objects that are always watched.
var Kinds = slices.Concat([]*kind.Kind{namespace, AuthMap, networkPolicy}, rbacKinds, admissionKinds)
