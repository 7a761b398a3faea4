package source

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/record"
	"offtrail/internal/record/columns"
)

var errQuoted = errors.New("a record among a program's own messages was refused, since it may be a caller's words; " +
	"export CloudTrail's log group or the kube-apiserver-audit streams alone, or remove the other text")

// speaker is who wrote a part of a log, as far as the log shows. A program's messages quote its callers,
// line breaks and all, so whatever follows one can be forged, the next line's time included.
type speaker int

const (
	// recorder writes only records.
	recorder speaker = iota
	// controlPlane is a cluster's components together. They write text and audit events, and never CloudTrail's records.
	controlPlane
	// program writes no records.
	program
)

func (s speaker) writes(format record.Format) bool {
	return s == recorder || s == controlPlane && (format == record.Audit || format == record.CutAudit)
}

const levels = `TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL`

var (
	// componentStream matches the name of a stream in a cluster's log group, other than the audit log's.
	componentStream = regexp.MustCompile(`^(kube-apiserver|authenticator|kube-controller-manager|cloud-controller-manager|kube-scheduler)-[0-9a-f]+$`)
	// componentText matches how a message in one of those streams starts.
	componentText = regexp.MustCompile(`^([IWEF]\d{4} |time="|Trace\[)`)
	level         = regexp.MustCompile(`\b(` + levels + `)\b|\blevel=`)
	// timed matches a line that starts with a time, or with an address as a web server's does.
	timed = regexp.MustCompile(`^\[?(\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d |[IWEF]\d{4} )?\d\d:\d\d:\d\d|^[\d.]{7,15} \S+ \S+ \[`)
)

// isProgramsLine tells the first line of a program's log from a title, a header, a row, or the end of a record that was cut.
func isProgramsLine(line []byte) bool {
	words, _, hasObject := strings.Cut(string(line[:min(len(line), 1<<10)]), "{")
	return !strings.Contains(words, `":`) && (level.MatchString(words) || !hasObject && timed.MatchString(words))
}

// isProgramsEntry reports whether an object is a line of a program's structured log: it has a level, and words for a message.
func isProgramsEntry(members columns.Row) bool {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(members, func(c columns.Cell) bool { return slices.Contains(keys, columns.Key(c.Name)) })
	}
	// A SIEM makes up such fields for a line that it keeps whole.
	if !has("level", "levelname", "loglevel", "severity") || has("raw", "eventoriginal") {
		return false
	}
	return slices.ContainsFunc(members, func(c columns.Cell) bool {
		if key := columns.Key(c.Name); key != "msg" && key != "message" || !c.Value.IsText() || c.IsBlank() {
			return false
		}
		return !startsJSON([]byte(c.Value.String())) && !encoded.MatchString(c.Value.String())
	})
}
