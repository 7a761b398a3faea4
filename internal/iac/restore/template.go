package restore

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/engine/incident"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/kind"
)

// special matches a value that the AWS CLI would take for an option, or for a place to read the value from.
var special = regexp.MustCompile(`^(-|(fileb?|https?)://)`)

// fill returns a template's words with its blanks filled, each quoted for a shell.
func (w *writer) fill(template string, f *incident.Field, value change.Value, r kind.Restore) (words []string, err error) {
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
		blanks["policy"] = w.document(value, f.Merged)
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

// changed returns what the change did to a field, if anything.
func (w *writer) changed(field string) (change.Delta, bool) {
	i := slices.IndexFunc(w.Diff, func(d change.Delta) bool { return d.Field == field })
	if i < 0 {
		return change.Delta{}, false
	}
	return w.Diff[i], true
}

// options gives each field of a command its earlier value if it changed, and its
// present one if the command would otherwise reset it.
func (w *writer) options(r kind.Restore) (words []string, err error) {
	for _, o := range r.Options {
		d, changed := w.changed(o.Field)
		resets := o.Default.Known()
		value := d.Before
		if !changed {
			value = w.present(o.Field)
		}
		switch {
		case !resets && (!changed && (!r.Restates || value == `""`) || !value.Present() || usable(value) != nil):
			continue
		case !value.Known() || usable(value) != nil:
			return nil, fmt.Errorf("the call would reset %s, whose value the ledger does not know", o.Field)
		case value == o.Default || value == change.Absent:
			continue
		}
		option, err := w.fill(o.Words, &incident.Field{}, value, r)
		if err != nil {
			return nil, err
		}
		words = append(words, option...)
	}
	return words, nil
}

// siblings returns the values that a command's fields are to have, by the last part of their names.
func (w *writer) siblings(r kind.Restore) change.Value {
	members := map[string]change.Value{}
	for _, f := range r.Siblings {
		d, changed := w.changed(f.Name)
		value := d.Before
		if !changed && r.Restates {
			value = w.present(f.Name)
		}
		if value.Present() {
			members[f.Name[strings.LastIndexByte(f.Name, '.')+1:]] = value
		}
	}
	return change.ValueOf(members)
}

func usable(v change.Value) error {
	switch {
	case v.IsRedacted():
		return errors.New("its earlier value held a secret, which the ledger does not keep")
	case v.IsDigest():
		return errors.New("the ledger keeps only a digest of its earlier value")
	}
	return nil
}
