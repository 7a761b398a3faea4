package kind

import "offtrail/internal/model/change"

// MakerMark is the field that names the controller which made a resource.
const MakerMark = "(maker)"

// excuse lowers the severity of a change that is less than it looks.
func (r *Reading) excuse(c *Call) {
	switch {
	case unlogged.Test(c) != "": // It may not even name its resource.
	case r.Rule.Around && !r.ties.Any():
		c.meaning.Severity, c.meaning.Techniques = change.Info, nil
		for _, check := range r.Rule.Untied {
			if words := check.Test(c); words != "" {
				c.remarks = nil
				c.raise(words, check.Severity, nil)
			}
		}
	case r.changesNothing(c):
		c.meaning.Severity = change.Info
		c.raise("nothing that is watched has changed", change.Info, nil)
	case c.meaning.Severity == change.High && c.meaning.Techniques.Impair() && c.isMakers():
		// Many controllers delete and remake their own webhooks at every start.
		c.meaning.Severity = change.Medium
		c.raise("the controller made it itself", change.Info, nil)
	}
}

// changesNothing reports whether a Kubernetes update is known to leave all that matters of its object as it was.
func (r *Reading) changesNothing(c *Call) bool {
	if r.Kube == nil || r.Sight != nil || r.Kube.Truncated || r.outcome != change.Succeeded || !r.Kube.Object().Whole || !c.Restates() {
		return false
	}
	// Of another kind only the spec is followed, and one that has none keeps its content elsewhere.
	return !r.Kind.Object.Added || c.After(Field{Name: "spec"}).Present()
}

func (c *Call) isMakers() bool {
	return c.Verdict.Controller != "" && c.Before.Get(MakerMark) == change.ValueOf(c.Verdict.Controller)
}
