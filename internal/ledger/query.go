package ledger

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/text"
)

// Query selects changes. A zero field selects all, and a list any of its values. A store
// only narrows the search by an index; Match alone decides, so that all stores agree.
type Query struct {
	Since, Until time.Time // Since is included, Until is not
	IDPrefix     string
	Where
	// Resource is a key or a pattern that a change's own resource must match.
	Resource string
	// Actors are actors, their handles, or patterns.
	Actors []string
	// Sessions has a change of each session, and SessionName selects all that have a name.
	Sessions    []*change.Change
	SessionName string
	// AccessKeys are looked for anywhere in a change's chain.
	AccessKeys []string
	// Roles are too. Each is a key or a pattern.
	Roles []string
	// Teams is for an engine to apply, since no stored change has its team.
	Teams []string
	// Addresses are ranges. A whole address is a range of one.
	Addresses []netip.Prefix
	Pipelines []string

	Actions               []string // patterns
	Origins               []change.Origin
	Outcomes              []change.Outcome
	Techniques            []change.Technique
	MinSeverity           change.Severity
	Alerting, Unaccounted bool
	// Silent also selects the scans' sights that are no change.
	Silent bool

	// Newest yields the latest change first.
	Newest bool
	// Limit, if set, is the most changes to yield.
	Limit int
}

// Match reports whether the query selects c.
func (q *Query) Match(c *change.Change) bool {
	inPeriod := !c.Time.Before(q.Since) && (q.Until.IsZero() || c.Time.Before(q.Until))
	return inPeriod && strings.HasPrefix(c.ID, q.IDPrefix) && (q.Resource == "" || matchKey(q.Resource, c.Resource)) &&
		q.Holds(c) && q.HasTeam(c.Team) && q.matchCaller(c) && q.matchDeed(c)
}

// Within returns the query narrowed to a period.
func (q *Query) Within(since, until time.Time) Query {
	narrow := *q
	if since.After(q.Since) {
		narrow.Since = since
	}
	if q.Until.IsZero() || until.Before(q.Until) {
		narrow.Until = until
	}
	return narrow
}

func (q *Query) matchCaller(c *change.Change) bool {
	return (q.SessionName == "" || q.SessionName == c.Session.Name) && anyOf(q.Sessions, c.SameSession) && among(q.Pipelines, c.Pipeline) &&
		anyOf(q.Actors, func(actor string) bool { return change.IsActor(actor, c.Actor) }) &&
		anyOf(q.AccessKeys, func(key string) bool { return slices.Contains(c.AccessKeys(), key) }) &&
		anyOf(q.Addresses, func(p netip.Prefix) bool { return p.Contains(c.Address()) }) &&
		anyOf(q.Roles, func(role string) bool {
			return slices.ContainsFunc(c.Roles(), func(key string) bool { return matchKey(role, key) })
		})
}

func (q *Query) matchDeed(c *change.Change) bool {
	return c.Severity >= q.MinSeverity && (!c.Silent || q.Silent) && (c.Alert || !q.Alerting) && (!q.Unaccounted || c.Unaccounted()) &&
		among(q.Origins, c.Origin) && among(q.Outcomes, c.Outcome) && anyOf(q.Techniques, c.Techniques.Has) &&
		anyOf(q.Actions, func(pattern string) bool { return glob.MatchFold(pattern, c.Action.String()) })
}

// NamesCaller reports whether the query asks about someone, and not only about some time, place or deed.
func (q *Query) NamesCaller() bool {
	return len(q.Actors)+len(q.Sessions)+len(q.AccessKeys)+len(q.Addresses)+len(q.Pipelines)+len(q.Roles) > 0
}

// HasTeam reports whether any of some teams is selected.
func (q *Query) HasTeam(teams ...string) bool {
	return anyOf(q.Teams, func(wanted string) bool { return text.Among(teams, wanted) })
}

func matchKey(keyOrPattern, key string) bool {
	if glob.IsPattern(keyOrPattern) {
		return glob.MatchFold(keyOrPattern, key)
	}
	return keyOrPattern == key
}

func anyOf[T any](wanted []T, matches func(T) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
}

func among[T comparable](wanted []T, v T) bool { return len(wanted) == 0 || slices.Contains(wanted, v) }

// Index is a way to reach changes in order of time.
type Index int

// The indexes, from the narrowest to the widest.
const (
	ByResource Index = iota
	BySession
	ByActor
	ByCluster
	ByTime
	// IndexCount is the number of indexes.
	IndexCount
)

// IndexKeys returns the key under which each index holds c, or "" where it does not.
func IndexKeys(c *change.Change) [IndexCount]string {
	return [IndexCount]string{c.Resource, c.Session.Name, change.Handle(c.Actor), c.Cluster, "all"}
}

// Index returns the narrowest index that holds every match, and the key to look under.
func (q *Query) Index() (Index, string) {
	switch {
	case q.Resource != "" && !glob.IsPattern(q.Resource):
		return ByResource, q.Resource
	case q.SessionName != "":
		return BySession, q.SessionName
	case len(q.Sessions) == 1:
		return BySession, q.Sessions[0].Session.Name
	case len(q.Actors) == 1 && !glob.IsPattern(q.Actors[0]):
		return ByActor, change.Handle(q.Actors[0])
	case len(q.Clusters) == 1:
		return ByCluster, q.Clusters[0].Name
	}
	return ByTime, "all"
}

// Positions returns the least and the greatest [change.Position] that a match can have.
func (q *Query) Positions() (from, to string) {
	from, to = change.Position(q.Since, ""), "~"
	if !q.Until.IsZero() {
		// Positions stop at microseconds, so round up.
		to = change.Position(q.Until.Add(time.Microsecond-1), "")
	}
	return from, to
}

// Compare orders two changes as a store gives them to [Query.Select].
func (q *Query) Compare(a, b *change.Change) int {
	if q.Newest {
		a, b = b, a
	}
	return change.ComparePositions(a, b)
}

// Select yields the matches among a store's candidates, which come in the order
// of [Query.Compare], up to the limit or the first error. It puts the changes of one time in their [change.Order].
func (q *Query) Select(candidates iter.Seq2[change.Change, error]) iter.Seq2[change.Change, error] {
	return func(yield func(change.Change, error) bool) {
		var together []change.Change
		found := 0
		flush := func() bool {
			slices.SortStableFunc(together, q.compareOrder)
			for _, c := range together {
				found++
				if !yield(c, nil) || found == q.Limit {
					return false
				}
			}
			together = together[:0]
			return true
		}
		for c, err := range candidates {
			if (err != nil || len(together) > 0 && !c.Time.Equal(together[0].Time)) && !flush() {
				return
			}
			if err != nil {
				yield(c, err)
				return
			}
			if q.Match(&c) {
				together = append(together, c)
			}
		}
		flush()
	}
}

func (q *Query) compareOrder(a, b change.Change) int {
	if q.Newest {
		a, b = b, a
	}
	return cmp.Compare(a.Order, b.Order)
}
