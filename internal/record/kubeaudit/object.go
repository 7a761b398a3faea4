package kubeaudit

import (
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
)

// Object is what an event shows of its object after the write.
type Object struct {
	laxjson.Value
	// Whole says that what the object lacks is not set. Otherwise it is a
	// fragment, in which null marks a member that was removed.
	Whole bool
	// Added holds what a JSON patch put inside lists, by the list's name.
	Added map[string][]laxjson.Value
}

// Object returns the response where it was logged, since that is the outcome of
// a patch of any type, and otherwise what the request shows.
func (e *Event) Object() Object {
	switch {
	case e.Deletes():
		return Object{}
	case e.Response.Key("metadata").Exists() && e.Response.Key("kind").String() != "Status":
		return Object{Value: e.Response, Whole: true}
	case e.Request.IsArray():
		return fromJSONPatch(e.Request)
	}
	return Object{Value: e.Request, Whole: e.Verb != "patch" && e.Request.Key("metadata").Exists()}
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// maxPath bounds how deeply a patch can nest its object. No field lies so deep.
const maxPath = 32

// node is a JSON object under construction. Its members are nodes or values.
type node map[string]any

func fromJSONPatch(patch laxjson.Value) Object {
	root, added := node{}, map[string][]laxjson.Value{}
	for _, op := range patch.Items() {
		if op.Key("op").String() == "test" {
			continue
		}
		path, value := strings.SplitN(op.Key("path").String(), "/", maxPath)[1:], op.Key("value")
		at := root
		for i, step := range path {
			step = unescapePointer.Replace(step)
			if i+1 < len(path) && strings.Trim(path[i+1], "-0123456789") == "" {
				added[step] = append(added[step], within(path[i+2:], value))
				break
			}
			if i+1 == len(path) {
				at[step] = change.Canonical(value.Raw())
				break
			}
			if _, ok := at[step].(node); !ok {
				at[step] = node{}
			}
			at = at[step].(node) //nolint:forcetypeassert // It was just made one.
		}
	}
	return Object{Value: change.ValueOf(root).JSON(), Added: added}
}

// within puts a value that was set deep inside a list's item back under its member's name.
func within(path []string, value laxjson.Value) laxjson.Value {
	if len(path) == 0 || !value.Exists() {
		return value
	}
	return change.ValueOf(map[string]change.Value{path[0]: change.Canonical(value.Raw())}).JSON()
}
