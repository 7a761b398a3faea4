// Package tamper tells offtrail's own writes to the table from those that lose or hide evidence.
package tamper

import (
	"cmp"
	"strings"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
)

// Watch judges writes.
type Watch struct {
	Config *config.Config
	// Basis is that of the deployed rules and config.
	Basis ledger.Basis
}

// Harm is what a write did, and the place that it concerns, if that is known.
type Harm struct{ Words, Account, Cluster string }

// Check returns nil for all that offtrail itself does to an item.
func (w Watch) Check(before, after dynamo.Image, now time.Time) *Harm {
	old, _ := before.Item() // What can be read of it will do.
	if strings.HasPrefix(old.PK, dynamo.ChangePrefix) {
		was, _ := old.Entry()
		how := cmp.Or(lost(old, after, now), w.altered(&was, after))
		if c := was.Change; how != "" {
			return &Harm{how + ": " + old.SK + ", " + c.Summary + ", by " + c.Actor, c.Account, c.Cluster}
		}
		return nil
	}
	evidence, isEvidence := evidenceIn(old)
	if !isEvidence || before.IsTombstone() {
		return nil
	}
	how := lost(old, after, now)
	if item, _ := after.Item(); how == "" && item.Stamp != 0 && evidence.Fixed && item.Doc != old.Doc && !isPartial(old) {
		how = "it was altered"
	}
	if how == "" {
		return nil
	}
	return &Harm{Words: how + ": " + evidence.What + ", " + old.PK + " " + old.SK}
}

func evidenceIn(item dynamo.Item) (ledger.Evidence, bool) {
	note := item.Note()
	topic, _, _ := strings.Cut(note.Topic, "#")
	for _, e := range ledger.EvidenceTopics {
		isBookkeeping := e.OnlyOwn && note.Name != "" || e.OnlyNamed && note.Name == ""
		if e.Topic == topic && !isBookkeeping {
			return e, true
		}
	}
	return ledger.Evidence{}, false
}

// isPartial reports whether a note holds a record that a whole one may replace.
func isPartial(item dynamo.Item) bool {
	return laxjson.Parse(laxjson.Parse(item.Doc).Key("record").String()).Has(record.PartialMember)
}

// lost says how a write removes an item, or goes round the engine, if it does.
func lost(old dynamo.Item, after dynamo.Image, now time.Time) string {
	const slack = 24 * 60 * 60 // Seconds by which two functions' clocks could never differ.
	item, err := after.Item()
	switch hasExpired := old.Expires != 0 && old.Expires <= now.Unix(); {
	case len(after) == 0 || after.IsTombstone():
		return text.When(!hasExpired, "deleted")
	case item.Expires != 0 && (old.Expires == 0 || item.Expires < old.Expires-slack):
		return "it was set to expire"
	case err != nil:
		return "it was made unreadable"
	case item.Stamp == old.Stamp: // Every commit has a new one.
		return "it was edited by hand"
	}
	return ""
}
