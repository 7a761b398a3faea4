package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strconv"

	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/report"
	"offtrail/internal/report/audit"
)

// The formats of report that account for a period.
const (
	auditPage report.Format = "audit"
	auditCSV  report.Format = "audit-csv"
)

// auditFlags are report's.
type auditFlags struct {
	*filters
	format report.Format
	out    string
	gate   bool
}

func (a *app) audit(ctx context.Context, eng *engine.Engine, f auditFlags) error {
	if !f.only("since", "until", "account", "region", "cluster") {
		return errors.New("an audit is of every change in a period and a place, so it takes only --since, --until, --account, --region and --cluster")
	}
	q, err := f.query(ctx, eng)
	if err != nil {
		return err
	}
	now := a.now()
	if !q.Since.Before(now) {
		return errors.New("--since is yet to come; a time without a zone is UTC")
	}
	r := audit.New(q, now)
	r.Scope = cmp.Or(f.words("account", "region", "cluster"), "every account in the ledger")
	if err := r.Assess(ctx, eng); err != nil {
		return err
	}
	err = a.writeOut(f.out, func(w io.Writer) error {
		if f.format == auditCSV {
			return population(ctx, eng, r, w)
		}
		if err := population(ctx, eng, r, io.Discard); err != nil {
			return err
		}
		if err := r.Complete(ctx, eng); err != nil {
			return err
		}
		return r.WriteHTML(w)
	})
	if err != nil {
		return err
	}
	unaccounted := r.Counts[audit.Unaccounted]
	if r.Total > 0 {
		a.warn("Audited %s: %s.%s", text.Count(r.Total, "change"), r.Finding(), text.When(f.out != "" && f.out != "-", " Wrote "+f.out+"."))
	}
	if gaps := len(r.Blind.Spots); gaps > 0 {
		a.warn("Changes may have gone unseen in %s, which the page lists.", text.Count(gaps, "known gap"))
	}
	return a.tell(r.Evidence, answer{none: text.When(r.Total == 0, "No changes match."), gates: f.gate, found: unaccounted > 0})
}

// population writes every change of an audit as CSV, and adds each to the report.
func population(ctx context.Context, eng *engine.Engine, r *audit.Report, w io.Writer) error {
	digest := sha256.New()
	list := table.List[change.Change]{Columns: append(slices.Clip(changeList.CSV),
		changeColumn{Name: "class", Value: func(c change.Change) string { return string(audit.AccountOf(&c).Class) }},
		changeColumn{Name: "answered_by", Value: func(c change.Change) string { return audit.AccountOf(&c).Who }},
		changeColumn{Name: "why", Value: func(c change.Change) string { return audit.AccountOf(&c).Why }},
		changeColumn{Name: "ticket", Value: func(c change.Change) string { return audit.AccountOf(&c).Ticket }},
		changeColumn{Name: "self_reviewed", Value: func(c change.Change) string { return strconv.FormatBool(audit.AccountOf(&c).Self) }},
		changeColumn{Name: "granted_by", Value: func(c change.Change) string { return audit.AccountOf(&c).GrantedBy }},
	)}
	_, err := list.Print(table.Terminal{Writer: io.MultiWriter(w, digest)}, table.CSV, func(yield func(change.Change, error) bool) {
		for c, err := range eng.Find(ctx, r.Query) {
			if err == nil {
				r.Add(c)
			}
			if !yield(c, err) {
				return
			}
		}
	})
	r.PopulationSHA256 = hex.EncodeToString(digest.Sum(nil))
	return err
}
