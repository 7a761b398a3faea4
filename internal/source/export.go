package source

import (
	"bytes"
	"errors"
	"regexp"
)

// exportProbe is the file with which CloudWatch Logs tests the bucket of an export.
const exportProbe = "Permission Check Successful"

// stamp matches what comes before a message in a CloudWatch Logs export: its
// time. In the output of `aws logs tail`, the stream's name follows.
var stamp = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.:+Z-]*[ \t]+(?:([\w./#-]+) )?`)

// maxStamp allows for the longest name of a stream.
const maxStamp = 600

// cutStamp returns a line's message, and the name of its stream if it gives one.
func cutStamp(line []byte) (message, stream []byte, stamped bool) {
	found := stamp.FindSubmatch(line[:min(len(line), maxStamp)])
	if found == nil {
		return line, nil, false
	}
	message, stream = line[len(found[0]):], found[1]
	if isWord := !bytes.ContainsAny(stream, "-_/") && (!startsJSON(message) || level.Match(stream)); isWord && stream != nil {
		return line[len(found[0])-len(stream)-1:], nil, true
	}
	return message, stream, true
}

func opensExport(line []byte) bool {
	_, _, stamped := cutStamp(bytes.TrimSpace(line))
	return stamped
}

// export reads a message from each line.
type export struct {
	*Reader
	// speaker is known from the first message of plain text.
	speaker speaker
	// inRecords says that the latest message was of records, so that a line which continues it may have more.
	inRecords bool
}

func (r *Reader) readExport(w *window, by speaker) {
	e := export{Reader: r, speaker: by}
	for n, line := range w.lines {
		if line == nil {
			r.complainOfLine(n, errTooLarge)
		} else if err := e.takeLine(line); err != nil {
			r.complainOfLine(n, err)
		}
	}
}

func (e *export) takeLine(line []byte) error {
	message, stream, stamped := cutStamp(bytes.TrimSpace(line))
	if len(message) == 0 && !stamped {
		return nil
	}
	if e.speaker != recorder && (line[0] == ' ' || line[0] == '\t') { // Components indent what they quote.
		stamped = false
	}
	in := setting{Envelope: e.Envelope, speaker: e.speaker}
	if componentStream.Match(stream) || !stamped && !e.inRecords {
		in.speaker = program
	}
	before := e.tally
	err := e.readPayload(message, in)
	if !stamped {
		return err
	}
	e.inRecords = e.tally.Records > before.Records
	if isText := e.tally.Texts > before.Texts || errors.Is(err, errBehindText); isText && !e.inRecords && e.speaker == recorder {
		e.speaker = speakerOf(message, stream)
	}
	return err
}

// speakerOf says who wrote a message of plain text.
func speakerOf(message, stream []byte) speaker {
	if componentStream.Match(stream) || componentText.Match(message) {
		return controlPlane
	}
	return program
}
