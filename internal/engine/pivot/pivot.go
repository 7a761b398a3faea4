// Package pivot finds changes by an access key, an address or any resource that they concern.
//
// A change may have many of each, which no index on it could hold. So a small note says that one was
// used in an hour by a session, and the index of sessions gives the changes. Most changes find their notes written.
package pivot

import (
	"context"
	"iter"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
)

const hourLayout = "2006-01-02T15"

// maxSession keeps a note's name within a key. For a longer one, the whole hour is read.
const maxSession = 900

// A call that concerns more than maxResources is listed under one name for all such, to keep it inside a transaction.
const (
	maxResources  = 8
	manyResources = "(many)"
)

// uses returns one of the lists over which a key's, an address's or a resource's uses are spread.
// The first is where format 2 kept them all.
func uses(used string, shard int) ledger.List {
	if shard == 0 {
		return ledger.List(ledger.Uses).Of(used)
	}
	return ledger.List(ledger.Uses).Of(used, strconv.Itoa(shard))
}

// Keys returns the notes that lead to a change.
func Keys(c *change.Change) (keys []ledger.Address) {
	name := c.Time.UTC().Format(hourLayout) + "#"
	if len(c.Session.Name) <= maxSession {
		name += c.Session.Name
	}
	used := slices.Clip(c.AccessKeys())
	if address := c.Address(); address.IsValid() {
		used = append(used, address.String())
	}
	if len(c.OtherResources) > maxResources {
		used = append(used, manyResources)
	} else {
		used = append(used, c.OtherResources...)
	}
	for _, one := range used {
		keys = append(keys, uses(one, ledger.Shard(name)).Address(name))
	}
	return keys
}

// Note writes those of a change's notes that are missing. One that has gone stale only costs a read.
func Note(tx *ledger.Tx, c *change.Change) {
	keys := Keys(c)
	tx.Prefetch(nil, keys)
	for _, key := range keys {
		ledger.List(key.Topic).Ensure(tx, key.Name)
	}
}

// Find is [ledger.Store.Find], and quick for whole keys, addresses and resources. Every change must have its notes.
func Find(ctx context.Context, store ledger.Store, q ledger.Query) iter.Seq2[change.Change, error] {
	index, _ := q.Index()
	isRange := func(p netip.Prefix) bool { return !p.IsSingleIP() }
	switch {
	case index == ledger.ByResource || index == ledger.BySession:
	case len(q.Resources) > 0 && !slices.ContainsFunc(q.Resources, glob.IsPattern):
		found := []iter.Seq2[change.Change, error]{using(ctx, store, q, append([]string{manyResources}, q.Resources...))}
		for _, q.Resource = range q.Resources {
			found = append(found, store.Find(ctx, q))
		}
		return merge(q, found)
	case len(q.AccessKeys) > 0:
		return using(ctx, store, q, q.AccessKeys)
	case len(q.Addresses) > 0 && !slices.ContainsFunc(q.Addresses, isRange):
		var addresses []string
		for _, p := range q.Addresses {
			addresses = append(addresses, p.Addr().String())
		}
		return using(ctx, store, q, addresses)
	}
	return store.Find(ctx, q)
}

// FindUnnoted reads through the stored chains, for a ledger of format 1.
func FindUnnoted(ctx context.Context, store ledger.Store, q ledger.Query) iter.Seq2[change.Change, error] {
	wider := q
	wider.AccessKeys, wider.Limit = nil, 0
	return q.Select(func(yield func(change.Change, error) bool) {
		for entries, err := range ledger.Entries(ctx, store, wider) {
			if err != nil {
				yield(change.Change{}, err)
				return
			}
			for _, entry := range entries {
				entry.Change.KeysBehind = entry.Context.Lineage.KeysBehind()
				if !yield(entry.Change, nil) {
					return
				}
			}
		}
	})
}

// using yields the matches among the changes that used any of some things, hour by hour.
func using(ctx context.Context, store ledger.Store, q ledger.Query, used []string) iter.Seq2[change.Change, error] {
	return q.Select(func(yield func(change.Change, error) bool) {
		for u, err := range hours(ctx, store, q, used) {
			var found []change.Change
			if err == nil {
				found, err = u.changes(ctx, store, q)
			}
			if err != nil {
				yield(change.Change{}, err)
				return
			}
			for _, c := range found {
				if !yield(c, nil) {
					return
				}
			}
		}
	})
}

// use is the sessions in which something was used in one hour.
type use struct {
	hour     time.Time
	sessions []string
}

// hours yields those of a query's period, in its order.
func hours(ctx context.Context, store ledger.Store, q ledger.Query, used []string) iter.Seq2[use, error] {
	span := ledger.Span{From: q.Since.UTC().Format(hourLayout), Descending: q.Newest}
	if !q.Until.IsZero() {
		span.To = q.Until.UTC().Format(hourLayout) + "~"
	}
	var lists []iter.Seq2[ledger.Note, error]
	for _, one := range used {
		for shard := range ledger.Shards {
			span.Topic = string(uses(one, shard))
			lists = append(lists, store.Notes(ctx, span))
		}
	}
	byName := func(a, b ledger.Note) int { return strings.Compare(a.Name, b.Name) }
	return func(yield func(use, error) bool) {
		var current use
		for note, err := range ledger.Union(lists, byName, q.Newest) {
			if err != nil {
				yield(current, err)
				return
			}
			stamp, session, _ := strings.Cut(note.Name, "#")
			hour, _ := time.Parse(hourLayout, stamp)
			if current.sessions != nil && !hour.Equal(current.hour) {
				if !yield(current, nil) {
					return
				}
				current.sessions = nil
			}
			current = use{hour, append(current.sessions, session)}
		}
		if current.sessions != nil {
			yield(current, nil)
		}
	}
}

// manySessions is the number at which reading the whole hour takes fewer requests.
const manySessions = 20

// changes returns the hour's matches, in the query's order.
func (u use) changes(ctx context.Context, store ledger.Store, q ledger.Query) (all []change.Change, _ error) {
	q = q.Within(u.hour, u.hour.Add(time.Hour))
	if len(u.sessions) >= manySessions || slices.Contains(u.sessions, "") {
		u.sessions = []string{""}
	}
	for _, q.SessionName = range u.sessions {
		found, err := ledger.Collect(store.Find(ctx, q))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b change.Change) int { return q.Compare(&a, &b) })
	return all, nil
}

// merge yields what several searches for one query find, up to its limit.
func merge(q ledger.Query, found []iter.Seq2[change.Change, error]) iter.Seq2[change.Change, error] {
	q.Resource = ""
	return q.Select(ledger.Union(found, func(a, b change.Change) int { return change.Compare(&a, &b) }, q.Newest))
}
