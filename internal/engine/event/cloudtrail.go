package event

import (
	"cmp"
	"slices"
	"strconv"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/origin"
)

func isGrant(service, name string) bool {
	return service == "sts" && slices.Contains(origin.SessionCalls, name)
}

func isStackOp(service, name string) bool {
	return service == "cloudformation" && slices.Contains(origin.StackCalls, name)
}

func (p Parser) parseCall(json string, envelope record.Envelope) *Event {
	r := readCall(json, envelope)
	switch {
	case r.ParamsGuessed && !catalog.Wants(p.Scope, r.Service, r.Name, r.ReadOnly):
	case isGrant(r.Service, r.Name) || isStackOp(r.Service, r.Name):
		return traceEvent(json, r)
	case catalog.Wants(p.Scope, r.Service, r.Name, r.ReadOnly):
		kept := evidence(json)
		if kept != json {
			r = readCall(kept, envelope)
		}
		if reading := catalog.Read(r, p.Scope); reading != nil {
			if reading.ReadAs != r.ReadAs {
				kept = laxjson.With(kept, catalog.ReadAs, strconv.Quote(reading.ReadAs))
			}
			return callEvent(kept, r, reading)
		}
	}
	return nil
}

func readCall(json string, envelope record.Envelope) *cloudtrail.Record {
	r := cloudtrail.Parse(validText(json))
	r.Time = cmp.Or(r.Time, envelope.Time)
	r.Account = cmp.Or(r.Account, envelope.Account)
	r.Region = cmp.Or(r.Region, envelope.Region)
	r.ID = usableID(r.ID, json)
	return r
}

func callEvent(kept string, r *cloudtrail.Record, reading *kind.Reading) *Event {
	channel, tool := r.Channel()
	e := &Event{Record: kept, Caller: r.Identity, Reading: reading, Lacks: r.Lacks, Facts: change.Change{
		ID: r.ID, Time: r.Time, Account: r.Account, Region: r.Region,
		Action: change.Action{Service: r.Service, Name: r.Name}, Outcome: r.Outcome(), Error: r.ErrorCode,
		SourceIP: r.SourceIP, Channel: channel, Tool: tool, Partial: r.IsPartial(),
	}}
	return e.finish()
}

// traceEvent returns nil for a record that started nothing. What is concluded from one holds no secret, so that need not wait for redaction.
func traceEvent(json string, r *cloudtrail.Record) *Event {
	e := &Event{Facts: change.Change{ID: r.ID, Time: r.Time, Account: r.Account, Region: r.Region, Action: change.Action{Service: r.Service, Name: r.Name}}}
	var started bool
	if isGrant(r.Service, r.Name) {
		e.Grant = new(origin.Grant)
		*e.Grant, started = origin.GrantOf(r)
	} else {
		e.StackOp = new(origin.StackOp)
		*e.StackOp, started = origin.StackOpOf(r)
	}
	if !started {
		return nil
	}
	e.Record, e.Facts.Partial = evidence(json), r.IsPartial()
	return e
}
