package terraform

import (
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/rules/drift"
)

// States is all that Terraform is known to manage.
type States []*State

// objects returns those that manage a resource, in whole or in part.
func (all States) objects(place drift.Place) (found []*object) {
	for _, s := range all {
		if s.index == nil {
			s.index = index[*object]{}
			for _, o := range s.objects {
				s.index.add(o, o)
			}
		}
		for _, o := range s.index[resource.LocalName(place.Resource)] {
			if s.isFor(o, place.Resource, place.Account) {
				found = append(found, o)
			}
		}
	}
	return found
}

// Locate returns a resource's address, and whether a state manages it. That is
// nil where the states cannot tell: for a kind that is not mapped, or an unknown cluster.
func (all States) Locate(place drift.Place) (address string, managed *bool) {
	found := all.objects(place)
	if i := slices.IndexFunc(found, func(o *object) bool { return !o.mapping().part }); i >= 0 {
		return found[i].address, new(true)
	}
	if len(found) > 0 {
		return found[0].address, new(true)
	}
	for _, s := range all { // A type that is not mapped still says what it is.
		if address := s.unmapped[place.Resource]; address != "" {
			return address, new(true)
		}
	}
	name := resource.LocalName(place.Resource)
	inDoubt := strings.HasPrefix(name, "k8s:") && slices.ContainsFunc(all, func(s *State) bool { return s.NeedsCluster() && len(s.index[name]) > 0 })
	if len(all) == 0 || inDoubt || !slices.ContainsFunc(mappings, func(m *mapping) bool { return m.fits(name) }) {
		return "", nil
	}
	return "", new(false)
}

// LocatePart returns the address of what manages one field of a resource by itself, as an
// inline policy's block does, or "". It also reports whether the field is of a sort that such a block manages.
func (all States) LocatePart(place drift.Place, field string) (address string, isPart bool) {
	for _, o := range all.objects(place) {
		if value, _ := o.lookup(o.attrs, field); o.mapping().part && value.Present() {
			return o.address, true
		}
	}
	return "", slices.ContainsFunc(mappings, func(m *mapping) bool { return m.part && m.maps(place.Resource, field) })
}
