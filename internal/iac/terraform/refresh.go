package terraform

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/drift"
)

// computed are the attributes that AWS changes by itself, or as a side effect of a change to something else.
var computed = []string{
	"attachment_count", "certificate_authority", "create_date", "created_at", "endpoint", "id", "identity", "last_used", "modified_at",
	"platform_version", "resources", "role_last_used", "status", "stored_bytes", "unique_id",
}

// resizes warns where the plan would undo a size that moved outside Terraform, and not by hand: an autoscaler's.
func (p *Plan) resizes(found *transition, judged []Judgment) (warnings []Judgment) {
	i := slices.IndexFunc(p.changes, func(t *transition) bool { return t.address == found.address && t.before != nil && t.after != nil })
	if i < 0 || found.before.mapping() == nil || found.after == nil {
		return nil
	}
	planned := p.changes[i]
	for _, f := range found.before.mapping().fields {
		stored, _ := f.read(found.before.attrs, f.name)
		live, _ := f.read(found.after.attrs, f.name)
		wanted, _ := f.read(planned.after.attrs, f.name)
		byHand := slices.ContainsFunc(judged, func(j Judgment) bool { return j.Address == found.address && j.Field == f.name && j.Change != "" })
		if f.ignored && stored != live && wanted != live && !byHand {
			detail := f.name + " has moved to " + found.after.show(f.name) + ", and " + planned.sets(f.name, wanted)
			warnings = append(warnings, Judgment{Verdict: Resizes, Address: found.address, Field: f.name, Detail: detail})
		}
	}
	return warnings
}

// unattributed lists what the refresh found and the ledger does not have.
func (t *transition) unattributed(attributed map[string]bool, changes index[*transition]) (judgments []Judgment) {
	if t.before == nil {
		return nil
	}
	report := func(name, detail string) {
		if !attributed[t.address+" "+name] {
			judgments = append(judgments, Judgment{Verdict: Unattributed, Address: t.address, Field: name, Detail: detail})
			judgments[len(judgments)-1].Resource = resource.Key(strings.ReplaceAll(t.before.shown.Key("arn").String(), tfvalue.Withheld, ""))
		}
	}
	m := cmp.Or(t.before.mapping(), &mapping{})
	if t.after == nil {
		if !m.part || !slices.ContainsFunc(m.fields[0].names(t.before.attrs), func(name string) bool { return attributed[t.address+" "+name] }) {
			report(drift.Exists, "deleted outside Terraform")
		}
		return judgments
	}
	mapped := map[string]bool{"tags": slices.ContainsFunc(m.fields, func(f field) bool { return f.attr == "tags_all" })}
	for _, f := range m.fields {
		attr, _, _ := strings.Cut(f.inCode(), ".")
		mapped[attr] = true
		for _, name := range slices.Compact(slices.Sorted(slices.Values(append(f.names(t.before.shown), f.names(t.after.shown)...)))) {
			before, _ := f.read(t.before.attrs, name)
			if after, _ := f.read(t.after.attrs, name); before != after && (!f.mirror || !t.setByPart(changes, name)) {
				report(name, name+": "+t.before.show(name)+" → "+t.after.show(name))
			}
		}
	}
	for _, attr := range differing(t.before, t.after) {
		if !mapped[attr] && !slices.Contains(computed, attr) {
			report(attr, attr+" changed outside Terraform")
		}
	}
	return judgments
}

// setByPart reports whether another resource of the plan accounts for a field that this one mirrors.
func (t *transition) setByPart(changes index[*transition], name string) bool {
	return slices.ContainsFunc(t.before.targets(t.before.attrs), func(target string) bool {
		return slices.ContainsFunc(changes[target], func(other *transition) bool {
			o := cmp.Or(other.after, other.before)
			v, _ := o.lookup(o.attrs, name)
			return o.mapping().part && v.Present()
		})
	})
}

// Stirred returns the accounts and the cluster in which the plan's refresh found what the ledger does not explain.
func (p *Plan) Stirred(judgments []Judgment) (places []resource.Cluster) {
	add := func(place resource.Cluster) {
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	for _, j := range judgments {
		switch account := resource.Account(j.Resource); {
		case j.Verdict != Unattributed:
		case strings.Contains(j.Address, "kubernetes_") && len(p.Clusters) == 1:
			add(resource.Cluster{Name: p.Clusters[0]})
		case resource.IsAccount(account) || len(p.Accounts) == 0:
			add(resource.Cluster{Account: text.When(resource.IsAccount(account), account)})
		default:
			for _, account := range p.Accounts {
				add(resource.Cluster{Account: account})
			}
		}
	}
	return places
}
