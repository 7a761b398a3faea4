package incident

import (
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Burst is the activity of one identity that has one action and one outcome.
type Burst struct {
	Deed
	First, Last time.Time
	Count       int
	// Resources are in order of first use.
	Resources []string
}

// Bursts folds the activity, in order of first time.
func (in *Incident) Bursts() (bursts []*Burst) {
	byDeed, listed := map[Deed]*Burst{}, map[Deed]bool{}
	for _, a := range in.Activity {
		like := Deed{Action: a.Action, Identity: a.Identity, Outcome: a.Outcome, Shared: a.Shared}
		if o, isObject := resource.ParseObject(a.Resource); isObject {
			_, subresource, _ := strings.Cut(o.Name, "/")
			like.Resource = o.Kind + text.When(subresource != "", "/"+subresource)
		}
		if byDeed[like] == nil {
			byDeed[like] = &Burst{Deed: like, First: a.Time}
			bursts = append(bursts, byDeed[like])
		}
		b := byDeed[like]
		b.Last, b.Count = a.Time, b.Count+1
		if like.Resource = a.Resource; a.Resource != "" && !listed[like] {
			b.Resources, listed[like] = append(b.Resources, resource.Short(a.Resource)), true
		}
	}
	return bursts
}

// What words the action: "k8s:get secrets (denied)".
func (b *Burst) What() string {
	return strings.TrimSpace(b.Action.String()+" "+b.Resource) + text.When(b.Outcome != change.Succeeded, " ("+string(b.Outcome)+")")
}

// On names the first few resources.
func (b *Burst) On() string {
	return text.Either(strings.TrimSpace(text.Listed("", b.Resources)), text.When(b.Shared, mayBeAnothers))
}

// Like is an identity, and the later ones that differ from it only in their key: the sessions of one name.
type Like struct {
	*Identity
	Count int
}

// How is [Identity.How] for them all.
func (l Like) How() string {
	return l.Identity.How() + text.When(l.Count > 1, "; and "+text.Count(l.Count-1, "more such session"))
}

// Folded returns the identities, with like ones as one.
func (in *Incident) Folded() (all []Like) {
	at := map[[3]string]int{}
	for _, id := range in.Identities {
		key := [3]string{id.Name, id.From, string(id.Kind)}
		if i, seen := at[key]; seen && id.Kind == Session {
			all[i].Count++
			continue
		}
		at[key], all = len(all), append(all, Like{id, 1})
	}
	return all
}
