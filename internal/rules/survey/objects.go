package survey

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/kind"
)

// addObjects takes in a Kubernetes object, or a list. That is whole for the kinds that
// it holds: in every namespace if it has the Namespaces, and else in those that it shows.
func (s *Survey) addObjects(answer laxjson.Value) error {
	if s.Cluster == "" {
		return errors.New("kubectl does not say which cluster this is; name it with --cluster")
	}
	objects, whole := []laxjson.Value{answer}, false
	if answer.Has("items") {
		objects, whole = answer.Key("items").Items(), answer.Get("metadata.continue").String() == ""
	}
	var namespaces, kinds, shown []string
	for i, object := range objects {
		o, watched, err := s.PutObject(resourceOf(object, answer), object)
		switch {
		case err != nil:
			return fmt.Errorf("item %d: %w", i+1, err)
		case !watched || !whole:
			continue
		case o.Kind == "namespaces":
			namespaces = append(namespaces, o.Name)
		case o.Namespace != "" && o.Kind != kube.AuthMap.Object.Resource:
			kinds, shown = text.Including(kinds, o.Kind), text.Including(shown, o.Namespace)
		}
		s.CompleteObjects(o.Kind, o.Namespace)
	}
	// Without -A, kubectl lists every Namespace beside the objects of one.
	if len(namespaces) > 0 && len(shown) > 1 {
		for _, k := range kinds {
			s.CompleteObjects(k, append(namespaces, EveryNamespace)...)
		}
	}
	return nil
}

// PutObject adds one object, of a kind as audit events name it, if that is watched.
func (s *Survey) PutObject(kindName string, object laxjson.Value) (o resource.Object, watched bool, _ error) {
	o = resource.Object{Cluster: s.Cluster, Namespace: object.Get("metadata.namespace").String(), Kind: kindName, Name: object.Get("metadata.name").String()}
	k := catalog.ObjectKind(&kubeaudit.Event{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}, s.Kinds)
	switch {
	case k == nil && object.Has("metadata"):
		s.Unwatched++
		return o, false, nil
	case k == nil || o.Name == "":
		return o, false, errors.New("this object has no name; give the list as kubectl printed it")
	case k.Parent != nil && o.Namespace == "":
		return o, false, fmt.Errorf("%s %s has no namespace; give the list as kubectl printed it", k.Object.Noun, text.Line(o.Name))
	}
	s.listing(catalog.ScopeOf(o.Key())).Items[o.Key()] = keptObject(k, object)
	return o, true, nil
}

// CompleteObjects says that all of a kind have been put, in some namespaces. "" stands for none.
func (s *Survey) CompleteObjects(kindName string, namespaces ...string) {
	for _, namespace := range namespaces {
		s.listing(resource.Object{Cluster: s.Cluster, Namespace: namespace, Kind: kindName}.Key()).Whole = true
	}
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
		return slices.Contains([]string{"name", "namespace", "labels", "uid", "creationTimestamp", "deletionTimestamp"}, member)
	})
	return laxjson.With(content, "metadata", metadata)
}

// EveryNamespace is in the scope of a listing which says that a kind was listed in all of them.
const EveryNamespace = "*"
