// Package ledger keeps changes with their evidence, and the notes that offtrail
// needs to judge later ones. [Store] is the interface that a backend implements;
// [Update] runs a transaction on one.
package ledger

import (
	"context"
	"errors"
	"iter"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/origin"
)

// Format is the version of what the stores write. They refuse a later one.
const Format = 3

var (
	// ErrConflict means that something a batch depends on has changed, and that
	// nothing was written. Read again and retry, as Update does.
	ErrConflict = errors.New("another writer changed the ledger first")
	// ErrTooLarge means that a batch exceeds what the store can commit at once,
	// and that nothing was written. Split the work.
	ErrTooLarge = errors.New("too much for one transaction")
	// ErrFormat means that a later release wrote the ledger. Upgrade.
	ErrFormat = errors.New("the ledger was written by a newer offtrail; upgrade to read it")
)

// Store is a ledger's backend. All reads but Find see every finished commit.
type Store interface {
	// Read returns those of the entries and notes that exist, in any order.
	Read(ctx context.Context, ids []string, addresses []Address) ([]Entry, []Note, error)
	// Notes yields a topic's notes in order of name.
	Notes(ctx context.Context, span Span) iter.Seq2[Note, error]
	// Find yields matching changes in order of time. It may lag a commit by a moment.
	Find(ctx context.Context, q Query) iter.Seq2[change.Change, error]
	// Commit writes all of the batch or none of it.
	Commit(ctx context.Context, b Batch) error
	// BatchSize is the number of records worth taking in one transaction.
	BatchSize() int
	// Capacity is the most items that one transaction should write or guard.
	Capacity() int
	// Lanes is the number of transactions worth running at once.
	Lanes() int
	Close() error
}

// Bulk is a store that has a faster way to take many commits, one after another.
type Bulk interface {
	// InBulk gives work such a store. A commit there may fail only at the next, or when InBulk returns.
	InBulk(ctx context.Context, work func(Store) error) error
}

// Stamp identifies the commit that last wrote an item. Zero means no such item.
type Stamp int64

// Entry is a change with what it was concluded from.
type Entry struct {
	Change change.Change
	// Record is the redacted source record.
	Record  string
	Context Context
	Stamp   Stamp
}

// Context is what an entry keeps besides the change and its record.
type Context struct {
	// Imported marks history that was loaded rather than seen as it happened.
	// It is never published.
	Imported bool `json:"imported,omitempty"`
	// Alerts counts the alerts that were queued for the change.
	Alerts  int            `json:"alerts,omitempty"`
	Lineage origin.Lineage `json:"lineage,omitzero"`
	// Earlier holds the verdicts that were revised, oldest first.
	Earlier []Revised `json:"earlier_verdicts,omitempty"`
	// Basis is what the change was concluded by. It is zero in format 1.
	Basis Basis `json:"basis,omitzero"`
	// Others names the histories, besides its resource's, in which the change has a step.
	Others []string `json:"others,omitempty"`
	// Named is the cluster as the log named it, if the change has been placed by what other records say.
	Named resource.Cluster `json:"named,omitzero"`
	// Ambiguous says that it could be any of several clusters.
	Ambiguous bool `json:"ambiguous,omitempty"`
	// MutedFields are those that an unknown config muted, until a change of format 1 is judged again.
	MutedFields []string `json:"muted_fields,omitempty"`
}

// Basis identifies the rules and the config behind a conclusion.
type Basis struct {
	Rules int `json:"rules"`
	// Config is a digest, or "" if the config is unknown.
	Config string `json:"config,omitempty"`
}

// Revised is a verdict that no longer stands.
type Revised struct {
	change.Verdict
	Until time.Time `json:"until"`
	// Cause says what overturned it.
	Cause string `json:"cause"`
}

// Address says where a note is. Only stores go by it; all else has a [Key].
type Address struct{ Topic, Name string }

// Note is a small JSON document.
type Note struct {
	Address
	Body []byte
	// Expires, if set, is when the store may drop the note. It may linger for days.
	Expires time.Time
	Stamp   Stamp
}

// Span selects the notes of a topic whose names are at least From and, if To is
// set, at most To.
type Span struct {
	Topic, From, To string
	Descending      bool
	// Holding, if set, lets a store leave out the notes whose names lack it, in any case.
	Holding string
	// Limit, if set, is the most notes to yield.
	Limit int
}

// Batch is one atomic write.
type Batch struct {
	// Stamp is given to all that the batch writes.
	Stamp Stamp
	// Entries are each written on condition that the stored one still has their Stamp.
	Entries []Entry
	// Notes are written, or deleted where their Body is nil.
	Notes []Note
	// Guards has the stamps that notes, written or not, must still have.
	Guards map[Address]Stamp
}

// Collect gathers what a sequence yields, up to its first error.
func Collect[T any](seq iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for v, err := range seq {
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}
