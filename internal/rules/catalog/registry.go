package catalog

import (
	"fmt"
	"maps"
	"slices"

	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog/eks"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/kind"
)

// registered panics at start-up if the kinds contradict each other.
var registered = func() *registry {
	r, err := newRegistry(kinds)
	if err != nil {
		panic("catalog: " + err.Error())
	}
	return r
}()

// registry indexes the kinds by what a record names.
type registry struct {
	kinds    []*kind.Kind
	services []*service
	// objects has the Kubernetes kinds, by [Object.Resource].
	objects map[string]*kind.Kind
}

// service is one event source and its rules.
type service struct {
	name  string
	rules map[string]*kind.Rule
}

// unlisted has the services in which every write is a change, and finds the resource of a call with no rule.
var unlisted = map[string]*kind.Locator{"eks": eks.Any, "iam": iam.Any}

func newRegistry(kinds []*kind.Kind) (*registry, error) {
	r := &registry{objects: map[string]*kind.Kind{}}
	for _, declared := range kinds {
		k, err := declared.Completed(everyCall)
		if err != nil {
			return nil, err
		}
		if err := r.add(k); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *registry) add(k *kind.Kind) error {
	r.kinds = append(r.kinds, k)
	if k.Object != nil {
		if r.objects[k.Object.Resource] != nil {
			return fmt.Errorf("two kinds for %s", k.Object.Resource)
		}
		r.objects[k.Object.Resource] = k
		return nil
	}
	s := r.service(k.Service)
	if s == nil {
		s = &service{name: k.Service, rules: map[string]*kind.Rule{}}
		r.services = append(r.services, s)
	}
	for _, rule := range k.Calls {
		if other := s.rules[rule.Name]; other != nil {
			return fmt.Errorf("two rules for %s:%s, on %s and on %s; merge them", s.name, rule.Name, other.On.Noun, rule.On.Noun)
		}
		s.rules[rule.Name] = &rule
	}
	return nil
}

func (r *registry) service(name string) *service {
	for _, s := range r.services {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (r *registry) watched(unwatched []config.Family) (sources []Source) {
	for _, s := range r.services {
		source := Source{Service: s.name, Global: s.name == "iam" || s.name == "organizations"}
		if unlisted[s.name] == nil {
			source.Names = slices.DeleteFunc(s.names(), func(name string) bool {
				return s.rules[name].Own || s.name == "secretsmanager" || slices.Contains(unwatched, s.rules[name].Family)
			})
			if len(source.Names) == 0 {
				continue
			}
		}
		sources = append(sources, source)
	}
	return sources
}

func (s *service) names() []string { return slices.Sorted(maps.Keys(s.rules)) }
