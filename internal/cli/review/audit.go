package review

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/report"
	"offtrail/internal/report/audit"
)

// The formats of report that are not of changes alone.
const (
	auditPage  report.Format = "audit"
	auditCSV   report.Format = "audit-csv"
	accessPage report.Format = "access"
)

func (o *reportOptions) audit(ctx context.Context, eng *engine.Engine) error {
	if !o.Only("since", "until", "account", "region", "cluster") {
		return errors.New("an audit is of every change in a period and a place, so it takes only --since, --until, --account, --region and --cluster")
	}
	q, err := o.Query(ctx, eng)
	if err != nil {
		return err
	}
	now := time.Now()
	if !q.Since.Before(now) {
		return errors.New("--since is yet to come; a time without a zone is UTC")
	}
	r := audit.New(q, now)
	r.Scope = cmp.Or(o.Words("account", "region", "cluster"), "every account in the ledger")
	if err := r.Assess(ctx, eng); err != nil {
		return err
	}
	err = o.io.WriteOut(o.out, func(w io.Writer) error {
		if o.format == auditCSV {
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
		o.io.Warn("Audited %s: %s.%s", text.Count(r.Total, "change"), r.Finding(), text.When(o.out != "" && o.out != "-", " Wrote "+o.out+"."))
	}
	if gaps := len(r.Blind.Spots); gaps > 0 {
		o.io.Warn("Changes may have gone unseen in %s, which the page lists.", text.Count(gaps, "known gap"))
	}
	return o.io.Tell(r.Evidence, env.Answer{None: text.When(r.Total == 0, "No changes match."), Gates: o.gate, Found: unaccounted > 0})
}

// population writes every change of an audit as CSV, and adds each to the report.
func population(ctx context.Context, eng *engine.Engine, r *audit.Report, w io.Writer) error {
	digest := sha256.New()
	list := table.List[change.Change]{Columns: append(slices.Clone(display.Changes.CSV[:len(display.Changes.CSV)-1]), // A team follows today's tags, which would alter the digest.
		display.ChangeColumn{Name: "class", Value: func(c change.Change) string { return string(audit.AccountOf(&c).Class) }},
		display.ChangeColumn{Name: "answered_by", Value: func(c change.Change) string { return audit.AccountOf(&c).Who }},
		display.ChangeColumn{Name: "why", Value: func(c change.Change) string { return audit.AccountOf(&c).Why }},
		display.ChangeColumn{Name: "ticket", Value: func(c change.Change) string { return audit.AccountOf(&c).Ticket }},
		display.ChangeColumn{Name: "self_reviewed", Value: func(c change.Change) string { return strconv.FormatBool(audit.AccountOf(&c).Self) }},
		display.ChangeColumn{Name: "granted_by", Value: func(c change.Change) string { return audit.AccountOf(&c).GrantedBy }},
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
