package logging

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

// dataSelector is what one selector logs of one type of resource.
type dataSelector struct {
	kind string
	// filters are each a field, an operator and a value.
	filters []string
}

var dataEvents = selectorField("dataEvents", func(s selection) change.Value {
	var kinds []string
	for _, data := range s.data {
		kinds = append(kinds, data.kind)
	}
	return change.SetOf(kinds)
}).Checked(kind.Shrunk("data events", change.Medium, kind.BlindsLogs))

// dataFilters has the filters, each after its type, of the types that no selector logs whole.
var dataFilters = selectorField("dataEventFilters", func(s selection) change.Value {
	var filters []string
	for _, data := range s.data {
		if slices.ContainsFunc(s.data, func(other dataSelector) bool { return other.kind == data.kind && len(other.filters) == 0 }) {
			continue
		}
		for _, filter := range data.filters {
			filters = append(filters, data.kind+" "+filter)
		}
	}
	return change.SetOf(filters)
}).Unremarkable().Checked(kind.FieldCheck{When: "data events are narrowed", Severity: change.Medium, Techniques: kind.BlindsLogs, Test: dataNarrowed})

func dataNarrowed(c *kind.Call, d change.Delta) string {
	if !d.Before.Known() {
		return ""
	}
	before, after := d.Before.JSON().Strings(), d.After.JSON().Strings()
	logged := c.Before.Get(dataEvents.Name).JSON().Strings()
	// One more value for a field that already had to match is one more thing to log.
	gained := slices.DeleteFunc(text.Without(after, before), func(filter string) bool {
		kind, _, _ := strings.Cut(filter, " ")
		return !slices.Contains(logged, kind) || hasAlternative(filter, before)
	})
	lost := slices.DeleteFunc(text.Without(before, after), func(filter string) bool { return !hasAlternative(filter, after) })
	return text.Either(text.Listed("data events narrowed to", gained), text.Listed("data events no longer include", lost))
}

// hasAlternative reports whether a filter picks events, rather than leaves them out, as does one of some others on the same field.
func hasAlternative(filter string, others []string) bool {
	picked := func(filter string) string {
		words := strings.SplitN(filter, " ", 4)
		if len(words) < 4 || strings.HasPrefix(words[2], "not") {
			return ""
		}
		return words[0] + " " + words[1]
	}
	return picked(filter) != "" && slices.ContainsFunc(others, func(other string) bool { return picked(other) == picked(filter) })
}
