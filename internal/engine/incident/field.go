package incident

import (
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// Field is one that is still as they left it, in whole or in part. A call whose effect is unknown leaves one of its own name.
type Field struct {
	Name string `json:"field"`
	// Was is the value without their changes, and Now the present one. Either may be unknown.
	Was     change.Value `json:"was,omitempty"`
	Now     change.Value `json:"now,omitempty"`
	Changes []string     `json:"changes"`
	// Unset says that nothing had set the field since its resource was made.
	Unset bool `json:"-"`
	// Merged says that Was keeps another's later work, so that no record has it.
	Merged bool `json:"-"`
	// Tangled, if set, says why another's later work cannot be told from theirs.
	Tangled string `json:"tangled,omitempty"`
	// First is what their first write left. Of a switch, it tells the value before.
	First change.Value `json:"-"`
	// ceded says that the value is now another's alone.
	ceded bool
}

// IsCall reports whether it stands for a call whose effect is unknown.
func (f *Field) IsCall() bool { return !f.Now.Known() && callName.MatchString(f.Name) }

var callName = regexp.MustCompile(`^[a-z0-9-]+:\w+$`)

func (f *Field) isValue() bool {
	return f.Name != drift.Exists && f.Name != kind.NameField && !f.IsCall()
}

func (f *Field) isPutRight() bool {
	isNone := func(v change.Value) bool { return v == change.Absent || v == "[]" }
	isSwitchedBack := !f.Was.Known() && !f.Unset && drift.SwitchesBack(f.First, f.Now)
	return f.Tangled == "" && (isSwitchedBack || f.Was.Same(f.Now) || isNone(f.Was) && isNone(f.Now) || f.ceded && f.Was == f.Now)
}

func (f *Field) words() string {
	switch {
	case f.Name == drift.Exists:
		return "made"
	case f.Tangled != "":
		return f.Name + ": " + f.Tangled
	}
	return drift.Item{Field: f.Name, Was: f.Was, Now: f.Now}.String()
}

// overwritten takes in another's write. A pipeline's value stays whole. Of a person's list, only what they added or removed is to go back.
func (f *Field) overwritten(now change.Value, by *drift.Step) {
	was, theirs := f.Was, f.Now
	isPipelines := by.Origin == change.Pipeline
	if f.Now = now; !isPipelines && (now == theirs || !theirs.Known() && by.Change == "") {
		return
	}
	added, removed := without(theirs, was), without(was, theirs)
	isWhole := len(without(change.ValueOf(added), now)) == 0
	if !isPipelines && was.Known() && theirs.JSON().IsArray() && now.JSON().IsArray() && isWhole && f.Tangled == "" {
		kept := append(without(now, change.ValueOf(added)), removed...)
		slices.Sort(kept)
		f.Was, f.Merged, f.Unset = change.ValueOf(append([]change.Value{}, slices.Compact(kept)...)), true, false
		return
	}
	if left := leftOver(was, theirs, now); len(left) > 0 {
		f.Tangled = text.Listed("it has been written since"+text.When(by.Change != "", ", in "+by.Change)+", and still has", left)
		return
	}
	f.Was, f.Unset, f.Merged, f.Tangled, f.ceded, f.Changes = now, false, false, "", true, nil
}

// without returns the members of one list that another lacks. Any other value has none.
func without(list, other change.Value) (members []change.Value) {
	membersOf := func(v change.Value) (all []change.Value) {
		if v.JSON().IsArray() {
			for _, item := range v.JSON().Items() {
				all = append(all, change.Value(item.Raw()))
			}
		}
		return all
	}
	others := membersOf(other)
	return slices.DeleteFunc(membersOf(list), func(member change.Value) bool { return slices.Contains(others, member) })
}

// leftOver returns the names that they brought into a structure, and that it still has.
func leftOver(was, theirs, now change.Value) (left []string) {
	earlier, present := namesIn("", was.JSON()), namesIn("", now.JSON())
	for _, name := range namesIn("", theirs.JSON()) {
		if !theirs.JSON().IsText() && !slices.Contains(earlier, name) && slices.Contains(present, name) {
			left = text.Including(left, name)
		}
	}
	return left
}

// namesIn returns the strings in a value, each after its member's name. It leaves out those that nearly any policy has.
func namesIn(member string, v laxjson.Value) (names []string) {
	switch {
	case v.IsArray():
		for _, item := range v.Items() {
			names = append(names, namesIn(member, item)...)
		}
	case v.IsObject():
		for key, value := range v.Members() {
			names = append(names, namesIn(key, value)...)
		}
	case v.IsText() && member != "Effect" && (member != "Resource" || v.String() != "*"):
		names = []string{strings.TrimSpace(member + " " + v.String())}
	}
	return names
}
