package coverage

import (
	"context"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// Load is a reading of logs, an export or an account into the ledger. Until it ends, the days that it has begun are not whole.
type Load struct {
	// Command is the one that, run again, completes it.
	Command string    `json:"command"`
	Began   time.Time `json:"began"`
}

const loads ledger.Topic[Load] = ledger.Loading

// During keeps a load on record until its work has ended well.
func (l Load) During(ctx context.Context, store ledger.Store, work func() error) error {
	if err := ledger.Update(ctx, store, l.Put); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return ledger.Update(ctx, store, l.key().Delete)
}

// Unended returns the loads that were interrupted, or are going on.
func Unended(tx *ledger.Tx) (all []Load) {
	for _, l := range loads.Range(tx, ledger.Span{}) {
		all = append(all, l)
	}
	return all
}

func (l Load) key() ledger.Key[Load] { return loads.Key(change.Fingerprint(l.Command)) }

// Put notes that the load has begun.
func (l Load) Put(tx *ledger.Tx) { l.key().Put(tx, l) }
