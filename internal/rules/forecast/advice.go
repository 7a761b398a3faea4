package forecast

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
)

// usualFields returns the few that are changed most.
func (r *habit) usualFields() []string {
	counts := map[string]int{}
	for _, d := range r.byHand {
		for _, field := range d.fields {
			counts[field]++
		}
	}
	fields := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return append([]string{}, fields[:min(len(fields), 3)]...)
}

// usual returns what at least two thirds of the changes have in common, if anything.
func usual[T comparable](deeds []deed, of func(deed) T) (value T, found bool) {
	counts := map[T]int{}
	for _, d := range deeds {
		if counts[of(d)]++; 3*counts[of(d)] >= 2*len(deeds) {
			return of(d), true
		}
	}
	return value, false
}

var (
	sizes  = []string{"*Size", "*Capacity", "*replicas"}
	grants = []string{"attachedPolicies.*", "inlinePolicies.*", "groups.*", "accessPolicies.*", "subjects", "mapRoles", "mapUsers"}
)

func (r *habit) advice(fields []string) string {
	field := cmp.Or(fields...)
	day, onOneDay := usual(r.byHand, func(d deed) time.Weekday { return d.time.UTC().Weekday() })
	channel, _ := usual(r.byHand, func(d deed) change.Channel { return d.channel })
	actor, byOne := usual(r.byHand, func(d deed) string { return d.actor })
	weeks := len(slices.DeleteFunc(slices.Clone(r.changed[:]), func(changed bool) bool { return !changed }))
	switch {
	case weeks == 1:
		return "It was changed by hand in only one week. Put that into code, or put it back."
	case glob.Any(sizes, field) && onOneDay && weeks > 2:
		return "It is resized on " + day.String() + "s. That belongs in a schedule or an autoscaler."
	case glob.Any(sizes, field):
		return "It is resized again and again. That belongs in an autoscaler."
	case r.overwritten > 1:
		return "A pipeline keeps undoing what people set. Put their value into the code."
	case channel == change.Terraform || channel == change.Pulumi || channel == change.Helm:
		return "Its code is applied with " + string(channel) + " outside any listed pipeline. Move that into one."
	case glob.Any(grants, field):
		return "Its access keeps being changed by hand. Grant it in code, or through a role that people assume when they need it."
	case strings.HasPrefix(field, "tags."):
		return "Its tags keep being changed by hand. Put them into code, or mute them."
	case byOne:
		return "Mostly " + change.Brief(actor) + " changes it. Ask what the pipeline lacks."
	}
	return "Several people keep changing it. Give it an owner, and a way through the pipeline."
}
