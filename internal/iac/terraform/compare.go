package terraform

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/redact"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/policy"
)

// Difference is a field that a resource and a state disagree on. Its JSON names are a public contract.
type Difference struct {
	Field string       `json:"field"`
	Live  change.Value `json:"live"`
	State change.Value `json:"state"`
}

// Value is what the states give a field.
type Value struct {
	change.Value
	Address string
	// Document is a policy as it is written, if the value is one.
	Document string
	// mirror says that the attribute may only be a copy of what was live at the last refresh.
	mirror bool
}

// Value returns what the states give a resource's field, which is unknown if they say nothing of it.
// What manages the field by itself counts before a copy.
func (all States) Value(place drift.Place, name string) (best Value) {
	rank := func(v Value) int {
		return slices.Index([]bool{v.Present() && !v.mirror, v.Present(), v.Known(), true}, true)
	}
	for _, o := range all.objects(place) {
		value, f := o.lookup(o.attrs, name)
		if f == nil || tfvalue.At(o.attrs, f.attr).Raw() == "" {
			continue
		}
		v := Value{Value: value, Address: o.address, mirror: f.mirror || value == kind.Unread}
		if written := tfvalue.At(o.attrs, f.attr).String(); policy.Value(written) == value {
			v.Document = written
		}
		if rank(v) < rank(best) {
			best = v
		}
	}
	// A state holds secrets that the ledger would not.
	if pair := change.ValueOf(map[string]change.Value{name: best.Value}); best.Known() && redact.JSON(string(pair)) != string(pair) {
		best.Value = change.ValueOf(change.Redacted)
	}
	return best
}

// Differences lists the fields that the ledger knows a resource to have otherwise than the states do.
func (all States) Differences(place drift.Place, state drift.State) (differences []Difference) {
	names := slices.Collect(maps.Keys(state.Values()))
	for _, o := range all.objects(place) {
		for _, f := range o.mapping().fields {
			names = append(names, f.names(o.attrs)...)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		live, wanted, described := state.Get(name).Value, all.Value(place, name), catalog.LiveField(place.Resource, name)
		_, isMember := described.Member(name + "x")
		if !wanted.Known() && isMember && all.wouldGrant(place, name) && (!state.Get(name).Written || state.Get(name).Drifted()) {
			wanted.Value = change.Absent
		}
		switch {
		case kind.IsAWSTag(name), described.Agrees(live, wanted.Value):
		case !live.Known() || !wanted.Known() || wanted.IsRedacted() || described.Found.Moves || described.Agrees(wanted.Value, live):
		case wanted.Value == kind.Unread && live.Present():
		case wanted.mirror && isMember && !live.Present(): // The copy is older than the part's removal.
		case wanted.mirror && !isMember && kind.IsNone(wanted.Value):
		case live == change.False && kind.IsNone(wanted.Value):
		default:
			differences = append(differences, Difference{name, live, wanted.Value})
		}
	}
	return differences
}

// Managed is a resource that a state has.
type Managed struct {
	drift.Place
	Address string
}

// Resources lists those that the states manage whole, where they show which account and region each is in.
func (all States) Resources() (found []Managed) {
	for _, s := range all {
		for _, o := range s.objects {
			if m := o.mapping(); m == nil || m.part {
				continue
			}
			for _, name := range o.targets(o.attrs) {
				if place, ok := s.placeOf(o, name); ok {
					found = append(found, Managed{place, o.address})
				}
			}
		}
	}
	return found
}

func (s *State) placeOf(o *object, localName string) (drift.Place, bool) {
	service, name, _ := strings.Cut(localName, ":")
	if service == change.Kubernetes {
		cluster := cmp.Or(s.Clusters...)
		return drift.Place{Resource: "k8s:" + cluster + "/" + name, Cluster: cluster}, len(s.Clusters) == 1
	}
	a := o.arn()
	a.Resource = name
	place := drift.Place{Resource: a.String(), Account: a.AccountID, Region: resource.Region(a.String())}
	place.Cluster = resource.ClusterOf(place.Resource)
	return place, a.Service == service
}

// wouldGrant reports whether the states manage a resource, and a field of it is a grant that would have a block of its own.
func (all States) wouldGrant(place drift.Place, name string) bool {
	_, isPart := all.LocatePart(place, name)
	return isPart && slices.ContainsFunc(all.objects(place), func(o *object) bool { return !o.mapping().part })
}
