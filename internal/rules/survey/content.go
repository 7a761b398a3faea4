package survey

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/redact"
)

// kept returns some members of a resource's content, in one spelling and without secrets.
func kept(content laxjson.Value, keep func(member string) bool) string {
	return spelled(membersOf(content, keep))
}

func membersOf(content laxjson.Value, keep func(member string) bool) (members map[string]any) {
	_ = json.Unmarshal([]byte(content.Raw()), &members) // It has been seen to be an object.
	maps.DeleteFunc(members, func(member string, _ any) bool { return !keep(member) })
	return members
}

func spelled(members map[string]any) string {
	return redact.JSON(string(change.ValueOf(tidied(members))))
}

// plainDocument undoes a policy's URL encoding, which would hide its secrets, and drops its white space, of which IAM takes far more than the ledger keeps.
func plainDocument(document string) string {
	if strings.HasPrefix(document, "%") {
		document, _ = url.PathUnescape(document)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(document)) != nil {
		return document
	}
	return compact.String()
}

// tidied leaves out what is null, and makes policies plain.
func tidied(v any) any {
	switch v := v.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool { return member == nil })
		for key, member := range v {
			v[key] = tidied(member)
			if document, isText := member.(string); isText && strings.HasSuffix(key, "Document") {
				v[key] = plainDocument(document)
			}
		}
	case []any:
		for i := range v {
			v[i] = tidied(v[i])
		}
	}
	return v
}
