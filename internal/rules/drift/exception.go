package drift

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
)

// Exception lets resources drift until a time.
type Exception struct {
	// Resource is a key or a pattern.
	Resource string `json:"resource"`
	// Fields and Actors, if set, have patterns that narrow it.
	Fields []string `json:"fields,omitempty"`
	Actors []string `json:"actors,omitempty"`
	change.Exception
	From time.Time `json:"from"`
	// By is who granted it, and Change the record of that.
	By     string `json:"by"`
	Change string `json:"change"`
	// Open has the grave changes that were open at the grant, which it covers whoever made them.
	// One of format 1 lacks ListsOpen, and goes by their times.
	Open      []string `json:"open,omitempty"`
	ListsOpen bool     `json:"lists_open,omitempty"`
	// Settled marks one whose end needs no alert: it has had one, or was replaced.
	Settled bool `json:"settled,omitempty"`
	// GrantedUntil is when it would have ended, if it was replaced.
	GrantedUntil time.Time `json:"granted_until,omitzero"`
}

// Terms returns the exception as it was granted.
func (e Exception) Terms() change.Exception {
	terms := e.Exception
	terms.Until = cmp.Or(e.GrantedUntil, e.Until)
	return terms
}

// Lapsed is the one rule of expiry: an exception is over from the instant of its Until.
func (e Exception) Lapsed(at time.Time) bool { return !at.Before(e.Until) }

// Covers reports whether the exception is for a resource.
func (e Exception) Covers(resource string) bool {
	return e.Resource == resource || resource != "" && glob.IsPattern(e.Resource) && glob.MatchFold(e.Resource, resource)
}

// CoversField reports whether the exception is for a field of its resources.
func (e Exception) CoversField(field string) bool {
	return len(e.Fields) == 0 || slices.ContainsFunc(e.Fields, func(pattern string) bool {
		return glob.Match(pattern, field) || glob.Match(pattern+".*", field)
	})
}

// Admits reports whether the exception is for whoever made a change, given how grave that is.
func (e Exception) Admits(c *change.Change) bool {
	if len(e.Actors) > 0 {
		return slices.ContainsFunc(e.Actors, func(pattern string) bool { return standsFor(pattern, c.Actor) })
	}
	wasOpen := slices.Contains(e.Open, c.ID) || !e.ListsOpen && c.Time.Before(e.From)
	return c.Severity < change.High || wasOpen || !glob.IsPattern(e.Owner) && standsFor(e.Owner, c.Actor)
}

// standsFor is [change.IsActor], but takes no short name from a role session, since its caller chooses that.
func standsFor(pattern, actor string) bool {
	if strings.Contains(actor, ":assumed-role/") {
		return glob.MatchFold(pattern, actor)
	}
	return change.IsActor(pattern, actor)
}

// Exceptions is every exception, oldest first.
type Exceptions []Exception

// latest returns, of a resource's exceptions that pass a test, the one that ends last.
func (all Exceptions) latest(resource string, test func(Exception) bool) (found *Exception) {
	for i, e := range all {
		if e.Covers(resource) && test(e) && (found == nil || e.Until.After(found.Until)) {
			found = &all[i]
		}
	}
	return found
}

// Concern reports whether any is for a resource, or has been.
func (all Exceptions) Concern(resource string) bool {
	return slices.ContainsFunc(all, func(e Exception) bool { return e.Covers(resource) })
}

// TermsFor returns those under which a change to some fields was made, or nil. No later decision alters them.
func (all Exceptions) TermsFor(c *change.Change, fields []string) (found *change.Exception) {
	for _, e := range all {
		inForce := !c.Time.Before(e.From) && !e.Lapsed(c.Time)
		beyond := func(field string) bool { return !e.CoversField(field) }
		covers := inForce && e.Covers(c.Resource) && e.Admits(c) && !slices.ContainsFunc(fields, beyond)
		if covers && (found == nil || e.Terms().Until.After(found.Until)) {
			found = new(e.Terms())
			found.GrantedBy, found.Self = e.By, c.IsBy(e.By)
		}
	}
	return found
}

// AsOf returns the exceptions as they stood at a time.
func (all Exceptions) AsOf(at time.Time) (then Exceptions) {
	for _, e := range all {
		if !e.From.After(at) {
			e.Exception, e.GrantedUntil = e.Terms(), time.Time{}
			then = append(then, e)
		}
	}
	return then.Replaced()
}

// Replaced returns exceptions in order, each ended by the next for the same key or pattern.
func (all Exceptions) Replaced() Exceptions {
	all = slices.Clone(all)
	slices.SortFunc(all, func(a, b Exception) int { return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.Change, b.Change)) })
	previous := map[string]*Exception{}
	for i, e := range all {
		if old := previous[e.Resource]; old != nil && !old.Lapsed(e.From) {
			old.GrantedUntil = old.Terms().Until
			old.Until, old.Settled = e.From, true
		}
		previous[e.Resource] = &all[i]
	}
	return all
}

// Allow reports whether an exception that is in force lets anyone change a resource's field.
func (all Exceptions) Allow(resource, field string, now time.Time) bool {
	return all.latest(resource, func(e Exception) bool { return !e.Lapsed(now) && e.CoversField(field) && len(e.Actors) == 0 }) != nil
}
