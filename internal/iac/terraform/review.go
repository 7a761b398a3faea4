package terraform

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// Verdict is what a plan means for one thing.
type Verdict string

// The verdicts.
const (
	Unapproved   Verdict = "unapproved"
	Undoes       Verdict = "undoes"
	Differs      Verdict = "differs"
	CannotTell   Verdict = "cannot_tell"
	Resizes      Verdict = "resizes"
	InCode       Verdict = "in_code"
	Unseen       Verdict = "unseen"
	Unattributed Verdict = "unattributed"
)

// Blocks reports whether the verdict shuts the gate.
func (v Verdict) Blocks() bool {
	return v == Unapproved || v == Undoes || v == Differs || v == CannotTell
}

// Judgment is one verdict. Its JSON names are a public contract.
type Judgment struct {
	Verdict Verdict `json:"finding"`
	drift.Place
	Address string `json:"address,omitempty"`
	Field   string `json:"field,omitempty"`
	// Detail says what the plan does, or what it found.
	Detail string `json:"detail"`

	// The rest is the ledger's.
	Drift  string       `json:"drift,omitempty"`
	Status drift.Status `json:"status,omitempty"`
	Actor  string       `json:"actor,omitempty"`
	Change string       `json:"change,omitempty"`
	Since  time.Time    `json:"since,omitzero"`
	Owner  string       `json:"owner,omitempty"`
	Reason string       `json:"reason,omitempty"`
	Until  time.Time    `json:"until,omitzero"`
}

// Review judges the plan against drift. Closed drift only keeps its changes from being called unattributed.
func (p *Plan) Review(rows []drift.Row) (judgments []Judgment) {
	changes, refreshed := indexOf(p.changes), indexOf(p.refreshed)
	attributed := map[string]bool{}
	for _, row := range slices.Concat(rows, p.throughScalingGroups(rows)) {
		planned, found := p.about(changes, row.Place), p.about(refreshed, row.Place)
		for _, t := range found {
			for _, item := range row.Closed {
				if t.shows(item) {
					attributed[t.address+" "+item.Field] = true
				}
			}
		}
		if row.Status.Closed() || len(planned)+len(found) == 0 && !p.hasAccount(row.Account) {
			continue
		}
		for _, item := range row.Fields {
			for _, t := range found {
				attributed[t.address+" "+item.Field] = true
			}
			f := p.judge(row.Resource, item, planned, found)
			if t := p.unmappedUndoing(row.Place); f.Verdict == Unseen && t != nil {
				f = Judgment{Verdict: CannotTell, Address: t.address, Detail: "the plan changes what it found changed here, and offtrail cannot tell whether that undoes this"}
				for _, attr := range append(differing(t.object(), cmp.Or(t.after, t.before)), drift.Exists) {
					attributed[t.address+" "+attr] = true
				}
			}
			f.Place, f.Field, f.Drift, f.Actor, f.Change, f.Since = row.Place, item.Field, item.String(), item.Actor, item.Change, item.Since
			f.Status, f.Owner, f.Reason, f.Until = row.Status, row.Owner, row.Reason, row.Until
			judgments = append(judgments, f)
		}
	}
	for _, t := range p.refreshed {
		judgments = append(judgments, t.unattributed(attributed, changes)...)
		judgments = append(judgments, p.resizes(t, judgments)...)
	}
	return judgments
}

func indexOf(all []*transition) index[*transition] {
	x := index[*transition]{}
	for _, t := range all {
		x.add(t.before, t)
		x.add(t.after, t)
	}
	return x
}

func (t *transition) object() *object { return cmp.Or(t.before, t.after) }

func (p *Plan) about(x index[*transition], place drift.Place) []*transition {
	return slices.DeleteFunc(slices.Clone(x[resource.LocalName(place.Resource)]), func(t *transition) bool { return !p.isFor(t.object(), place.Resource, place.Account) })
}

func (t *transition) shows(item drift.Item) bool {
	if t.after == nil {
		return item.Now == change.Absent
	}
	v, _ := t.after.lookup(t.after.attrs, item.Field)
	return v == item.Now
}

// values returns a field before and after. The mapping is nil if the resource has no say in it.
func (t *transition) values(key, name string) (before, after change.Value, f *field) {
	side := func(o *object) change.Value {
		if o.names(key) {
			if v, found := o.lookup(o.attrs, name); found != nil {
				f = found
				return v
			}
		}
		return change.Absent
	}
	before, after = side(t.before), side(t.after)
	return before, after, f
}

func (p *Plan) judge(key string, item drift.Item, planned, found []*transition) Judgment {
	best := Judgment{Verdict: Unseen, Detail: "this configuration does not manage the resource"}
	rank := []Verdict{"", Unseen, InCode, Undoes}
	for _, t := range planned {
		if best.Address == "" || best.Verdict == Unseen && !t.object().mapping().part && strings.HasPrefix(best.Detail, "no attribute") {
			best.Address, best.Detail = t.address, "no attribute in the code sets this, so an apply leaves it"
		}
		if verdict, detail := t.judge(key, item); slices.Index(rank, verdict) >= slices.Index(rank, best.Verdict) {
			best = Judgment{Verdict: verdict, Address: t.address, Detail: detail}
		}
	}
	if t := updateOf(planned); best.Verdict == Unseen && t != nil && !isMapped(key, item.Field) {
		detail := "the plan changes " + cmp.Or(strings.Join(differing(t.before, t.after), ", "), "the resource") + ", and offtrail cannot tell whether that undoes this"
		return Judgment{Verdict: CannotTell, Address: t.address, Detail: detail}
	}
	if best.Verdict != Unseen || item.Now != change.Absent {
		return best
	}
	for _, t := range found {
		_, _, f := t.values(key, item.Field)
		concerned := f != nil || item.Field == drift.Exists && !t.object().mapping().part
		if t.after == nil && concerned && t.code == nil && p.configured {
			return Judgment{Verdict: InCode, Address: t.address, Detail: "it is gone from the code too"}
		}
	}
	return best
}

// updateOf returns the transition that updates the resource itself, or nil.
func updateOf(planned []*transition) *transition {
	for _, t := range planned {
		if !t.object().mapping().part && t.before != nil && t.after != nil && !t.actions.NoOp() {
			return t
		}
	}
	return nil
}

// isMapped reports whether a plan shows what it does to a field of a resource.
func isMapped(key, field string) bool {
	return field == drift.Exists || slices.ContainsFunc(mappings, func(m *mapping) bool { return m.maps(key, field) })
}

// judge returns no verdict if the resource has nothing to do with the item.
func (t *transition) judge(key string, item drift.Item) (Verdict, string) {
	isWhole := !t.object().mapping().part
	destroys := isWhole && t.before.names(key) && (t.after == nil || t.actions.Replace())
	if item.Field == drift.Exists {
		switch made := item.Now == change.True; {
		case !isWhole:
			return "", ""
		case made && destroys:
			return Undoes, "the plan destroys it"
		case made && t.before == nil:
			return Unseen, "the plan creates it, which will fail; import it instead"
		case made && t.after != nil && len(t.rewrites()) > 0:
			return Undoes, "the code manages it now, but the plan changes " + strings.Join(t.rewrites(), ", ")
		case made:
			return InCode, "the code manages it now"
		case t.before == nil:
			return Undoes, "the plan creates it again"
		}
		return Unseen, "the plan still finds it; plan again, with a refresh"
	}

	before, after, f := t.values(key, item.Field)
	switch {
	case destroys && (f == nil || after != item.Now) && item.Now != change.Absent:
		return Undoes, "the plan destroys the resource"
	case f == nil, f.mirror && t.expression(f.inCode()) == nil && (before == after || !after.Known()):
		return "", ""
	case !after.Known():
		return Undoes, "the plan sets it to a value that is known only after apply"
	case after == kind.Unread:
		return "", ""
	case before != after && after == item.Now:
		return InCode, "the plan writes the same value"
	case before != after:
		return Undoes, t.sets(item.Field, after)
	case after != item.Now:
		return Unseen, "the plan finds another value and leaves it; it may be older than the change"
	case t.proves(f, item.Field, after):
		return InCode, "the code has the same value"
	}
	return Unseen, "the plan leaves it, but does not show that the code sets it; it may be under ignore_changes, so check the code and close it with 'offtrail resolve'"
}

// rewrites lists the fields that have a value, and that an update would give another.
func (t *transition) rewrites() (names []string) {
	for _, f := range t.before.mapping().fields {
		for _, name := range f.names(t.before.shown) {
			before, _ := f.read(t.before.attrs, name)
			if after, _ := f.read(t.after.attrs, name); after.Known() && after != before && !tfvalue.IsEmpty(before.JSON()) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (t *transition) sets(name string, after change.Value) string {
	if after == change.Absent {
		return "the plan removes it"
	}
	return "the plan sets it to " + t.after.show(name)
}

// show words a field's value, unless it is sensitive.
func (o *object) show(name string) string {
	v, f := o.lookup(o.shown, name)
	switch {
	case f == nil && !tfvalue.IsWithheld(o.shown):
		return change.Absent.String()
	case f == nil || !v.Known():
		return "(sensitive)"
	case f.mirror && f.members != nil && v.JSON().IsArray(): // A copy of another resource's attribute has lost its mark.
		return "(a policy)"
	}
	return v.String()
}
