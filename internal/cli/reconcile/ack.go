package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

type ackOptions struct {
	io     *env.IO
	ledger *env.Ledger

	review   change.Review
	sessions []string
}

func ackCommand(e *env.Env) *cobra.Command {
	o := &ackOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "ack ID...",
		Short: "Record that changes have been reviewed",
		Long: `Record who reviewed some changes, and why they may stand. The start of an id will do.

Their drift stays open. With --until you also own it, at its present values, until
then. A review by the person who made a change is marked as such. Each is recorded
and announced.

With --incident it records that they were not authorised. The audit lists them apart,
and no exception covers their drift.`,
		Example: `  offtrail ack 22c7c47c --reason 'Approved on the call' --ticket INC-7
  offtrail ack --session 22c7c47c --reason 'Load test' --until 3d
  offtrail ack 7a3c9e42 --incident --reason 'Leaked key'`,
		Args: func(_ *cobra.Command, ids []string) error {
			if len(ids) == 0 && len(o.sessions) == 0 || slices.Contains(ids, "") {
				return errors.New("ack takes the ids of changes, or --session; 'offtrail changes --unaccounted' lists those that need it")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, ids []string) error {
			return o.ledger.WithEngine(cmd.Context(), env.MustExist, env.Decides, func(eng *engine.Engine) error {
				changes, err := changesToAck(cmd.Context(), eng, ids, o.sessions)
				if err != nil {
					return err
				}
				return o.ack(cmd.Context(), eng, changes)
			})
		},
	}
	cmd.Flags().StringVar(&o.review.Reason, "reason", "", "why they may stand (required)")
	ticketFlag(cmd, &o.review.Ticket)
	flags.AddMoment(cmd, &o.review.Until, "until", flags.Hence, "own their drift until this time")
	cmd.Flags().Var(flags.List("ids", &o.sessions, flags.ParseName), "session", "every change so far of the sessions that made the changes with these ids")
	cmd.Flags().BoolVar(&o.review.Incident, "incident", false, "they were not authorised")
	cmd.MarkFlagsMutuallyExclusive("incident", "until")
	flags.Require(cmd, "reason")
	return cmd
}

// changesToAck returns the changes that some ids and sessions name, each once and oldest first.
func changesToAck(ctx context.Context, eng *engine.Engine, ids, sessions []string) (changes []change.Change, _ error) {
	for _, id := range sessions {
		q, err := flags.InSessions(ctx, eng.Store, ledger.Query{}, []string{id})
		if err != nil {
			return nil, err
		}
		if c := q.Sessions[0]; c.Session.Started.IsZero() { // A long-term key has no start or end, and all that it has ever done is no burst.
			q = q.Within(c.Time.Add(-time.Hour), c.Time.Add(time.Hour))
		}
		found, err := ledger.Collect(eng.Find(ctx, q))
		if err != nil {
			return nil, err
		}
		changes = append(changes, found...)
	}
	for _, id := range ids {
		entry, err := flags.FindEntry(ctx, eng.Store, id)
		if err != nil {
			return nil, err
		}
		changes = append(changes, entry.Change)
	}
	slices.SortFunc(changes, func(x, y change.Change) int { return change.Compare(&x, &y) })
	return slices.CompactFunc(changes, func(x, y change.Change) bool { return x.ID == y.ID }), nil
}

func (o *ackOptions) ack(ctx context.Context, eng *engine.Engine, changes []change.Change) error {
	ack := engine.Acknowledgement{Review: o.review}
	for _, c := range changes {
		ack.Changes = append(ack.Changes, c.ID)
	}
	receipt, err := o.ledger.Decide(ctx, eng, engine.Request{Ack: &ack})
	if err != nil {
		return err
	}
	if _, err := display.Changes.Print(o.io.Out, table.Text, table.Rows(changes)); err != nil {
		return err
	}
	o.io.Say("Acknowledged %s as %s%s. Recorded as %s.", text.Count(len(changes), "change"), receipt.By, text.When(o.review.Incident, ", as an incident"), display.ShortID(receipt.ID))
	if slices.ContainsFunc(changes, func(c change.Change) bool { return c.IsBy(receipt.By) }) {
		o.io.Warn("You reviewed a change of your own, and it is marked as such.")
	}
	return nil
}
