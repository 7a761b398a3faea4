// Package restore writes the commands that undo a change, from the catalogue's descriptors. It runs none.
package restore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"offtrail/internal/iac/subject"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
)

// Ledger is what the ledger knows of a change's resource, besides the change.
type Ledger struct {
	// Present returns a field's value now.
	Present func(field string) change.Value
	// Unset lists the changed fields that nothing had set since the resource was made.
	Unset []string
	// Written returns a policy's document as it was written, given its value, or "" if no record has that.
	Written func(change.Value) string
}

// WayBack is how to undo a change.
type WayBack struct {
	// Commands are for the AWS CLI.
	Commands []string
	// Withheld says, of each command that could do harm, why it is not offered.
	Withheld []string
}

// errNothing means that there is no earlier value to put back, which needs no explaining.
var errNothing = errors.New("nothing to put back")

// Of returns the way to put back the earlier values of a change, where they are known.
func Of(c *change.Change, record string, known Ledger) (way WayBack) {
	kind := catalog.KindOf(c.Resource)
	if kind == nil {
		return way
	}
	w := writer{subject.Of(c, record), known}
	for _, d := range c.Diff {
		f, ok := kind.Field(d.Field)
		if !ok {
			continue
		}
		switch line, err := w.command(f, d); {
		case errors.Is(err, errNothing):
		case err != nil:
			way.Withheld = append(way.Withheld, fmt.Sprintf("No command is offered for %s: %v.", d.Field, err))
		case !slices.Contains(way.Commands, line):
			way.Commands = append(way.Commands, line)
		}
	}
	return way
}

// ForAlert returns the commands that undo a change, if that takes no earlier record. It returns none rather than some.
func ForAlert(c *change.Change, record string, present func(field string) change.Value) []string {
	way := Of(c, record, Ledger{Present: present, Written: func(change.Value) string { return "" }})
	if len(way.Withheld) > 0 {
		return nil
	}
	return way.Commands
}

// writer writes the commands for one change.
type writer struct {
	subject.Subject
	Ledger
}

func (w writer) command(f kind.Field, d change.Delta) (string, error) {
	r := f.Restore
	was, template := w.earlier(r, d), r.Set
	if r.Options == nil && (was == change.Absent || was == r.UnsetMeans) {
		template = r.Unset
	}
	if !was.Known() || was.Same(d.After) || template == "" {
		return "", errNothing
	}
	if err := usable(was); err != nil {
		return "", err
	}
	w.Member, _ = f.Member(d.Field)
	words, err := w.fill(template, was, r)
	if err != nil {
		return "", err
	}
	options, err := w.options(r)
	if err != nil {
		return "", err
	}
	words = slices.Concat([]string{"aws"}, words, options)
	if w.Region != "" && !strings.HasPrefix(template, "iam ") {
		words = append(words, "--region", text.ShellWord(w.Region))
	}
	return strings.Join(words, " "), nil
}

// earlier is the value to restore.
func (w writer) earlier(r kind.Restore, d change.Delta) change.Value {
	switch {
	case d.Before.Known():
		return d.Before
	case r.Toggles && d.After == change.Absent:
		return change.True
	case r.Toggles, r.Unset != "" && slices.Contains(w.Unset, d.Field):
		return change.Absent
	}
	return ""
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

// changed returns what the change did to a field, if anything.
func (w writer) changed(field string) (change.Delta, bool) {
	i := slices.IndexFunc(w.Diff, func(d change.Delta) bool { return d.Field == field })
	if i < 0 {
		return change.Delta{}, false
	}
	return w.Diff[i], true
}

// options gives each field of a command its earlier value if it changed, and its
// present one if the command would otherwise reset it.
func (w writer) options(r kind.Restore) (words []string, err error) {
	for _, o := range r.Options {
		d, changed := w.changed(o.Field)
		resets := o.Default.Known()
		value := d.Before
		if !changed {
			value = w.Present(o.Field)
		}
		switch {
		case !resets && (!changed && (!r.Restates || value == `""`) || !value.Present() || usable(value) != nil):
			continue
		case !value.Known() || usable(value) != nil:
			return nil, fmt.Errorf("the call would reset %s, whose value the ledger does not know", o.Field)
		case value == o.Default || value == change.Absent:
			continue
		}
		option, err := w.fill(o.Words, value, r)
		if err != nil {
			return nil, err
		}
		words = append(words, option...)
	}
	return words, nil
}

// siblings returns the values that a command's fields are to have, by the last part of their names.
func (w writer) siblings(r kind.Restore) change.Value {
	members := map[string]change.Value{}
	for _, f := range r.Siblings {
		d, changed := w.changed(f.Name)
		value := d.Before
		if !changed && r.Restates {
			value = w.Present(f.Name)
		}
		if value.Present() {
			members[f.Name[strings.LastIndexByte(f.Name, '.')+1:]] = value
		}
	}
	return change.ValueOf(members)
}
