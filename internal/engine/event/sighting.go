package event

import (
	"encoding/json"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/rules/survey"
)

// Sighting is the record of one resource in one scan. It becomes a change if it shows what no other record explains.
type Sighting struct {
	Resource string    `json:"resource"`
	Account  string    `json:"account,omitempty"`
	Region   string    `json:"region,omitempty"`
	Time     time.Time `json:"time"`
	// Content is missing if a whole listing lacked the resource.
	Content json.RawMessage `json:"content,omitempty"`
}

// Stranger is the actor of what a scan finds.
const Stranger = "unknown"

func parseSighting(record string) *Event {
	var s Sighting
	if json.Unmarshal([]byte(record), &s) != nil {
		return nil
	}
	return s.Event()
}

// Event returns nil if this release does not scan such a resource.
func (s Sighting) Event() *Event {
	record := evidence(string(change.ValueOf(s)))
	reading := survey.See(s.Resource, s.Account, s.Region, laxjson.Parse(record).Key("content"))
	if reading == nil {
		return nil
	}
	return &Event{Record: record, Reading: reading, Facts: change.Change{
		ID: usableID("", record), Time: s.Time, Account: s.Account, Region: s.Region, Cluster: reading.Cluster, Resource: s.Resource,
		Action: change.Observed, Outcome: change.Succeeded, Channel: change.Unknown,
		Verdict: change.Verdict{Origin: change.Manual, Actor: Stranger, Reasons: []string{"A scan found this, and no record shows who did it, or when."}},
	}}
}
