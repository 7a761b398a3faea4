package redact

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"offtrail/internal/model/bounded"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
)

// settingsKey is the member that holds an add-on's settings, as JSON or YAML.
const settingsKey = "configurationValues"

// Settings returns an add-on's settings as JSON without secrets. Where they
// cannot be parsed there is no telling what is secret, so it returns a digest.
func Settings(s string) string { return settings(s, place{}) }

func settings(s string, at place) string {
	if strings.TrimSpace(s) == "" || change.ValueOf(s).IsDigest() {
		return s
	}
	if holdsJSON(s) {
		return text(s, at)
	}
	// Even YAML without secrets is rewritten, since its comments may hold some.
	if documents, _ := bounded.YAMLToJSON(s); len(documents) == 1 && holdsJSON(documents[0]) {
		return rewritten(gjson.Parse(documents[0]), at.inText())
	}
	return change.Digest(s).String()
}

// text returns a string without secrets. One that has none is left as it was written.
func text(s string, at place) string {
	if holdsJSON(s) {
		return unlessUnmarked(s, rewritten(gjson.Parse(s), at.inText()))
	}
	if strings.Contains(s, keyArmour) {
		return Mark
	}
	if strings.Contains(s, "\n") {
		if json := fromYAML(s); json != "" {
			s = unlessUnmarked(s, rewritten(gjson.Parse(json), at.inText()))
		}
	}
	if holdsJSON(s) {
		return s
	}
	if identifies(at.key, s) {
		return maskAssignments(s)
	}
	return Shapes(maskAssignments(s))
}

func unlessUnmarked(original, redacted string) string {
	if strings.Contains(redacted, Mark) {
		return redacted
	}
	return original
}

func holdsJSON(s string) bool {
	trimmed := strings.TrimSpace(s)
	return (strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")) && laxjson.Valid(s)
}

// fromYAML returns as JSON a map or a list, or a list of several documents. For any other text it returns "".
func fromYAML(s string) string {
	documents, _ := bounded.YAMLToJSON(s)
	switch {
	case !slices.ContainsFunc(documents, holdsJSON):
		return ""
	case len(documents) == 1:
		return documents[0]
	}
	return "[" + strings.Join(documents, ",") + "]"
}

func isSecretFlag(word string) bool { return strings.HasPrefix(word, "-") && IsSecret(word) }

// maskAssignments masks a URL's password, and what follows a secret's name in
// `name=value`, `name: value`, `--name value` or `Bearer value`.
func maskAssignments(s string) string {
	var b strings.Builder
	kept := 0
	for i := 1; i < len(s)-1; i++ {
		if c := s[i]; c != ':' && c != '=' && c != ' ' {
			continue
		}
		if from, to := secretAt(s, i); from < to {
			b.WriteString(s[kept:from] + Mark)
			kept, i = to, to-1
		}
	}
	if kept == 0 {
		return s
	}
	return b.String() + s[kept:]
}

// secretAt returns the bounds of the secret that the colon, equals sign or space at i brings in, if it does.
func secretAt(s string, i int) (from, to int) {
	const longestEnding = 64 // Without a bound, each space in a long run would look back over them all.
	name := s[max(0, i-longestEnding):i]
	switch c := s[i]; {
	case strings.HasPrefix(s[i:], "://"):
		return passwordIn(s, i+len("://"))
	case c == ' ' && (strings.HasSuffix(name, "Bearer") || strings.HasSuffix(name, "uthorization: Basic")):
		if from, to = valueAt(s, i+1, " \t\r\n\"'"); to-from >= shortestShape {
			return from, to
		}
	case !IsSecret(strings.TrimRight(name, `"'`)):
	case c == '=':
		return valueAt(s, i+1, " \t\r\n&;,")
	case c == ':' && (s[i+1] == ' ' || s[i+1] == '"'): // An ARN has no space after its colons.
		return valueAt(s, i+1, "\r\n")
	case c == ' ' && isSecretFlag(s[strings.LastIndexAny(s[:i], " \t\n")+1:i]) && s[i+1] != '-':
		return valueAt(s, i+1, " \t\r\n")
	}
	return 0, 0
}

// passwordIn returns the bounds of the password in the URL whose authority starts at i.
func passwordIn(s string, i int) (from, to int) {
	authority := s[i : i+until(s[i:], "/ \t\r\n\"")]
	colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if colon < 0 || at < colon {
		return 0, 0
	}
	return i + colon + 1, i + at
}

// valueAt returns the bounds of the value that starts at i. Unless it is quoted, one of stops ends it.
func valueAt(s string, i int, stops string) (from, to int) {
	from = len(s) - len(strings.TrimLeft(s[i:], " "))
	if from < len(s) && (s[from] == '"' || s[from] == '\'') {
		from, stops = from+1, s[from:from+1]
	}
	to = from + until(s[from:], stops)
	if value := s[from:to]; value == "true" || value == "false" {
		return 0, 0
	}
	return from, to
}

func until(s, stops string) int {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return i
	}
	return len(s)
}
