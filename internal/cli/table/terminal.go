package table

import (
	"bufio"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"offtrail/internal/model/text"
)

// Terminal is an output, and what it can show.
type Terminal struct {
	io.Writer
	// Width is in columns. It is 0 where lines may be of any length.
	Width int
	// Styled says that colour and progress are welcome.
	Styled bool
}

// Open looks at what file is connected to. COLUMNS overrides the width.
func Open(file *os.File) Terminal {
	t := Terminal{Writer: file}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil { //nolint:gosec // A descriptor fits an int.
		t.Width, t.Styled = width, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	if width, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width > 0 {
		t.Width = width
	}
	return t
}

// Color is an ANSI style. The zero Color is none.
type Color string

// The colours.
const (
	Bold   Color = "1"
	Faint  Color = "2"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
	Alarm  Color = "1;31"
)

// Paint colours s, if the terminal takes colour.
func (t Terminal) Paint(color Color, s string) string {
	if !t.Styled || color == "" {
		return s
	}
	return "\x1b[" + string(color) + "m" + s + "\x1b[0m"
}

const gap = "  "

// roomy is the width at which a column of sentences says enough.
const roomy = 70

type sized[T any] struct {
	Column[T]
	cells []string // the heading, then each row's
	width int
}

func (l List[T]) layOut(w *bufio.Writer, t Terminal, rows []T) {
	if len(rows) == 0 {
		return
	}
	var all []*sized[T]
	for _, column := range l.Columns {
		s := &sized[T]{Column: column, cells: []string{strings.ToUpper(column.Name)}}
		for _, row := range rows {
			s.cells = append(s.cells, text.Line(column.Value(row)))
		}
		for _, cell := range s.cells {
			s.width = max(s.width, runewidth.StringWidth(cell))
		}
		all = append(all, s)
	}
	var below *sized[T]
	if last := all[len(all)-1]; last.Below && t.Width > 0 {
		if trial := fit(clone(all), t.Width); trial[len(trial)-1].width < min(last.width, roomy) {
			below, all = last, all[:len(all)-1]
		}
	}
	all = fit(all, t.Width)
	for line := range len(rows) + 1 {
		var b strings.Builder
		for _, s := range all {
			cell, color := runewidth.Truncate(s.cells[line], s.width, "…"), Color("")
			if line == 0 {
				color = Bold
			} else if s.Color != nil {
				color = s.Color(rows[line-1])
			}
			b.WriteString(t.Paint(color, cell) + strings.Repeat(" ", max(s.width-runewidth.StringWidth(cell), 0)) + gap)
		}
		_, _ = w.WriteString(strings.TrimRight(b.String(), " ") + "\n") // Flush reports it.
		if below != nil && line > 0 && below.cells[line] != "" {
			_, _ = w.WriteString(runewidth.Truncate(gap+gap+below.cells[line], t.Width, "…") + "\n")
		}
		if l.Under != nil && line > 0 && l.Under(rows[line-1]) != "" {
			_, _ = w.WriteString(t.Paint(Faint, gap+gap+text.Line(l.Under(rows[line-1]))) + "\n")
		}
	}
}

// fit narrows columns to a width: it drops the spare ones that it must, then
// takes from those with most to give, then from the widest.
func fit[T any](columns []*sized[T], width int) []*sized[T] {
	total := func(of func(*sized[T]) int) int {
		sum := len(gap) * (len(columns) - 1)
		for _, s := range columns {
			sum += of(s)
		}
		return sum
	}
	actual := func(s *sized[T]) int { return s.width }
	least := func(s *sized[T]) int {
		if s.Min > 0 {
			return min(s.Min, s.width)
		}
		return s.width
	}
	if width == 0 {
		return columns
	}
	for i := len(columns) - 1; i >= 0 && total(least) > width; i-- {
		if columns[i].Spare {
			columns = slices.Delete(columns, i, i+1)
		}
	}
	for total(actual) > width {
		s := slices.MaxFunc(columns, func(a, b *sized[T]) int { return a.width*100/max(least(a), 1) - b.width*100/max(least(b), 1) })
		if s.width == least(s) || s.Min == 0 {
			s = slices.MaxFunc(columns, func(a, b *sized[T]) int { return a.width - b.width })
		}
		if s.width <= 1 {
			break
		}
		s.width--
	}
	return columns
}

func clone[T any](columns []*sized[T]) []*sized[T] {
	copies := make([]*sized[T], len(columns))
	for i, s := range columns {
		copies[i] = new(*s)
	}
	return copies
}
