package kind

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
)

// Meaning is what a change amounts to.
type Meaning struct {
	Summary    string
	Diff       []change.Delta
	Severity   change.Severity
	Techniques change.Techniques
}

// Check judges a call as a whole.
type Check struct {
	// When completes "Applies when…" in the list of rules. A check that only adds words has none.
	When       string
	Severity   change.Severity
	Techniques []change.Technique
	// Test returns the words for the summary if the check applies, and "" if not.
	Test func(*Call) string
}

// FieldCheck is a [Check] on one field's new value.
type FieldCheck struct {
	When       string
	Severity   change.Severity
	Techniques []change.Technique
	Test       func(*Call, change.Delta) string
	// OfWrite marks one that finds the writing of a value grave, and not the having of it.
	OfWrite bool
}

// Circumstances are what a call is judged in the light of.
type Circumstances struct {
	// Before is the call's own resource as it was.
	Before Before
	// Others, if set, returns another resource as it was, given its key.
	Others  func(key string) Before
	Verdict change.Verdict
	Config  *config.Config
}

// Related returns another resource as it was.
func (in Circumstances) Related(key string) Before {
	if in.Others == nil {
		return Fields{}
	}
	return in.Others(key)
}

// Call is a call under judgment.
type Call struct {
	*cloudtrail.Record
	// Kube is set for a Kubernetes request, whose Record is empty.
	Kube *kubeaudit.Event
	Target
	Life Life
	Circumstances

	// Sets has the settings as they are kept, and offered has them in full.
	Sets    []Setting
	offered []Offer
	Ties    Ties
	meaning Meaning
	remarks []remark
}

// After returns a field's value once the call has had its effect.
func (c *Call) After(field Field) change.Value {
	if i := slices.IndexFunc(c.offered, func(o Offer) bool { return o.Field == field.Name }); i >= 0 {
		return c.offered[i].delta(c.Before).After
	}
	return c.Before.Get(field.Name)
}

// Restates reports whether the call only gave fields the values that they were known to have.
func (c *Call) Restates() bool {
	return c.Life == "" && len(c.Sets) > 0 && !slices.ContainsFunc(c.Sets, func(s Setting) bool {
		d := s.delta(c.Before)
		return !d.Before.Same(d.After)
	})
}

type remark struct {
	words    string
	severity change.Severity
}

// Weigh makes the call at least so severe.
func (c *Call) Weigh(severity change.Severity) {
	c.meaning.Severity = max(c.meaning.Severity, severity)
}

// raise records a remark, if there are words for one.
func (c *Call) raise(words string, severity change.Severity, techniques []change.Technique) {
	if words == "" {
		return
	}
	c.remarks = append(c.remarks, remark{words, severity})
	c.Weigh(severity)
	c.meaning.Techniques = c.meaning.Techniques.With(techniques...)
}

// raiseFirst records the first check that applies to a delta, and reports whether one did.
func (c *Call) raiseFirst(checks []FieldCheck, d change.Delta) bool {
	if d.After.IsDigest() && c.raiseWorst(d.Field+" too large to be judged", checks) {
		return true
	}
	for _, check := range checks {
		if words := check.Test(c, d); words != "" {
			c.raise(words, check.Severity, check.Techniques)
			return true
		}
	}
	return false
}

// Assess says what the change means.
func (r *Reading) Assess(in Circumstances) Meaning {
	if r.Life == Creates || in.Before == nil {
		in.Before = Fields{} // Whatever had this name before a create was something else.
	}
	before := in.Before
	c := &Call{Record: r.Record, Kube: r.Kube, Target: r.Target, Life: r.Life, Circumstances: in, Sets: r.Sets, offered: r.Offered, Ties: r.ties}
	c.meaning = Meaning{Severity: r.Rule.Severity, Techniques: change.Techniques{}.With(r.Rule.Techniques...)}
	var unremarked []change.Delta
	weights := map[string]change.Severity{}
	for i, o := range r.Offered {
		kept := r.Sets[i].delta(before)
		if kept.Before.Same(kept.After) || !kept.After.Known() {
			continue
		}
		remarked := c.raiseFirst(o.Checks, change.Delta{Field: o.Field, Before: kept.Before, After: cmp.Or(o.Value, kept.After)})
		if remarked {
			weights[kept.Field] = c.remarks[len(c.remarks)-1].severity
		}
		if remarked || !o.Implied || kept.Before.Known() {
			c.meaning.Diff = append(c.meaning.Diff, kept)
			// A call's sentence names the member that it is about, and a scan's cannot.
			if !remarked || r.Sight != nil && kept.After == change.True {
				unremarked = append(unremarked, kept)
			}
		}
	}
	if more := len(c.meaning.Diff) - maxDiff; more > 0 {
		c.meaning.Diff = gravestDiff(c.meaning.Diff, weights)
		c.raise("the diff leaves out "+text.Count(more, "field"), change.Low, nil)
	}
	for _, check := range slices.Concat(r.Rule.Checks, []Check{unlogged}, r.Rule.Besides) {
		c.raise(check.Test(c), check.Severity, check.Techniques)
	}
	r.excuse(c)
	slices.SortStableFunc(c.remarks, func(a, b remark) int { return int(b.severity - a.severity) })
	c.meaning.Summary = r.summary(c.remarks, unremarked)
	return c.meaning
}
