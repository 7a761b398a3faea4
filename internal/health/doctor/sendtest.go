package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Test says how to wait for a test alert.
type Test struct {
	// Timeout is how long the change is given to be stored, and then its alert, once due, to be published.
	Timeout time.Duration
	// Pause waits between two looks at the ledger.
	Pause func(context.Context) error
	// Progress is told what is being waited for.
	Progress func(format string, args ...any)
}

const (
	testTag = "offtrail-test"
	// skew allows for a clock that is ahead of CloudTrail's.
	skew = time.Hour
	// lookDelay allows for an alert's having been queued some time before it was seen.
	lookDelay = 10 * time.Second
	// longestHold is how long an alert can wait for its digest.
	longestHold = 10 * time.Minute
)

// trial is one test under way.
type trial struct {
	*Doctor
	store       ledger.Store
	role, token string
	began       time.Time
}

var errLate = errors.New("out of time")

func (d *Doctor) testAlert(ctx context.Context) Result {
	ctx, cancel := context.WithTimeout(ctx, 2*d.SendTest.Timeout+longestHold+patience)
	defer cancel()
	hub, err := d.hub(ctx)
	if err != nil {
		return unread(d.AWS.Region, err)
	}
	if !hub.usable() || hub.outputs["CanaryRoleName"] == "" {
		return result(Fail, d.AWS.Region, "no test was sent: there is no deployed stack with a canary role").fix(redeploy)
	}
	t := &trial{Doctor: d, role: hub.outputs["CanaryRoleName"], token: rand.Text()}
	if t.store, err = d.ledger(hub); err != nil {
		return unread(t.role, err)
	}
	// Nobody is to be alerted by a test whose outcome cannot be read.
	if _, err := t.find(ctx); err != nil {
		return unreadLedger(t.role, err)
	}
	t.began = d.Now()
	_, err = iam.NewFromConfig(d.AWS).TagRole(ctx, &iam.TagRoleInput{RoleName: &t.role, Tags: []types.Tag{{Key: new(testTag), Value: &t.token}}})
	if errorCode(err) == "NoSuchEntity" {
		return result(Fail, t.role, "the canary role has been deleted").fix(restore)
	} else if err != nil {
		return unread(t.role, err)
	}
	d.SendTest.Progress("Tagged role %s. Waiting up to %s for the change to reach the ledger.", t.role, d.SendTest.Timeout)

	id, err := t.awaitChange(ctx)
	if errors.Is(err, errLate) {
		return result(Fail, t.role, "the tag had not reached the ledger after %s", d.SendTest.Timeout).
			fix("Mend any failure above; else check the ingest function's log. IAM's events come by way of %s.", resource.HomeRegion(d.AWS.Region))
	} else if err != nil {
		return unreadLedger(t.role, err)
	}
	timing := &Timing{Change: id, Stored: t.seconds()}
	r := t.awaitAlert(ctx, timing)
	r.Timing = timing
	return r
}

func (t *trial) seconds() float64 {
	return t.Now().Sub(t.began).Round(100 * time.Millisecond).Seconds()
}

// key is the canary's in the ledger.
func (t *trial) key() string {
	return resource.Key("arn:" + resource.Partition(t.AWS.Region) + ":iam::" + t.account + ":role/" + t.role)
}

// find returns the id of the change that set this trial's token, or "".
func (t *trial) find(ctx context.Context) (string, error) {
	for c, err := range t.store.Find(ctx, ledger.Query{Resource: t.key(), Since: t.Now().Add(-skew - t.SendTest.Timeout)}) {
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(c.Diff, func(d change.Delta) bool { return d.After == change.ValueOf(t.token) }) {
			return c.ID, nil
		}
	}
	return "", nil
}

func (t *trial) pause(ctx context.Context, from time.Time) error {
	if t.Now().Sub(from) >= t.SendTest.Timeout {
		return errLate
	}
	return t.SendTest.Pause(ctx)
}

func (t *trial) awaitChange(ctx context.Context) (string, error) {
	for {
		if id, err := t.find(ctx); id != "" || err != nil {
			return id, err
		}
		if err := t.pause(ctx, t.began); err != nil {
			return "", err
		}
	}
}

func (t *trial) awaitAlert(ctx context.Context, timing *Timing) Result {
	due, held := t.Now(), ""
	for {

		// The entry is read second: an alert that was withdrawn leaves the outbox too, and only the entry tells.
		alert, pending, err := outbox.Pending.Key(timing.Change+"#1").Load(ctx, t.store)
		entry, entryErr := ledger.View(ctx, t.store, func(tx *ledger.Tx) *ledger.Entry { return tx.Entry(timing.Change) })
		err = cmp.Or(err, entryErr)
		switch {
		case err != nil:
			return unreadLedger(t.role, err)
		case entry == nil:
			return result(Fail, t.role, "change %s was stored, and then deleted", timing.Change).fix("Find out who can write to the ledger's table.")
		case !entry.Change.Alert || entry.Context.Alerts == 0:
			return t.silent(entry, timing)
		case !pending && held == "" && t.Now().Sub(due) >= outbox.Overdue-lookDelay:
			timing.Sent = t.seconds()
			return result(Fail, t.role, "the change was in the ledger after %.1fs, but SNS had its alert only after %.1fs, as when sweep sends what notify has missed", timing.Stored, timing.Sent).
				fix("Check the notify function's log and event source mapping.")
		case !pending:
			timing.Sent = t.seconds()
			return result(Pass, t.role, "the change was in the ledger after %.1fs, and SNS had its alert after %.1fs%s%s",
				timing.Stored, timing.Sent, held, t.filtered(&entry.Change))
		case alert.Due.After(due):
			due, held = alert.Due, "; it was held for a record of who assumed your role"
			if alert.Digest != "" {
				held = "; it waited for a digest, since your session had alerted shortly before"
			}
			t.SendTest.Progress("The change is in the ledger. Its alert is held for another %s.", due.Sub(t.Now()).Round(time.Second))
		}
		if err := t.pause(ctx, due); errors.Is(err, errLate) {
			return result(Fail, t.role, "the change was in the ledger after %.1fs, but its alert was still in the outbox %s after it was due", timing.Stored, t.SendTest.Timeout).
				fix("Check the logs of the notify and sweep functions, and that the topics' key is enabled.")
		} else if err != nil {
			return unread(t.role, err)
		}
	}
}

// silent says why the change does not alert. It goes by the stored change, since the deployed config may not be this one.
func (t *trial) silent(entry *ledger.Entry, timing *Timing) Result {
	because := func(why string) Result {
		return result(Unknown, t.role, "the change was in the ledger after %.1fs, but raised no alert, so the way on to SNS is untested: %s", timing.Stored, why)
	}
	switch c := &entry.Change; {
	case entry.Context.Imported:
		return because("an import stored it first").fix("Send another test while no import is running.")
	case c.Origin != change.Manual:
		return because("your session counts as a " + string(c.Origin)).fix("Send the test with a person's credentials.")
	case c.Muted:
		return because("a mute covers the tag").fix("Narrow the mute so that it leaves out field tags.%s of %s, and deploy.", testTag, c.Resource)
	case c.Exception != nil:
		return because("an exception covers the role").fix("End it with `offtrail resolve %s --reason REASON`.", c.Resource)
	default:
		return because("it is "+c.Severity.String()+", which is below the deployed min_severity").
			fix("Put `{action: iam:TagRole, resource: %q, severity: %s}` first under overrides, and deploy.", c.Resource, max(t.Config.MinSeverity(c.Account), c.Severity+1))
	}
}

// filtered says how many subscriptions should not expect the alert.
func (t *trial) filtered(c *change.Change) string {
	deaf := 0
	for _, s := range t.Config.Alerts.Subscriptions {
		if !s.Wants(c.Severity, []string{c.Account}, nil) || !s.Routes(c) {
			deaf++
		}
	}
	if deaf == 0 {
		return ""
	}
	return "; filters keep it from " + text.Count(deaf, "subscription")
}
