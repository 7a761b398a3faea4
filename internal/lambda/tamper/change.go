package tamper

import (
	"strings"

	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/origin"
)

// altered says how a stored change has come to differ from its record, if it has.
func (w Watch) altered(was *ledger.Entry, after dynamo.Image) string {
	item, _ := after.Item()
	now, err := item.Entry()
	switch completed := was.Change.Partial && !now.Change.Partial; {
	case err != nil:
		return "it was made unreadable"
	case now.Record != was.Record && !completed:
		return "its record was altered"
	case !after.Files(&now.Change):
		return "its index keys were altered"
	case completed:
		return ""
	}
	if fact := falseFact(was, &now); fact != "" {
		return "its " + fact + " no longer follows from its record"
	}
	return w.falseVerdict(was, &now)
}

// facts are what a record gives by itself.
var facts = []struct {
	name string
	of   func(*change.Change) any
	// open, if set, reports whether other records may have a say in it.
	open func(*event.Event) bool
}{
	{"time", func(c *change.Change) any { return c.Time.UTC() }, nil},
	{"action", func(c *change.Change) any { return c.Action }, nil},
	{"outcome", func(c *change.Change) any { return c.Outcome }, nil},
	{"session", func(c *change.Change) any { return c.Session }, nil},
	{"address", func(c *change.Change) any { return c.SourceIP }, nil},
	{"partial mark", func(c *change.Change) any { return c.Partial }, nil},
	{"silence", func(c *change.Change) any { return c.Silent }, func(e *event.Event) bool { return e.Facts.Action == change.Observed }},
	{"account", func(c *change.Change) any { return c.Account }, isUnplaced},
	{"region", func(c *change.Change) any { return c.Region }, isUnplaced},
	{"cluster", func(c *change.Change) any { return c.Cluster }, func(e *event.Event) bool { return e.Facts.Cluster == "" || e.Reading.Around() }},
	{"resource", func(c *change.Change) any { return c.Resource }, func(e *event.Event) bool {
		return isUnplaced(e) && e.Facts.Cluster == "" || e.Reading.Rule != nil && e.Reading.Rule.ByAlias != nil
	}},
}

func isUnplaced(e *event.Event) bool {
	c := &e.Facts
	return (c.Action.IsKubernetes() || resource.IsObject(c.Resource)) && (c.Cluster == "" || !c.InCluster().IsPlaced())
}

// falseFact names one that a write has changed to something that the record does not say.
// One that is left as it was counts for nothing, since an earlier release may have read it otherwise.
func falseFact(was, now *ledger.Entry) string {
	recorded := event.FromEntry(was)
	for _, f := range facts {
		value := change.ValueOf(f.of(&now.Change))
		switch {
		case value == change.ValueOf(f.of(&was.Change)):
		case recorded == nil:
			return f.name
		case value != change.ValueOf(f.of(&recorded.Facts)) && (f.open == nil || !f.open(recorded)):
			return f.name
		}
	}
	return ""
}

// falseVerdict says what is wrong with a new origin, if anything is.
func (w Watch) falseVerdict(was, now *ledger.Entry) string {
	if now.Change.Origin == was.Change.Origin {
		return ""
	}
	recorded, lineage := event.FromEntry(was), now.Context.Lineage
	switch {
	case change.Alike(was.Context.Earlier, now.Context.Earlier):
		return "its verdict was changed, and the earlier one not kept"
	case recorded == nil || len(lineage.Chain) == 0 || !strings.EqualFold(lineage.Chain[0].ARN, recorded.Caller.ARN):
		return "its caller no longer follows from its record"
	case now.Context.Basis == w.Basis && origin.Judge(w.Config, lineage, now.Change.Time).Origin != now.Change.Origin:
		return "its verdict no longer follows from its record"
	}
	return ""
}
