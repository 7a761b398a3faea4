package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Only the patterns are taken from gitleaks. Its detector compiles them all at the start, and is made for source code.

// rule is a pattern, and the words in lower case of which any match has one.
type rule struct {
	ID, Regex string
	Keywords  []string
}

// awsRules are for what gitleaks lacks.
var awsRules = []rule{
	{"aws-session-token", `\b(?:IQoJb3JpZ2luX2Vj|F[wQ]o[GD]ZXIvYXdz|FQoDYXdz)[A-Za-z0-9+/]{60,}`, []string{"iqojb3jp", "zxivyxdz", "fqodyxdz"}},
	{"eks-bearer-token", `k8s-aws-v1\.[\w-]{40,}`, []string{"k8s-aws-v1."}},
}

var unfitRules = []string{
	"aws-access-token", "alibaba-access-key-id", "twilio-api-key", // A key's id, which a responder needs
	"sourcegraph-access-token", "square-access-token", // These also match a commit, or a part of a certificate.
	"kubernetes-secret-yaml", "curl-auth-header", "curl-auth-user", // These are more than one word.
}

// sharperKeywords replace those that nearly every record has.
var sharperKeywords = map[string]string{"ey": "eyj", "s.": "hvs."}

const (
	// assignment is in the rules that know a secret by a name before it, as this package does in its own way.
	assignment = `(?:=|>|:{1,3}=`
	// endInCode is how most rules end. In prose, a full stop may follow a secret too.
	endInCode, endInProse = `(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w-]|$)`
)

// shape is a rule whose pattern is compiled when a text first hints at it.
type shape struct{ pattern func() *regexp.Regexp }

// hint is one of a shape's keywords.
type hint struct {
	keyword string
	shape   *shape
}

// shapeIndex finds keywords by their first two bytes, so that most of a text costs one look-up a byte.
type shapeIndex struct {
	opens [1 << 16]bool
	hints map[uint16][]hint
}

var knownShapes = sync.OnceValue(func() *shapeIndex {
	var config struct{ Rules []rule }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &config); err != nil {
		panic(err) // The text is part of the program.
	}
	index := &shapeIndex{hints: map[uint16][]hint{}}
	for _, r := range append(config.Rules, awsRules...) {
		if !strings.Contains(r.Regex, assignment) && !slices.Contains(unfitRules, r.ID) {
			index.add(r)
		}
	}
	return index
})

func (x *shapeIndex) add(r rule) {
	added := &shape{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.ReplaceAll(r.Regex, endInCode, endInProse)) })}
	for _, keyword := range r.Keywords {
		if sharper, ok := sharperKeywords[keyword]; ok {
			keyword = sharper
		}
		opening := openingOf(keyword, 0)
		x.opens[opening], x.hints[opening] = true, append(x.hints[opening], hint{keyword, added})
	}
}

// openingOf returns two bytes of a text, without their case.
func openingOf(s string, i int) uint16 { return uint16(s[i])<<8 | uint16(s[i+1]) | 0x2020 }

func (h hint) isAt(s string, i int) bool {
	return len(s)-i >= len(h.keyword) && strings.EqualFold(s[i:i+len(h.keyword)], h.keyword)
}

// nextHint returns where the next keyword is, or -1.
func (x *shapeIndex) nextHint(s string, from int) int {
	for i := from; i+1 < len(s); i++ {
		opening := openingOf(s, i)
		if x.opens[opening] && slices.ContainsFunc(x.hints[opening], func(h hint) bool { return h.isAt(s, i) }) {
			return i
		}
	}
	return -1
}

// hintedAt returns the shapes whose keywords are in a word.
func (x *shapeIndex) hintedAt(word string) (shapes []*shape) {
	for i := x.nextHint(word, 0); i >= 0; i = x.nextHint(word, i+1) {
		for _, h := range x.hints[openingOf(word, i)] {
			if h.isAt(word, i) && !slices.Contains(shapes, h.shape) {
				shapes = append(shapes, h.shape)
			}
		}
	}
	return shapes
}
