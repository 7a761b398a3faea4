package source

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"offtrail/internal/record/columns"
)

const (
	maxHeader  = 256 << 10
	separators = ",;\t|"
)

var errBadRow = errors.New("this row does not have the header's columns; mend it or export the table again")

// table is the layout of CSV or tab-separated text.
type table struct {
	comma rune
	names []string
	// loose marks a table that was known by the records in its cells. Its first line may be no header.
	loose  bool
	buffer *bufio.Reader
}

// tableWithHeader returns the layout that a line gives, or nil if it is no header of a record's columns.
func tableWithHeader(line []byte) *table {
	if len(line) > maxHeader || startsJSON(line) {
		return nil
	}
	var best *table
	for _, comma := range separators {
		t := &table{comma: comma, buffer: bufio.NewReader(nil)}
		t.names = t.split(line)
		if isHeader(t.names) && (best == nil || len(t.names) > len(best.names)) {
			best = t
		}
	}
	return best
}

// cellOfJSON matches the start of a cell that holds an object: in quotes, or bare after a tab.
var cellOfJSON = regexp.MustCompile(`(?m)(?:^|([,;|\t])) ?"\{\s*""|^[^{\n]*[^{\s][^{\n]*(\t)\{ ?"`)

// tableIn returns the layout of a log that starts with head, or nil if it is no table. A title may come first.
func tableIn(head []byte) *table {
	for _, line := range firstLines(head) {
		if t := tableWithHeader(line); t != nil {
			return t
		}
	}
	if m := cellOfJSON.FindSubmatch(head); m != nil {
		comma := cmp.Or(string(m[1]), string(m[2]), ",")
		return &table{comma: rune(comma[0]), loose: true, buffer: bufio.NewReader(nil)}
	}
	return nil
}

// otherColumns names the columns of a table in which no record could be, or returns "" if head is no table.
func otherColumns(head []byte) string {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if recordMark.Match(head) {
		return ""
	}
	for _, comma := range separators {
		t := table{comma: comma, buffer: bufio.NewReader(nil)}
		t.names = t.split(bytes.TrimSpace(line))
		if len(t.names) > 1 && !slices.ContainsFunc(t.names, func(name string) bool { return !plainName.MatchString(name) }) {
			return namesOf(t.row(bytes.TrimSpace(line)))
		}
	}
	return ""
}

// split returns the cells of a row, or nil if it is not one.
func (t *table) split(text []byte) []string {
	t.buffer.Reset(bytes.NewReader(text))
	r := csv.NewReader(t.buffer)
	r.Comma, r.TrimLeadingSpace = t.comma, t.comma != '\t'
	cells, err := r.Read()
	switch {
	case err == nil && r.InputOffset() == int64(len(text)):
		return cells
	case t.comma == '\t' && (!opensQuote(text) || !hasOddQuotes(text)): // Most programs that write tabs quote nothing.
		return strings.Split(string(text), "\t")
	case t.comma == '|' && bytes.HasPrefix(text, []byte("| ")): // Nor does Markdown.
		return strings.Split(string(text), "|")
	}
	return nil
}

func opensQuote(text []byte) bool {
	return bytes.HasPrefix(text, []byte(`"`)) || bytes.Contains(text, []byte("\t\""))
}

// row returns the cells of a whole row, or nil. Empty cells at the end do not count.
func (t *table) row(text []byte) (row columns.Row) {
	cells, names := t.split(text), t.names
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	if len(cells) < len(names) || len(cells) > len(t.names) && strings.Join(cells[len(t.names):], "") != "" {
		if !t.loose {
			return nil
		}
		names = make([]string, len(cells))
	}
	for i, name := range names {
		row = append(row, columns.Text(strings.TrimSpace(name), unquoted(strings.TrimSpace(cells[i]))))
	}
	return row
}

// unquoted returns the text in a cell that was written as a JSON string.
func unquoted(cell string) string {
	if strings.HasPrefix(cell, `"`) && gjson.Valid(cell) {
		return gjson.Parse(cell).Str
	}
	return cell
}

// tableReader goes line by line, so that a stray quote costs one row rather than the rest of the file.
type tableReader struct {
	*Reader
	*table
	// started says that the header has been passed.
	started bool
	// held are the lines, from line heldAt on, of a row whose quotes have not closed.
	held   []byte
	heldAt int
}

func (r *Reader) readTable(w *window, layout *table) {
	t := tableReader{Reader: r, table: layout}
	for n, line := range w.lines {
		if line == nil {
			r.complainOfLine(n, errTooLarge)
		} else {
			t.takeLine(n, line)
		}
	}
	for t.held != nil {
		t.abandon()
	}
}

func hasOddQuotes(line []byte) bool { return bytes.Count(line, []byte{'"'})%2 == 1 }

func (t *tableReader) takeLine(n int, line []byte) {
	if t.held != nil {
		t.continueRow(line)
		return
	}
	if len(bytes.Trim(line, "\" -"+separators)) == 0 || bytes.HasPrefix(line, []byte("```")) || t.takeHeader(line) {
		return
	}
	switch row := t.row(line); {
	case row != nil:
		t.take(n, row)
	case hasOddQuotes(line):
		t.held, t.heldAt = bytes.Clone(line), n
	default:
		t.complainOfLine(n, errBadRow)
	}
}

// takeHeader reports whether a line is a header, or a title before the first. Exports that were joined have one each.
func (t *tableReader) takeHeader(line []byte) bool {
	if t.started && bytes.ContainsAny(line, "{:") { // Every row has a time or a record.
		return false
	}
	next := tableWithHeader(line)
	switch {
	case next != nil:
		t.table, t.started = next, true
	case t.started:
		return false
	case t.loose:
		t.started = true
		if bytes.Contains(line, []byte("{")) {
			return false
		}
		t.names = t.split(line)
	}
	return true
}

func (t *tableReader) continueRow(line []byte) {
	t.held = append(append(t.held, '\n'), line...)
	if !hasOddQuotes(line) && len(t.held) <= maxRecord {
		return
	}
	if row := t.row(t.held); row != nil && len(t.held) <= maxRecord {
		t.held = nil
		t.take(t.heldAt, row)
	} else {
		t.abandon()
	}
}

// abandon gives up the first of the held lines, and takes the others afresh.
func (t *tableReader) abandon() {
	lines, at := bytes.Split(t.held, []byte("\n")), t.heldAt
	t.held = nil
	t.complainOfLine(at, errBadRow)
	for i, line := range lines[1:] {
		t.takeLine(at+1+i, line)
	}
}

func (t *tableReader) take(n int, row columns.Row) {
	strangers := t.tally.Strangers
	if err := t.takeRow(row, setting{Envelope: t.Envelope, inTable: true}); err != nil {
		t.complainOfLine(n, err)
	}
	if t.loose && t.tally.Strangers > strangers && !slices.ContainsFunc(row, func(c columns.Cell) bool { return startsJSON([]byte(c.Value.String())) }) {
		t.tally.Strangers = strangers // The AWS CLI's text has lines of other things between the records.
	}
}
