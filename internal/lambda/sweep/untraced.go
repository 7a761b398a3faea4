package sweep

import (
	"context"
	"fmt"
	"slices"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
)

// untracedAfter is how long an STS record is given to arrive.
const untracedAfter = 15 * time.Minute

// ReportUntraced lists the sessions that act as a pipeline with assumed_by, and still have no trace.
func (s *Sweep) ReportUntraced(ctx context.Context) error {
	return s.Engine.Reporter().Every(ctx, "untraced", 5*time.Minute, func(last time.Time) ([]outbox.Notice, error) {
		until := s.Engine.Now().Add(-untracedAfter)
		q := ledger.Query{Since: last.Add(-untracedAfter), Until: until, Origins: []change.Origin{change.Pipeline}}
		if earliest := until.Add(-24 * time.Hour); q.Since.Before(earliest) {
			q.Since = earliest
		}
		n := outbox.Notice{
			Kind: "untraced-session", Severity: change.Medium, Title: "No record shows who assumed these pipelines' roles",
			Command: []string{"changes", "--origin", "pipeline", "--since", q.Since.UTC().Format(time.RFC3339)},
		}
		var seen []*change.Change
		for c, err := range s.Engine.Store.Find(ctx, q) {
			if err != nil {
				return nil, err
			}
			if c.IsVerified() || !wantsTrace(s.Engine.Config, c.Pipeline) || slices.ContainsFunc(seen, c.SameSession) {
				continue
			}
			seen = append(seen, &c)
			n.Add(fmt.Sprintf("pipeline %s, as %s, in change %s", c.Pipeline, c.Session.Name, c.ID), c.Account, c.Cluster)
		}
		if len(n.Lines) == 0 {
			return nil, nil
		}
		return []outbox.Notice{n}, nil
	})
}

// wantsTrace reports whether a pipeline's sessions could be verified.
func wantsTrace(cfg *config.Config, pipeline string) bool {
	return slices.ContainsFunc(cfg.Pipelines, func(p config.Principal) bool { return p.Name == pipeline && len(p.AssumedBy) > 0 })
}
