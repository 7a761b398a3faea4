// Package publish moves alerts from the outbox to SNS.
package publish

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"offtrail/internal/alert"
	"offtrail/internal/alert/outbox"
	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/model/metric"
)

// Topic is where alerts go in one form.
type Topic struct {
	ARN  string
	Word func(alert.Item, string) alert.Message
	// Filter is applied here, since Amazon Q makes its own subscription, without one.
	Filter config.Subscription
	// OnlyForAll marks a topic that takes only the notices that everyone must have.
	OnlyForAll bool
}

func (t Topic) takes(it alert.Item) bool {
	return it.Notice != nil && it.Notice.ForAll || !t.OnlyForAll && t.Filter.Wants(it.Scope()) && it.IsFor(t.Filter)
}

// TextTopic is a topic for people.
func TextTopic(arn string) Topic {
	return Topic{ARN: arn, Word: func(it alert.Item, ledger string) alert.Message { return alert.Text(it.Alert, ledger) }}
}

// Publisher moves alerts from the outbox to SNS.
type Publisher struct {
	SNS    SNS
	Topics []Topic
	// Subscriptions are the config's.
	Subscriptions []config.Subscription
	Store         ledger.Store
	// Ledger is the store as the CLI's --ledger names it.
	Ledger string
	Log    *slog.Logger
	Now    func() time.Time
}

// Publish returns, by name, the errors of the alerts that stay in the outbox.
// An alert leaves it only when every topic has taken it.
func (p *Publisher) Publish(ctx context.Context, alerts []outbox.Alert) map[string]error {
	failed := map[string]error{}
	for batch := range slices.Chunk(alert.Gather(alerts), snsBatch) {
		var sent []outbox.Alert
		for i, err := range p.sendAll(ctx, batch) {
			for _, member := range batch[i].Members {
				if err != nil {
					failed[member.Name] = err
				} else {
					sent = append(sent, member)
				}
			}
			if err != nil {
				p.Log.Error("alert still pending", append(metric.Fields(metric.PublishFailures, 1, "Count"), "alert", batch[i].Name, "error", err)...)
			} else {
				p.logSent(batch[i])
			}
		}
		// They are out, so failing to remove them only means that sweep repeats them.
		if err := p.Remove(ctx, sent); err != nil {
			p.Log.Error("published alerts are still in the outbox", "error", err)
		}
	}
	return failed
}

func (p *Publisher) logSent(it alert.Item) {
	fields := []any{"alert", it.Name, "stands_for", len(it.Members)}
	if it.Change != nil && it.Due.IsZero() && it.Was == nil {
		fields = append(fields, metric.Fields(metric.AlertDelay, p.Now().Sub(it.Change.Time).Seconds(), "Seconds")...)
	}
	p.Log.Info("published", fields...)
}

// Remove takes alerts out of the outbox.
func (p *Publisher) Remove(ctx context.Context, alerts []outbox.Alert) error {
	const transaction = 100
	var errs []error
	for batch := range slices.Chunk(alerts, transaction) {
		errs = append(errs, ledger.Update(ctx, p.Store, func(tx *ledger.Tx) {
			for _, a := range batch {
				a.Key().DeleteBlind(tx) // It is out, whatever has been made of it since.
			}
		}))
	}
	return errors.Join(errs...)
}

// sendAll sends items to every topic at once, and returns an error or nil for each.
func (p *Publisher) sendAll(ctx context.Context, items []alert.Item) []error {
	errs := make([]error, len(items))
	var mu sync.Mutex
	var topics sync.WaitGroup
	for _, topic := range p.Topics {
		var messages []alert.Message
		var from []int
		for i, it := range items {
			if topic.takes(it) {
				message := topic.Word(it, p.Ledger)
				message.Attributes.Route(it, p.Subscriptions)
				messages, from = append(messages, message), append(from, i)
			}
		}
		topics.Go(func() {
			results := send(ctx, p.SNS, topic.ARN, messages)
			mu.Lock()
			defer mu.Unlock()
			for i, err := range results {
				errs[from[i]] = errors.Join(errs[from[i]], err)
			}
		})
	}
	topics.Wait()
	return errs
}
