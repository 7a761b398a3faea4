// Package exception keeps the exceptions that people grant. Each has a note for
// ever. Those that end last are also listed in one note, which is all that a live change reads.
package exception

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
)

// maxListed keeps the list inside one item.
const maxListed = 250

// Book is the exceptions as one transaction sees them.
type Book struct {
	tx *ledger.Tx
	// granted has every exception by id, and replaced has them in order, once they have been needed.
	granted  map[string]drift.Exception
	replaced drift.Exceptions
}

// Open returns a transaction's book. It reads nothing yet.
func Open(tx *ledger.Tx) *Book { return &Book{tx: tx} }

// All returns every exception, those that have lapsed included.
func All(tx *ledger.Tx) drift.Exceptions {
	b := Open(tx)
	if listed := b.listed(); len(listed) < maxListed {
		return listed
	}
	return b.all()
}

// listed does not guard the note, which every transaction reads: a change that
// slips past a new exception is alerted on, which is the safe way to be wrong.
func (b *Book) listed() drift.Exceptions {
	listed, _ := Listed.Peek(b.tx)
	return listed
}

func (b *Book) all() drift.Exceptions {
	if b.granted != nil {
		return b.replaced
	}
	b.granted = map[string]drift.Exception{}
	// Until its upgrade is over, a ledger of format 1 has some only in the list.
	for _, e := range b.listed() {
		b.granted[e.Change] = e
	}
	maps.Insert(b.granted, granted.Range(b.tx, ledger.Span{}))
	b.replace()
	return b.replaced
}

func (b *Book) replace() {
	b.replaced = drift.Exceptions(slices.Collect(maps.Values(b.granted))).Replaced()
}

// TermsFor returns those under which a change to some fields was made, or nil.
func (b *Book) TermsFor(c *change.Change, fields []string) *change.Exception {
	// Whatever is not listed ended no later than all that is.
	listed := b.listed()
	if len(listed) < maxListed || slices.ContainsFunc(listed, func(e drift.Exception) bool { return e.Lapsed(c.Time) }) {
		return listed.TermsFor(c, fields)
	}
	return b.all().TermsFor(c, fields)
}

// Grant adds an exception. Exceptions may come in any order, and any number of times.
func (b *Book) Grant(e drift.Exception, now time.Time) {
	if _, known := granted.Key(e.Change).Peek(b.tx); known {
		return
	}
	b.all()
	// Format 1 says whether it told of an end. Any other that is already past is history.
	e.Settled = e.Lapsed(now) || e.Lapsed(e.From)
	if old, ok := b.granted[e.Change]; ok {
		e.Settled = old.Settled
	}
	granted.Key(e.Change).Put(b.tx, e)
	b.granted[e.Change] = e
	b.replace()

	last := slices.Clone(b.replaced)
	slices.SortStableFunc(last, func(x, y drift.Exception) int { return y.Until.Compare(x.Until) })
	Listed.Put(b.tx, last[:min(len(last), maxListed)].Replaced())
}

// CheckRoom refuses a new exception if those in force would no longer fit the list.
func CheckRoom(ctx context.Context, store ledger.Store, keyOrPattern string, now time.Time) error {
	listed, _, err := Listed.Load(ctx, store)
	makesRoom := func(e drift.Exception) bool { return e.Lapsed(now) || e.Resource == keyOrPattern }
	if err != nil || len(listed) < maxListed || slices.ContainsFunc(listed, makesRoom) {
		return err
	}
	return errors.New("too many exceptions are in force; end some, or cover several resources with one pattern")
}

// Upgrade rewrites the note in the present format. Every transaction of format 1
// reads it, so from then on a function that is still of that release stores nothing.
func Upgrade(tx *ledger.Tx) {
	all, _ := Listed.Get(tx)
	Listed.Put(tx, append(drift.Exceptions{}, all...))
}

const (
	// granted has every exception, by the id of its decision.
	granted ledger.Topic[drift.Exception]  = ledger.Granted
	lists   ledger.Topic[drift.Exceptions] = ledger.Exceptions
)

// Listed is the note that has the exceptions which end last.
var Listed = lists.Own()
