// Package redact removes secrets from a JSON record before anything else sees it.
package redact

import (
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"offtrail/internal/model/change"
)

// Mark stands where a secret was.
const Mark = change.Redacted

// JSON returns a valid JSON text compacted, with every secret replaced by Mark.
// It also looks inside strings: at JSON, YAML, URLs, arguments, key=value text and [Shapes].
func JSON(json string) string {
	if staysWhole(json) {
		return json
	}
	return rewrite(json)
}

func staysWhole(json string) bool { return clean(json, true) && !strings.Contains(json, `serData"`) }

func rewrite(json string) string { return rewritten(gjson.Parse(json), place{}) }

func rewritten(v gjson.Result, at place) string {
	var b strings.Builder
	b.Grow(len(v.Raw))
	write(&b, v, at)
	return b.String()
}

// place is where a value is.
type place struct {
	// key is that of the member that is, or lists, the value.
	key string
	// depth counts the objects and arrays around it, and texts the strings.
	depth, texts int
	// inCondition says that it is in a policy's Condition, whose keys name what is tested and not what follows.
	inCondition bool
}

func (p place) within(key string) place {
	return place{key, p.depth + 1, p.texts, p.inCondition || key == "Condition"}
}

// inText is the place of what a string here spells.
func (p place) inText() place {
	p.texts++
	return p.within("")
}

const keyArmour = "PRIVATE KEY-----"

// What is nested deeper than these is removed unread, since each level costs a pass over all that is in it.
const maxDepth, maxTexts = 256, 8

func write(b *strings.Builder, v gjson.Result, at place) {
	switch {
	case at.depth > maxDepth || at.texts > maxTexts:
		b.WriteString(`"` + Mark + `"`)
	case at.depth == 1 && at.texts == 0 && staysWhole(v.Raw): // A record's secret is in one of its members.
		b.WriteString(v.Raw)

	case v.IsObject():
		writeObject(b, v, at)
	case v.IsArray():
		writeArray(b, v.Array(), at)
	case v.Type == gjson.String:
		writeString(b, v, text(v.Str, at))
	default:
		b.WriteString(v.Raw)
	}
}

func writeArray(b *strings.Builder, items []gjson.Result, at place) {
	b.WriteByte('[')
	for i, item := range items {
		if i > 0 {
			b.WriteByte(',')
		}
		if i > 0 && isSecretFlag(items[i-1].Str) && holdsText(item) && !strings.HasPrefix(item.Str, "--") {
			b.WriteString(`"` + Mark + `"`)
		} else {
			write(b, item, at.within(at.key))
		}
	}
	b.WriteByte(']')
}

func writeObject(b *strings.Builder, v gjson.Result, at place) {
	b.WriteByte('{')
	first := true
	isLabelledSecret := sync.OnceValue(func() bool { return hasSecretLabel(v) })
	v.ForEach(func(key, member gjson.Result) bool {
		if !first {
			b.WriteByte(',')
		}
		first = false
		writeString(b, key, Shapes(key.Str))
		b.WriteByte(':')
		isConditionKey := at.inCondition && strings.Contains(key.Str, ":")
		switch {
		case holdsText(member) && (IsSecret(key.Str) && !isConditionKey || isPairsValue(key.Str) && isLabelledSecret()):
			b.WriteString(`"` + Mark + `"`)
		case strings.EqualFold(key.Str, "userData") && isScript(member):
			b.WriteString(string(change.Digest(member.Str)))
		case key.Str == settingsKey && member.Type == gjson.String:
			writeString(b, member, settings(member.Str, at))
		default:
			write(b, member, at.within(key.Str))
		}
		return true
	})
	b.WriteByte('}')
}

func writeString(b *strings.Builder, v gjson.Result, kept string) {
	if kept == v.Str {
		b.WriteString(v.Raw)
	} else {
		b.WriteString(string(change.ValueOf(kept)))
	}
}

// holdsText spares switches such as allowUsersToChangePassword.
func holdsText(v gjson.Result) bool {
	if v.Type == gjson.String {
		return v.Str != "true" && v.Str != "false"
	}
	return v.Type == gjson.JSON || v.Type == gjson.Number
}

func isPairsValue(key string) bool { return strings.EqualFold(key, "value") || key == "parameterValue" }

// hasSecretLabel recognises {"key": "password", "value": …}, the shape of tags and parameters, and a JSON patch of such a member.
func hasSecretLabel(object gjson.Result) bool {
	for _, label := range []string{"key", "Key", "name", "Name", "parameterKey", "path"} {
		if IsSecret(object.Get(label).Str) {
			return true
		}
	}
	return setsVariable(object.Get("path").Str)
}

// setsVariable reports whether a patch's path is to an environment variable's value. It does not say whose.
func setsVariable(path string) bool {
	return strings.HasSuffix(path, "/value") && strings.Contains(path, "/env/")
}

// isScript reports whether user data is there in full. Boot scripts often hold secrets, in a form that cannot be searched.
func isScript(v gjson.Result) bool {
	return v.Str != "" && v.Str != "<sensitiveDataRemoved>" && !change.Value(v.Raw).IsDigest()
}
