package kubeaudit

import (
	"slices"
	"strconv"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
)

// envelopeKeys are the members that say who did what, and never hold an object's content.
var envelopeKeys = []string{
	"kind", "apiVersion", "level", "auditID", "stage", "requestURI", "verb", "user", "impersonatedUser",
	"sourceIPs", "userAgent", "objectRef", "requestReceivedTimestamp", "stageTimestamp", "timestamp", record.PartialMember,
}

// WithoutBodies returns an event without any object's content. Annotations and
// the status's message go too, since admission plugins quote objects in them.
// json may be cut short; the members that are whole are kept.
func WithoutBodies(json string, truncated bool) string {
	var members []string
	for key, v := range laxjson.Parse(json).Members() {
		switch {
		case !laxjson.Valid(v.Raw()):
		case slices.Contains(envelopeKeys, key):
			members = append(members, string(change.ValueOf(key))+":"+v.Raw())
		case key == "responseStatus":
			code, _ := v.Key("code").Int()
			members = append(members, `"responseStatus":{"code":`+strconv.Itoa(code)+`}`)
		}
	}
	if truncated {
		members = append(members, `"annotations":{"`+truncatedNote+`":"true"}`)
	}
	return "{" + strings.Join(members, ",") + "}"
}
