package source

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"

	"offtrail/internal/record"
)

const (
	// maxWrappers is how many times a record may have been made into text or encoded.
	maxWrappers = 8
	// maxUnpacked is how much all the gzip within one wrapper may unpack to.
	maxUnpacked = 64 << 20
)

var (
	errOverwrapped = fmt.Errorf("a payload inside more than %d wrappers was refused; check how the log was exported", maxWrappers)
	errOverpacked  = fmt.Errorf("a payload that unpacks to over %d MiB was refused from there on; decode it to a file and ingest that", maxUnpacked>>20)
	errBehindText  = errors.New("a record that follows other text was refused, since it may be a caller's words; export each record alone on its line, or in a field of its own")
	errBadPayload  = errors.New("its compressed payload is damaged; fetch the log again")
)

// readPayload reads the text that a wrapper carries: JSON, base64 of JSON or of gzip, or mere text.
func (r *Reader) readPayload(content []byte, in setting) error {
	in.wrappers++
	in.texts, in.name = undecided, ""
	if in.wrappers == 1 {
		r.allowance = maxUnpacked
	}
	if isCutAudit(content) {
		if !in.speaker.writes(record.CutAudit) {
			return errQuoted
		}
		r.count(nil)
		r.noteAudit(content, nil, &in.Envelope)
		r.emit(record.CutAudit, string(content), in.Envelope)
		return nil
	}
	if encoded.Match(content) {
		decoded, err := base64.StdEncoding.AppendDecode(nil, content)
		if bytes.HasPrefix(decoded, []byte(gzipMagic)) {
			return r.readZipped(decoded, in)
		} else if err == nil {
			content = decoded
		}
	}
	switch {
	case startsJSON(content) && (recordMark.Match(content) || json.Valid(content)):
		return r.readNested(window{buf: content}, in)
	case isBehindText(content) && strayStart.Match(content):
		return r.readNested(window{buf: content}, in) // It names the damage, and reads past it.
	case isBehindText(content) && in.original == "":
		return errBehindText
	}
	r.tally.Texts++
	return nil
}

// isBehindText reports whether a message that is not JSON has a record in it. A server's
// line that quotes a caller looks the same as a record after a prefix, so neither is read.
func isBehindText(message []byte) bool {
	return bytes.Contains(message, recordStart) || bytes.Contains(message, []byte(`"auditID"`))
}

var (
	// encoded matches the base64 of gzip, or of an object or array.
	encoded = regexp.MustCompile(`^(H4sI|e[wy]|W[3wy])[A-Za-z0-9+/]{8}`)
	// strayStart matches a few stray bytes before an object, such as a terminal's escape.
	strayStart = regexp.MustCompile(`^[^ -~][^ {]{0,15}\{`)
	// recordMark tells a record that is damaged from other JSON that is.
	recordMark = regexp.MustCompile(`"(eventVersion|eventName|eventID|userIdentity|awsRegion|auditID|objectRef)\\*"`)
)

// isCutAudit reports whether a message is an audit event that a size limit has cut short.
func isCutAudit(message []byte) bool {
	head := message[:min(len(message), 200)]
	if !bytes.HasPrefix(head, []byte(`{"`)) || !bytes.Contains(head, []byte(`"audit.k8s.io/`)) && !bytes.Contains(head, []byte(`"auditID":`)) {
		return false
	}
	_, f := skipValue(message, 0, 0)
	return f == short || f == invalid
}

func (r *Reader) readZipped(zipped []byte, in setting) error {
	plain, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return errBadPayload
	}
	return r.readNested(window{r: rationed{plain, &r.allowance}}, in)
}

// readNested reads all that it can of a payload, and returns its first problem.
func (r *Reader) readNested(w window, in setting) (first error) {
	if in.wrappers > maxWrappers {
		return errOverwrapped
	}
	s := stream{window: w, to: r, outer: in}
	s.complain = func(_ string, problem error) { first = cmp.Or(first, problem) }
	s.run()
	switch {
	case s.err != nil && r.allowance <= 0:
		return errOverpacked
	case s.err != nil:
		return errBadPayload
	}
	return first
}

// rationed reads from an allowance that payloads share, so that nesting cannot multiply it.
type rationed struct {
	io.Reader
	left *int64
}

func (r rationed) Read(p []byte) (int, error) {
	if *r.left <= 0 {
		return 0, errOverpacked
	}
	n, err := r.Reader.Read(p)
	*r.left -= int64(n)
	return n, err
}

// startsJSON reports whether b opens like an object or an array of them, which
// text such as "[INFO] ready" or "{pod default}" does not.
func startsJSON(b []byte) bool {
	b, ok := bytes.CutPrefix(bytes.TrimLeft(b, "[ \t\r\n"), []byte("{"))
	i := skipSpace(b, 0)
	return ok && i < len(b) && (b[i] == '"' || b[i] == '}')
}
