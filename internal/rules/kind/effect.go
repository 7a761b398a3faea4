package kind

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"offtrail/internal/model/change"
)

// Effect is what a call does to its resource, if it succeeds.
type Effect struct {
	Life Life      `json:"life,omitempty"`
	Sets []Setting `json:"sets,omitempty"`
}

// Setting is the value that a call gives one field. An unknown value makes the field unknown.
type Setting struct {
	Field string       `json:"field"`
	Value change.Value `json:"value,omitempty"`
	// From, if set, names the field whose value it takes instead.
	From string `json:"from,omitempty"`
	// Was, if known, is the value that the call itself shows the field to have had.
	Was change.Value `json:"was,omitempty"`
	// Implied marks a value that the call gives only by leaving the field out.
	Implied bool `json:"implied,omitempty"`
	// Withheld marks a value that the call gave, and that its record does not show.
	Withheld bool `json:"withheld,omitempty"`
	// Grants marks a membership whose value is its extent. Where none was known, taking it back undoes it.
	Grants bool `json:"grants,omitempty"`
}

// Before is what is known of a resource just before a call. Asking for less lets a late record revise fewer changes.
type Before interface {
	Get(field string) change.Value
	// All yields the known fields, by name.
	All() iter.Seq2[string, change.Value]
}

// Fields is a [Before] that is simply listed.
type Fields map[string]change.Value

// Get implements [Before].
func (f Fields) Get(field string) change.Value { return f[field] }

// All implements [Before].
func (f Fields) All() iter.Seq2[string, change.Value] {
	return func(yield func(string, change.Value) bool) {
		for _, name := range slices.Sorted(maps.Keys(f)) {
			if !yield(name, f[name]) {
				return
			}
		}
	}
}

// delta returns what the setting does to its field.
func (s Setting) delta(before Before) change.Delta {
	d := change.Delta{Field: s.Field, Before: cmp.Or(before.Get(s.Field), s.Was), After: s.Value}
	if s.From != "" {
		d.After = before.Get(s.From)
	}
	return d
}
