package redact

import (
	"strings"

	"github.com/tidwall/gjson"
)

// clean reports, in one quick pass, that rewriting a valid JSON text would leave it as it is.
// It may say no of one that it would. White space counts only where it is to be removed.
func clean(json string, compact bool) bool {
	if strings.Contains(json, keyArmour) {
		return false
	}
	hasEscapes := strings.Contains(json, `\`)
	for i := 0; i < len(json); i++ {
		if c := json[i]; c <= ' ' && compact {
			return false
		} else if c != '"' {
			continue
		}
		start := i
		i = closingQuote(json, start)
		if i < 0 {
			return false
		}
		s := json[start+1 : i]
		if hasEscapes && strings.Contains(s, `\`) {
			// JSON nested in a string in a string is rare enough to be left to the slow way.
			s = gjson.Parse(json[start : i+1]).Str
			if strings.Contains(s, `\`) || strings.Contains(s, keyArmour) || !cleanInside(s) {
				return false
			}
		}
		// Any string may be a key, or the label of a pair.
		if IsSecret(s) || s == settingsKey || setsVariable(s) || maskAssignments(s) != s || Shapes(s) != s {
			return false
		}
	}
	return true
}

// cleanInside is clean for a text that may hold JSON or YAML.
func cleanInside(s string) bool {
	if holdsJSON(s) {
		return clean(s, false)
	}
	return !strings.Contains(s, "\n")
}

// closingQuote returns where the string that opens at an offset closes, or -1.
func closingQuote(json string, open int) int {
	for i := open; ; {
		n := strings.IndexByte(json[i+1:], '"')
		if n < 0 {
			return -1
		}
		i += 1 + n
		if json[i-1] != '\\' || (i-len(strings.TrimRight(json[:i], `\`)))%2 == 0 {
			return i
		}
	}
}
