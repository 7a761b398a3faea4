package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/engine/exception"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// AnnounceExpiries queues one alert for each exception, and each acknowledgement that owned drift, that has lapsed since the last call.
func (e *Engine) AnnounceExpiries(ctx context.Context) error {
	return errors.Join(e.announceLapsed(ctx), e.announceDisowned(ctx))
}

func (e *Engine) announceLapsed(ctx context.Context) error {
	expired, err := ledger.View(ctx, e.Store, func(tx *ledger.Tx) []drift.Exception { return exception.Expired(tx, e.Now()) })
	if err != nil || len(expired) == 0 {
		return err
	}
	rows, err := e.Drift(ctx, false)
	if err != nil {
		return err
	}
	return ledger.Update(ctx, e.Store, func(tx *ledger.Tx) {
		now := e.Now().UTC()
		for _, x := range exception.Expired(tx, now) {
			left := slices.DeleteFunc(slices.Clone(rows), func(r drift.Row) bool { return !x.Covers(r.Resource) || r.Status == drift.Excepted })
			outbox.Alert{Name: "expired#" + x.Change, Queued: now, Notice: expiryNotice("The exception for "+x.Resource, x.Exception, left, now)}.Put(tx)
			exception.MarkTold(tx, x)
		}
	})
}

func expiryNotice(what string, terms change.Exception, left []drift.Row, now time.Time) *outbox.Notice {
	title := fmt.Sprintf("%s has expired, with %s still drifted", what, text.Count(len(left), "resource"))
	notice := driftNotice("exception-expired", title, left, now)
	notice.Lines = slices.Insert(notice.Lines, 0, fmt.Sprintf("%s owned it until %s: %s", terms.Owner, terms.Until.Format(time.RFC3339), terms.Reason))
	return notice
}

// DigestDrift queues the drift that is ageing, once in each of the config's periods. Each team that has a subscription gets a list of its own.
func (e *Engine) DigestDrift(ctx context.Context) error {
	return e.Reporter().Every(ctx, "drift-digest", e.Config.Drift.DigestEvery.Duration, func(time.Time) (notices []outbox.Notice, _ error) {
		rows, err := e.Drift(ctx, false)
		byTeam := map[string][]drift.Row{}
		for _, r := range rows {
			isHeard := slices.ContainsFunc(e.Config.Alerts.Subscriptions, func(s config.Subscription) bool { return text.Among(s.ForTeams, r.Team) })
			if name := text.When(isHeard, strings.ToLower(r.Team)); r.Status != drift.Excepted && e.Now().Sub(r.Since) >= e.Config.Drift.AgeingAfter.Duration {
				byTeam[name] = append(byTeam[name], r)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(byTeam)) {
			title := fmt.Sprintf("Drift older than %s is open on %s", e.Config.Drift.AgeingAfter, text.Count(len(byTeam[name]), "resource"))
			notice := driftNotice("ageing-drift", title+text.When(name != "", " of team "+name), byTeam[name], e.Now())
			if name != "" {
				notice.Command = append(notice.Command, "--team", name)
			}
			notices = append(notices, *notice)
		}
		return notices, err
	})
}

func driftNotice(kind, title string, rows []drift.Row, now time.Time) *outbox.Notice {
	n := &outbox.Notice{Kind: kind, Title: title, Severity: change.Low, Command: []string{"drift"}}
	for _, r := range rows {
		n.Severity = change.Medium
		if r.Team != "" {
			n.Teams = text.Including(n.Teams, r.Team)
		}
		n.Add(fmt.Sprintf("%s: %s for %s, by %s", r.Resource, r.Status, text.Age(now.Sub(r.Since)), strings.Join(r.Actors, ", ")), r.Account, r.Cluster)
	}
	return n
}
