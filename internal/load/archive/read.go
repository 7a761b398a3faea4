package archive

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
)

// Verified is a private copy of an export that has proved whole, so that what is imported is what was checked.
type Verified struct {
	Summary
	file *os.File
}

// maxLine is many times the largest record.
const maxLine = 8 << 20

const remedy = "copy it again, or make another with 'offtrail export'"

// Verify reads an export to its end. The caller closes what it returns.
func Verify(in io.Reader) (*Verified, error) {
	plain, err := decode(in)
	if err != nil {
		return nil, fmt.Errorf("line 1: %w; %s", err, remedy)
	}
	file, err := os.CreateTemp("", "offtrail-import-")
	if err != nil {
		return nil, fmt.Errorf("making a working copy: %w; set TMPDIR to a folder with room for it", err)
	}
	v := &Verified{file: file}
	if err := v.check(io.TeeReader(plain, file)); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

// Close removes the copy.
func (v *Verified) Close() error { return errors.Join(v.file.Close(), os.Remove(v.file.Name())) }

// decode undoes gzip, and the encoding that a byte order mark names.
func decode(in io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(in)
	in = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		in = unzipped
	}
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop)), nil
}

// eachLine passes each line that is not blank to visit, without its ending.
func eachLine(in io.Reader, visit func(number int, text []byte) error) (lines int, err error) {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, maxLine)
	for scanner.Scan() {
		lines++
		if text := bytes.TrimSpace(scanner.Bytes()); len(text) > 0 {
			if err := visit(lines, text); err != nil {
				return lines, err
			}
		}
	}
	if err := scanner.Err(); err != nil {
		return lines, fmt.Errorf("line %d: cannot read on from here (%w); %s", lines+1, err, remedy)
	}
	return lines, nil
}

func (v *Verified) check(in io.Reader) error {
	digest, count := sha256.New(), 0
	lines, err := eachLine(in, func(number int, text []byte) error {
		var l line
		readable := json.Unmarshal(text, &l) == nil && l.isWhole()
		switch {
		case count == 0 && (!readable || l.Kind != header):
			return fmt.Errorf("line %d: this is not the start of an export; 'offtrail export' makes one, and 'offtrail ingest' reads logs", number)
		case l.Format > format:
			return fmt.Errorf("line %d: a newer offtrail wrote this export; upgrade to read it", number)
		case v.SHA256 != "":
			return fmt.Errorf("line %d: there is more after the export's end; import each export by itself", number)
		case !readable:
			return fmt.Errorf("line %d: the export is cut or altered here; %s", number, remedy)
		case l.Kind == end && l.Count != count:
			return fmt.Errorf("line %d: the export had %d lines before its last, and now has %d; %s", number, l.Count, count, remedy)
		case l.Kind == end && l.SHA256 != hex.EncodeToString(digest.Sum(nil)):
			return fmt.Errorf("line %d: the digest is not that of the lines before it, so the export was altered; %s", number, remedy)
		}
		digest.Write(text)
		digest.Write([]byte("\n"))
		count++
		v.count(l)
		return nil
	})
	if err == nil && v.SHA256 == "" {
		return fmt.Errorf("line %d: the export is cut short, before its count and digest; %s", lines+1, remedy)
	}
	return err
}

// isWhole reports whether a line has what its kind needs.
func (l line) isWhole() bool {
	switch l.Kind {
	case header:
		return l.Format > 0
	case term:
		return l.Term != nil
	case covered:
		return l.Coverage != nil
	case gap:
		return l.Gap != nil
	case unended:
		return l.Load != nil
	case traced:
		return l.Evidence != nil && (l.Evidence.Action.Service == "sts" || l.Evidence.Action.Service == "cloudformation")
	case session:
		return l.Session != nil
	case operation:
		return l.Operation != nil
	case decision, record:
		return l.Evidence != nil && l.Evidence.Action.IsDecision() == (l.Kind == decision) && l.Evidence.Action != change.Observed
	case content:
		return l.ID != "" && laxjson.Parse(string(l.Content)).IsObject()
	case page:
		return l.ID != "" && l.Page != nil
	case scan:
		return l.Scan != nil
	case end:
		return l.SHA256 != ""
	}
	return false
}

// each passes the lines of some kinds to visit.
func (v *Verified) each(kinds []kind, visit func(line) error) error {
	if _, err := v.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err := eachLine(v.file, func(_ int, text []byte) error {
		if !slices.Contains(kinds, kind(gjson.GetBytes(text, "offtrail_export").Str)) {
			return nil
		}
		var l line
		if err := json.Unmarshal(text, &l); err != nil || !slices.Contains(kinds, l.Kind) {
			return err
		}
		return visit(l)
	})
	return err
}
