// Package report writes changes up for a post-mortem or a ticket.
//
// [Input] is worked out once into an overview, which every format for people
// renders. A new section of rows is one more entry in the overview's Tables; a
// new format is one more entry in formats.
package report

import (
	"fmt"
	"io"
	"time"

	"offtrail/internal/iac/inventory"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
)

// Input is what a report is about.
type Input struct {
	// Changes may be in any order.
	Changes []change.Change
	// Drift is what is not closed at the time of writing, and Exceptions may include those that have lapsed.
	Drift      []drift.Row
	Exceptions drift.Exceptions
	// Inventory is what exists at the time of writing, if that is known.
	Inventory []inventory.Row
	Trend     Trend
	// Incident is set for the report of one. It takes the place of Drift, Exceptions and Inventory.
	Incident *Incident
	// Filters says in words how the changes were selected. It is empty if they are all that the ledger holds.
	Filters string
	// Generated is the time of writing.
	Generated time.Time
}

// Format is a kind of report.
type Format string

// The formats.
const (
	// HTML is one page that loads nothing from outside.
	HTML Format = "html"
	// Markdown fits in a ticket.
	Markdown Format = "markdown"
	// PolicyReport is wgpolicyk8s.io/v1alpha2 objects for one cluster.
	PolicyReport Format = "policyreport"
)

// Formats lists every format, the default first.
var Formats = []Format{HTML, Markdown, PolicyReport}

var formats = map[Format]func(io.Writer, Input) error{HTML: writeHTML, Markdown: writeMarkdown, PolicyReport: writePolicyReports}

// Write writes the report. The same input gives the same bytes.
func Write(w io.Writer, format Format, in Input) error {
	write, ok := formats[format]
	if !ok {
		return fmt.Errorf("%q is not a report format", format)
	}
	return write(w, in)
}
