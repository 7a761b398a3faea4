package engine

import (
	"slices"

	"offtrail/internal/engine/history"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/drift"
)

// Deleting a cluster or a namespace deletes what is in it, and no record says
// so of each part. So each part lists itself under its containers, and each
// container lists its deletions. Both guard that list, so whichever commits second sees the first.

// containerName returns the name under which a resource holds others, or "" if it holds none.
// It leaves out the account and region, which an audit log need not give.
func containerName(key string) string {
	if object, ok := resource.ParseObject(key); ok && object.Kind == "namespaces" {
		return object.Cluster + "/" + object.Name
	}
	return resource.ClusterName(key)
}

// containersOf returns the names of the containers that take a resource with them.
func containersOf(key string) (names []string) {
	if parent := containerName(catalog.ParentKey(key)); parent != "" {
		names = append(names, parent)
	}
	if object, ok := resource.ParseObject(key); ok && object.Cluster != "" {
		names = append(names, object.Cluster)
	}
	return names
}

// sweeps reports whether a change that deleted a container took a resource with it.
func sweeps(deletion *change.Change, part drift.Place) bool {
	samePlace := part.Account == deletion.Account && part.Region == deletion.Region
	return samePlace && slices.Contains(containersOf(part.Resource), containerName(deletion.Resource))
}

// containerKeys returns the notes that the first change to a resource reads.
func containerKeys(key string) (keys []ledger.Address) {
	for _, container := range containersOf(key) {
		keys = append(keys, deletions.Of(container).Own().Address)
	}
	return keys
}

// enrol lists a new history under its containers, and brings it their deletions.
func (t *transaction) enrol(h *history.History) {
	place := h.Place()
	for _, container := range containersOf(place.Resource) {
		history.Parts.Of(container).Add(t.tx, place.Subject())
		deleted, _ := deletions.Of(container).Own().Get(t.tx)
		for _, position := range deleted {
			t.agenda.Push(work.Extend(position, place.Subject()))
		}
	}
}

// sweepParts brings a change that deleted a resource to the histories of any that it held: once, and again if it has moved.
func (t *transaction) sweepParts(deletion *change.Change, moved bool) {
	container := containerName(deletion.Resource)
	if container == "" {
		return
	}
	key := deletions.Of(container).Own()
	deleted, _ := key.Get(t.tx)
	isNew := !slices.Contains(deleted, deletion.Position())
	if isNew {
		key.Put(t.tx, append(deleted, deletion.Position()))
	}
	if isNew || moved {
		t.agenda.Sweep(deletion.Position(), history.Parts.Of(container))
	}
}

// deletions has the positions of the changes that deleted a cluster or a namespace of one name.
const deletions ledger.Topic[[]string] = ledger.Deletions
