package catalog

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/tfvalue"
)

// managedAs returns a kind of object with the Terraform type that manages it.
func (k *Kind) managedAs(name string, fields ...Field) *Kind {
	k.Terraform = append(k.Terraform, whole(name, k.keyInTerraform(), "{name}", fields...))
	return k
}

// partlyManagedAs returns a kind of object with a Terraform type that manages some of its fields.
func (k *Kind) partlyManagedAs(name string, fields ...Field) *Kind {
	k.Terraform = append(k.Terraform, part(name, k.keyInTerraform(), "", fields...))
	return k
}

func (k *Kind) keyInTerraform() string {
	return "k8s:" + cmp.Or(when(k.Parent != nil, "{metadata.namespace}"), "-") + "/" + k.Object.Resource + "/{metadata.name}"
}

// terraformShaped returns a field with its attribute, which shape makes into what the object would hold.
func (f Field) terraformShaped(path string, shape func(laxjson.Value) any) Field {
	read := f.Form.API
	f.Form.Terraform = func(v laxjson.Value) change.Value { return read(change.ValueOf(shape(v)).JSON()) }
	return f.terraform(path)
}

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
					members[cmp.Or(kubeNames[name], camel(name))] = manifest(name)(value)
				}
			}
			return members
		}
		return tfvalue.Canonical(v)
	}
}
