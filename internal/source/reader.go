// Package source finds records in logs as people have them, by content rather
// than by name. Damage costs only the record that it is in.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"offtrail/internal/record"
)

// No problem quotes the input, which may hold a secret.
var (
	errNotJSON  = errors.New("this is not valid JSON; mend it or fetch the log again")
	errCutShort = errors.New("this is cut short; fetch the log again")
	errTooLarge = fmt.Errorf("a record over %d MiB was refused; AWS writes none so large, so check how the log was exported", maxRecord>>20)
	errTooDeep  = fmt.Errorf("a record nested deeper than %d was refused; AWS writes none so deep, so check how the log was exported", maxDepth)
	errVerbless = errors.New("this audit event has no verb, so there is no telling what it did; export events as the cluster wrote them")
	errNoForm   = errors.New("this is not valid JSON, nor a table or a log's lines; " + WhatToExport)
	errNameless = errors.New("this record has no eventSource or no eventName, so there is no telling what it did; select both, or export whole records")
)

// errLedgerExport keeps a log from planting a decision.
var errLedgerExport = errors.New("this is an export of a ledger, not a log; read it with 'offtrail import'")

// Reader reads logs one after another, reusing its buffers.
type Reader struct {
	Filter record.Filter
	// Record is given each record that passes the filter.
	Record func(record.Raw)
	// Presence, if set, is told of the day and place of every record, even one that the filter rejects: once each in a log.
	Presence func(record.Presence)
	// Problem is given each thing that could not be read. It names the log and the place.
	Problem func(error)
	// Envelope stands for what neither a record nor its wrappers say.
	Envelope record.Envelope
	// Parquet yields the rows of such a file as JSON. Without it, one is refused.
	Parquet func(*io.SectionReader) iter.Seq2[[]byte, error]
	// Text, if set, is given each unpacked file in place of its being read as a log.
	Text func(io.Reader) error

	name       string
	tally      Tally
	buf        []byte
	wanted     map[string]bool
	attendance attendance
	meter      meter
	decoders   [maxArchives + 1]decoder
	// depth is how many archives are around the current file.
	depth int
	// allowance is how many more bytes the current outermost wrapper may unpack to.
	allowance int64
	// found counts all the records that the reader has ever found.
	found int
	// lastID is that of the latest record, as JSON.
	lastID []byte
	// header names the cells of the current file's bare rows, and seen the members of its latest lookalike.
	header []string
	seen   string
}

// Read reads one log to its end. name stands for it in problems.
func (r *Reader) Read(name string, log io.Reader) Tally {
	r.name, r.tally, r.meter = name, Tally{}, meter{}
	r.attendance.reset()
	r.readFile(r.meter.reading(log), log)
	return r.tally
}

// readFile reads a log, or a file in an archive. origin is what the content comes from, if that may be a file on disk.
func (r *Reader) readFile(log, origin io.Reader) {
	content, head, layers, err := r.decoders[r.depth].open(log, &r.meter)
	if err != nil {
		r.complain("line 1", err)
		return
	}
	before := r.tally
	r.header = nil
	if read := r.container(head); read == nil && r.Text != nil {
		r.complainOfFile(r.Text(asUTF8(content, head)))
	} else if read == nil {
		r.readText(asUTF8(content, head))
	} else {
		var whole *io.SectionReader
		if layers == 0 {
			whole = onDisk(origin)
		}
		if whole != nil {
			r.meter.packed = whole.Size()
		}
		r.complainOfFile(read(content, whole))
	}
	if r.tally.Records == before.Records && r.tally.Problems == before.Problems && r.tally.Lookalikes > before.Lookalikes {
		r.complainOfFile(fmt.Errorf("this looks like a log, but its rows (with %s) are neither records nor hold any; %s", r.seen, WhatToExport))
	}
}

// WhatToExport is the remedy for a log without records.
const WhatToExport = "export CloudTrail or EKS audit records whole: SELECT * in Athena or Lake, " +
	"@message and @log in Logs Insights, _raw in Splunk, event.original in Elastic"

func (r *Reader) readText(plain io.Reader) {
	if r.buf == nil {
		r.buf = make([]byte, 0, 256<<10)
	}
	s := stream{window: window{r: plain, buf: r.buf[:0]}, to: r, complain: r.complain, outer: setting{Envelope: r.Envelope}}
	s.more()
	head := s.rest()
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	var layout *table
	if !startsJSON(head) {
		layout = tableIn(head)
	}
	switch {
	case bytes.HasPrefix(head, []byte(`{"offtrail_export":`)):
		r.complainOfLine(1, errLedgerExport)
	case startsJSON(head):
		s.run()
	case isProgramsLine(first) && !opensExport(first):
		r.readExport(&s.window, program)
	case layout != nil && !isProgramsLine(first):
		r.readTable(&s.window, layout)
	case slices.ContainsFunc(firstLines(head), opensExport):
		r.readExport(&s.window, recorder)
	case string(head) == exportProbe:
		r.tally.Controls++
	case otherColumns(head) != "":
		r.complainOfFile(fmt.Errorf("this is a table (with %s) whose columns are neither a record's nor hold one; %s", otherColumns(head), WhatToExport))
	default:
		s.complain = func(place string, problem error) {
			if errors.Is(problem, errNotJSON) && s.objects == 0 {
				problem = errNoForm
			}
			r.complain(place, problem)
		}
		s.run() // It names the damage, and finds any records beyond it.
	}
	r.buf = s.buf
	if s.err != nil {
		r.complain(s.place(0), unreadable(s.err))
	}
}

// firstLines returns the lines among which a log shows its form. A title may come first.
func firstLines(head []byte) (lines [][]byte) {
	const enough = 10
	w := window{buf: head}
	for n, line := range w.lines {
		if n > enough {
			break
		}
		lines = append(lines, line)
	}
	return lines
}

func (r *Reader) complain(place string, problem error) {
	r.tally.Problems++
	r.Problem(fmt.Errorf("%s: %s: %w", r.name, place, problem))
}

func (r *Reader) complainOfLine(n int, problem error) { r.complain(fmt.Sprint("line ", n), problem) }

func (r *Reader) complainOfFile(problem error) {
	if problem != nil {
		r.tally.Problems++
		r.Problem(fmt.Errorf("%s: %w", r.name, problem))
	}
}

func unreadable(err error) error {
	if err == nil || errors.Is(err, errBomb) {
		return err
	}
	return fmt.Errorf("cannot read on from here (%w); fetch the log again", err)
}
