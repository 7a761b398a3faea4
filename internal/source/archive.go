package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"offtrail/internal/model/text"
)

const (
	// maxArchives is how many archives may be inside one another.
	maxArchives = 3
	// maxHeld is the largest zip or Parquet that is read from a stream. Their index is at their end, so it must be held whole.
	maxHeld = 64 << 20
)

var (
	errOtherPacking = errors.New("this is packed with xz, bzip2, 7z or RAR; unpack it, or use zip, tar, gzip or zstd")
	errOverarchived = fmt.Errorf("an archive inside %d others was refused; unpack it first", maxArchives)
	errNotHeld      = fmt.Errorf("a zip or Parquet file over %d MiB can be read only from disk; save it as a file of its own", maxHeld>>20)
	errLocked       = errors.New("this needs a password; unpack it first")
	errWorkbook     = errors.New("this is a spreadsheet or document; ingest the CSV or JSON that it was made from")
	errNoParquet    = errors.New("this is Parquet, which only 'offtrail ingest' reads")
)

// container returns the function that reads a file with these first bytes, or nil if it is text.
func (r *Reader) container(head []byte) func(content io.Reader, whole *io.SectionReader) error {
	opens := func(magics ...string) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
	}
	switch {
	case opens("PK\x03\x04", "PK\x05\x06"):
		return indexed(r.readZip)
	case opens("PAR1"):
		return indexed(r.readParquet)
	case len(head) == headLength && bytes.HasSuffix(head, []byte(tarMagic)):
		return r.readTar
	case opens("\xfd7zXZ", "BZh", "7z\xbc\xaf", "Rar!\x1a"):
		return func(io.Reader, *io.SectionReader) error { return errOtherPacking }
	}
	return nil
}

// indexed gives a format that needs random access the file itself or, failing that, a copy in memory.
func indexed(read func(*io.SectionReader) error) func(io.Reader, *io.SectionReader) error {
	return func(content io.Reader, whole *io.SectionReader) error {
		if whole != nil {
			return read(whole)
		}
		held, err := io.ReadAll(io.LimitReader(content, maxHeld+1))
		switch {
		case err != nil:
			return unreadable(err)
		case len(held) > maxHeld:
			return errNotHeld
		}
		return read(io.NewSectionReader(bytes.NewReader(held), 0, int64(len(held))))
	}
}

func (r *Reader) readZip(whole *io.SectionReader) error {
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // No name is ever used as a path.
		return unreadable(err)
	}
	r.meter.limited = true
	var declared uint64
	for _, entry := range archive.File {
		declared += min(entry.UncompressedSize64, 1<<40)
		if entry.Name == "[Content_Types].xml" {
			return errWorkbook
		}
	}
	if !r.meter.allows(declared) {
		return errBomb
	}
	for _, entry := range archive.File {
		const encrypted = 1
		if !entry.Mode().IsRegular() || isHidden(entry.Name) {
			continue
		}
		if entry.Flags&encrypted != 0 {
			return errLocked
		}
		content, err := entry.Open()
		if err != nil {
			r.complain(entryName(entry.Name), unreadable(err))
			continue
		}
		err = r.readEntry(entry.Name, r.meter.unpacking(content))
		_ = content.Close() // It was only read.
		if err != nil || r.meter.exceeded() {
			return err
		}
	}
	return nil
}

func (r *Reader) readTar(content io.Reader, _ *io.SectionReader) error {
	r.meter.limited = true
	var offset int64
	archive := tar.NewReader(metered{content, &r.meter, &offset})
	for {
		const endMark = 1024
		last := offset
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && offset-last < endMark: // The library takes a cut between entries for the end.
			return errCutShort
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, content) // The compression's checksum is beyond the archive's end.
			return unreadable(err)
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return unreadable(err)
		case !entry.FileInfo().Mode().IsRegular() || isHidden(entry.Name):
			continue
		case !r.meter.allows(uint64(entry.Size)) && isSparse(entry): //nolint:gosec // The library refuses a negative size.
			return errBomb
		}
		if err := r.readEntry(entry.Name, archive); err != nil || r.meter.exceeded() {
			return err
		}
	}
}

// isSparse reports whether an entry's holes take no room in the archive, so that no meter sees them.
func isSparse(entry *tar.Header) bool {
	return entry.Typeflag == tar.TypeGNUSparse || entry.PAXRecords["GNU.sparse.major"] != "" || entry.PAXRecords["GNU.sparse.map"] != ""
}

func (r *Reader) readEntry(name string, content io.Reader) error {
	if r.depth == maxArchives {
		return errOverarchived
	}
	outer := r.name
	r.name, r.depth = outer+": "+entryName(name), r.depth+1
	r.readFile(content, nil)
	r.name, r.depth = outer, r.depth-1
	return nil
}

func entryName(name string) string { return text.Clip(text.Line(name), 300) }

// isHidden knows what a folder's listing leaves out, and what macOS adds to an archive.
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "__MACOSX" || strings.HasPrefix(part, ".") && part != "." && part != ".."
	})
}

func (r *Reader) readParquet(whole *io.SectionReader) error {
	if r.Parquet == nil {
		return errNoParquet
	}
	n := 0
	for json, err := range r.Parquet(whole) {
		if n++; err != nil {
			return err
		}
		if len(json) > maxRecord {
			err = errTooLarge
		} else {
			err = r.takeRow(rowOf(json), setting{Envelope: r.Envelope, inTable: true})
		}
		if err != nil {
			r.complain(fmt.Sprint("row ", n), err)
		}
	}
	return nil
}
