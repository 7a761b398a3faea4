package policy

import (
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
)

// demands returns, for each test of a key, the values of which the key must have one. A negated operator
// demands nothing. Nor does one that passes when the key is missing, unless the key is always there.
func (s Statement) demands(keyPattern string, alwaysThere bool) (all [][]string) {
	for operator, tests := range s.Condition {
		operator = strings.ToLower(operator)
		passesWithout := strings.HasSuffix(operator, "ifexists") || strings.HasPrefix(operator, "forallvalues:")
		if strings.Contains(operator, "not") || operator == "null" || passesWithout && !alwaysThere {
			continue
		}
		for key, values := range tests {
			if glob.MatchFold(keyPattern, key) && len(values) > 0 {
				all = append(all, values)
			}
		}
	}
	slices.SortFunc(all, slices.Compare)
	return all
}

// confines reports whether a condition holds a key to harmless values.
func (s Statement) confines(key string, harmless func(value string) bool) bool {
	return anyHasOnly(s.demands(key, false), harmless)
}

// anyHasOnly reports whether one of some tests takes only harmless values. One is enough, since all must pass.
func anyHasOnly(tests [][]string, harmless func(value string) bool) bool {
	return slices.ContainsFunc(tests, func(values []string) bool {
		return !slices.ContainsFunc(values, func(value string) bool { return !harmless(value) })
	})
}

var unfixed = regexp.MustCompile(`\?|\$\{[^}]*\}|` + change.Redacted)

// widest returns a pattern in which a * stands for each ?, each variable, and whatever was taken for a secret.
func widest(value string) string { return unfixed.ReplaceAllString(value, "*") }

// mayBe reports whether a condition's value could match a text.
func mayBe(value, text string) bool { return glob.MatchFold(widest(value), text) }
