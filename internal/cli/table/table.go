// Package table prints lists for people, scripts and spreadsheets. Whatever a
// cell holds, it stays text.
package table

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"iter"
	"strings"
)

// Format is a way to print a list.
type Format string

// The formats.
const (
	Text  Format = "table"
	JSONL Format = "jsonl"
	CSV   Format = "csv"
)

// Formats lists every format.
var Formats = []Format{Text, JSONL, CSV}

// Column is one column of a list of T.
type Column[T any] struct {
	Name  string
	Value func(T) string
	// Color, if set, picks the cell's colour on a terminal.
	Color func(T) Color
	// Min, if set, lets the column shrink to this width on a narrow terminal.
	Min int
	// Spare lets a narrow terminal do without the column.
	Spare bool
	// Below, on the last column, lets it have a line of its own rather than be cut short.
	Below bool
}

// List says how to print values of T. As JSON Lines they print as they encode.
type List[T any] struct {
	Columns []Column[T]
	// CSV, if set, replaces Columns in CSV, which has room for everything.
	CSV []Column[T]
	// Under, if set, gives a further line for a row of a table, or "".
	Under func(T) string
	// JSON, if set, gives what is encoded in a row's place.
	JSON func(T) any
}

// Print writes the rows, and returns how many there were. Only Text holds them all in memory.
func (l List[T]) Print(out Terminal, format Format, rows iter.Seq2[T, error]) (int, error) {
	w := bufio.NewWriterSize(out, 64<<10)
	var write func(T) error
	var held []T
	switch format {
	case JSONL:
		write = l.jsonWriter(w)
	case CSV:
		write = l.csvWriter(w)
	default:
		write = func(row T) error { held = append(held, row); return nil }
	}
	count := 0
	for row, err := range rows {
		if err == nil {
			err = write(row)
		}
		if err != nil {
			_ = w.Flush() // The first error is the one to report.
			return count, err
		}
		count++
	}
	l.layOut(w, out, held)
	return count, w.Flush()
}

// Rows adapts a slice for Print.
func Rows[T any](rows []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func (l List[T]) jsonWriter(w io.Writer) func(T) error {
	enc := json.NewEncoder(InertJSON(w))
	enc.SetEscapeHTML(false)
	if l.JSON != nil {
		return func(row T) error { return enc.Encode(l.JSON(row)) }
	}
	return func(row T) error { return enc.Encode(row) }
}

func (l List[T]) csvWriter(w *bufio.Writer) func(T) error {
	columns := l.CSV
	if columns == nil {
		columns = l.Columns
	}
	// Given a bufio.Writer, csv writes straight into it, and its Flush reports any error.
	out := csv.NewWriter(w)
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = strings.ToLower(strings.ReplaceAll(column.Name, " ", "_"))
	}
	_ = out.Write(cells)
	return func(row T) error {
		for i, column := range columns {
			cells[i] = inertCell(column.Value(row))
		}
		return out.Write(cells)
	}
}
