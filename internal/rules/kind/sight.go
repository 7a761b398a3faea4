package kind

import (
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/record/cloudtrail"
)

// Sight is one resource as a scan saw it.
type Sight struct {
	Resource string `json:"resource"`
	// Gone says that a whole listing lacked it.
	Gone bool `json:"gone,omitempty"`
	// Unsettled says that it was on its way in or out, or being updated, so that nothing follows from it.
	Unsettled bool `json:"unsettled,omitempty"`
	// Unrecorded says that AWS changes it with no record, and MadeUnseen that no watched call makes one.
	Unrecorded bool `json:"unrecorded,omitempty"`
	MadeUnseen bool `json:"made_unseen,omitempty"`
	// Values has those that were read. One for a group itself is that of every member that has none.
	Values []Setting `json:"values,omitempty"`
	// ID is its unique id, and Created the time of its making, where the scan shows them.
	ID      string    `json:"id,omitempty"`
	Created time.Time `json:"created,omitzero"`
}

// The marks that a scan leaves on what AWS or Kubernetes made for itself.
const (
	BuiltInMark = "(built in)"
	// UnrecordedMark is on those that may also go with no record.
	UnrecordedMark = "(unrecorded)"
	// IDMark has a resource's unique id, which a rename keeps and a remaking does not.
	IDMark = "(id)"
)

// MarkAs notes a fact about the call's resource, which later calls can look up.
func (r *Reading) MarkAs(field string) {
	r.Marks = append(r.Marks, Mark{r.Resource, Setting{Field: field, Value: change.True}})
}

// Seen turns the reading of a write into that of a sight, which by itself does nothing.
func (r *Reading) Seen(sight *Sight) *Reading {
	for _, s := range r.Sets {
		if !sight.Gone && !sight.Unsettled && s.Value.Known() && !IsAWSTag(s.Field) {
			sight.Values = append(sight.Values, Setting{Field: s.Field, Value: s.Value})
		}
	}
	r.Sight, r.Effect, r.RenamedTo, r.Others = sight, Effect{}, "", nil
	return r
}

// fixedAt returns the locator of one resource.
func (l Locator) fixedAt(arn string) *Locator {
	l.Find, l.FindAll = func(*cloudtrail.Record) string { return arn }, nil
	return &l
}

func (k *Kind) ruleOfLife(life Life) *Rule {
	if i := slices.IndexFunc(k.Calls, func(rule Rule) bool { return rule.Life == life }); i >= 0 {
		return &k.Calls[i]
	}
	return nil
}

// IsAround reports whether the kind matters only if a cluster or a trail depends on it.
func (k *Kind) IsAround() bool { return len(k.Calls) > 0 && k.Calls[0].Around }

// See returns what the content of a resource of the kind says by itself. The record has the content as its parameters.
func (k *Kind) See(key string, r *cloudtrail.Record) *Reading {
	content := r.Params
	r.Service = k.Service
	arn := content.Get(k.Live.ARN).String()
	if !strings.HasPrefix(arn, "arn:") || k.IsAround() {
		arn = key
	}
	reading := (&Rule{On: k.On.fixedAt(arn), Sets: k.Live.Sets, Marks: k.Live.Marks, Uses: k.Live.Uses, Around: k.IsAround()}).Read(r)
	reading.Kind = k
	status := content.Key("status").String()
	sight := &Sight{
		Resource: key, Gone: !content.Exists(), Unsettled: strings.HasSuffix(status, "ING") || strings.HasSuffix(status, "in progress") || IsCut(content),
		ID: content.Get(k.Live.ID).String(), Created: content.Get(k.Live.Created).Time(),
		Unrecorded: k.Live.ByAWS != nil && k.Live.ByAWS(content), MadeUnseen: k.ruleOfLife(Creates) == nil,
	}
	if sight.Unrecorded {
		reading.MarkAs(BuiltInMark)
		reading.MarkAs(UnrecordedMark)
	}
	return reading.Seen(sight)
}
