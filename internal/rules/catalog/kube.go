package catalog

import "slices"

// clusterObject returns a kind of object that is in no namespace. Every kind has labels.
func clusterObject(o Object, fields ...Field) *Kind {
	return &Kind{Key: "k8s:*/" + o.Resource + "/*", Object: &o, Fields: append(slices.Clip(fields), labels)}
}

// namespacedObject returns a kind of object that goes with its namespace.
func namespacedObject(o Object, fields ...Field) *Kind {
	k := clusterObject(o, fields...)
	k.Parent = namespace
	return k
}

// AWSAuth is the one ConfigMap that is watched, in kube-system.
const AWSAuth = "aws-auth"

func spec(checks ...FieldCheck) Field {
	return Field{Name: "spec", Object: ObjectPath{Keys: []string{"spec"}, Merged: true}, Form: Form{API: orAbsent}, Checks: checks}
}

// kubeKinds are the objects that are always watched.
var kubeKinds = slices.Concat([]*Kind{namespace, awsAuth, networkPolicy}, rbacKinds, admissionKinds)
