package catalog

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
)

const podSecurityPrefix = "pod-security.kubernetes.io/"

// labels leaves out Pod Security's, which have fields of their own, and the one that every namespace has.
var labels = Field{Name: "labels", Object: ObjectPath{Keys: []string{"metadata", "labels"}, Merged: true}, Form: Form{API: func(v laxjson.Value) change.Value {
	kept := map[string]change.Value{}
	for key, value := range v.Members() {
		if mode, _ := strings.CutPrefix(key, podSecurityPrefix); key != "kubernetes.io/metadata.name" && (mode == key || strings.HasSuffix(mode, "-version")) {
			kept[key] = orAbsent(value)
		}
	}
	if len(kept) == 0 {
		return change.Absent
	}
	return change.ValueOf(kept)
}}}.terraformShaped("metadata.labels", asIs)

var podSecurityLevels = []Field{podSecurity("enforce", change.High), podSecurity("audit", change.Medium), podSecurity("warn", change.Medium)}

var namespace = &Kind{
	Key:    "k8s:-/namespaces/*",
	Holder: namespaceOf,
	Object: &Object{Resource: "namespaces", Noun: "Namespace", Severity: change.Low},
	Fields: slices.Concat(podSecurityLevels, []Field{labels}),
	Terraform: []TerraformType{
		whole("kubernetes_namespace", "k8s:-/namespaces/{metadata.name}", "{name}", slices.Concat([]Field{labels}, podSecurityLevels)...),
	},
}

// namespaceOf returns the key of the namespace that an object is in, or "".
func namespaceOf(key string) string {
	o, ok := resource.ParseObject(key)
	if !ok || o.Namespace == "" {
		return ""
	}
	return resource.Object{Cluster: o.Cluster, Kind: "namespaces", Name: o.Namespace}.Key()
}

func podSecurity(mode string, severity change.Severity) Field {
	label := podSecurityPrefix + mode
	level := func(v change.Value) int { return slices.Index([]string{"baseline", "restricted"}, v.String()) }
	words := func(d change.Delta) string { return transition("Pod Security "+mode, d, change.Value.String) }
	return Field{Name: "labels." + label, Object: ObjectPath{Keys: []string{"metadata", "labels", label}}, Form: Form{API: orAbsent}, Checks: []FieldCheck{
		{When: "Pod Security's " + mode + " level is lowered", Severity: severity, Techniques: disablesTools, Test: func(c *Call, d change.Delta) string {
			if d.Before.Known() {
				return text.When(level(d.After) < level(d.Before), words(d))
			}
			// A write to something else in the namespace shows the label too.
			request := strings.ReplaceAll(c.Kube.Request.Raw(), "~1", "/")
			return text.When(c.Life != Creates && level(d.After) < 0 && strings.Contains(request, label+`"`), words(d))
		}},
		{Test: func(_ *Call, d change.Delta) string { return text.When(d.After.Present(), words(d)) }},
	}}.terraformShaped("metadata.labels", func(v laxjson.Value) any { return tfvalue.Canonical(v.Key(label)) })
}
