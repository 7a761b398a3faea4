package engine

import (
	"maps"
	"slices"
	"strings"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/history"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

// tied notes the ties that a change shows, and returns its reading in the light of all that are known.
// A change lists itself under each note that it reads, so that a later tie has it judged again.
func (t *transaction) tied(p *pendingChange, c *change.Change) *kind.Reading {
	reading := p.event.Reading
	var ties kind.Ties
	if reading.Around() {
		ties = t.askTies(c.Resource, p)
	}
	shown := reading.Shows(ties)
	for _, key := range slices.Sorted(maps.Keys(shown)) {
		t.noteTies(key, shown[key])
	}
	names := map[string]string{}
	for _, id := range reading.Mentions() {
		if known := t.askTies(id, p).Names; len(known) > 0 {
			names[id] = strings.Join(known, " or ")
		}
	}
	if !reading.Around() && len(names) == 0 {
		return reading
	}
	if reading.Around() {
		ties = ties.With(shown[c.Resource]).With(kind.ConfiguredTies(t.Config, c.Resource))
		t.listUnderClusters(c.Resource, ties)
	}
	reading = reading.Tied(ties, names)
	c.Cluster = reading.Cluster
	return reading
}

func (t *transaction) askTies(key string, p *pendingChange) kind.Ties {
	if p.old == nil || p.otherBasis || p.cause == work.FullRecord {
		return tiesOf(key).Await(t.agenda, p.event.Facts.Position())
	}
	ties, _ := tiesOf(key).Get(t.tx) // It is waiting there already.
	return ties
}

func (t *transaction) noteTies(key string, shown kind.Ties) {
	known, _ := tiesOf(key).Get(t.tx)
	if known.Adds(shown) {
		tiesOf(key).Tell(t.agenda, known.With(shown), work.Span{})
	}
}

// listUnderClusters makes a resource one of the parts that describe lists. Deleting the cluster does not delete it.
func (t *transaction) listUnderClusters(key string, ties kind.Ties) {
	for _, cluster := range ties.Clusters {
		history.Parts.Of(cluster).Ensure(t.tx, key)
	}
}

// showsNewTies reports whether a sighting shows a tie that the ledger lacks.
func showsNewTies(tx *ledger.Tx, ev *event.Event) bool {
	for key, shown := range ev.Reading.Shows(kind.Ties{}) {
		known, _ := tiesOf(key).Peek(tx)
		if known.Adds(shown) {
			return true
		}
	}
	return false
}

// tiesOf has what depends on a resource, or the names behind an id.
func tiesOf(keyOrID string) work.Point[kind.Ties] {
	return work.At(ledger.Topic[kind.Ties](ledger.Ties).Of(keyOrID))
}

// resolveAlias finds the resource of a call that names it only by an id which an earlier call gave out.
func (t *transaction) resolveAlias(p *pendingChange) {
	reading := p.event.Reading
	if reading.Rule == nil || reading.Rule.ByAlias == nil {
		return
	}
	id, knowing := reading.Rule.ByAlias(*reading.Rule, reading.Record)
	if id == "" || len(id) > kind.MaxQuoted {
		return
	}
	if meanings := t.askTies(id, p).Names; len(meanings) == 1 {
		p.event = p.event.ReadAs(reading.Under(knowing(meanings[0])))
	}
}
