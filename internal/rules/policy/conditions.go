package policy

import (
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
)

// Fact is what is known of a condition key. The zero value is nothing.
type Fact struct {
	// Known says that Values are all that the key has. With none, it is absent.
	Known  bool
	Values []string
	// Chosen says that the caller gives it whatever value suits them.
	Chosen bool
}

// Is returns the fact that a key has these values.
func Is(values ...string) Fact { return Fact{Known: true, Values: values} }

// Context returns what is known of a condition key, given its name in lower case.
type Context func(key string) Fact

// Listed returns the context that has some values, and no other key with one of the prefixes in complete.
func Listed(values map[string]string, complete ...string) Context {
	return func(key string) Fact {
		for name, value := range values {
			if strings.EqualFold(name, key) {
				return Is(value)
			}
		}
		return Fact{Known: slices.ContainsFunc(complete, func(prefix string) bool { return strings.HasPrefix(key, strings.ToLower(prefix)) })}
	}
}

func (r *Request) fact(key string) Fact {
	if r.Context == nil {
		return Fact{}
	}
	return r.Context(strings.ToLower(key))
}

type operator struct {
	// match is nil for an operator that is not understood.
	match                         func(value, actual string) bool
	negated, forAll, passesAbsent bool
}

func like(pattern, s string) bool { return covers(pattern, s, false) }

var comparisons = map[string]func(value, actual string) bool{
	"stringequals":           func(value, actual string) bool { return value == actual },
	"stringequalsignorecase": strings.EqualFold,
	"stringlike":             like,
	"arnequals":              like,
	"arnlike":                like,
	"bool":                   strings.EqualFold,
}

func parseOperator(name string) operator {
	name, forAll := strings.CutPrefix(strings.ToLower(name), "forallvalues:")
	name, forAny := strings.CutPrefix(name, "foranyvalue:")
	name, ifExists := strings.CutSuffix(name, "ifexists")
	negated := strings.Contains(name, "not")
	return operator{comparisons[strings.Replace(name, "not", "", 1)], negated, forAll, forAll || ifExists || negated && !forAny}
}

// holds tests the statement's conditions, and names the keys that it could not decide.
func (s Statement) holds(r *Request) (all Answer, undecided []string) {
	all = Yes
	for name, tests := range s.Condition {
		for key, values := range tests {
			answer := answerOf(s.Allows()) // The caller meets an Allow's condition, and avoids a Deny's.
			if fact := r.fact(key); !fact.Chosen {
				answer = r.test(name, values, fact)
			}
			if all = min(all, answer); answer == Unknown {
				undecided = append(undecided, key)
			}
		}
	}
	return all, undecided
}

func (r *Request) test(operatorName string, values []string, fact Fact) Answer {
	op := parseOperator(operatorName)
	switch {
	case !fact.Known:
		return Unknown
	case strings.EqualFold(operatorName, "Null"):
		return answerOf(slices.Contains(values, "true") == (len(fact.Values) == 0))
	case len(fact.Values) == 0:
		return answerOf(op.passesAbsent)
	case op.match == nil:
		return Unknown
	}
	each := make([]Answer, len(fact.Values))
	for i, actual := range fact.Values {
		each[i] = r.anyOf(values, func(value string) bool {
			return op.match(value, actual) || like(value, actual) && isUnfilled(value, values)
		})
		if op.negated {
			each[i] = each[i].not()
		}
	}
	if op.forAll {
		return slices.Min(each)
	}
	return slices.Max(each)
}

// isUnfilled reports whether a value's wildcards stand for variables, and so count under any operator.
func isUnfilled(value string, written []string) bool { return !slices.Contains(written, value) }

// demands returns, for each test of a key, the values of which the key must have one. A negated operator
// demands nothing. Nor does one that passes when the key is missing, unless the key is always there.
func (s Statement) demands(keyPattern string, alwaysThere bool) (all [][]string) {
	for name, tests := range s.Condition {
		if op := parseOperator(name); op.match == nil || op.negated || op.passesAbsent && !alwaysThere {
			continue
		}
		for key, values := range tests {
			if covers(keyPattern, key, true) && len(values) > 0 {
				all = append(all, values)
			}
		}
	}
	slices.SortFunc(all, slices.Compare)
	return all
}

// Named returns the values that the statement's conditions let a key have, if they name any.
func (s Statement) Named(key string) []string { return slices.Concat(s.demands(key, false)...) }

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
func mayBe(value, text string) bool { return covers(widest(value), text, true) }
