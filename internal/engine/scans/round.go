package scans

import (
	"time"

	"offtrail/internal/ledger"
)

// Round is how far the scan function has got, and how its last round went.
type Round struct {
	Began time.Time `json:"began"`
	// After names the last place that has been read, while the round goes on.
	After string `json:"after,omitempty"`
	// Ended is when the last round did. One is going on if that is before Began.
	Ended     time.Time `json:"ended,omitzero"`
	Resources int       `json:"resources"`
	// Unread has the first few things that could not be read.
	Unread []string `json:"unread,omitempty"`
}

// Going reports whether a round has begun, and not ended.
func (r Round) Going() bool { return r.Ended.Before(r.Began) }

// LastRound is the note that the scan function keeps.
var LastRound = ledger.Topic[Round](ledger.Scanning).Own()
