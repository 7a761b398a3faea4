package catalog

import (
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/record/kubeaudit"
)

// WatchedKinds lists the kinds that are always watched, aws-auth aside, as [kubeaudit.Event] names them.
func WatchedKinds() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registered.objects)), func(name string) bool { return name == awsAuth.Object.Resource })
}

// watchedKind returns nil for an object that is not watched. extra has patterns for more kinds.
func watchedKind(e *kubeaudit.Event, extra []string) *Kind {
	// A namespace's labels can be written through its subresources too.
	if e.Subresource != "" && e.Subresource != "scale" && (e.Kind != "namespaces" || strings.HasSuffix(e.User, ":kube-system:namespace-controller")) {
		return nil
	}
	plural, _, _ := strings.Cut(e.Kind, ".")
	switch {
	case e.Kind == "configmaps" && e.Namespace == "kube-system" && (e.Name == AWSAuth || e.Verb == "deletecollection"):
		return awsAuth
	case e.Kind != "configmaps" && registered.objects[e.Kind] != nil:
		return registered.objects[e.Kind]
	case e.Kind == "" && e.Truncated:
		return clusterObject(Object{Noun: "an object", Severity: change.High}) // It could be of any kind.
	case e.Kind != "" && (glob.Any(extra, e.Kind) || glob.Any(extra, plural)):
		return otherKind(Object{Resource: e.Kind, Noun: plural, Severity: change.Medium, Added: true}, e.Subresource == "scale")
	}
	return nil
}

// ReadKube returns what an audit event says by itself, or nil if its object is not watched.
func ReadKube(e *kubeaudit.Event, cluster string, extraKinds []string) *Reading {
	if k := watchedKind(e, extraKinds); k != nil {
		return k.ReadObject(e, cluster)
	}
	return nil
}
