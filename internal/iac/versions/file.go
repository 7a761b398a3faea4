package versions

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"offtrail/internal/model/bounded"
)

// maxFile leaves room for code that a program wrote.
const maxFile bounded.MiB = 16

// file reads HCL in either syntax, and keeps the first error.
type file struct {
	path string
	err  error
}

func (f *file) fail(at Place, format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf("%s: %s", at, fmt.Sprintf(format, args...))
	}
}

func (f *file) note(diags hcl.Diagnostics) {
	for _, d := range diags {
		at := Place{f.path, 1}
		if d.Subject != nil {
			at = placeOf(*d.Subject)
		}
		if d.Severity == hcl.DiagError {
			f.fail(at, "%s: %s", d.Summary, d.Detail)
		}
	}
}

func (f *file) parse() hcl.Body {
	src, err := maxFile.ReadFile(f.path)
	f.err = err
	if bytes.IndexByte(src, 0) >= 0 || !utf8.Valid(src) {
		f.fail(Place{f.path, 1}, "this is not UTF-8 text; save it as UTF-8")
	}
	src = bytes.TrimPrefix(src, []byte("\ufeff"))
	checkNesting, parse := f.checkNative, parseNative
	if strings.HasSuffix(f.path, ".json") {
		checkNesting, parse = f.checkJSON, json.Parse
	}
	if f.err == nil {
		checkNesting(src)
	}
	if f.err != nil {
		return hcl.EmptyBody()
	}
	parsed, diags := parse(src, f.path)
	f.note(diags)
	if f.err != nil {
		return hcl.EmptyBody()
	}
	return parsed.Body
}

func parseNative(src []byte, path string) (*hcl.File, hcl.Diagnostics) {
	return hclsyntax.ParseConfig(src, path, hcl.InitialPos)
}

func block(kind string, labels ...string) hcl.BlockHeaderSchema {
	return hcl.BlockHeaderSchema{Type: kind, LabelNames: labels}
}

// content picks some attributes and blocks from a body, and ignores the rest.
func (f *file) content(body hcl.Body, attributes []string, blocks ...hcl.BlockHeaderSchema) *hcl.BodyContent {
	schema := &hcl.BodySchema{Blocks: blocks}
	for _, name := range attributes {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	content, _, diags := body.PartialContent(schema)
	f.note(diags)
	return content
}

// attribute returns the zero pin for one that is absent.
func (f *file) attribute(attr *hcl.Attribute) pin {
	if attr == nil {
		return pin{}
	}
	return literal(attr.Expr)
}

// constraint returns p, and fails the file if p is not a constraint.
func (f *file) constraint(p pin) pin {
	if _, err := version.NewConstraint(p.value); p.value != "" && err != nil {
		f.fail(p.Place, "%q is not a version constraint; write one such as \"~> 1.13.0\"", p.value)
	}
	return p
}

// literal has no value if the expression is computed.
func literal(expr hcl.Expression) pin {
	p := pin{Place: placeOf(expr.Range())}
	if v, diags := expr.Value(&hcl.EvalContext{}); !diags.HasErrors() {
		if v, err := convert.Convert(v, cty.String); err == nil && v.IsKnown() && !v.IsNull() {
			p.value = strings.TrimSpace(v.AsString())
		}
	}
	return p
}

// object reads each field alone, since one such as configuration_aliases has no value.
func object(expr hcl.Expression) (map[string]pin, bool) {
	pairs, diags := hcl.ExprMap(expr)
	fields := map[string]pin{}
	for _, pair := range pairs {
		fields[literal(pair.Key).value] = literal(pair.Value)
	}
	return fields, !diags.HasErrors()
}
