package policy

import (
	"regexp"
	"slices"
	"strings"
)

// covers reports whether a pattern of IAM's, which has ? as well as *, matches a text.
// A * in the text stands for any run of characters, and so is matched only by a *.
func covers(pattern, s string, foldCase bool) bool {
	star, resume := -1, 0
	for p, i := 0, 0; i < len(s) || p < len(pattern); {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			star, resume = p, i
		case p < len(pattern) && i < len(s) && fits(pattern[p], s[i], foldCase):
			p, i = p+1, i+1
		case star >= 0 && resume < len(s):
			resume++
			p, i = star, resume
		default:
			return false
		}
	}
	return true
}

func fits(p, c byte, foldCase bool) bool {
	const caseBit = 'a' - 'A'
	isLetter := c|caseBit >= 'a' && c|caseBit <= 'z'
	return p == c || p == '?' && c != '*' || foldCase && isLetter && p^c == caseBit
}

// overlaps reports whether a pattern matches any of what a text stands for. A * in the text stands for no colon.
func overlaps(pattern, s string, foldCase bool) bool {
	if !strings.Contains(s, "*") || s == "*" {
		return s == "*" || covers(pattern, s, foldCase)
	}
	// met has, for the part of the pattern that has been read, each length of s that it can meet.
	met, next := make([]bool, len(s)+1), make([]bool, len(s)+1)
	met[0] = true
	for p := 0; ; p++ {
		for i := range len(s) {
			met[i+1] = met[i+1] || met[i] && (s[i] == '*' || p < len(pattern) && pattern[p] == '*')
		}
		if p == len(pattern) {
			return met[len(s)]
		}
		clear(next)
		for i, reached := range met {
			switch {
			case !reached:
			case pattern[p] == '*', i < len(s) && s[i] == '*' && pattern[p] != ':':
				next[i] = true
			case i < len(s) && fits(pattern[p], s[i], foldCase):
				next[i+1] = true
			}
		}
		met, next = next, met
	}
}

// Covers reports whether one of some patterns matches an action, or all that a narrower pattern does.
func Covers(patterns []string, action string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return covers(pattern, action, true) })
}

// matcher is [covers] or [overlaps].
type matcher func(pattern, s string, foldCase bool) bool

// matchers returns how the statement's lists, and their Not forms, are held against what may be a pattern.
// Whoever asks picks from what that stands for, so an Allow need take in only some of it, and a Deny must take in all.
func (s Statement) matchers() (listed, excepted matcher) {
	if s.Allows() {
		return overlaps, covers
	}
	return covers, overlaps
}

// Allows reports whether the statement is an Allow.
func (s Statement) Allows() bool { return strings.EqualFold(s.Effect, "Allow") }

// Names reports whether the statement is about an action.
func (s Statement) Names(action string) bool {
	match, excepted := s.matchers()
	patterns := s.Action
	if s.NotAction != nil {
		match, patterns = excepted, s.NotAction
	}
	found := slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, action, true) })
	return found == (s.NotAction == nil)
}

// isOn says whether the statement is about a request's resource. A trust policy names none, and is about its role.
func (s Statement) isOn(r *Request) Answer {
	listed, excepted := s.matchers()
	switch {
	case r.Resource == "":
		return Yes
	case s.NotResource != nil:
		return r.anyOf(s.NotResource, func(pattern string) bool { return excepted(pattern, r.Resource, false) }).not()
	case s.Resource == nil && (s.Principal != nil || s.NotPrincipal != nil):
		return Yes
	}
	return r.anyOf(s.Resource, func(pattern string) bool { return listed(pattern, r.Resource, false) })
}

var variable = regexp.MustCompile(`\$\{([^},]*)(?:,\s*'([^}]*)')?\}`)

// anyOf says whether one of some values passes a test, once its variables are filled in.
func (r *Request) anyOf(values []string, test func(string) bool) (best Answer) {
	for _, value := range values {
		most := Yes
		if strings.Contains(value, "${") {
			value, most = r.fill(value)
		}
		if most > best && test(value) {
			best = most
		}
	}
	return best
}

// fill replaces a value's variables, and says how much a match with the result could show.
func (r *Request) fill(value string) (filled string, most Answer) {
	most = Yes
	filled = variable.ReplaceAllStringFunc(value, func(written string) string {
		parts := variable.FindStringSubmatch(written)
		switch fact := r.fact(parts[1]); {
		case len(fact.Values) == 1:
			return fact.Values[0]
		case fact.Known && parts[2] != "":
			return parts[2]
		case fact.Known || len(parts[1]) == 1: // No name holds the character that ${*} stands for.
			most = No
		}
		most = min(most, Unknown)
		return "*"
	})
	return filled, most
}
