package env

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"offtrail/internal/cli/table"
	"offtrail/internal/model/text"
)

// checkedOutput remembers its first error, so that no command can end well having printed nothing.
type checkedOutput struct {
	file *os.File
	err  error
}

func (o *checkedOutput) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	o.err = cmp.Or(o.err, err)
	return n, err
}

// OnTerminal reports whether stdout is one.
func (streams *IO) OnTerminal() bool {
	return term.IsTerminal(int(streams.checked.file.Fd())) //nolint:gosec // A descriptor fits an int.
}

// WriteOut writes to the file that --out names, or to stdout.
func (streams *IO) WriteOut(out string, write func(io.Writer) error) error {
	if out == "" || out == "-" {
		return write(streams.Out)
	}
	return ReplaceWhole(out, write)
}

// ReplaceWhole writes a file, and leaves any that was there unless all goes well.
func ReplaceWhole(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return writeInPlace(path, write) // A pipe or a device cannot be replaced.
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".offtrail-")
	if err != nil {
		return fmt.Errorf("%s: %w; give --out a file in a folder that you can write to", path, errors.Unwrap(err))
	}
	err = errors.Join(write(file), file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("%w; name another file with --out", err)
	}
	return errors.Join(write(file), file.Close())
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// Print writes text that is already safe to stdout. A closed pipe ends the process by signal.
func (streams *IO) Print(s string) { _, _ = io.WriteString(streams.Out, s) }

// Say writes one line to stdout, and warn one to stderr. Whatever they are given stays on that line.
func (streams *IO) Say(format string, args ...any) {
	streams.Print(text.Line(fmt.Sprintf(format, args...)) + "\n")
}

// Warn writes one line to stderr.
func (streams *IO) Warn(format string, args ...any) {
	_, _ = fmt.Fprintln(streams.Err, text.Line(fmt.Sprintf(format, args...)))
}

// Progress shows one line of progress on a terminal, or clears it.
func (streams *IO) Progress(line string) {
	if streams.Err.Styled {
		_, _ = fmt.Fprint(streams.Err, "\r\x1b[K"+line)
	}
}

// PrintJSON writes one value to stdout, indented.
func (streams *IO) PrintJSON(v any) error {
	enc := json.NewEncoder(table.InertJSON(streams.Out))
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// IO is a command's streams. Results go to stdout, and all else to stderr.
type IO struct {
	In       io.Reader
	Out, Err table.Terminal
	checked  checkedOutput
}

// WriteError returns the first error in writing to stdout.
func (streams *IO) WriteError() error { return streams.checked.err }
