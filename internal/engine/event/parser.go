package event

import (
	"slices"

	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/record"
	"offtrail/internal/record/kubeaudit"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/kind"
)

// Parser turns records into events. Its zero value watches the usual things.
type Parser struct {
	// Kinds are the Kubernetes kinds to watch besides.
	Kinds []string
	Scope kind.Scope
}

// NewParser returns the parser for what a config watches.
func NewParser(cfg *config.Config) Parser {
	return Parser{Kinds: cfg.Kubernetes.Kinds, Scope: kind.Scope{Secrets: cfg.Secrets(), Watch: cfg.Watch, Unwatched: cfg.Unwatched}}
}

// WantsCall implements [record.Filter].
func (p Parser) WantsCall(service, name string, readOnly laxjson.Value) bool {
	return isGrant(service, name) || isStackOp(service, name) || catalog.Wants(p.Scope, service, name, readOnly)
}

// WantsVerb implements [record.Filter].
func (Parser) WantsVerb(verb string) bool { return slices.Contains(kubeaudit.Writes, verb) }

// Parse reads a record. It returns nil if the record is of no interest.
func (p Parser) Parse(raw record.Raw) *Event {
	switch raw.Format {
	case record.Audit:
		return p.parseAudit(raw.JSON, raw.Envelope)
	case record.CutAudit:
		return p.parseCutAudit(raw.JSON, raw.Envelope)
	case record.Relayed:
		return p.parseRelayed(laxjson.Parse(raw.JSON), raw.Envelope)
	default:
		return p.parseCall(raw.JSON, raw.Envelope)
	}
}

// AppendTo returns a function that parses each record, and appends those of interest to events.
func (p Parser) AppendTo(events *[]*Event) func(record.Raw) {
	return func(raw record.Raw) {
		if e := p.Parse(raw); e != nil {
			*events = append(*events, e)
		}
	}
}
