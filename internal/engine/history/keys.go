package history

import (
	"strconv"

	"offtrail/internal/ledger"
)

const (
	heads     ledger.Topic[*head]      = ledger.Heads
	moments   ledger.Topic[*moment]    = ledger.Moments
	timelines ledger.List              = ledger.Timelines
	drifted   ledger.Sharded[listing]  = ledger.Drifted
	resources ledger.Sharded[struct{}] = ledger.Resources
)

// Parts lists, for a cluster or a namespace, the subjects of what is in it.
const Parts ledger.List = ledger.Parts

// Address returns the note that opening a history reads.
func Address(subject string) ledger.Address { return heads.Of(subject).Own().Address }

// Subjects returns, in order, those of the histories that start with a prefix and hold a text, in any case.
func Subjects(tx *ledger.Tx, prefix, holding string) []string {
	return resources.Names(tx, prefix, holding)
}

func (h *History) momentKey(instant string) ledger.Key[*moment] {
	return moments.Of(h.subject).Key(instant)
}

// spilled lists the earlier instants at which a field was touched.
func (h *History) spilled(field string) ledger.List {
	// Either may hold the separator, so the length says where the first ends.
	return timelines.Of(strconv.Itoa(len(h.subject)), h.subject, field)
}
