package ocsf

import (
	"slices"
	"strings"

	"offtrail/internal/record/columns"
)

// event is a row of OCSF. Its columns are objects, or the text of structs, or have dotted names.
type event columns.Row

var objects = []string{"metadata", "api", "actor", "cloud", "src_endpoint", "http_request", "http_response", "resources", "unmapped"}

func eventOf(row columns.Row) event {
	e := event(slices.Clone(row))
	for i, cell := range e {
		isCell := func(name string) bool { return columns.Key(name) == columns.Key(cell.Name) }
		if at := slices.IndexFunc(objects, isCell); at >= 0 {
			e[i] = cell.Unfolded()
			e[i].Name = objects[at]
		} else if isCell("class_uid") {
			e[i].Name = "class_uid"
		}
	}
	return e
}

// find returns the value at the first of some paths that has one, and whether any column could have held it.
// Of a list it takes the first item.
func (e event) find(paths string) (found columns.Cell, selected bool) {
	for path := range strings.FieldsSeq(paths) {
		for _, cell := range e {
			rest, within := cutPrefixFold(path+".", cell.Name+".")
			if !within {
				continue
			}
			for name := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '.' }) {
				if items := cell.Value.Items(); cell.Value.IsArray() && len(items) > 0 {
					cell.Value = items[0]
				}
				cell.Value = cell.Value.Key(name)
			}
			if !cell.IsBlank() {
				return cell, true
			}
			found, selected = cell, true
		}
	}
	return found, selected
}

func cutPrefixFold(s, prefix string) (rest string, ok bool) {
	if len(s) < len(prefix) || !strings.EqualFold(s[:len(prefix)], prefix) {
		return "", false
	}
	return s[len(prefix):], true
}

func (e event) text(paths string) string {
	if cell, _ := e.find(paths); !cell.IsBlank() {
		return cell.Value.String()
	}
	return ""
}

// isWhole reports whether the row is a whole event, from which only empty values are missing.
func (e event) isWhole() bool {
	_, hasOutcome := e.find("status status_id api.response.error api.response.code")
	_, hasCaller := e.find("actor.user.type actor.user.name actor.invoked_by")
	_, hasRequest := e.find("api.request.data api.request.uid")
	return hasOutcome && hasCaller && hasRequest && e.text("class_uid") != "" && e.text("metadata.version") != ""
}

// unmapped returns the members that OCSF has no place for. They have the record's own names.
func (e event) unmapped() (row columns.Row) {
	for _, cell := range e {
		if name, ok := cutPrefixFold(cell.Name, "unmapped."); ok {
			row = append(row, columns.Cell{Name: name, Value: cell.Value})
		} else if strings.EqualFold(cell.Name, "unmapped") {
			for _, member := range columns.RowOf(cell.Value) {
				member.Doubtful = cell.Doubtful
				row = append(row, member)
			}
		}
	}
	return row
}

// mapped returns the event's values under the names of a record's members. The unmapped come first, and so prevail.
func (e event) mapped(mappings []mapping) columns.Row {
	row := e.unmapped()
	for _, m := range mappings {
		if cell, selected := e.find(m.paths); selected || e.isWhole() {
			cell.Name = m.member
			row = append(row, cell)
		}
	}
	return row
}
