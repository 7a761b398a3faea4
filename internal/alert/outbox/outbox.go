// Package outbox defines the alerts that wait in the ledger to be published.
// One is written in the same commit as its cause and removed only after SNS has
// taken it, so a crash can repeat an alert but never lose one.
package outbox

import (
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// Overdue is how long notify has to publish an alert before sweep does.
const Overdue = 2 * time.Minute

// Alert is one pending alert.
type Alert struct {
	// Name is its name in the outbox.
	Name   string    `json:"name"`
	Queued time.Time `json:"queued"`
	// Due, if set, is the time until which the alert is held.
	Due time.Time `json:"due,omitzero"`
	// Digest, if set, names the alerts with which it is to be sent as one.
	Digest string `json:"digest,omitempty"`

	// It has a Change or a Notice, or is the Heartbeat, which is never published.
	Heartbeat bool           `json:"heartbeat,omitempty"`
	Change    *change.Change `json:"change,omitempty"`
	Notice    *Notice        `json:"notice,omitempty"`
	// Was is the verdict that the change had before it was revised.
	Was *change.Verdict `json:"was,omitempty"`
	// Workload is the principal of the unlisted workload that made the change, if one did.
	Workload string `json:"workload,omitempty"`
	// Listing has the lines of config that would list it.
	Listing []string `json:"listing,omitempty"`
	// WayBack has the commands that undo the change.
	WayBack []string `json:"way_back,omitempty"`
}

// Key returns where the alert is kept.
func (a Alert) Key() ledger.Key[Alert] { return Pending.Key(a.Name) }

// Put queues the alert, or replaces the one of its name.
func (a Alert) Put(tx *ledger.Tx) {
	a.Key().PutBlind(tx, a) // Its name is new, or its transaction has read it.
}

// Pending has the alerts that are not yet published, by name.
const Pending ledger.Sharded[Alert] = ledger.Outbox
