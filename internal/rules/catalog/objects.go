package catalog

import (
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/kind"
)

// WatchedKinds lists the kinds that are always watched, aws-auth aside, as [kubeaudit.Event] names them.
func WatchedKinds() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registered.objects)), func(name string) bool { return name == kube.AuthMap.Object.Resource })
}

// ObjectKind returns nil for an object that is not watched. extra has patterns for more kinds.
func ObjectKind(e *kubeaudit.Event, extra []string) *kind.Kind {
	// A namespace's labels can be written through its subresources too.
	if e.Subresource != "" && e.Subresource != "scale" && (e.Kind != "namespaces" || strings.HasSuffix(e.User, ":kube-system:namespace-controller")) {
		return nil
	}
	plural, _, _ := strings.Cut(e.Kind, ".")
	switch {
	case e.Kind == "configmaps" && e.Namespace == "kube-system" && (e.Name == kube.AWSAuth || e.Verb == "deletecollection"):
		return kube.AuthMap
	case e.Kind != "configmaps" && registered.objects[e.Kind] != nil:
		return registered.objects[e.Kind]
	case e.Kind == "" && e.Truncated:
		return kube.ClusterObject(kind.Object{Noun: "an object", Severity: change.High}) // It could be of any kind.
	case e.Kind != "" && (glob.Any(extra, e.Kind) || glob.Any(extra, plural)):
		return kube.Other(kind.Object{Resource: e.Kind, Noun: plural, Severity: change.Medium, Added: true}, e.Subresource == "scale")
	}
	return nil
}

// ReadKube returns what an audit event says by itself, or nil if its object is not watched.
func ReadKube(e *kubeaudit.Event, cluster string, extraKinds []string) *kind.Reading {
	if k := ObjectKind(e, extraKinds); k != nil {
		return k.ReadObject(e, cluster)
	}
	return nil
}
