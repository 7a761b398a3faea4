package survey

import (
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/kind"
)

func seeObject(o resource.Object, r *cloudtrail.Record) *kind.Reading {
	content := r.Params
	reading := catalog.ReadKube(&kubeaudit.Event{Verb: "update", Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Response: content}, o.Cluster, []string{"*"})
	if reading == nil {
		return nil
	}
	reading.Record = r
	if content.Has("aggregationRule") { // Its rules follow those of other roles.
		reading.Sets = slices.DeleteFunc(reading.Sets, func(s kind.Setting) bool { return s.Field == kube.RoleRules.Name })
	}
	if content.Get("metadata.labels").Has("kubernetes.io/bootstrapping") || strings.HasPrefix(o.Name, "eks:") || o.Kind == "namespaces" && slices.Contains(builtInNamespaces, o.Name) {
		reading.MarkAs(kind.BuiltInMark)
	}
	metadata := content.Key("metadata")
	return reading.Seen(&kind.Sight{
		Resource: o.Key(), Gone: !content.Exists(), Unsettled: metadata.Key("deletionTimestamp").Exists() || kind.IsOmitted(content),
		ID: metadata.Key("uid").String(), Created: metadata.Key("creationTimestamp").Time(),
	})
}

var builtInNamespaces = []string{"default", "kube-system", "kube-public", "kube-node-lease"}

// See returns what a resource's content says by itself, or nil if no scan reads its kind. Content that is missing says that the resource is.
func See(key, account, region string, content laxjson.Value) *kind.Reading {
	r := &cloudtrail.Record{Account: account, Region: region, Params: content}
	if o, ok := resource.ParseObject(key); ok {
		return seeObject(o, r)
	}
	if k := catalog.KindOf(key); k != nil && k.Live != nil {
		return k.See(key, r)
	}
	return nil
}

// Dangers words what is grave in a resource as it stands, however it came to be so.
func Dangers(key, account string, fields kind.Fields, in kind.Circumstances) []string {
	if r := See(key, account, resource.Region(key), laxjson.Value{}); r != nil {
		return r.Dangers(fields, in)
	}
	return nil
}
