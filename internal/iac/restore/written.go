package restore

import (
	"bytes"
	"cmp"
	"encoding/json"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/policy"
)

func documentIn(v laxjson.Value, value change.Value) string {
	if v.Has("Statement") {
		document := cmp.Or(v.String(), v.Raw())
		var line bytes.Buffer
		if policy.Value(document) != value || json.Compact(&line, []byte(document)) != nil {
			return ""
		}
		return line.String()
	}
	var inside []laxjson.Value
	if v.IsArray() {
		inside = v.Items()
	}
	for _, member := range v.Members() {
		inside = append(inside, member)
	}
	for _, part := range inside {
		if document := documentIn(part, value); document != "" {
			return document
		}
	}
	return ""
}

// document returns a policy as it was written, on one line, or "". One that keeps another's later statements is put together anew.
// A value lacks each statement's Sid, their order and the document's version.
func (w *writer) document(value change.Value, merged bool) string {
	for record := range w.records {
		if document := documentIn(laxjson.Parse(record), value); document != "" {
			return document
		}
	}
	return text.When(merged && value != "[]", `{"Version":"2012-10-17","Statement":`+string(value)+"}")
}
