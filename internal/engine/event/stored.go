package event

import (
	"cmp"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/record"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
)

// Stored is the least from which an event can be read again: its redacted record, and what the record's wrappers said.
type Stored struct {
	ID string `json:"id"`
	// Format1ID is as [Event] has it.
	Format1ID string        `json:"format1_id,omitempty"`
	Action    change.Action `json:"action"`
	Time      time.Time     `json:"time"`
	Account   string        `json:"account,omitempty"`
	Region    string        `json:"region,omitempty"`
	Cluster   string        `json:"cluster,omitempty"`
	// Record is a string, so that it is kept byte for byte.
	Record string `json:"record"`
}

// Stored returns what to keep of the event.
func (e *Event) Stored() Stored {
	c := &e.Facts
	return Stored{c.ID, e.Format1ID, c.Action, c.Time, c.Account, c.Region, c.Cluster, e.Record}
}

// StoredIn returns the evidence in an entry, without what was concluded from it.
func StoredIn(entry *ledger.Entry) Stored {
	c := &entry.Change
	s := Stored{ID: c.ID, Action: c.Action, Time: c.Time, Account: c.Account, Region: c.Region, Cluster: c.Cluster, Record: entry.Record}
	if named := entry.Context.Named; named.Name != "" {
		s.Account, s.Region = named.Account, named.Region
	}
	// Format 1 did not say in the record that a key was offtrail's own. No other key's call has this technique.
	if c.Action.Service == "kms" && c.Techniques.Has(change.DisableTools) && !laxjson.Parse(s.Record).Has(catalog.ReadAs) {
		s.Record = catalog.AsOwnKey(s.Record)
	}
	return s
}

// FromEntry reads a stored change's record again. It returns nil if this release does not watch the call.
func FromEntry(entry *ledger.Entry) *Event {
	if e := StoredIn(entry).Event(); e != nil && e.IsChange() {
		return e
	}
	return nil
}

// Event reads the record again. It returns nil if this release has no use for it.
func (s Stored) Event() *Event {
	// What was once worth storing stays so, whatever the config watches now.
	everything := Parser{Kinds: []string{"*"}, Scope: kind.Everything}
	envelope := record.Envelope{Time: s.Time, Account: s.Account, Region: s.Region, Cluster: s.Cluster}
	var e *Event
	switch {
	case s.Action == change.Observed:
		e = parseSighting(s.Record)
	case s.Action.IsDecision():
		e = parseDecision(s.Record)
	case s.Action.IsKubernetes():
		e = everything.auditEvent(evidence(s.Record), envelope)
	default:
		e = everything.parseCall(s.Record, envelope)
	}
	if e != nil {
		e.Facts.ID, e.Format1ID = s.ID, s.Format1ID
	}
	return e
}

// Redacted returns it without what today's rules take for a secret. Earlier ones may have kept more.
func (s Stored) Redacted() Stored {
	s.ID = usableID(s.ID, s.Record)
	if s.Action.IsDecision() {
		return s
	}
	if s.Action.IsKubernetes() {
		if e := kubeaudit.Parse(s.Record); e.Kind == "secrets" {
			s.Record = kubeaudit.WithoutBodies(s.Record, e.Truncated)
		}
	}
	s.Record = evidence(s.Record)
	return s
}

// PlacedBy returns an audit event with as much more of its place as another copy of it gives.
func (s Stored) PlacedBy(other Stored) Stored {
	own := resource.Cluster{Name: cmp.Or(s.Cluster, other.Cluster), Account: s.Account, Region: s.Region}
	if s.Action.IsKubernetes() && own.MayBe(resource.Cluster{Name: other.Cluster, Account: other.Account, Region: other.Region}) {
		s.Cluster, s.Account, s.Region = own.Name, cmp.Or(s.Account, other.Account), cmp.Or(s.Region, other.Region)
	}
	return s
}

// With returns the event with all that another copy of its record adds: the rest of a partial one, or a place. That may be the event itself.
func (e *Event) With(other *Event) *Event {
	if e.Facts.Partial && !other.Facts.Partial {
		e, other = other, e
	}
	stored := e.Stored()
	if placed := stored.PlacedBy(other.Stored()); placed != stored {
		return cmp.Or(placed.Event(), e)
	}
	return e
}

// ReadAgain returns the events of some records, less those for which this release has no use.
func ReadAgain(records []Stored) (events []*Event) {
	for _, s := range records {
		if e := s.Event(); e != nil {
			events = append(events, e)
		}
	}
	return events
}
