package doctor

import (
	"context"
	"time"

	"offtrail/internal/engine/scans"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
)

// scans checks that the scan function finishes its rounds, and reads all that it should.
func (d *Doctor) scans(ctx context.Context) []Result {
	hub, _ := d.hub(ctx) // It has been read.
	if d.Config.Deploy.ScanEvery.Duration == 0 {
		return []Result{result(Skip, hub.name, "scans are turned off")}
	}
	store, err := d.ledger(hub)
	if err != nil {
		return []Result{unread(hub.name, err)}
	}
	round, _, err := scans.LastRound.Load(ctx, store)
	if err != nil {
		return []Result{unreadLedger(hub.name, err)}
	}
	results := each(round.Unread, func(line string) Result {
		return result(Fail, hub.name, "the last scan could not read %s", line).
			fix("Update the member template there, and check that no service control policy denies it.")
	})
	return append(results, d.scanAge(hub, round))
}

func (d *Doctor) scanAge(hub *stack, round scans.Round) Result {
	const remedy = "Read the scan function's log, and check its rule."
	// A round of many accounts takes several invocations.
	overdue := 2*d.Config.Deploy.ScanEvery.Duration + time.Hour
	switch age := d.Now().Sub(round.Ended); {
	case round.Ended.IsZero() && (d.Now().Sub(hub.changed) <= 2*config.ScanTick || d.Now().Sub(round.Began) <= overdue):
		return result(Unknown, hub.name, "the first scan has not ended yet").fix("Run doctor again in a quarter of an hour.")
	case round.Ended.IsZero():
		return result(Fail, hub.name, "no scan has ever ended").fix(remedy)
	case age > overdue:
		return result(Fail, hub.name, "the last scan ended %s ago; one is due every %s", text.Age(age), text.Age(d.Config.Deploy.ScanEvery.Duration)).fix(remedy)
	default:
		return result(Pass, hub.name, "a scan ended %s ago", text.Age(age))
	}
}
