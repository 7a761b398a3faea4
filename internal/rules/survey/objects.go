package survey

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
)

// addObjects takes in a Kubernetes object, or a list, which is whole for the kinds and namespaces that it holds.
func (s *Survey) addObjects(answer laxjson.Value) error {
	if s.Cluster == "" {
		return errors.New("kubectl does not say which cluster this is; name it with --cluster")
	}
	objects, whole := []laxjson.Value{answer}, false
	if answer.Has("items") {
		objects, whole = answer.Key("items").Items(), answer.Get("metadata.continue").String() == ""
	}
	for _, object := range objects {
		e := &kubeaudit.Event{Kind: resourceOf(object, answer), Namespace: object.Get("metadata.namespace").String(), Name: object.Get("metadata.name").String()}
		k := catalog.ObjectKind(e, s.Kinds)
		if k == nil || e.Name == "" {
			s.Unwatched++
			continue
		}
		key := resource.Object{Cluster: s.Cluster, Namespace: e.Namespace, Kind: e.Kind, Name: e.Name}.Key()
		l := s.listing(catalog.ScopeOf(key))
		l.Items[key], l.Whole = keptObject(k, object), l.Whole || whole
	}
	return nil
}

// resourceOf names an object's kind as an audit event does. The items of a typed list leave that to the list.
func resourceOf(object, list laxjson.Value) string {
	kind := strings.ToLower(cmp.Or(object.Key("kind").String(), strings.TrimSuffix(list.Key("kind").String(), "List")))
	switch {
	case strings.HasSuffix(kind, "y") && !strings.HasSuffix(kind, "ay"):
		kind = strings.TrimSuffix(kind, "y") + "ie"
	case strings.HasSuffix(kind, "s"):
		kind += "e"
	}
	group, _, grouped := strings.Cut(cmp.Or(object.Key("apiVersion").String(), list.Key("apiVersion").String()), "/")
	return kind + "s" + text.When(grouped, "."+group)
}

// keptObject leaves out all that no field reads, such as a Secret's data and the annotations that may repeat it.
func keptObject(k *kind.Kind, object laxjson.Value) string {
	content := kept(object, func(member string) bool {
		return member != "metadata" && slices.ContainsFunc(k.Fields, func(f kind.Field) bool { return f.Object.Keys[0] == member })
	})
	metadata := kept(object.Key("metadata"), func(member string) bool {
		return slices.Contains([]string{"name", "namespace", "labels", "deletionTimestamp"}, member)
	})
	return laxjson.With(content, "metadata", metadata)
}
