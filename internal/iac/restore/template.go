package restore

import (
	"errors"
	"regexp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/kind"
)

// special matches a value that the AWS CLI would take for an option, or for a place to read the value from.
var special = regexp.MustCompile(`^(-|(fileb?|https?)://)`)

// fill returns a template's words with its blanks filled, each quoted for a shell.
func (w writer) fill(template string, value change.Value, r kind.Restore) (words []string, err error) {
	blanks := map[string]string{
		"value": value.JSON().String(), "json": string(value), "key": string(change.ValueOf(w.Member)), "members": string(w.siblings(r)),
		"start": map[change.Value]string{change.True: "start", change.False: "stop"}[value], "scope": `{"type":"cluster"}`,
	}
	if r.Spell != nil {
		blanks["spelled"] = r.Spell(w.Member)
	}
	if value.JSON().IsArray() {
		blanks["scope"] = `{"type":"namespace","namespaces":` + string(value) + "}"
	}
	if strings.Contains(template, "{policy}") {
		blanks["policy"] = w.Written(value)
		if blanks["policy"] == "" {
			return nil, errors.New("no record in the ledger has the earlier policy as it was written")
		}
	}
	template = strings.Replace(template, "{no}", map[change.Value]string{change.False: "no-"}[value], 1)

	for word := range strings.FieldsSeq(template) {
		filled := tfvalue.Expand(word, func(blank string) string {
			if v, ok := blanks[blank]; ok {
				return v
			}
			return w.Word(blank)
		})
		switch {
		case filled == "":
			return nil, errors.New("the record lacks something that the command needs")
		case text.Line(filled) != filled:
			return nil, errors.New("its earlier value does not fit on one line")
		case filled != word && special.MatchString(filled):
			return nil, errors.New("the AWS CLI would take its earlier value for an option or a file")
		}
		words = append(words, text.ShellWord(filled))
	}
	return words, nil
}
