package versions

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// The library's parsers call themselves for each bracket and operator, until the stack runs out and the program dies.
const (
	maxNesting   = 200
	maxOperators = 10_000
)

func (f *file) refuseNesting(line int) {
	f.fail(Place{f.path, line}, "this is nested deeper than %d, or chains over %d operators; split it into locals", maxNesting, maxOperators)
}

func (f *file) checkNative(src []byte) {
	tokens, _ := hclsyntax.LexConfig(src, f.path, hcl.InitialPos) // The parser gives the same errors.
	if line, found := tooDeep(tokens); found {
		f.refuseNesting(line)
	}
}

func (f *file) checkJSON(src []byte) {
	decoder := json.NewDecoder(bytes.NewReader(src))
	decoder.UseNumber()
	line := func() int { return 1 + bytes.Count(src[:decoder.InputOffset()], []byte("\n")) }
	for depth := 0; f.err == nil; {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			f.fail(Place{f.path, line()}, "this is not valid JSON (%v); mend it", err)
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
		case token == json.Delim(']') || token == json.Delim('}'):
			depth--
		}
		if text, _ := token.(string); depth > maxNesting || isDeepTemplate(text) {
			f.refuseNesting(line())
		}
	}
}

func isDeepTemplate(text string) bool {
	if !strings.Contains(text, "{") {
		return false
	}
	tokens, _ := hclsyntax.LexTemplate([]byte(text), "", hcl.InitialPos)
	_, found := tooDeep(tokens)
	return found
}

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace: hclsyntax.TokenCBrace, hclsyntax.TokenOBrack: hclsyntax.TokenCBrack, hclsyntax.TokenOParen: hclsyntax.TokenCParen,
	hclsyntax.TokenOQuote: hclsyntax.TokenCQuote, hclsyntax.TokenOHeredoc: hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp: hclsyntax.TokenTemplateSeqEnd, hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// tooDeep returns the line at which some code passes a limit, if it does.
func tooDeep(tokens hclsyntax.Tokens) (line int, found bool) {
	type bracket struct {
		closer hclsyntax.TokenType
		// outside is how many operators were chained where it opened.
		outside int
	}
	open, operators := []bracket{{}}, 0
	for _, token := range tokens {
		inner := open[len(open)-1]
		if isOperator(token.Type) {
			operators++
		}
		switch closer, opens := closers[token.Type]; {
		case opens:
			open = append(open, bracket{closer, operators})
		case token.Type == inner.closer && len(open) > 1:
			open, operators = open[:len(open)-1], inner.outside
		case token.Type == hclsyntax.TokenComma || token.Type == hclsyntax.TokenEqual:
			operators = inner.outside
		}
		if len(open)-1 > maxNesting || operators > maxOperators {
			return token.Range.Start.Line, true
		}
	}
	return 0, false
}

// isOperator reports whether a token makes the expression so far a part of a larger one.
func isOperator(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenPercent,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenBang,
		hclsyntax.TokenQuestion, hclsyntax.TokenDot, hclsyntax.TokenOBrack, hclsyntax.TokenTemplateControl:
		return true
	default:
		return false
	}
}
