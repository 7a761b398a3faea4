package trace

import (
	"cmp"
	"context"
	"iter"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
)

// Records has the redacted records of sessions and stack operations, by position. All else in this package is concluded from them.
const Records ledger.Sharded[event.Stored] = ledger.TraceRecords

func recordKey(at time.Time, id string) ledger.Key[event.Stored] {
	return Records.Key(change.Position(at, id))
}

// addRecord writes a record once, and again only to complete it or to keep it for good. An export of format 2 has none to write.
func (t *Tracer) addRecord(e *event.Event, expires time.Time) {
	key := recordKey(e.Facts.Time, e.ID())
	old, stored := key.Peek(t.tx)
	switch {
	case e.Record == "":
	case !stored || !e.Facts.Partial && laxjson.Parse(old.Record).Has(record.PartialMember):
		key.PutUntil(t.tx, e.Stored(), expires)
	case expires.IsZero():
		t.keepRecord(key)
	}
}

func (t *Tracer) keepRecord(key ledger.Key[event.Stored]) {
	if record, stored := key.Peek(t.tx); stored && !key.Expires(t.tx).IsZero() {
		key.Put(t.tx, record)
	}
}

// Since yields the records from a time on, oldest first.
func Since(ctx context.Context, store ledger.Store, since time.Time) iter.Seq2[event.Stored, error] {
	var shards []iter.Seq2[event.Stored, error]
	for _, topic := range Records.Topics() {
		shards = append(shards, topic.Values(ctx, store, change.Position(since, "")))
	}
	return ledger.Union(shards, func(a, b event.Stored) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) }, false)
}
