// Package drift follows each manual change until it is reverted, put into code,
// or owned until a date. It is a fold over a resource's moments in order of
// time, so the order in which their records arrived makes no difference.
package drift

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

// The fields that stand for the resource as a whole.
const (
	// Exists is the field that drifts when a resource is made or deleted by hand.
	Exists = kind.Exists
	// Rest stands for every field that a [State] does not list.
	Rest = "(rest)"
)

// State is what is known of a resource's fields between two moments.
type State map[string]Field

// Get returns one field.
func (s State) Get(name string) Field {
	if field, listed := s[name]; listed {
		return field
	}
	return s.unlisted(name)
}

// unlisted returns what stands for a field that is not listed: its group, such as tags.*, or else [Rest].
func (s State) unlisted(name string) Field {
	if group, _, isMember := strings.Cut(name, "."); isMember && !IsGroup(name) {
		if field, listed := s[group+".*"]; listed {
			return field
		}
	}
	return s[Rest]
}

// IsGroup reports whether a name stands for the unlisted members of a group.
func IsGroup(name string) bool { return strings.HasSuffix(name, ".*") && strings.Count(name, ".") == 1 }

// Equal reports whether two states say the same of every field.
func (s State) Equal(other State) bool {
	return !slices.ContainsFunc(names(s, other), func(name string) bool { return s.Get(name) != other.Get(name) })
}

// Values returns the fields that are known to be set, without marks.
func (s State) Values() kind.Fields {
	values := kind.Fields{}
	for name, field := range s {
		if name != Exists && !field.Mark && field.Value.Present() {
			values[name] = field.Value
		}
	}
	return values
}

// HasOpen reports whether any field has drifted.
func (s State) HasOpen() bool {
	for _, field := range s {
		if field.Drifted() {
			return true
		}
	}
	return false
}

// Gone reports whether the resource is known not to exist.
func (s State) Gone() bool { return s.Get(Exists).Value == change.Absent }

// Present reports whether the resource is known to exist, and nothing says otherwise.
func (s State) Present() bool { return !s.Gone() && s.exists() }

// exists reports whether the resource is known to exist: it was made, or was written to and not deleted.
func (s State) exists() bool {
	if s.Get(Exists).Value == change.True {
		return true
	}
	for _, field := range s {
		if field.Written {
			return true
		}
	}
	return false
}

// Compact returns a copy without the fields that [Rest] stands for anyway.
func (s State) Compact() State {
	compact := State{}
	for name, field := range s {
		if name == Rest || field != s.unlisted(name) {
			compact[name] = field
		}
	}
	return compact
}

// Field is what is known of one field. It says nothing of how long drift has
// lasted, or of all who had a hand in it: a late record would alter those at
// every later moment. [Row] finds them from the [Event]s.
type Field struct {
	Known
	// Written says that a call has written the field since the resource was last made or deleted.
	Written bool `json:"written,omitempty"`
	// Mark says that another resource's call wrote it, so that it cannot drift.
	Mark bool `json:"mark,omitempty"`
	// Former is what the field should have been when the resource was deleted by hand.
	Former Known      `json:"former,omitzero"`
	Open   Divergence `json:"open,omitzero"`
	// Called is the Unix time at which a call last wrote the field, until a scan has borne that out.
	Called int64 `json:"called,omitempty"`
	// Request is set while that call is one that may yet have failed.
	Request Request `json:"request,omitzero"`
	// Maker, on [Exists], is the origin of the change that made the resource.
	Maker change.Origin `json:"maker,omitempty"`
}

// Request is what a field goes back to if an update that EKS accepted proves to have failed.
type Request struct {
	Pending bool       `json:"pending,omitempty"`
	Was     Known      `json:"was,omitzero"`
	Open    Divergence `json:"open,omitzero"`
}

// Drifted reports whether the field's drift is open.
func (f Field) Drifted() bool { return f.Open.Change != "" }

// intended returns the value that the field would have without its drift.
func (f Field) intended() Known {
	if f.Drifted() {
		return f.Open.Was
	}
	return f.Known
}

// Known is what is known of a value. Its zero value is nothing.
type Known struct {
	Value change.Value `json:"value,omitempty"`
	// Unset says that the resource's making was seen, and that nothing has given the field a value.
	Unset bool `json:"unset,omitempty"`
}

// Shown returns the value for people.
func (k Known) Shown() change.Value {
	if k.Unset {
		return change.Absent
	}
	return k.Value
}

// same reports whether two values are known to be equal. An empty list is as good as none.
func (k Known) same(other Known) bool {
	a, b := k.Shown(), other.Shown()
	isNone := func(v change.Value) bool { return v == change.Absent || v == "[]" }
	return a.Same(b) || (k.Unset || other.Unset) && isNone(a) && isNone(b)
}

// Divergence is a field's open drift.
type Divergence struct {
	// Was is the value before the first manual change, and Now the value after the last.
	Was Known        `json:"was,omitzero"`
	Now change.Value `json:"now,omitempty"`
	// Change and Actor are those of the last.
	Change string `json:"change"`
	Actor  string `json:"actor"`
	// Doubtful says that writes in an unknown order have left nothing to presume from.
	Doubtful bool `json:"doubtful,omitempty"`
}

// restoredBy reports whether a value puts the field back. Where the earlier value
// is unknown, switching back what was switched does: a policy that was attached
// is detached, or a log that was turned off is turned on. Removing any other
// value does not, since it may have replaced one.
func (d Divergence) restoredBy(v change.Value) bool {
	if d.Was != (Known{}) || d.Doubtful {
		return d.Was.same(Known{Value: v})
	}
	return SwitchesBack(d.Now, v)
}

// SwitchesBack reports whether the second value of a field undoes the first, whatever came before.
func SwitchesBack(first, second change.Value) bool {
	return first == change.True && second == change.Absent || second == change.True && (first == change.Absent || first == change.False)
}

func (d Divergence) madeByHand() bool {
	return d.Was.Value == change.Absent && d.Now == change.True && !d.Doubtful
}

func (d Divergence) deletedByHand() bool { return d.Now == change.Absent }

func (d Divergence) isOfUnknownPast() bool { return d.Now.Present() && d.Was == Known{} && !d.Doubtful }

// IsThere reports whether the resource was made, seen or written to since it was last known to be gone.
func (s State) IsThere() bool { return s.exists() }
