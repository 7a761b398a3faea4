package terraform

import (
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/catalog/around"
	"offtrail/internal/rules/drift"
)

// A plan can undo a change through a resource other than the one that was changed.

// throughScalingGroups returns the drift of Auto Scaling groups' sizes as that of the plan's node groups, to which EKS copies them.
func (p *Plan) throughScalingGroups(rows []drift.Row) (copied []drift.Row) {
	for _, t := range p.changes {
		arn := t.object().arn().String()
		group := around.GroupOfNodegroup(arn)
		i := slices.IndexFunc(rows, func(r drift.Row) bool { return r.Resource == group && !r.Status.Closed() })
		if group == "" || i < 0 || t.before == nil || t.after == nil {
			continue
		}
		row := rows[i]
		row.Resource, row.Fields, row.Closed = resource.Key(arn), nil, nil
		for _, f := range t.before.mapping().fields {
			for _, item := range rows[i].Fields {
				// Only what the plan would undo is the node group's to answer for.
				if before, after, _ := t.values(row.Resource, f.name); item.Field == around.ScalingSize(f.name) && before != after && after != item.Now {
					item.Field = f.name
					row.Fields = append(row.Fields, item)
				}
			}
		}
		copied = append(copied, row)
	}
	return copied
}

// unmappedUndoing returns a resource of a type that is not mapped, that names a drifted one, and that the plan has found changed and would change.
func (p *Plan) unmappedUndoing(place drift.Place) *transition {
	for _, found := range p.refreshed {
		if found.object().mapping() != nil || !found.object().mentions(place.Resource) || !p.isFor(found.object(), place.Resource, place.Account) {
			continue
		}
		if i := slices.IndexFunc(p.changes, func(t *transition) bool { return t.address == found.address && !t.actions.NoOp() }); i >= 0 {
			return p.changes[i]
		}
	}
	return nil
}

// mentions reports whether one of an object's attributes is a resource's ARN or name.
func (o *object) mentions(key string) bool {
	name := resource.Name(resource.Short(key))
	if k, isObject := resource.ParseObject(key); isObject {
		return tfvalue.At(o.attrs, "metadata.name").String() == k.Name || o.attrs.Get("manifest.metadata.name").String() == k.Name
	}
	for _, v := range o.attrs.Members() {
		if resource.Key(v.String()) == key || strings.EqualFold(v.String(), name) {
			return true
		}
	}
	return false
}

// Recorded returns the judgments, less the differences that the refresh found and that a record explains.
// resources yields what the ledger knows of each.
func (p *Plan) Recorded(judgments []Judgment, resources map[drift.Place]drift.State) []Judgment {
	refreshed, recorded := indexOf(p.refreshed), map[string]bool{}
	for place, state := range resources {
		for _, t := range p.about(refreshed, place) {
			recorded[t.address+" "+drift.Exists] = t.after == nil && state.Gone()
			for name, field := range state {
				_, found, f := t.values(place.Resource, name)
				if f != nil && field.Written && catalog.LiveField(place.Resource, name).Agrees(field.Value, found) {
					recorded[t.address+" "+name] = true
				}
			}
		}
	}
	return slices.DeleteFunc(judgments, func(j Judgment) bool { return j.Verdict == Unattributed && recorded[j.Address+" "+j.Field] })
}
