package access

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"offtrail/internal/engine/history"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/iam"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/reach"
)

// fact is something that the graph learns at a time: a resource as it then became, or that a scope was listed whole.
type fact struct {
	time     time.Time
	resource *reach.Resource
	// change is the one that made it so. It is "" where a scan only found it so.
	change string
	listed string
}

// timeline returns what the graph is to be given, oldest first. All up to a time comes as one, with no time.
func timeline(ctx context.Context, store ledger.Store, after time.Time) ([]fact, error) {
	bearing := func(tx *ledger.Tx) []string {
		return slices.DeleteFunc(history.Subjects(tx, "", ""), func(subject string) bool {
			_, bears := reach.Reads(resource.KeyOf(subject))
			return !bears
		})
	}
	facts, err := ledger.Collect(history.InBatches(ctx, store, bearing, func(histories []*history.History) (facts []fact) {
		versions, wanted := make([]func() []history.Version, len(histories)), make([]func(string) bool, len(histories))
		for i, h := range histories {
			patterns, _ := reach.Reads(h.Place().Resource)
			wanted[i] = func(field string) bool { return glob.Any(patterns, field) }
			versions[i] = h.Versions(wanted[i], after)
		}
		for i, h := range histories {
			facts = append(facts, factsOf(h.Place(), versions[i](), wanted[i])...)
		}
		return facts
	}))
	if err != nil {
		return nil, err
	}
	listings, err := ledger.View(ctx, store, func(tx *ledger.Tx) (listings []fact) {
		for _, scope := range scans.Scopes(tx) {
			if first := scope.FirstWhole(tx); first != nil && first.Time.After(after) {
				listings = append(listings, fact{time: first.Time, listed: first.Prefix})
			} else if first != nil {
				listings = append(listings, fact{listed: first.Prefix})
			}
		}
		return listings
	})
	facts = append(facts, listings...)
	slices.SortStableFunc(facts, func(a, b fact) int { return a.time.Compare(b.time) })
	return facts, err
}

// factsOf returns one for each version of a resource that differs, in the fields that are wanted, from the one before.
func factsOf(place drift.Place, versions []history.Version, wanted func(string) bool) (facts []fact) {
	last := &reach.Resource{Place: place}
	heardOf, wasThere := false, false
	for _, v := range versions {
		r := &reach.Resource{Place: place, Gone: !v.State.IsThere(), Fields: kind.Fields{}, Sources: map[string]reach.Source{}, Remade: last.Remade}
		if r.Gone && !v.State.Gone() && !heardOf {
			continue
		}
		e := fact{time: v.Time, resource: r}
		life := changeOf(v.Steps, drift.Exists)
		isRemade := wasThere && !r.Gone && (last.Gone || life != "" && slices.ContainsFunc(v.Steps, makes) || hasOtherID(v, last))
		differs := !heardOf || r.Gone != last.Gone || isRemade
		if r.Sources[drift.Exists] = last.Sources[drift.Exists]; differs {
			r.Sources[drift.Exists], e.change = reach.Source{Time: v.Time, Change: life}, life
		}
		if isRemade {
			r.Remade = v.Time
		}
		for name, field := range v.State {
			if r.Gone || !field.Value.Known() || !wanted(name) && name != kind.IDMark {
				continue
			}
			r.Fields[name], r.Sources[name] = field.Value, last.Sources[name]
			if last.Fields[name] != field.Value || isRemade {
				r.Sources[name] = reach.Source{Time: v.Time, Change: changeOf(v.Steps, name)}
				e.change = cmp.Or(e.change, r.Sources[name].Change)
			} else if name == iam.TrustPolicy && v.State[name].Called == v.Time.Unix() { // Writing it again lets in whoever now has its names.
				r.Sources[name], differs = reach.Source{Time: v.Time, Change: changeOf(v.Steps, name)}, true
				e.change = cmp.Or(e.change, r.Sources[name].Change)
			}
		}
		if differs || !maps.Equal(r.Fields, last.Fields) {
			e.change = cmp.Or(e.change, changeOf(v.Steps, ""))
			facts, last, heardOf, wasThere = append(facts, e), r, true, wasThere || !r.Gone
		}
	}
	return facts
}

func makes(st *drift.Step) bool { return st.Life == kind.Creates }

func hasOtherID(v history.Version, last *reach.Resource) bool {
	was, now := last.Fields[kind.IDMark], v.State[kind.IDMark].Value
	return was.Known() && now.Known() && was != now
}

// changeOf returns the id of the step that gave a field its value or, given none, of any that did something. A baseline has none.
func changeOf(steps []*drift.Step, field string) string {
	names := func(st *drift.Step) bool {
		return st.Sight == nil && (slices.Contains(st.Fields(), field) || field == "" && len(st.Fields()) > 0)
	}
	// A create writes every field, but a call in the same second may have given this one its value.
	replacesAll := func(st *drift.Step) bool { return st.Sight == nil && st.Whole() }
	observes := func(st *drift.Step) bool { return st.Sight != nil && !st.Routine }
	for _, test := range []func(*drift.Step) bool{names, replacesAll, observes} {
		if i := slices.IndexFunc(steps, test); i >= 0 {
			return steps[i].Change
		}
	}
	return ""
}
