package event

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/redact"
	"offtrail/internal/rules/kind"
)

const (
	// maxEvidence leaves room for the change in one DynamoDB item of 400 KB.
	maxEvidence = 200 << 10
	// maxPart leaves room in the evidence for both a request and its response.
	maxPart = 96 << 10
	// keptOfText is how much is left of a text that is too long.
	keptOfText = 300
)

// evidence returns a record as the ledger keeps it: redacted and, if it is too large, without its bulk.
// Judging this rather than the original means that judging it again gives the same result.
func evidence(json string) string {
	record := redact.JSON(validText(json))
	if len(record) <= maxEvidence {
		return record
	}
	kept, _ := fitMembers(laxjson.Parse(record), maxEvidence)
	return kept
}

// fit returns a value in at most maxPart bytes. It cuts from the inside, so that padding takes nothing else with it.
func fit(v laxjson.Value) string {
	switch {
	case len(v.Raw()) <= maxPart:
		return v.Raw()
	case v.IsText():
		return string(change.ValueOf(text.Clip(v.String(), keptOfText) + " " + cutNote(v.Raw())))
	case v.IsObject():
		if kept, whole := fitMembers(v, maxPart); whole {
			return kept
		}
	case v.IsArray():
		var items []string
		for _, item := range v.Items() {
			items = append(items, fit(item))
		}
		if kept := "[" + strings.Join(items, ",") + "]"; len(kept) <= maxPart {
			return kept
		}
	}
	return omitted(v.Raw())
}

// fitMembers returns an object without its largest members. whole is false if there was no room even to say so of each.
func fitMembers(object laxjson.Value, room int) (json string, whole bool) {
	members := map[string]string{}
	for key, v := range object.Members() {
		members[string(change.ValueOf(key))+":"] = fit(v)
	}
	size := func(key string) int { return len(key) + len(members[key]) }
	var kept []string
	for _, key := range slices.SortedFunc(maps.Keys(members), func(a, b string) int { return cmp.Or(size(a)-size(b), cmp.Compare(a, b)) }) {
		member := key + members[key]
		isEssential := slices.Contains(essential, key) && len(member) <= keptOfText
		if len(member) >= room && !isEssential {
			member = key + omitted(members[key])
		}
		if len(member) < room || isEssential {
			kept, room = append(kept, member), room-len(member)-1
		}
	}
	return "{" + strings.Join(kept, ",") + "}", len(kept) == len(members)
}

// essential members are kept even where a flood of others has taken all the room.
var essential = []string{`"eventSource":`, `"eventName":`, `"eventID":`, `"eventTime":`}

// omitted stands for a value, in the form that CloudTrail gives one that it leaves out.
func omitted(raw string) string {
	return fmt.Sprintf(`{"omitted":true,"originalSize":%d,"reason":%q}`, len(raw), cutNote(raw))
}

// cutNote differs when what was cut does.
func cutNote(raw string) string { return kind.Cut + change.Fingerprint(raw) }

// validText checks first, which is many times quicker than looking for what to replace.
func validText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}
