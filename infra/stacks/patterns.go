package stacks

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/text"
	"offtrail/internal/record"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/origin"
)

// maxPattern is EventBridge's default limit on a pattern's length.
const maxPattern = 2048

// apiCalls has the detail-type of a call, and China's spelling of it.
var apiCalls = []string{"AWS API Call via CloudTrail", "Amazon API Call via CloudTrail"}

// rule is an EventBridge rule before it has a bus or a target.
type rule struct {
	name, description string
	// A rule has a pattern or a schedule.
	pattern  pattern
	schedule string
	// sessions marks a rule for STS records, which are read-only and hold a token.
	sessions bool
	// notice, if set, is what the target gets in place of the event.
	notice *notice
}

// pattern always names a source: that is the one field that PutEvents cannot forge.
type pattern struct {
	Source     []string      `json:"source"`
	DetailType []string      `json:"detail-type"`
	Detail     detailPattern `json:"detail,omitzero"`
}

type detailPattern struct {
	EventSource []string         `json:"eventSource,omitempty"`
	EventName   []any            `json:"eventName,omitempty"`
	ErrorCode   []match          `json:"errorCode,omitempty"`
	Identity    map[string][]any `json:"userIdentity,omitempty"`
	Params      map[string][]any `json:"requestParameters,omitempty"`

	StackID []match             `json:"stack-id,omitempty"`
	Status  map[string][]string `json:"status-details,omitempty"`
}

// match is one of EventBridge's comparison operators.
type match struct {
	Prefix      string `json:"prefix,omitempty"`
	Suffix      string `json:"suffix,omitempty"`
	Wildcard    string `json:"wildcard,omitempty"`
	Exists      *bool  `json:"exists,omitempty"`
	AnythingBut any    `json:"anything-but,omitempty"`
}

// siteRules returns the rules for a region's default bus.
func siteRules(props Props, home bool) []rule {
	return slices.Concat(watchRules(props.sources(), home), sessionRules(props.Config), []rule{heartbeat})
}

// heartbeat shows that a site's events get through even when nothing changes.
var heartbeat = rule{name: "heartbeat", description: "Shows that events get through", schedule: "rate(5 minutes)"}

// sources returns all the calls that the rules take, but for sessions.
func (p Props) sources() []catalog.Source { return catalog.WithOthers(p.Sources, p.Config) }

// watchRules returns a rule for each service, so that a change to one service's
// calls leaves the other rules alone, and more where the names do not fit in one.
// An enabled rule never sees read-only calls, so no pattern needs to exclude them.
func watchRules(sources []catalog.Source, home bool) []rule {
	var rules []rule
	for _, source := range sources {
		if source.Global && !home {
			continue
		}
		for i, p := range patternsOf(source) {
			name := source.Service
			if i > 0 {
				name += "-" + strconv.Itoa(i+1)
			}
			rules = append(rules, rule{name: name, description: "Changes made through " + source.Service, pattern: p})
		}
	}
	return rules
}

func patternsOf(source catalog.Source) []pattern {
	patterns := []pattern{callsTo(source.Service)}
	for _, name := range slices.Sorted(slices.Values(source.Names)) {
		if longer := patterns[len(patterns)-1].with(source.Service, name); len(longer.json()) <= maxPattern {
			patterns[len(patterns)-1] = longer
		} else {
			patterns = append(patterns, callsTo(source.Service).with(source.Service, name))
		}
	}
	return patterns
}

// callsTo matches every write to a service.
func callsTo(service string) pattern {
	p := pattern{
		Source:     []string{"aws." + service},
		DetailType: apiCalls,
		Detail:     detailPattern{EventSource: []string{service + ".amazonaws.com"}},
	}
	if service == "monitoring" { // AWS's guides give CloudWatch both sources.
		p.Source = append(p.Source, "aws.cloudwatch")
	}
	return p
}

// with adds a call to those that a pattern is limited to.
func (p pattern) with(service, call string) pattern {
	var name any = call
	switch prefix := strings.TrimSuffix(call, "*"); {
	case glob.IsPattern(prefix):
		name = match{Wildcard: call + text.When(service == "lambda" && prefix == call, "*")}
	case prefix != call, service == "lambda": // Lambda adds a version to most of its calls' names.
		name = match{Prefix: prefix}
	}
	p.Detail.EventName = append(slices.Clip(p.Detail.EventName), name)
	return p
}

// forwardedRules take what forwarders and relays send; their own rules chose the calls.
func forwardedRules(sources []catalog.Source) []rule {
	calls := pattern{DetailType: apiCalls}
	for _, source := range sources {
		calls.Source = append(calls.Source, callsTo(source.Service).Source...)
	}
	return []rule{
		{name: "forwarded", description: "Changes made in other accounts and regions", pattern: calls},
		sessionRule("forwarded-sessions", "Role sessions started in other accounts and regions", origin.SessionCalls, nil, nil),
		{name: "forwarded-heartbeats", description: "Forwarders' heartbeats", pattern: pattern{
			Source: []string{"aws.events"}, DetailType: []string{"Scheduled Event"},
		}},
		relayRule("relayed"),
	}
}

// relayRule is the one rule whose source can be forged, so the hub reads what it passes as audit events and nothing else.
func relayRule(name string) rule {
	return rule{name: name, description: "Audit events of clusters in other accounts and regions", pattern: pattern{
		Source: []string{record.RelaySource}, DetailType: []string{record.RelayType},
	}}
}

func (p pattern) json() []byte {
	text, err := json.Marshal(p)
	if err != nil {
		panic(err) // lists of strings always encode
	}
	return text
}

// fields returns the pattern in the only form that the CDK passes on unchanged.
func (p pattern) fields() map[string]any {
	var fields map[string]any
	if err := json.Unmarshal(p.json(), &fields); err != nil {
		panic(err)
	}
	return fields
}
