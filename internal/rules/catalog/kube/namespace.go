package kube

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/kind"
)

const podSecurityPrefix = "pod-security.kubernetes.io/"

// labels leaves out Pod Security's, which have fields of their own, and the one that every namespace has.
var labels = kind.Field{Name: "labels", Object: kind.ObjectPath{Keys: []string{"metadata", "labels"}, Merged: true, Spell: asItIs}, Form: kind.Form{API: func(v laxjson.Value) change.Value {
	kept := map[string]change.Value{}
	for key, value := range v.Members() {
		if mode, _ := strings.CutPrefix(key, podSecurityPrefix); key != "kubernetes.io/metadata.name" && (mode == key || strings.HasSuffix(mode, "-version")) {
			kept[key] = kind.OrAbsent(value)
		}
	}
	if len(kept) == 0 {
		return change.Absent
	}
	return change.ValueOf(kept)
}}}.ShapedInTerraform("metadata.labels", asIs)

var podSecurityLevels = []kind.Field{podSecurity("enforce", change.High), podSecurity("audit", change.Medium), podSecurity("warn", change.Medium)}

var namespace = &kind.Kind{
	Key:    "k8s:-/namespaces/*",
	Holder: NamespaceOf,
	Object: &kind.Object{Resource: "namespaces", Noun: "Namespace", Severity: change.Low},
	Fields: slices.Concat(podSecurityLevels, []kind.Field{labels}),
	Terraform: []kind.TerraformType{
		kind.Whole("kubernetes_namespace", "k8s:-/namespaces/{metadata.name}", "{name}", slices.Concat([]kind.Field{labels}, podSecurityLevels)...),
	},
}

// NamespaceOf returns the key of the namespace that an object is in, or "".
func NamespaceOf(key string) string {
	o, ok := resource.ParseObject(key)
	if !ok || o.Namespace == "" {
		return ""
	}
	return resource.Object{Cluster: o.Cluster, Kind: "namespaces", Name: o.Namespace}.Key()
}

func podSecurity(mode string, severity change.Severity) kind.Field {
	label := podSecurityPrefix + mode
	level := func(v change.Value) int { return slices.Index([]string{"baseline", "restricted"}, v.String()) }
	words := func(d change.Delta) string { return kind.Transition("Pod Security "+mode, d, change.Value.String) }
	return kind.Field{Name: "labels." + label, Object: kind.ObjectPath{Keys: []string{"metadata", "labels", label}, Spell: asItIs}, Form: kind.Form{API: kind.OrAbsent}, Checks: []kind.FieldCheck{
		{When: "Pod Security's " + mode + " level is lowered", Severity: severity, Techniques: kind.DisablesTools, Test: func(c *kind.Call, d change.Delta) string {
			if d.Before.Known() {
				return text.When(level(d.After) < level(d.Before), words(d))
			}
			// A write to something else in the namespace shows the label too.
			request := strings.ReplaceAll(c.Kube.Request.Raw(), "~1", "/")
			return text.When(c.Life != kind.Creates && level(d.After) < 0 && strings.Contains(request, label+`"`), words(d))
		}},
		{Test: func(_ *kind.Call, d change.Delta) string { return text.When(d.After.Present(), words(d)) }},
	}}.ShapedInTerraform("metadata.labels", func(v laxjson.Value) any { return tfvalue.Canonical(v.Key(label)) })
}
