package text

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Article puts "a" or "an" before a noun.
func Article(noun string) string {
	if strings.ContainsAny(noun[:1], "aeioAEIO") || strings.HasPrefix(noun, "SSH") || strings.HasPrefix(noun, "MFA") {
		return "an " + noun
	}
	return "a " + noun
}

// Without returns the members of a that are not in b, whatever their case.
func Without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return Among(b, s) })
}

// Listed words a list after a verb, or is "" for an empty one.
func Listed(verb string, list []string) string {
	const most = 4
	if len(list) > most {
		list = append(list[:most-1:most-1], fmt.Sprintf("%d more", len(list)-most+1))
	}
	return When(len(list) > 0, verb+" "+strings.Join(list, ", "))
}

// Either joins the words that there are.
func Either(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(s string) bool { return s == "" }), "; ")
}

// Including returns a list with a member added, unless it is there.
func Including(list []string, member string) []string {
	if slices.Contains(list, member) {
		return list
	}
	return append(list, member)
}

// Among reports whether a list has a member, whatever its case.
func Among(list []string, member string) bool {
	return slices.ContainsFunc(list, func(s string) bool { return strings.EqualFold(s, member) })
}

// Week names the one that a time is in by its Monday, in UTC.
func Week(t time.Time) string {
	t = t.UTC()
	return t.AddDate(0, 0, -(int(t.Weekday())+6)%7).Format(time.DateOnly)
}

// Bar draws n beside the most that there is, in at most so many characters.
func Bar(n, most, width int) string { return strings.Repeat("█", (n*width+most-1)/max(most, 1)) }
