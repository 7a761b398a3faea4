// Package scans keeps what scans found. Contents and pages are named by their
// digests, so a scan that finds nothing new adds one small note for each scope.
package scans

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"strconv"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/record"
)

// Scan is one listing of one scope.
type Scan struct {
	// Prefix is the scope, as [catalog.ScopeOf] gives it.
	Prefix  string    `json:"scope"`
	Account string    `json:"account,omitempty"`
	Region  string    `json:"region,omitempty"`
	Time    time.Time `json:"time"`
	Whole   bool      `json:"whole,omitempty"`
	// Pages has the digests of its pages. A resource's key says which it is on.
	Pages []string `json:"pages"`
}

// Page has the digest of each resource's content, by key.
type Page map[string]string

func (s Scan) scope() Scope { return Scope(resource.Subject(s.Prefix, s.Account, s.Region)) }

// Name tells the scan from the others of its scope, and sorts by time.
func (s Scan) Name() string {
	return change.Position(s.Time, change.Fingerprint(append([]string{strconv.FormatBool(s.Whole)}, s.Pages...)...))
}

// Cluster returns the one whose objects the scan lists. It has no name if they are AWS's resources.
func (s Scan) Cluster() resource.Cluster {
	object, _ := resource.ParseObject(s.Prefix)
	return resource.Cluster{Name: object.Cluster, Account: s.Account, Region: s.Region}
}

// Presence returns the place and the day that the scan covers. An organization may have been read from another account than its own.
func (s Scan) Presence() record.Presence {
	if glob.Match("arn:*:organizations:*", s.Prefix) {
		return record.Presence{}
	}
	return record.Presence{Day: record.DayOf(s.Time), Account: s.Account, Region: s.Region, Cluster: s.Cluster().Name}
}

func pageOf(key string, pages int) int { return int(crc32.ChecksumIEEE([]byte(key))) % pages }

// lists returns the digest of a resource's content, or "".
func (s Scan) lists(tx *ledger.Tx, key string) string {
	page, _ := Pages.Of(s.Pages[pageOf(key, len(s.Pages))]).Own().Peek(tx)
	return page[key]
}

// Lacks reports whether the scan shows that a resource did not exist.
func (s Scan) Lacks(tx *ledger.Tx, key string) bool { return s.Whole && s.lists(tx, key) == "" }

// Sighting returns what the scan shows of a resource, or nil if it shows nothing.
func (s Scan) Sighting(tx *ledger.Tx, key string) *event.Event {
	sighting := event.Sighting{Resource: key, Account: s.Account, Region: s.Region, Time: s.Time}
	if digest := s.lists(tx, key); digest != "" {
		sighting.Content, _ = Contents.Of(digest).Own().Peek(tx)
	} else if !s.Whole {
		return nil
	}
	return sighting.Event()
}

// put stores a scan whose pages are stored.
func (s Scan) put(tx *ledger.Tx) {
	own := s.scope().Scans().Key(s.Name())
	if _, stored := own.Peek(tx); stored {
		return
	}
	key := s.scope().summary()
	known, scanned := key.Get(tx)
	if !scanned {
		scopes.Add(tx, string(s.scope()))
	}
	if !s.Time.After(cmp.Or(known.First, s.Time)) {
		known.First = s.Time
	}
	if s.Time.After(known.Last) {
		known.Last = s.Time
	}
	if s.Whole && (known.Whole == nil || s.Time.After(known.Whole.Time)) {
		known.Whole = &s
	}
	key.Put(tx, known)
	own.Put(tx, s)
}

// Pages and Contents have them by digest.
const (
	Pages    ledger.Topic[Page]            = ledger.Listed
	Contents ledger.Topic[json.RawMessage] = ledger.Seen
)
