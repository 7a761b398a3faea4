package table

import (
	"io"
	"strings"
	"unicode/utf8"

	"offtrail/internal/model/text"
)

// inertCell keeps a spreadsheet from running a cell as a formula.
func inertCell(s string) string {
	s = text.Line(s)
	if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(s)); strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + s
	}
	return s
}

// InertJSON escapes the characters that JSON allows in a string but a terminal
// acts on. Each write must be of whole characters.
func InertJSON(w io.Writer) io.Writer { return inertJSON{w} }

type inertJSON struct{ w io.Writer }

func (j inertJSON) Write(json []byte) (int, error) {
	_, err := io.WriteString(j.w, text.InertJSON(string(json)))
	return len(json), err
}
