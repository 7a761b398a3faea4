package catalog

import (
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
)

func seeObject(o resource.Object, r *cloudtrail.Record) *Reading {
	content := r.Params
	reading := ReadKube(&kubeaudit.Event{Verb: "update", Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Response: content}, o.Cluster, []string{"*"})
	if reading == nil {
		return nil
	}
	reading.record = r
	if content.Has("aggregationRule") { // Its rules follow those of other roles.
		reading.Sets = slices.DeleteFunc(reading.Sets, func(s Setting) bool { return s.Field == roleRules.Name })
	}
	if content.Get("metadata.labels").Has("kubernetes.io/bootstrapping") || strings.HasPrefix(o.Name, "eks:") || o.Kind == "namespaces" && slices.Contains(builtInNamespaces, o.Name) {
		reading.mark(BuiltInMark)
	}
	return reading.seen(&Sight{Resource: o.Key(), Gone: !content.Exists(), Unsettled: content.Get("metadata.deletionTimestamp").Exists() || isOmitted(content)})
}

var builtInNamespaces = []string{"default", "kube-system", "kube-public", "kube-node-lease"}

// See returns what a resource's content says by itself, or nil if no scan reads its kind. Content that is missing says that the resource is.
func See(key, account, region string, content laxjson.Value) *Reading {
	r := &cloudtrail.Record{Account: account, Region: region, Params: content}
	if o, ok := resource.ParseObject(key); ok {
		return seeObject(o, r)
	}
	if k := KindOf(key); k != nil && k.Live != nil {
		return k.See(key, r)
	}
	return nil
}

// Dangers words what is grave in a resource as it stands, however it came to be so.
func Dangers(key, account string, fields Fields, in Circumstances) []string {
	if r := See(key, account, resource.Region(key), laxjson.Value{}); r != nil {
		return r.Dangers(fields, in)
	}
	return nil
}
