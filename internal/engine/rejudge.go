package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/trace"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// RejudgeOptions says what [Engine.Rejudge] is to do.
type RejudgeOptions struct {
	// Since, if set, leaves earlier changes as they are.
	Since time.Time
	// DryRun stores nothing. It is observed in the same way.
	DryRun   bool
	Progress Progress
}

// Progress is told how many changes have been judged, and the time up to which all have. It may be nil.
type Progress func(judged int, upTo time.Time)

func (p Progress) tell(judged int, upTo time.Time) {
	if p != nil {
		p(judged, upTo)
	}
}

// Rejudged is what [Engine.Rejudge] did.
type Rejudged struct {
	Changes int
	// ResumedAt is the time up to which an interrupted run had already got, if one had.
	ResumedAt time.Time
}

// bookmark is how far a whole rejudge has got.
type bookmark struct {
	Basis ledger.Basis `json:"basis"`
	// Shard and Trace say which record of a session or a stack operation is next, and Next which change.
	Shard int       `json:"shard,omitempty"`
	Trace string    `json:"trace,omitempty"`
	Next  time.Time `json:"next,omitzero"`
}

// ErrConfigUnknown means that a ledger of format 1 cannot be judged again until its config is given.
var ErrConfigUnknown = errors.New("this ledger does not say which config judged it, and without one its pipelines' changes would turn manual; name it with --config")

// Refresh does all that the ledger is owed: an upgrade, a rejudge if the rules or the config have changed, and unfinished revisions.
// If it is interrupted, it goes on from where it was. Without the config that a rejudge needs, it does the rest.
func (e *Engine) Refresh(ctx context.Context, progress Progress) error {
	if err := e.Upgrade(ctx, progress); err != nil {
		return err
	}
	stale, err := e.Staleness(ctx)
	if err == nil && (stale.Rules || stale.Config) {
		_, err = e.Rejudge(ctx, RejudgeOptions{Progress: progress})
	}
	if err != nil && !errors.Is(err, ErrConfigUnknown) {
		return err
	}
	return e.Settle(ctx)
}

// Rejudge draws every conclusion again from the evidence, by this release's rules
// and the engine's config. It queues no alert. If it is interrupted, it goes on from where it was.
func (e *Engine) Rejudge(ctx context.Context, opts RejudgeOptions) (result Rejudged, err error) {
	if err := e.CheckConfigKnown(ctx); err != nil {
		return result, err
	}
	certain := *e
	certain.ConfigGuessed = false
	err = certain.InBulk(ctx, func() (err error) {
		result, err = certain.rejudge(ctx, opts)
		return err
	})
	return result, err
}

// CheckConfigKnown keeps a ledger that does not name its config from being judged as though it had none.
func (e *Engine) CheckConfigKnown(ctx context.Context) error {
	if !e.ConfigGuessed {
		return nil
	}
	for c, err := range e.Store.Find(ctx, ledger.Query{Origins: []change.Origin{change.Pipeline, change.Service}}) {
		if err != nil {
			return err
		}
		if c.Pipeline != "" || c.Controller != "" {
			return ErrConfigUnknown
		}
	}
	return nil
}

func (e *Engine) rejudge(ctx context.Context, opts RejudgeOptions) (result Rejudged, err error) {
	r := e.newRun(work.NewConfig)
	r.dry = opts.DryRun
	count := func(judged int, next time.Time) error {
		result.Changes += judged
		opts.Progress.tell(result.Changes, next)
		return nil
	}
	if !opts.Since.IsZero() || opts.DryRun {
		err = r.judgeAll(ctx, ledger.Query{Since: opts.Since}, count)
		return result, err
	}
	mark, err := r.beginPass(ctx)
	if err != nil {
		return result, err
	}
	result.ResumedAt = mark.Next
	if err := r.retrace(ctx, mark); err != nil {
		return result, err
	}
	err = r.judgeAll(ctx, ledger.Query{Since: mark.Next}, func(judged int, next time.Time) error {
		return errors.Join(count(judged, next), r.advance(ctx, func(s *status) { s.Pass.Next = next }))
	})
	if err != nil {
		return result, err
	}
	// Other rules may make something of a scan that told the old ones nothing.
	quiet := *e
	quiet.Quiet = true
	if err := quiet.finishStored(ctx, scans.Newest); err != nil {
		return result, err
	}
	if err := e.Settle(ctx); err != nil {
		return result, err
	}
	return result, r.advance(ctx, func(s *status) { s.Pass, s.Bases = bookmark{}, []ledger.Basis{r.basis} })
}

// beginPass returns where the run's pass is to begin, which is where an interrupted one stopped.
func (r *run) beginPass(ctx context.Context) (bookmark, error) {
	return ledger.Apply(ctx, r.Store, func(tx *ledger.Tx) bookmark {
		s, _ := statusKey.Get(tx)
		if s.Pass.Basis == r.basis {
			return s.Pass
		}
		s.Pass = bookmark{Basis: r.basis}
		if !slices.ContainsFunc(s.Bases, func(b ledger.Basis) bool { return b.Rules != r.basis.Rules }) {
			s.Pass.Shard = len(trace.Records.Topics()) // No config bears on what a session's record says.
		}
		statusKey.Put(tx, s)
		return s.Pass
	})
}

// advance notes progress, unless a conclusion by another basis has voided the pass. The ledger then stays stale.
func (r *run) advance(ctx context.Context, edit func(*status)) error {
	return r.editStatus(ctx, func(s *status) {
		if s.Pass.Basis == r.basis {
			edit(s)
		}
	})
}

// retrace reads the records of sessions and stack operations again.
func (r *run) retrace(ctx context.Context, mark bookmark) error {
	topics := trace.Records.Topics()
	for shard := mark.Shard; shard < len(topics); shard++ {
		for page, err := range topics[shard].Pages(ctx, r.Store, mark.Trace) {
			if err != nil {
				return err
			}
			if err := r.addTraces(ctx, event.ReadAgain(page.Values), r.Store.BatchSize()); err != nil {
				return err
			}
			if err := r.advance(ctx, func(s *status) { s.Pass.Shard, s.Pass.Trace = shard, page.Next }); err != nil {
				return err
			}
		}
		mark.Trace = ""
	}
	return nil
}
