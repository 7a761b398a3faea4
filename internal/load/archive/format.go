// Package archive moves a ledger's evidence and config out and in, as JSON Lines.
// docs/export.md describes the format.
package archive

import (
	"encoding/json"

	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/event"
	"offtrail/internal/engine/heartbeat"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/settings"
	"offtrail/internal/ledger"
	"offtrail/internal/rules/origin"
)

// format is the version of what is written, which goes with the ledger's. A later one is refused. Format 2 wrote 1 here.
const format = ledger.Format

// kind says what a line holds.
type kind string

const (
	header   kind = "header"
	term     kind = "config"
	covered  kind = "coverage"
	gap      kind = "heartbeat_gap"
	unended  kind = "unended_load"
	traced   kind = "trace"
	decision kind = "decision"
	record   kind = "record"
	content  kind = "content"
	page     kind = "page"
	scan     kind = "scan"
	end      kind = "end"
	// These stand for a trace whose record an earlier format did not keep.
	session   kind = "session"
	operation kind = "stack_operation"
)

// line is one of an export. Its first key is what ingest refuses it by.
type line struct {
	Kind   kind `json:"offtrail_export"`
	Format int  `json:"format,omitempty"`
	// Config is YAML. It is nil if the ledger does not remember one.
	Config *string `json:"config,omitempty"`
	// KeptCoverage says that the ledger had it all on record, so that none need be worked out.
	KeptCoverage bool `json:"kept_coverage,omitempty"`

	Term     *settings.Term `json:"term,omitempty"`
	Coverage *coverage.Year `json:"coverage,omitempty"`
	Gap      *heartbeat.Gap `json:"gap,omitempty"`
	Load     *coverage.Load `json:"load,omitempty"`

	Session   *origin.Grant   `json:"session,omitempty"`
	Operation *origin.StackOp `json:"stack_operation,omitempty"`
	Evidence  *evidence       `json:"evidence,omitempty"`

	// A scan names its pages, and a page its contents, by the ids of earlier lines.
	ID      string          `json:"id,omitempty"`
	Content json.RawMessage `json:"content,omitempty"`
	Page    scans.Page      `json:"page,omitzero"`
	Scan    *scans.Scan     `json:"scan,omitempty"`

	// Count and SHA256 are of all the lines before the last.
	Count  int    `json:"count,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
}

// evidence is a record, with any verdicts on it that no longer stand.
type evidence struct {
	event.Stored
	Earlier []ledger.Revised `json:"earlier_verdicts,omitempty"`
}

func lineOf(entry *ledger.Entry) line {
	l := line{Kind: record, Evidence: &evidence{event.StoredIn(entry).Redacted(), entry.Context.Earlier}}
	if entry.Change.Action.IsDecision() {
		l.Kind = decision
	}
	return l
}

// Summary is what an export holds.
type Summary struct {
	Records, Decisions, Sessions, Operations, Listings int
	// Config is the ledger's, as YAML, or nil.
	Config       *string
	SHA256       string
	keptCoverage bool
}

func (s *Summary) count(l line) {
	switch l.Kind {
	case header:
		s.Config, s.keptCoverage = l.Config, l.KeptCoverage
	case traced:
		if l.Evidence.Action.Service == "sts" {
			s.Sessions++
		} else {
			s.Operations++
		}
	case session:
		s.Sessions++
	case operation:
		s.Operations++
	case decision:
		s.Decisions++
	case record:
		s.Records++
	case scan:
		s.Listings++
	case end:
		s.SHA256 = l.SHA256
	}
}
