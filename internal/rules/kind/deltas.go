package kind

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
)

// Reversed returns the delta that undoes one.
func Reversed(d change.Delta) change.Delta {
	return change.Delta{Field: d.Field, Before: d.After, After: d.Before}
}

// gainedItems returns the items that a list has and did not have.
func gainedItems(d change.Delta) []laxjson.Value {
	before := d.Before.JSON().Items()
	return slices.DeleteFunc(d.After.JSON().Items(), func(item laxjson.Value) bool {
		return !item.Exists() || slices.ContainsFunc(before, func(old laxjson.Value) bool { return old.Raw() == item.Raw() })
	})
}

// WordItems words those of a list's new items for which word has words.
func WordItems(verb string, word func(laxjson.Value) string) func(*Call, change.Delta) string {
	return func(_ *Call, d change.Delta) string {
		var words []string
		for _, item := range gainedItems(d) {
			if w := word(item); w != "" {
				words = append(words, w)
			}
		}
		return text.Listed(verb, words)
	}
}

// GainedAndLost only informs the summary.
func GainedAndLost(verb string, word func(laxjson.Value) string) FieldCheck {
	return FieldCheck{Test: func(c *Call, d change.Delta) string {
		return text.Either(WordItems(verb, word)(c, d), WordItems("no longer "+verb, word)(c, Reversed(d)))
	}}
}

// Gained is a test that words the members that a list has gained.
func Gained(verb string) func(*Call, change.Delta) string {
	return func(_ *Call, d change.Delta) string {
		return text.Listed(verb, text.Without(d.After.JSON().Strings(), d.Before.JSON().Strings()))
	}
}
