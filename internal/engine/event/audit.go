package event

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/origin"
)

func (p Parser) parseAudit(json string, envelope record.Envelope) *Event {
	// Most writes are to leases and the like, so reject them before the costlier redaction.
	e := kubeaudit.Parse(json)
	if !e.IsWrite() || catalog.ReadKube(e, envelope.Cluster, p.Kinds) == nil {
		return nil
	}
	if e.Kind == "secrets" {
		json = kubeaudit.WithoutBodies(json, e.Truncated)
	}
	return p.auditEvent(evidence(json), envelope)
}

// parseCutAudit records an audit entry that was cut short, with as much as is left
// of it. It returns nil only if what is left shows that it was of no interest.
func (p Parser) parseCutAudit(fragment string, envelope record.Envelope) *Event {
	kept := evidence(kubeaudit.WithoutBodies(fragment, true))
	e := kubeaudit.Parse(kept)
	if e.Verb != "" && !e.IsWrite() {
		return nil
	}
	if e.ID == "" { // Then nothing else tells one gap from another.
		kept = `{"auditID":"` + usableID("", envelope.Time.String()+fragment) + `",` + kept[1:]
	}
	return p.auditEvent(kept, envelope)
}

func (p Parser) auditEvent(kept string, envelope record.Envelope) *Event {
	e := kubeaudit.Parse(kept)
	reading := catalog.ReadKube(e, envelope.Cluster, p.Kinds)
	if reading == nil {
		return nil
	}
	reading.MayHaveFailed = e.MayHaveFailed()
	channel, tool := cloudtrail.ToolOf(e.Agent)
	if product, _, _ := strings.Cut(e.Agent, " "); channel == change.Unknown && product != "" {
		name, version, _ := strings.Cut(text.Clip(product, 100), "/")
		channel, tool = change.SDK, change.Tool{Name: name, Version: strings.TrimPrefix(version, "v")}
	}
	const longest = 700
	user := text.Clip(e.User, longest)
	event := &Event{
		Record: kept, Reading: reading, Caller: origin.KubeIdentity(user, text.Clip(e.ARN, longest), text.Clip(e.AccessKey, longest)),
		Kube: &origin.KubeUser{Name: user, As: text.Clip(e.As, longest), Kubectl: channel == change.Kubectl, Account: envelope.Account},
		Facts: change.Change{
			ID: usableID(e.ID, kept), Time: cmp.Or(e.Time, envelope.Time), Account: envelope.Account, Region: envelope.Region,
			Action:  change.Action{Service: change.Kubernetes, Name: cmp.Or(e.Verb, "unknown")},
			Outcome: e.Outcome(), SourceIP: e.SourceIP, Channel: channel, Tool: tool, Gap: e.Truncated, Partial: e.Lacks != "",
		},
	}
	event.Lacks, event.Caller.Doubtful = e.Lacks, e.UserIsDoubtful()
	if e.Outcome() != change.Succeeded {
		event.Facts.Error = "HTTP " + strconv.Itoa(e.Code)
	}
	return event.finish()
}

// In returns the event as one from inside a cluster whose place is known.
func (e *Event) In(cluster resource.Cluster) *Event {
	placed := *e
	placed.Facts.Account, placed.Facts.Region = cluster.Account, cluster.Region
	if e.Kube != nil {
		placed.Kube = new(*e.Kube)
		placed.Kube.Account = cluster.Account
	}
	return &placed
}

// Nowhere returns the event as one from any of several clusters, which shows nothing of what any of them holds.
func (e *Event) Nowhere() *Event {
	unsure := *e
	unsure.Reading = new(*e.Reading)
	unsure.Reading.MayHaveFailed = true
	if sight := e.Reading.Sight; sight != nil {
		unsure.Reading.Sight = new(*sight)
		unsure.Reading.Sight.Unsettled = true
	}
	unsure.Facts.Reasons = append(slices.Clip(e.Facts.Reasons), "Several clusters have this name; read its log again with --cluster and the ARN of its own.")
	return &unsure
}
