package incident

import (
	"cmp"
	"slices"
	"time"

	"offtrail/internal/model/change"
)

// leads are the identities so far, by all that a record could show of each.
type leads struct {
	byID map[leadID][]*Identity
	all  []*Identity
	// earliest is the least time from which an active one counts, and version grows whenever more could be found.
	earliest time.Time
	version  int
	// hasRoles says that any call to assume a role may be of interest.
	hasRoles bool
}

func newLeads() *leads { return &leads{byID: map[leadID][]*Identity{}} }

// add reports whether the identity is news.
func (l *leads) add(id leadID, lead *Identity) bool {
	isSame := func(old *Identity) bool { return old.place.MayBe(lead.place) && old.AccessKey == lead.AccessKey }
	if i := slices.IndexFunc(l.byID[id], isSame); i >= 0 {
		old := l.byID[id][i]
		if !lead.outranks(old) {
			return false
		}
		if old.passive && old.since.Before(lead.since) {
			lead.since = old.since
		} else {
			l.version++
		}
		lead.Principal = cmp.Or(lead.Principal, old.Principal)
		*old = *lead
	} else {
		l.byID[id], l.all = append(l.byID[id], lead), append(l.all, lead)
		l.version++
		if lead.Kind == Session && id.kind == Key {
			l.byID[sessionID(lead.Name)] = append(l.byID[sessionID(lead.Name)], lead)
		}
	}
	l.hasRoles = l.hasRoles || lead.Kind == Role || lead.Kind == Account || lead.Kind == ServiceAccount
	if !lead.passive && (l.earliest.IsZero() || lead.Time.Before(l.earliest)) {
		l.earliest = lead.Time
	}
	return true
}

// outranks orders two accounts of one identity: how they got it before its mere use, the surer first, and then the earlier.
func (id *Identity) outranks(old *Identity) bool {
	switch {
	case id.passive != old.passive:
		return old.passive
	case id.Doubted != old.Doubted:
		return old.Doubted
	}
	return id.since.Before(old.since)
}

func active(id *Identity) bool { return !id.passive }

func anyLead(*Identity) bool { return true }

// behind returns the lead through which a caller acts, or nil, and the link of its chain that is that lead.
// Between equals it takes the one furthest back.
func (l *leads) behind(who caller, counts func(*Identity) bool) (found *Identity, at int) {
	for i := range slices.Backward(who.links) {
		for _, id := range who.idsOf(i) {
			for _, lead := range l.byID[id] {
				if (found == nil || lead.explainsBetter(found)) && counts(lead) && who.mayUse(i, id, lead) {
					found, at = lead, i
				}
			}
		}
	}
	return found, at
}

// meet lists the identities in a chain from one link to the caller, and returns the caller's.
func (l *leads) meet(who caller, from int, lead *Identity, record string, doubted bool) *Identity {
	by := lead
	for i := from; i >= 0; i-- {
		id, seen := who.identityOf(i)
		if seen == nil {
			continue
		}
		if known := l.named(who, i, id); known != nil {
			known.Principal, known.Time = cmp.Or(known.Principal, seen.Principal), cmp.Or(known.Time, seen.Time)
			by = known
			continue
		}
		if by != nil && by.Kind != Session && (by.Kind == Password || by.Name == seen.Name) {
			continue
		}
		seen.Record, seen.Doubted, seen.passive = record, doubted, true
		seen.Reached = "seen in " + record
		if by != nil {
			seen.From, seen.Shared, seen.since = by.Name, by.Shared, by.since
			seen.Reached = "through " + by.Label() + ", " + seen.Reached
		}
		l.add(id, seen)
		by = seen
	}
	return by
}

// named returns the lead that is a link's very key, session or user, or nil.
func (l *leads) named(who caller, link int, id leadID) *Identity {
	for _, id := range []leadID{id, sessionID(who.links[link].ARN)} {
		if i := slices.IndexFunc(l.byID[id], func(lead *Identity) bool { return who.mayUse(link, id, lead) }); i >= 0 {
			return l.byID[id][i]
		}
	}
	return nil
}

// followRename carries a user's leads to its new name, whoever renamed it.
func (l *leads) followRename(c *change.Change) {
	if c.RenamedTo == "" || c.Outcome != change.Succeeded {
		return
	}
	for _, kind := range []Kind{User, Password, tokens} {
		for _, lead := range l.byID[leadID{kind, c.Resource}] {
			if id := (leadID{kind, c.RenamedTo}); !c.Time.Before(lead.since) && !slices.Contains(l.byID[id], lead) {
				l.byID[id] = append(l.byID[id], lead)
			}
		}
	}
}

// list returns the identities, oldest first.
func (l *leads) list() []*Identity {
	all := slices.DeleteFunc(slices.Clone(l.all), func(id *Identity) bool { return id.Kind == tokens })
	slices.SortStableFunc(all, func(a, b *Identity) int { return a.Time.Compare(b.Time) })
	return all
}

// explainsBetter prefers a lead that is theirs alone, and then what was opened to a session that came of it.
func (id *Identity) explainsBetter(other *Identity) bool {
	if id.Shared != other.Shared {
		return other.Shared
	}
	return other.Kind == Session && id.Kind != Session && !id.passive
}
