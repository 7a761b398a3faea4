package kube

import (
	"cmp"
	"slices"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/kind"
)

func asIs(v laxjson.Value) any { return tfvalue.Canonical(v) }

func first(v laxjson.Value) any {
	if items := v.Items(); len(items) > 0 {
		return tfvalue.Canonical(items[0])
	}
	return nil
}

// kubeObjects are the blocks that are one object to Kubernetes, and kubeNames those that it spells otherwise.
var (
	kubeObjects = []string{"spec", "pod_selector", "namespace_selector", "ip_block"}
	kubeNames   = map[string]string{"non_resource_urls": "nonResourceURLs"}
)

// manifest respells blocks as Kubernetes does, leaving out what is empty.
func manifest(key string) func(laxjson.Value) any {
	return func(v laxjson.Value) any {
		port, isNumber := v.Int()
		switch {
		case key == "port" && isNumber:
			return port
		case v.IsArray():
			var items []any
			for _, item := range v.Items() {
				items = append(items, manifest("")(item))
			}
			if slices.Contains(kubeObjects, key) && len(items) == 1 {
				return items[0]
			}
			return items
		case v.IsObject() && key != "match_labels":
			members := map[string]any{}
			for name, value := range v.Members() {
				if !tfvalue.IsEmpty(value) && value.Raw() != "0" {
					members[cmp.Or(kubeNames[name], kind.Camel(name))] = manifest(name)(value)
				}
			}
			return members
		}
		return tfvalue.Canonical(v)
	}
}
