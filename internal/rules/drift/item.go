package drift

import (
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
)

// Status is where drift stands.
type Status string

// The statuses. The first three still need attention, or will.
const (
	Open     Status = "open"
	Excepted Status = "excepted"
	Expired  Status = "expired"

	Reverted    Status = "reverted"
	Codified    Status = "codified"
	Overwritten Status = "overwritten"
	Resolved    Status = "resolved"
	// Removed is drift that went with its resource, or with the cluster or namespace that held it.
	Removed Status = "removed"
	// Failed is the drift of a requested update that a scan showed not to have happened.
	Failed Status = "failed"
)

// Closed reports whether nothing remains to be done.
func (s Status) Closed() bool { return s != Open && s != Excepted && s != Expired }

// Item is the drift of one field. A call whose effect is unknown drifts a field
// named after its action. Its JSON names are a public contract.
type Item struct {
	Field string `json:"field"`
	// Was is the value before the first manual change, and Now the value after the last, where they are known.
	Was change.Value `json:"was,omitempty"`
	Now change.Value `json:"now,omitempty"`
	// Since is the time of the first. Change and Actor are those of the last.
	Since  time.Time `json:"since"`
	Change string    `json:"change"`
	Actor  string    `json:"actor"`
	// Actors are those of them all, in order of name.
	Actors []string `json:"actors,omitempty"`
	// Doubtful says that changes in one second have left the value unknown.
	Doubtful bool `json:"order_unknown,omitempty"`

	Closure Closure `json:"closed,omitzero"`
	// Exception has the terms on which the field may drift, or could until they ended.
	Exception *change.Exception `json:"exception,omitempty"`
	// Behind has the changes that made the drift, oldest first.
	// Of closed drift it has the last alone.
	Behind []*change.Change `json:"-"`
}

// Closure is how drift ended.
type Closure struct {
	Status Status    `json:"status"`
	Change string    `json:"change"`
	Time   time.Time `json:"time"`
}

func itemOf(field string, d Divergence) Item {
	item := Item{Field: field, Was: d.Was.Shown(), Now: d.Now, Change: d.Change, Actor: d.Actor}
	item.Doubtful = d.Doubtful && !d.Now.Known()
	return item
}

// setter returns the last change to give the field another value, or else the last of all. Behind must not be empty.
func (item Item) setter() *change.Change {
	for _, c := range slices.Backward(item.Behind) {
		if item.setBy(c) {
			return c
		}
	}
	return item.Behind[len(item.Behind)-1]
}

func (item Item) setBy(c *change.Change) bool {
	return c.Order != change.Update || slices.ContainsFunc(c.Diff, func(d change.Delta) bool { return d.Field == item.Field })
}

// Restated reports whether the changes in Behind only wrote again a value that the field had.
func (item Item) Restated() bool {
	return item.Field != Exists && item.Now.Known() && !slices.ContainsFunc(item.Behind, item.setBy)
}

// String words the item: "scalingConfig.desiredSize: 3 → 12".
func (item Item) String() string {
	switch {
	case item.Field == Exists && item.Now == change.True && item.Was == change.True:
		return "deleted and made again by hand"
	case item.Field == Exists && item.Now == change.True:
		return "made by hand"
	case item.Field == Exists:
		return "deleted by hand"
	case item.Doubtful:
		return item.Field + ": unknown after changes in one second"
	case !item.Now.Known():
		return item.Field
	}
	var parts []string
	for _, part := range (change.Delta{Field: item.Field, Before: item.Was, After: item.Now}).Parts() {
		heading, _, _ := strings.Cut(part.Lines()[0], ": earlier value unknown")
		parts = append(parts, strings.TrimSuffix(heading, ":"))
	}
	return strings.Join(parts, ", ")
}
