package source

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/record/columns"
)

// texts says which of a wrapper's texts are searched for records.
type texts int

const (
	undecided  texts = iota // No wrapper is being searched yet.
	messages                // those under a name that is usual for a log's line
	otherTexts              // the rest
	allTexts
)

func (t texts) include(name string) bool {
	return t == undecided || t == allTexts || isMessage(name) == (t == messages)
}

// isMessage reports whether a column is one in which a log's line is usually kept.
func isMessage(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	return slices.Contains([]string{"message", "raw", "rawdata", "original", "cloudtrailevent", "body", "content"}, columns.Key(last))
}

// search reads the records in a wrapper's cells, at any depth.
//
// A shipper copies a caller's words into fields of its own, such as user.name, and those may look like a record.
// So text under an unusual name is searched only if the wrapper's objects and messages hold no record.
func (r *Reader) search(cells columns.Row, in setting) error {
	if in.texts != undecided {
		return r.readCells(cells, in)
	}
	before, header := r.tally, r.header
	in.texts = messages
	err := r.readCells(cells, in)
	if r.tally.Records > before.Records || in.extracted {
		return err
	}
	ofMessages := r.tally
	r.tally, r.header, in.texts = before, header, otherTexts
	otherErr := r.readCells(cells, in)
	found := r.tally.Records > before.Records
	if found && errors.Is(err, errNameless) { // That row's record was in its other text.
		return otherErr
	}
	if !found && ofMessages.known() != before.known() {
		r.tally = ofMessages
	}
	return cmp.Or(err, otherErr)
}

// readCells returns the first problem in some cells. What one passes over counts only where no other had records.
func (r *Reader) readCells(cells columns.Row, in setting) (first error) {
	// An original goes before the members that were extracted from it.
	if i := slices.IndexFunc(cells, holdsOriginal); i > 0 {
		cells[0], cells[i] = cells[i], cells[0]
	}
	var found, passed Tally
	before := r.tally
	for _, cell := range cells {
		r.tally = Tally{}
		first = cmp.Or(first, r.readCell(cell, in))
		if r.tally.Records == 0 {
			passed.Add(r.tally)
			continue
		}
		found.Add(r.tally)
		if r.tally.Records == 1 && !cell.Value.IsArray() {
			in.original = string(r.lastID)
		}
	}
	r.tally = before
	r.tally.Add(cmp.Or(found, passed))
	return first
}

func holdsOriginal(c columns.Cell) bool {
	if c.Value.IsArray() { // Rows must stay behind their header.
		return false
	}
	return strings.Contains(c.Value.Raw(), `\"eventVersion\"`) || strings.Contains(c.Value.Raw(), `\"auditID\"`)
}

func (r *Reader) readCell(cell columns.Cell, in setting) error {
	in.inTable = false
	if cell.Value.IsObject() || cell.Value.IsArray() {
		in.name = cell.Name
		return r.readNested(window{buf: []byte(cell.Value.Raw())}, in)
	}
	if !cell.Value.IsText() || isPlaceholder(cell) || !in.texts.include(cell.Name) {
		return nil
	}
	text := cell.Value.String()
	if isMessage(cell.Name) || startsJSON([]byte(text)) || encoded.MatchString(text) || isBehindText([]byte(text)) {
		return r.readPayload([]byte(text), in)
	}
	return nil
}

// isPlaceholder reports whether a cell has an export's mark for a missing value. An empty line is still a line.
func isPlaceholder(c columns.Cell) bool { return c.IsBlank() && c.Value.String() != "" }

// takeText reads an item of a list, which goes by the list's name.
func (r *Reader) takeText(quoted []byte, in setting) error {
	return r.readCell(columns.Cell{Name: in.name, Value: laxjson.Parse(string(quoted))}, in)
}

func (r *Reader) takeMembers(part []byte, in setting) error {
	if !bytes.Contains(part[1:], []byte("{")) {
		return nil
	}
	foreign, _ := rowOf(part).Foreign()
	before := r.tally
	err := r.search(foreign, in)
	if r.tally.Records == before.Records {
		r.tally = before
	}
	return err
}
