// Package laxjson reads JSON whose shape cannot be trusted. Services spell one key
// in different cases, and re-exported logs turn booleans, numbers and whole
// objects into strings. A value of the wrong type reads as missing, never as an error.
package laxjson

import (
	"encoding/json"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Value is a JSON value. The zero Value is a missing one.
type Value struct{ r gjson.Result }

// Parse wraps a JSON text without decoding it.
func Parse(json string) Value { return Value{gjson.Parse(json)} }

// Valid reports whether a text is JSON that nests no deeper than 10,000, and so is safe to walk.
func Valid(text string) bool {
	const deepest = 10_000
	if len(text) > deepest { // The quicker check would need a stack as deep as the text.
		return json.Valid([]byte(text))
	}
	return gjson.Valid(text)
}

// Exists reports whether v is present and not null.
func (v Value) Exists() bool { return v.r.Type != gjson.Null }

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v.r.IsObject() }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return v.r.IsArray() }

// IsText reports whether v is a string.
func (v Value) IsText() bool { return v.r.Type == gjson.String }

// Raw returns v's JSON text.
func (v Value) Raw() string { return v.r.Raw }

// Get follows a dotted path of keys, ignoring their case.
func (v Value) Get(path string) Value {
	for key := range strings.SplitSeq(path, ".") {
		v = v.Key(key)
	}
	return v
}

// Key returns one member, ignoring case. Unlike Get, it takes dots literally.
func (v Value) Key(key string) Value {
	for name, member := range v.Members() {
		if strings.EqualFold(name, key) {
			return member
		}
	}
	return Value{}
}

// Has reports whether an object has a member, even a null one.
func (v Value) Has(key string) bool { return v.Key(key).Raw() != "" }

// List returns an array of those of the values that are present.
func List(values []Value) Value {
	var raw []string
	for _, v := range values {
		if v.Exists() {
			raw = append(raw, v.Raw())
		}
	}
	return Parse("[" + strings.Join(raw, ",") + "]")
}

// With returns an object's text with one more member, which it must not have.
func With(object, key, raw string) string {
	rest := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(object), "{"))
	if rest != "}" {
		raw += ","
	}
	return "{" + strconv.Quote(key) + ":" + raw + rest
}

// First returns the first of the paths that is present.
func (v Value) First(paths ...string) Value {
	for _, path := range paths {
		if found := v.Get(path); found.Exists() {
			return found
		}
	}
	return Value{}
}

// Members yields the members of an object, or of a string that holds one.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		r := v.r
		if r.Type == gjson.String && strings.HasPrefix(r.Str, "{") {
			r = gjson.Parse(r.Str)
		}
		if r.IsObject() {
			r.ForEach(func(key, member gjson.Result) bool { return yield(key.Str, Value{member}) })
		}
	}
}

// Items returns the elements of an array. Any other value is a list of one.
func (v Value) Items() []Value {
	var items []Value
	for _, item := range v.r.Array() {
		items = append(items, Value{item})
	}
	return items
}

// String returns a string, number or boolean as text, and "" for anything else.
func (v Value) String() string {
	switch v.r.Type {
	case gjson.String:
		return v.r.Str
	case gjson.Number, gjson.True, gjson.False:
		return v.r.Raw
	default:
		return ""
	}
}

// Strings returns the non-empty scalars among v's items.
func (v Value) Strings() []string {
	var list []string
	for _, item := range v.Items() {
		if s := item.String(); s != "" {
			list = append(list, s)
		}
	}
	return list
}

// True reports whether v is true, as a boolean or as text.
func (v Value) True() bool { return strings.EqualFold(v.String(), "true") }

// False reports whether v is false, which a missing value is not.
func (v Value) False() bool { return strings.EqualFold(v.String(), "false") }

// Int returns v as a whole number, if it is one.
func (v Value) Int() (int, bool) {
	n, err := strconv.Atoi(v.String())
	return n, err == nil
}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02 15:04:05Z07:00", time.DateTime, "2006-01-02T15:04:05",
	"2006-01-02T15:04:05Z0700", "20060102T150405Z", "2006-01-02 15:04:05 UTC", "2006-01-02 15:04:05 GMT",
	"2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 -07:00",
}

// Time returns v as a time in UTC, or the zero time. It takes RFC 3339, its
// common relatives (UTC unless they say otherwise), and Unix time down to nanoseconds.
func (v Value) Time() time.Time {
	s := v.String()
	if s == "" {
		return time.Time{}
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, s); err == nil && t.Year() >= 1970 && t.UTC().Year() <= 9999 {
			return t.UTC()
		}
	}
	switch n, _ := strconv.ParseFloat(s, 64); {
	case n >= 1e9 && n < 1e10:
		return time.UnixMilli(int64(n * 1000)).UTC()
	case n >= 1e12 && n < 1e13:
		return time.UnixMilli(int64(n)).UTC()
	case n >= 1e15 && n < 1e16:
		return time.UnixMicro(int64(n)).UTC()
	case n >= 1e18 && n < 9e18:
		return time.UnixMicro(int64(n / 1000)).UTC()
	}
	return time.Time{}
}
