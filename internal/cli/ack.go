package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

func (a *app) ackCommand() *cobra.Command {
	var review change.Review
	var sessions []string
	cmd := &cobra.Command{
		Use:   "ack ID...",
		Short: "Record that changes have been reviewed",
		Long: `Record who reviewed some changes, and why they may stand. The start of an id will do.

Their drift stays open. With --until you also own it, at its present values, until
then. A review by the person who made a change is marked as such. Each is recorded
and announced.`,
		Example: `  offtrail ack 22c7c47c --reason 'Approved on the call' --ticket INC-7
  offtrail ack --session 22c7c47c --reason 'Load test' --until 3d`,
		Args: func(_ *cobra.Command, ids []string) error {
			if len(ids) == 0 && len(sessions) == 0 || slices.Contains(ids, "") {
				return errors.New("ack takes the ids of changes, or --session; 'offtrail changes --unaccounted' lists those that need it")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, ids []string) error {
			return a.withEngine(cmd.Context(), mustExist, decides, func(eng *engine.Engine) error {
				changes, err := changesToAck(cmd.Context(), eng, ids, sessions)
				if err != nil {
					return err
				}
				return a.ack(cmd.Context(), eng, changes, review)
			})
		},
	}
	cmd.Flags().StringVar(&review.Reason, "reason", "", "why they may stand (required)")
	ticketFlag(cmd, &review.Ticket)
	a.momentFlag(cmd, &review.Until, "until", hence, "own their drift until this time")
	cmd.Flags().Var(list("ids", &sessions, parseName), "session", "every change so far of the sessions that made the changes with these ids")
	require(cmd, "reason")
	return cmd
}

// changesToAck returns the changes that some ids and sessions name, each once and oldest first.
func changesToAck(ctx context.Context, eng *engine.Engine, ids, sessions []string) (changes []change.Change, _ error) {
	for _, id := range sessions {
		q, err := inSessions(ctx, eng.Store, ledger.Query{}, []string{id})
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
		entry, err := findEntry(ctx, eng.Store, id)
		if err != nil {
			return nil, err
		}
		changes = append(changes, entry.Change)
	}
	slices.SortFunc(changes, func(x, y change.Change) int { return change.Compare(&x, &y) })
	return slices.CompactFunc(changes, func(x, y change.Change) bool { return x.ID == y.ID }), nil
}

func (a *app) ack(ctx context.Context, eng *engine.Engine, changes []change.Change, review change.Review) (err error) {
	if review.By, err = a.whoami(ctx); err != nil {
		return err
	}
	id, err := eng.Ack(ctx, changes, review)
	if err != nil {
		return err
	}
	if _, err := changeList.Print(a.stdout, table.Text, table.Rows(changes)); err != nil {
		return err
	}
	a.say("Acknowledged %s as %s. Recorded as %s.", text.Count(len(changes), "change"), review.By, shortID(id))
	if slices.ContainsFunc(changes, func(c change.Change) bool { return c.IsBy(review.By) }) {
		a.warn("You reviewed a change of your own, and it is marked as such.")
	}
	return nil
}
