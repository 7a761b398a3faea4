package source

import (
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/record/columns"
	"offtrail/internal/record/ocsf"
)

// A query's API gives a row as an array: of {"name": value}, of {"field": name, "value": value},
// or of bare values that follow a header.

// maxCellHead is how much of an array shows whether it starts with a cell.
const maxCellHead = 256

// opensWithCell tells what may be a row from a list of records or rows, without reading on.
func opensWithCell(array []byte) bool {
	first := array[skipSpace(array, 1):]
	switch {
	case len(first) == 0 || first[0] == '[' || first[0] == ']':
		return false
	case first[0] != '{':
		return true
	}
	if key := firstKey(first); key == nil || slices.Contains(cellKeys, columns.Key(string(key))) {
		return true
	}
	_, start, _ := skipKey(first, skipSpace(first, 1))
	end, f := skipValue(first, start, 0)
	next := skipSpace(first, end)
	return f == none && next < len(first) && first[next] == '}' || f == short
}

// cellKeys are those with which a cell of a name and a value may open.
var cellKeys = []string{"field", "name", "key", "column", "value"}

// cellOf returns an item of an array as a cell, with no name if it is a bare value.
func cellOf(item laxjson.Value) (_ columns.Cell, ok bool) {
	if !item.IsObject() {
		return columns.Cell{Value: item}, true
	}
	members := columns.RowOf(item)
	name := item.First("field", "name", "key", "column")
	switch {
	case len(members) == 0:
		return columns.Cell{}, true
	case len(members) == 1 && members[0].Name == "VarCharValue": // Athena
		return columns.Cell{Value: members[0].Value}, true
	case len(members) <= 2 && name.IsText():
		return columns.Cell{Name: name.String(), Value: item.Key("value")}, true
	}
	return members[0], len(members) == 1
}

func (r *Reader) takeCells(array []byte, in setting) (wasRow bool, _ error) {
	var row columns.Row
	named := map[string]bool{}
	for _, item := range laxjson.Parse(string(array)).Items() {
		cell, ok := cellOf(item)
		if !ok || named[cell.Name] { // It is a list of wrappers.
			return false, nil
		}
		if cell.Name != "" {
			named[cell.Name] = true
		}
		row = append(row, cell)
	}
	if len(named) > 0 && !slices.ContainsFunc(row, func(c columns.Cell) bool { return c.Value.Exists() }) {
		r.header = namesIn(row, func(c columns.Cell) string { return c.Name }) // A list of columns and their types
		return true, nil
	}
	if len(named) == 0 {
		if names := namesIn(row, func(c columns.Cell) string { return c.Value.String() }); isHeader(names) {
			r.header = names
			return true, nil
		}
		if len(r.header) != len(row) {
			return false, nil
		}
		for i := range row {
			row[i].Name = r.header[i]
		}
		in.inTable = true
	}
	return true, r.takeRow(row, in)
}

func namesIn(row columns.Row, name func(columns.Cell) string) (names []string) {
	for _, cell := range row {
		names = append(names, name(cell))
	}
	return names
}

// isHeader reports whether some texts are the names of columns in which a record could be.
func isHeader(names []string) bool {
	var row columns.Row
	for _, name := range names {
		if strings.ContainsAny(name, "\"=") {
			return false
		}
		row = append(row, columns.Cell{Name: name})
	}
	_, isRecord := row.Foreign()
	return isRecord || ocsf.Is(row) || slices.ContainsFunc(names, isMessage)
}

// plainName matches what is surely a column's name, and not a value that may be secret.
var plainName = regexp.MustCompile(`^[@_]?[A-Za-z][A-Za-z_. -]{0,40}$`)

// namesOf lists the first few of a row's names, for a problem.
func namesOf(row columns.Row) string {
	const shown = 8
	names := slices.DeleteFunc(namesIn(row, func(c columns.Cell) string { return c.Name }), func(name string) bool { return !plainName.MatchString(name) })
	return strings.Join(names[:min(len(names), shown)], ", ") + text.When(len(row) > min(len(names), shown), "…")
}
