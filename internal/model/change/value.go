package change

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
)

// Value is a field's value as canonical JSON, so that equal values are equal
// strings. The empty Value is an unknown one.
type Value string

// Values with a meaning of their own.
const (
	// Absent is the value of a field that is known not to be set.
	Absent Value = "null"
	True   Value = "true"
	False  Value = "false"
)

// ValueOf encodes v, which must be made of plain data.
func ValueOf(v any) Value {
	if s, ok := v.(string); ok && plain(s) {
		return Value(`"` + s + `"`)
	}
	encoded, _ := Encode(v)
	return Value(encoded)
}

// SetOf is the value of a list whose order and repeats mean nothing.
func SetOf(members []string) Value {
	return ValueOf(append([]string{}, slices.Compact(slices.Sorted(slices.Values(members)))...))
}

// SetOfItems is [SetOf] for a JSON list. It keeps "", which is Kubernetes' core API group.
func SetOfItems(list laxjson.Value) Value {
	var members []string
	for _, item := range list.Items() {
		members = append(members, item.String())
	}
	return SetOf(members)
}

// Digest stands for a value that is too large or too secret to keep.
func Digest(s string) Value {
	sum := sha256.Sum256([]byte(s))
	return ValueOf(fmt.Sprintf("sha256:%x", sum[:8]))
}

// Fingerprint returns a short text that differs when any of some texts does.
func Fingerprint(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// plain reports whether a string is its own JSON, quotes aside.
func plain(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' })
}

// Encode is json.Marshal without the escaping of HTML, which would alter a
// Value, and could make a text six times as long.
func Encode(v any) (string, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return strings.TrimSuffix(b.String(), "\n"), err
}

// Canonical returns a JSON text as a Value, or unknown if it is not JSON.
func Canonical(raw string) Value {
	if len(raw) >= 2 && raw[0] == '"' && raw[len(raw)-1] == '"' && plain(raw[1:len(raw)-1]) {
		return Value(raw)
	}
	var v any
	if json.Unmarshal([]byte(raw), &v) != nil {
		return ""
	}
	return ValueOf(v)
}

// Redacted stands in a value where a secret was.
const Redacted = "REDACTED"

// IsRedacted reports whether a secret was taken out of the value.
func (v Value) IsRedacted() bool { return strings.Contains(string(v), Redacted) }

// IsDigest reports whether the value is a [Digest].
func (v Value) IsDigest() bool { return digestForm.MatchString(string(v)) }

var digestForm = regexp.MustCompile(`^"sha256:[0-9a-f]{16}"$`)

// Same reports whether two values are known to be equal, which two that have lost their secrets are not.
func (v Value) Same(other Value) bool { return v.Known() && v == other && !v.IsRedacted() }

// Known reports whether anything is known of the value.
func (v Value) Known() bool { return v != "" }

// Present reports whether the value is known, and is not Absent.
func (v Value) Present() bool { return v != "" && v != Absent }

// JSON opens the value for reading.
func (v Value) JSON() laxjson.Value { return laxjson.Parse(string(v)) }

// String renders the value for people.
func (v Value) String() string {
	switch j := v.JSON(); {
	case !v.Known():
		return "unknown"
	case v == Absent || v == "[]":
		return "none"
	case j.IsArray() && len(j.Strings()) == len(j.Items()):
		return strings.Join(j.Strings(), ", ")
	case j.String() != "":
		return j.String()
	}
	return string(v)
}

// MarshalJSON writes the value as the JSON that it is.
func (v Value) MarshalJSON() ([]byte, error) {
	if !v.Known() {
		return []byte(Absent), nil
	}
	return []byte(v), nil
}

// UnmarshalJSON keeps the JSON as it is, null included. It comes back equal
// only from an encoder that does not escape HTML, such as [Encode].
func (v *Value) UnmarshalJSON(raw []byte) error {
	*v = Value(raw)
	return nil
}

// Alike reports whether two values would be stored alike.
func Alike(a, b any) bool {
	x, errX := Encode(a)
	y, errY := Encode(b)
	return errX == nil && errY == nil && x == y
}
