package team

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"offtrail/internal/engine/history"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// Book finds the teams of many resources, and reads each one's history once.
type Book struct {
	store ledger.Store
	teams config.Teams
	// terms has, by subject, the team that a resource had of its own from each time on.
	terms map[string][]term

	// accounts has their names by id, once they have been read.
	accounts map[string]string
}

type term struct {
	from time.Time
	name string
}

// Open returns a book that has read nothing yet.
func Open(store ledger.Store, teams config.Teams) *Book {
	return &Book{store: store, teams: teams, terms: map[string][]term{}}
}

// maxRemembered bounds a book's memory.
const maxRemembered = 100_000

// Read must be given some places before the book is asked about them.
func (b *Book) Read(ctx context.Context, places []drift.Place) error {
	if err := b.readAccounts(ctx); err != nil {
		return err
	}

	if len(b.terms) > maxRemembered {
		clear(b.terms)
	}
	unread := map[string]drift.Place{}
	for _, p := range places {
		for _, holder := range holders(p) {
			if b.terms[holder.Subject()] == nil {
				unread[holder.Subject()] = holder
			}
		}
	}
	subjects := slices.Sorted(maps.Keys(unread))
	decides := func(field string) bool { return Decides(b.teams, field) }
	all, err := ledger.Collect(history.InBatches(ctx, b.store, func(*ledger.Tx) []string { return subjects }, func(histories []*history.History) [][]history.Version {
		pending, versions := make([]func() []history.Version, len(histories)), make([][]history.Version, len(histories))
		for i, h := range histories {
			if pending[i] = func() []history.Version { return []history.Version{{}} }; h.HasHad(decides) {
				pending[i] = h.Versions(decides, time.Time{})
			}
		}
		for i := range pending {
			versions[i] = pending[i]()
		}
		return versions
	}))
	for i, versions := range all {
		p := unread[subjects[i]]
		for _, v := range versions {
			if !v.State.Gone() || len(b.terms[subjects[i]]) == 0 { // What is deleted stays the team's that had it.
				b.terms[subjects[i]] = append(b.terms[subjects[i]], term{v.Time, b.teams.Of(p.Resource, p.Account, TagsOf(v.State.Values()))})
			}
		}
	}
	return err
}

// Before returns the team that a resource had just before a time or, if it had none, the first that it has had since.
func (b *Book) Before(p drift.Place, at time.Time) string {
	var later string
	for _, holder := range holders(p) {
		terms := b.terms[holder.Subject()]
		next, _ := slices.BinarySearchFunc(terms, at, func(t term, at time.Time) int { return t.from.Compare(at) })
		if next > 0 && terms[next-1].name != "" {
			return terms[next-1].name
		}
		for _, t := range terms[next:] {
			later = cmp.Or(later, t.name)
		}
	}
	return later
}

// Now returns the team that a resource has.
func (b *Book) Now(p drift.Place) string {
	return b.Before(p, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
}

// Label gives some changes their teams, and the names of their accounts.
func (b *Book) Label(ctx context.Context, changes []change.Change) error {
	places := make([]drift.Place, len(changes))
	for i := range changes {
		places[i] = placeOf(&changes[i])
	}
	err := b.Read(ctx, places)
	for i, c := range changes {
		changes[i].Team = b.Before(places[i], c.Time)

		changes[i].AccountName = b.accounts[c.Account]
	}
	return err
}

// Labelled yields some changes with their teams. It reads ahead by a batch at most.
func (b *Book) Labelled(ctx context.Context, changes iter.Seq2[change.Change, error]) iter.Seq2[change.Change, error] {
	const size = 500
	return func(yield func(change.Change, error) bool) {
		var batch []change.Change
		flush := func(readErr error) bool {
			err := cmp.Or(b.Label(ctx, batch), readErr)
			for _, c := range batch {
				if err == nil && !yield(c, nil) {
					return false
				}
			}
			if batch = batch[:0]; err != nil {
				yield(change.Change{}, err)
			}
			return err == nil
		}
		for c, err := range changes {
			if err == nil {
				batch = append(batch, c)
			}
			if (err != nil || len(batch) == size) && !flush(err) {
				return
			}
		}
		flush(nil)
	}
}

// LabelDrift gives some rows their teams, as of a time. One whose team was changed by hand stays with the team that had it.
func (b *Book) LabelDrift(ctx context.Context, rows []drift.Row, at time.Time) error {
	places := make([]drift.Place, len(rows))
	for i, row := range rows {
		places[i] = row.Place
	}
	err := b.Read(ctx, places)
	for i, row := range rows {
		rows[i].Holder = b.Before(row.Place, at)

		rows[i].AccountName = b.accounts[row.Account]
		rows[i].Team = rows[i].Holder
		if j := slices.IndexFunc(row.Fields, func(item drift.Item) bool { return Decides(b.teams, item.Field) }); j >= 0 {
			rows[i].Team = b.Before(row.Place, row.Fields[j].Since)
		}
	}
	return err
}

// Unseen returns those of some teams that no resource in the ledger has ever had.
func (b *Book) Unseen(ctx context.Context, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	all := func(tx *ledger.Tx) []string { return history.Subjects(tx, "", "") }
	places, err := ledger.Collect(history.Each(ctx, b.store, all, (*history.History).Place))
	for batch := range slices.Chunk(places, 1000) {
		if err != nil || len(names) == 0 {
			break
		}
		err = b.Read(ctx, batch)
		for _, terms := range b.terms {
			for _, t := range terms {
				names = text.Without(names, []string{t.name})
			}
		}
	}
	return names, err
}

func (b *Book) readAccounts(ctx context.Context) error {
	if b.accounts != nil {
		return nil
	}
	all, err := ledger.View(ctx, b.store, scans.AllAccounts)
	b.accounts = map[string]string{}
	for _, account := range all {
		b.accounts[account.ID] = account.Name
	}
	return err
}
