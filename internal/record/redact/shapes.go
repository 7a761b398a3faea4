package redact

import (
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
)

// shortestShape is less than the length of any secret that has one.
const shortestShape = 16

// maxShapes bounds the work on one word. Only one that was made to stall a load hints at more.
const maxShapes = 10

// besideKeyID matches an AWS secret key, whose only mark is the id that comes shortly before it.
var besideKeyID = regexp.MustCompile(`\bA[KS]IA[A-Z0-9]{16}\b(?s:.{0,40}?)[^\w/+]([A-Za-z0-9/+]{40})(?:[^\w/+]|$)`)

// Shapes returns a text without the secrets that their issuers have made recognisable, such as GitHub's ghp_….
// An ARN is left whole.
func Shapes(s string) string {
	if len(s) < shortestShape {
		return s
	}
	var found []span
	for from := 0; ; {
		hint := knownShapes().nextHint(s, from)
		if hint < 0 {
			break
		}
		word := wordAt(s, hint)
		found, from = append(found, shapesIn(s, word)...), word.to
	}
	if strings.Contains(s, "AKIA") || strings.Contains(s, "ASIA") {
		for _, match := range besideKeyID.FindAllStringSubmatchIndex(s, -1) {
			found = append(found, span{match[2], match[3]})
		}
	}
	return masked(s, found)
}

// span is a part of a text.
type span struct{ from, to int }

// endsWord reports whether no secret has this byte in it.
func endsWord(c byte) bool {
	return c <= ' ' || c > '~' || strings.IndexByte("\"'`,;&%()[]{}<>\\", c) >= 0
}

func wordAt(s string, i int) span {
	word := span{i, i + 1}
	for word.from > 0 && !endsWord(s[word.from-1]) {
		word.from--
	}
	for word.to < len(s) && !endsWord(s[word.to]) {
		word.to++
	}
	return word
}

func shapesIn(s string, at span) (found []span) {
	word, _, _ := strings.Cut(s[at.from:at.to], "arn:aws")
	if len(word) < shortestShape {
		return nil
	}
	candidates := knownShapes().hintedAt(word)
	if len(candidates) > maxShapes {
		return []span{{at.from, at.from + len(word)}}
	}
	for _, shape := range candidates {
		end := 0
		for _, match := range shape.pattern().FindAllStringIndex(word, -1) {
			if match[1] > end {
				end = endOfToken(word, match[1])
				found = append(found, span{at.from + match[0], at.from + end})
			}
		}
	}
	return found
}

// endOfToken finds the end of a secret whose pattern may have taken only its start, or the byte after it too.
func endOfToken(word string, matchEnd int) int {
	end := matchEnd - 1
	for end < len(word) && !strings.ContainsRune(".:@?!#*|$^", rune(word[end])) {
		end++
	}
	return end
}

// masked marks each secret with a digest, so that two which serve as keys stay apart.
func masked(s string, secrets []span) string {
	if secrets == nil {
		return s
	}
	slices.SortFunc(secrets, func(a, b span) int { return a.from - b.from })
	var b strings.Builder
	kept := 0
	for _, secret := range secrets {
		if secret.from >= kept {
			b.WriteString(s[kept:secret.from] + Mark + "-" + change.Fingerprint(s[secret.from:secret.to])[:8])
		}
		kept = max(kept, secret.to)
	}
	return b.String() + s[kept:]
}
