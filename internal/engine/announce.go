package engine

import (
	"slices"
	"strconv"
	"time"

	"offtrail/internal/alert/outbox"
	"offtrail/internal/alert/pace"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/team"
	"offtrail/internal/engine/work"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/rules/reach"
)

// alerts reports whether a change deserves an alert for what it did.
func alerts(c *change.Change, cfg *config.Config) bool {
	hushed := (c.Muted || c.Exception != nil) && !c.Techniques.Impair()
	manual := c.Origin == change.Manual && c.Outcome == change.Succeeded && c.Severity >= cfg.MinSeverity(c.Account)
	least := cfg.Alerts.PipelineMinSeverity.Severity
	byPipeline := c.Origin == change.Pipeline && c.Outcome == change.Succeeded && least != 0 && c.Severity >= least
	return c.Deploy == "" && ((manual || byPipeline) && !hushed || impairs(c) || len(c.Overwrites) > 0)
}

// impairs reports whether someone other than AWS weakened a defence, or tried to.
func impairs(c *change.Change) bool {
	byAWS := c.Origin == change.Service && c.Controller == ""
	return !byAWS && c.Outcome != change.Failed && c.Severity >= change.High && c.Techniques.Impair()
}

// grounds is what judging a change found out about the telling of it.
type grounds struct {
	// deserved says that the change alerts for what it did.
	deserved bool
	// newVersion says that it brought an unapproved version that nobody has been told of.
	newVersion bool
	// mayClear says that a record yet to come could clear the alert.
	mayClear bool
}

// announce queues the entry's alert, or brings a held one up to date.
func (t *transaction) announce(p *pendingChange, entry *ledger.Entry, g grounds) {
	c := &entry.Change
	t.noteForAccess(p, c, g)
	if held, ok := t.heldAlert(entry); ok {
		pace.Revise(t.tx, held, t.alertOf(entry), !g.mayClear && !p.cause.IsQuiet())
		return
	}
	due := g.deserved && p.isNews(c) || g.newVersion
	if !due || !p.mayPublish(t.Live) || t.agenda.Cause == work.Import {
		return
	}
	entry.Context.Alerts++
	alert := t.alertOf(entry)
	if p.turnedManual(c) {
		alert.Was = &p.old.Change.Verdict
	}
	if c.Action == change.Observed {
		pace.QueueObserved(t.tx, alert)
		return
	}
	pace.Queue(t.tx, alert, g.mayClear)
}

// alertOf returns the entry's latest alert.
func (t *transaction) alertOf(entry *ledger.Entry) outbox.Alert {
	c := new(entry.Change)
	c.Team = team.AtOnce(t.tx, t.Config.Teams, c)

	account, _ := scans.Accounts.Key(c.Account).Peek(t.tx)
	c.AccountName = account.Name
	alert := outbox.Alert{Name: alertName(entry), Queued: t.now, Change: c}
	if t.WayBack != nil && c.NeedsAccounting() && hasHistory(c) && c.Order != change.Deletion {
		alert.WayBack = t.WayBack(entry, t.history(c.Subject()).State())
	}
	alert.Workload, alert.Listing = Listing(entry, t.Config)
	return alert
}

// Listing returns the unlisted workload that made a manual change, if one did, and the lines of config that would list it.
func Listing(entry *ledger.Entry, cfg *config.Config) (principal string, lines []string) {
	if entry.Change.Origin != change.Manual || len(entry.Context.Lineage.Chain) == 0 {
		return "", nil
	}
	workload, ok := entry.Context.Lineage.UnlistedWorkload(cfg)
	if !ok {
		return "", nil
	}
	section := "controllers:"
	if slices.Contains([]change.Channel{change.Terraform, change.Pulumi, change.CloudFormation, change.Eksctl, change.Helm}, entry.Change.Channel) {
		section = "pipelines:"
	}
	return workload.Principal, append([]string{section}, workload.Lines()...)
}

// alertName names the entry's latest alert.
func alertName(entry *ledger.Entry) string {
	return entry.Change.ID + "#" + strconv.Itoa(entry.Context.Alerts)
}

// heldAlert returns the entry's latest alert, if that is still waiting.
func (t *transaction) heldAlert(entry *ledger.Entry) (outbox.Alert, bool) {
	if entry.Context.Alerts == 0 {
		return outbox.Alert{}, false
	}
	alert, queued := outbox.Pending.Key(alertName(entry)).Get(t.tx)
	return alert, queued && !alert.Due.IsZero()
}

// isNews reports whether an alert would tell people something that no earlier one has.
func (p *pendingChange) isNews(c *change.Change) bool {
	if p.old == nil || p.nowLive {
		return true
	}
	// What other rules or another config make of an old change is no news. Who is behind it may be.
	if p.otherBasis {
		return p.turnedManual(c) && change.ValueOf(p.lineage) != change.ValueOf(p.old.Context.Lineage)
	}
	was := &p.old.Change
	return !was.Alert || p.turnedManual(c) || impairs(c) && !impairs(was)
}

// turnedManual reports whether a change that people may have taken for automation proves not to be.
func (p *pendingChange) turnedManual(c *change.Change) bool {
	return p.old != nil && !p.nowLive && p.old.Change.Origin != change.Manual && c.Origin == change.Manual
}

// mayPublish reports whether the change's alert may go to SNS, given whether the engine is live.
func (p *pendingChange) mayPublish(live bool) bool {
	if p.old == nil {
		return live
	}
	return !p.cause.IsQuiet() && (p.nowLive || !p.old.Context.Imported)
}

// Unweighed has the positions of the live changes by hand that may have opened a path to an administrator, and when to look.
// That takes the whole graph, so it is left to sweep.
const Unweighed ledger.Sharded[time.Time] = ledger.Unweighed

func (t *transaction) noteForAccess(p *pendingChange, c *change.Change, g grounds) {
	isNews := p.old == nil || p.nowLive || p.turnedManual(c) || p.old.Change.Silent
	if !isNews || c.Origin != change.Manual || c.Outcome != change.Succeeded || c.Silent || c.Action.IsDecision() {
		return
	}
	if _, bears := reach.Reads(c.Resource); !bears || !p.mayPublish(t.Live) || t.agenda.Cause == work.Import {
		return
	}
	due := t.now
	switch {
	case c.Action == change.Observed: // A record may yet explain it.
		due = due.Add(20 * time.Minute)
	case g.mayClear:
		due = due.Add(time.Minute)
	}
	Unweighed.Key(c.Position()).PutBlind(t.tx, due) // Looking twice does no harm.
}
