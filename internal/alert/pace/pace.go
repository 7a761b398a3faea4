// Package pace decides when an alert goes: at once, after a short wait for a
// record that could clear it, or in its session's digest.
package pace

import (
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

const (
	// window is how long a session's alerts gather after one of its messages.
	// With it, a session's like changes send at most three in any ten minutes.
	window = 5 * time.Minute
	// hold is how long an alert waits for a record that could clear it. Sweep runs
	// each minute, so the alert is out within two.
	hold = 45 * time.Second
)

// burst is the state of one session's alerts. It is written in the commit that
// queues them, so two handlers cannot both take an alert for the first.
type burst struct {
	// Until is when the current window ends.
	Until time.Time `json:"until"`
	// Gathering says that a digest will go out then.
	Gathering bool `json:"gathering,omitempty"`
	// Sent is the gravest severity that has gone out in the window, and Gathered the gravest in the digest.
	Sent     change.Severity `json:"sent,omitempty"`
	Gathered change.Severity `json:"gathered,omitempty"`
}

// at returns the burst as it stands at a time. If it is over, that is a new one.
func (b burst) at(now time.Time) burst {
	switch {
	case now.Before(b.Until):
		return b
	case b.Gathering && now.Before(b.Until.Add(window)): // A digest has only just gone.
		return burst{Until: b.Until.Add(window), Sent: b.Gathered}
	}
	return burst{Until: now.Add(window)}
}

// Keys returns the notes that pacing a change's alert reads.
func Keys(c *change.Change) []ledger.Address {
	return []ledger.Address{sessionKey(c).Address, gravestOf(c).Own().Address}
}

func burstKey(a outbox.Alert) ledger.Key[burst] {
	if a.Workload != "" { // Each of its sessions is new.
		return bursts.Of(a.Workload).Own()
	}
	return sessionKey(a.Change)
}

func sessionKey(c *change.Change) ledger.Key[burst] {
	switch s := c.Session; {
	case s.Name == "":
		return bursts.Of(c.ID).Own()
	case s.Started.IsZero(): // Kubernetes logs only the key.
		return bursts.Of(s.Name, s.AccessKey).Own()
	default: // The console changes keys within a session.
		return bursts.Of(s.Name, s.Started.Format(time.RFC3339)).Own()
	}
}

func gravestOf(c *change.Change) ledger.Topic[time.Time] {
	if c.Resource == "" {
		return gravest.Of(c.Account, c.Action.String())
	}
	return gravest.Of(c.Subject())
}

// Queue puts a change's alert in the outbox, to go at the right time. mayClear
// says that a record yet to come could clear it.
func Queue(tx *ledger.Tx, a outbox.Alert, mayClear bool) {
	if mayClear {
		a.Due = a.Queued.Add(hold)
	}
	switch b, atOnce := admit(tx, a, a.Queued); {
	case !atOnce:
		a.Due, a.Digest, a.Listing = b.Until, burstKey(a).Topic, nil
	case b.Sent != 0:
		a.Listing = nil // The burst's first alert has it.
	}
	a.Put(tx)
}

// explainWithin is how long a record is given to explain what a scan found. Healing runs up to that far behind.
const explainWithin = 20 * time.Minute

// QueueObserved holds the alert of what a scan found, and sends those of one account that fall due together as one.
func QueueObserved(tx *ledger.Tx, a outbox.Alert) {
	a.Due, a.Digest = a.Queued.Add(explainWithin), "scan#"+a.Change.Account
	a.Put(tx)
}

// admit counts an alert in its burst. It returns the burst as the alert found it, and whether the alert is to skip the digest.
func admit(tx *ledger.Tx, a outbox.Alert, now time.Time) (found burst, atOnce bool) {
	c, key := a.Change, burstKey(a)
	stored, _ := key.Get(tx)
	found = stored.at(now)
	b := found
	atOnce = isFirstOfItsKind(tx, c, now) || c.Severity > b.Sent
	if atOnce {
		b.Sent = max(b.Sent, c.Severity)
	} else {
		b.Gathering, b.Gathered = true, max(b.Gathered, c.Severity)
	}
	if b != stored {
		key.PutUntil(tx, b, b.Until.Add(time.Hour))
	}
	return found, atOnce
}

// isFirstOfItsKind reports whether an alert that is critical, or impairs a defence, is its resource's first of that severity in the window.
func isFirstOfItsKind(tx *ledger.Tx, c *change.Change, now time.Time) bool {
	key := gravestOf(c).Own()
	if c.Severity != change.Critical {
		if !c.Techniques.Impair() {
			return false
		}
		key = gravestOf(c).Key(c.Severity.String())
	}
	if last, _ := key.Get(tx); now.Sub(last) < window {
		return false
	}
	key.PutUntil(tx, now, now.Add(time.Hour))
	return true
}

// Revise brings a held alert up to date with its change, and withdraws it if
// that no longer alerts. settled says that there is nothing more to wait for.
func Revise(tx *ledger.Tx, held outbox.Alert, revised outbox.Alert, settled bool) {
	was, c := held.Change, revised.Change
	if !c.Alert {
		held.Key().Delete(tx)
		return
	}
	held.Change = c
	if revised.Workload == "" { // A person has proved to be behind it.
		held.Listing = nil
	} else if held.Listing != nil {
		held.Listing = revised.Listing
	}
	worsened := c.Severity > was.Severity || c.Techniques.Impair() && !was.Techniques.Impair()
	if worsened && held.Digest != "" && c.Action != change.Observed {
		if _, atOnce := admit(tx, held, revised.Queued); atOnce {
			held.Digest, held.Due = "", revised.Queued.Add(hold)
		}
	}
	if settled && held.Digest == "" {
		held.Due = time.Time{}
	}
	held.Put(tx)
}

const (
	bursts ledger.Topic[burst] = ledger.Bursts
	// gravest has when a resource last had a critical alert or, by severity, one that impairs a defence.
	gravest ledger.Topic[time.Time] = ledger.Criticals
)
