package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/survey"
)

// objectsAtOnce is the size of a page, as kubectl has it.
const objectsAtOnce = 500

// ListedKinds returns the kinds that a scan lists: the watched ones and some more, but never Secrets.
func ListedKinds(more []string) []string {
	return slices.DeleteFunc(slices.Concat(catalog.WatchedKinds(), more), func(name string) bool { return name == "secrets" })
}

// servedKind is one that a server has.
type servedKind struct {
	// name is as an audit event has it.
	name, path string
	namespaced bool
}

// List gives a survey the watched objects. It goes on past a kind that is refused, and calls a kind whole only if all of it was read.
func (s Server) List(ctx context.Context, into *survey.Survey) error {
	kinds, err := s.discover(ctx, ListedKinds(into.Kinds))
	if len(kinds) == 0 {
		return err
	}
	errs := []error{err, s.readAuthMap(ctx, into)}
	var namespaces []string
	var whole []servedKind
	for _, k := range kinds {
		err := s.page(ctx, k, func(object laxjson.Value) error {
			o, _, err := into.PutObject(k.name, object)
			if k.name == "namespaces" {
				o.Namespace = o.Name
			}
			if o.Namespace != "" {
				namespaces = append(namespaces, o.Namespace)
			}
			return err
		})
		if err != nil {
			errs = append(errs, fmt.Errorf("listing %s: %w", k.name, err))
		} else {
			whole = append(whole, k)
		}
	}
	slices.Sort(namespaces)
	namespaces = append(slices.Compact(namespaces), survey.EveryNamespace)
	for _, k := range whole {
		if k.namespaced {
			into.CompleteObjects(k.name, namespaces...)
		} else {
			into.CompleteObjects(k.name, "")
		}
	}
	return cmp.Or(errs...)
}

// discover returns those of some kinds that the server has, each in the version that it prefers.
func (s Server) discover(ctx context.Context, wanted []string) (kinds []servedKind, _ error) {
	answer, err := s.get(ctx, "/apis")
	if err != nil {
		return nil, err
	}
	kinds, err = s.kindsAt(ctx, "/api/v1", "", wanted, nil)
	for _, group := range answer.Key("groups").Items() {
		name := group.Key("name").String()
		mayHave := func(kind string) bool {
			_, ofGroup, grouped := strings.Cut(kind, ".")
			return ofGroup == name || !grouped && !slices.ContainsFunc(kinds, func(k servedKind) bool { return k.name == kind })
		}
		for _, version := range group.Key("versions").Items() {
			if slices.ContainsFunc(wanted, mayHave) {
				var failure error
				kinds, failure = s.kindsAt(ctx, "/apis/"+version.Key("groupVersion").String(), name, wanted, kinds)
				err = cmp.Or(err, failure)
			}
		}
	}
	return kinds, err
}

// kindsAt adds the wanted kinds of one version of a group to those that are known.
func (s Server) kindsAt(ctx context.Context, path, group string, wanted []string, known []servedKind) ([]servedKind, error) {
	answer, err := s.get(ctx, path)
	for _, listed := range answer.Key("resources").Items() {
		plural := listed.Key("name").String()
		k := servedKind{plural + text.When(group != "", "."+group), path + "/" + plural, listed.Key("namespaced").True()}
		isNew := !slices.ContainsFunc(known, func(other servedKind) bool { return other.name == k.name })
		if isNew && (slices.Contains(wanted, k.name) || slices.Contains(wanted, plural)) {
			known = append(known, k)
		}
	}
	return known, err
}

func (s Server) page(ctx context.Context, k servedKind, take func(laxjson.Value) error) error {
	query := url.Values{"limit": {strconv.Itoa(objectsAtOnce)}}
	for {
		answer, err := s.get(ctx, k.path+"?"+query.Encode())
		if err != nil {
			return err
		}
		if !answer.Has("items") {
			return errors.New("the answer is not a list")
		}
		for _, object := range answer.Key("items").Items() {
			if err := take(object); err != nil {
				return err
			}
		}
		next := answer.Get("metadata.continue").String()
		if next == "" {
			return nil
		}
		query.Set("continue", next)
	}
}

func (s Server) readAuthMap(ctx context.Context, into *survey.Survey) error {
	const kind, namespace = "configmaps", "kube-system"
	if slices.Contains(into.Kinds, kind) {
		return nil // It is listed with the others.
	}
	object, err := s.get(ctx, "/api/v1/namespaces/"+namespace+"/"+kind+"/"+kube.AWSAuth)
	if err == nil {
		_, _, err = into.PutObject(kind, object)
	}
	if err != nil && !errors.Is(err, refusal(http.StatusNotFound)) {
		return fmt.Errorf("reading %s: %w", kube.AWSAuth, err)
	}
	into.CompleteObjects(kind, namespace)
	return nil
}
