package kind

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// Difference is what a scan found that no record explains.
type Difference struct {
	// Life is set if the resource has come or gone.
	Life   Life
	Deltas []change.Delta
	// Explained has the differences that follow from something else.
	Explained []change.Delta `json:",omitempty"`
}

// Any reports whether the scan found anything.
func (d Difference) Any() bool { return d.Life != "" || len(d.Deltas) > 0 }

var observations = map[Life]string{
	"":      "find {it} changed, with no record: {diff}",
	Creates: "find {it}, with no record of its making",
	Deletes: "find {it} gone, with no record",
}

// Observed returns a sight's reading as that of the calls which would have made a difference.
func (r *Reading) Observed(found Difference) *Reading {
	rule := &Rule{On: r.Rule.On, Life: found.Life, Says: observations[found.Life], Severity: change.Info, Around: r.Rule.Around, Besides: r.Kind.besides}
	observed := &Reading{Target: r.Target, Effect: Effect{Life: found.Life}, Sight: r.Sight, Rule: rule, Record: r.Record, Kube: r.Kube, outcome: change.Succeeded, ties: r.ties}
	k, room := r.Kind, maxSetBytes
	if found.Life != "" {
		rule.include(k.wouldMake(found.Life))
	}
	for _, d := range found.Deltas {
		like, checks := k.wouldSet(d)
		if found.Life == "" || like.Severity > change.Low && k.isGranted(d.Field) {
			rule.include(like)
		} else if f, set := (&Kind{Fields: k.wouldMake(found.Life).Sets}).Field(d.Field); set {
			checks = f.Checks
		}
		observed.add(Setting{Field: d.Field, Value: r.inFull(d), Was: d.Before}, checks, &room)
	}
	return observed
}

// inFull returns the value that a sight found, where the ledger has only its digest.
func (r *Reading) inFull(d change.Delta) change.Value {
	i := slices.IndexFunc(r.Offered, func(o Offer) bool { return o.Field == d.Field })
	if i >= 0 && d.After.IsDigest() {
		return r.Offered[i].Value
	}
	return d.After
}

// isGranted reports whether a field is one that a resource is given only after it is made.
func (k *Kind) isGranted(name string) bool {
	_, atOnce := (&Kind{Fields: k.wouldMake(Creates).Sets}).Field(name)
	return k.Object == nil && !atOnce
}

// include adds another rule's weight. A check that only adds words is about a call, of which there is none.
func (rule *Rule) include(other *Rule) {
	rule.Severity = max(rule.Severity, other.Severity)
	rule.Techniques, rule.Untied = append(rule.Techniques, other.Techniques...), append(rule.Untied, other.Untied...)
	rule.Checks = append(rule.Checks, slices.DeleteFunc(slices.Clone(other.Checks), func(c Check) bool { return c.When == "" })...)
}

// wouldMake returns the rule of the call that creates, or deletes, such a resource.
func (k *Kind) wouldMake(life Life) *Rule {
	if k.Object != nil {
		return k.Object.rule(string(life))
	}
	return cmp.Or(k.ruleOfLife(life), &Rule{Severity: change.Medium})
}

// wouldSet returns the rule of the call that would have made a delta, and its checks on the field.
func (k *Kind) wouldSet(d change.Delta) (*Rule, []FieldCheck) {
	own, _ := k.Field(d.Field)
	if k.Object != nil {
		return k.Object.rule("update"), own.Checks
	}
	if own.sameAs(Tags) {
		return &Rule{Severity: change.Low}, nil
	}
	var like *Rule
	checks := own.Checks
	for i, rule := range k.Calls {
		f, sets := (&Kind{Fields: rule.Sets}).Field(d.Field)
		switch {
		case !sets || rule.Life != "":
		case f.Gives == d.After:
			return &k.Calls[i], f.Checks
		// Of the calls that take a value, the first adds one and the last replaces one.
		case !f.Gives.Known() && (like == nil || d.Before.Present()):
			like, checks = &k.Calls[i], f.Checks
		}
	}
	return cmp.Or(like, &Rule{Severity: change.Medium}), checks
}

// Dangers words what is grave in a sight's resource when it has some fields, however they came to be so.
func (r *Reading) Dangers(fields Fields, in Circumstances) (words []string) {
	in.Before = Fields{}
	c := &Call{Record: r.Record, Kube: r.Kube, Target: r.Target, Circumstances: in}
	for name, value := range fields.All() {
		s := Setting{Field: name, Value: value}
		c.Sets, c.offered = append(c.Sets, s), append(c.offered, Offer{Setting: s})
	}
	for _, s := range c.Sets {
		if !s.Value.Present() {
			continue
		}
		d := change.Delta{Field: s.Field, After: s.Value}
		like, checks := r.Kind.wouldSet(d)
		checks = slices.DeleteFunc(slices.Clone(checks), func(check FieldCheck) bool { return check.OfWrite })
		if !c.raiseFirst(checks, d) && like.Severity == change.Critical {
			c.raise(OnOff(d.Field, d), like.Severity, nil)
		}
	}
	for _, remark := range c.remarks {
		if remark.severity >= change.High {
			words = text.Including(words, remark.words)
		}
	}
	return words
}
