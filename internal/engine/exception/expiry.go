package exception

import (
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/rules/drift"
)

// maxExpiries keeps their alerts inside one transaction. The rest can wait a minute.
const maxExpiries = 45

// Expired returns the exceptions that have lapsed, and whose end nobody has been told of.
func Expired(tx *ledger.Tx, now time.Time) (expired []drift.Exception) {
	for _, e := range All(tx) {
		if !e.Settled && e.Lapsed(now) && len(expired) < maxExpiries {
			expired = append(expired, e)
		}
	}
	return expired
}

// MarkTold records that an exception's end has had its alert.
func MarkTold(tx *ledger.Tx, told drift.Exception) {
	all, _ := Listed.Get(tx)
	for i := range all {
		if all[i].Change == told.Change {
			all[i].Settled = true
		}
	}
	Listed.Put(tx, all)
	if e, ok := granted.Key(told.Change).Get(tx); ok {
		e.Settled = true
		granted.Key(told.Change).Put(tx, e)
	}
}
