// Package own describes offtrail's own parts, and tells a deploy from an attack on them.
package own

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// Prefix starts the name of offtrail's stacks, and so of nearly all that they make.
const Prefix = "offtrail"

// The subscription filters on each watched cluster's log group.
const (
	WritesFilter = Prefix + "-writes"
	CutFilter    = Prefix + "-cut"
)

// LogFilters lists them.
var LogFilters = []string{WritesFilter, CutFilter}

// MemberRole is the role in another account through which the hub reads it.
const MemberRole = Prefix + "-reader"

// DecideFunction is the hub's function that stores decisions. Its name is fixed, so that the CLI needs only the ledger's region to find it.
const DecideFunction = Prefix + "-decide"

// Part is a kind of resource that offtrail is made of, and the calls that can harm one.
type Part struct {
	// Service is the event source without ".amazonaws.com". Lambda adds a version to its calls' names.
	Service string
	Calls   []string
	// Params are the request parameters that may name the resource.
	Params []string
	Noun   string

	// Prefix comes before its name in an ARN.
	Prefix string
}

// Parts lists them. offtrail's roles and log groups are watched with all others.
var Parts = []Part{
	{"events", strings.Fields(`DeleteRule DisableRule PutRule PutTargets RemoveTargets`), []string{"name", "rule"}, "rule", "rule/"},
	{"events", strings.Fields(`DeleteEventBus PutPermission RemovePermission UpdateEventBus`), []string{"name", "eventBusName"}, "bus", "event-bus/"},
	{"lambda", strings.Fields(`AddPermission CreateEventSourceMapping DeleteFunction DeleteFunctionEventInvokeConfig PutFunctionConcurrency
		PutFunctionEventInvokeConfig RemovePermission UpdateFunctionCode UpdateFunctionConfiguration UpdateFunctionEventInvokeConfig`), []string{"functionName"}, "function", "function:"},
	{"lambda", strings.Fields(`DeleteEventSourceMapping UpdateEventSourceMapping`), []string{"uUID"}, "event source mapping", "event-source-mapping:"},
	{"sqs", strings.Fields(`AddPermission DeleteQueue PurgeQueue RemovePermission SetQueueAttributes`), []string{"queueUrl"}, "queue", ""},
	{"dynamodb", strings.Fields(`DeleteResourcePolicy DeleteTable PutResourcePolicy UpdateContinuousBackups UpdateTable UpdateTimeToLive`), []string{"tableName", "resourceArn"}, "table", "table/"},
	{"sns", strings.Fields(`AddPermission DeleteTopic PutDataProtectionPolicy RemovePermission SetSubscriptionAttributes SetTopicAttributes Unsubscribe`), []string{"topicArn", "subscriptionArn", "resourceArn"}, "topic", ""},
	{"kms", strings.Fields(`DisableKey DisableKeyRotation PutKeyPolicy ScheduleKeyDeletion`), []string{"keyId"}, "key", "key/"},
	{"monitoring", strings.Fields(`DeleteAlarms DisableAlarmActions PutMetricAlarm SetAlarmState`), []string{"alarmName", "alarmNames"}, "alarm", "alarm:"},
}

// nameIn returns the name by which a call refers to one of offtrail's parts, or "".
func (p Part) nameIn(r *cloudtrail.Record, s kind.Scope) string {
	var names []string
	for _, param := range p.Params {
		names = append(names, r.Params.Key(param).Strings()...)
	}
	if kind.IsCut(r.Params) {
		for _, listed := range r.Resources.Items() {
			names = append(names, listed.Key("ARN").String())
		}
	}
	names = append(names, kind.DeniedResource(r))
	if i := slices.IndexFunc(names, func(name string) bool { return owns(s, name) }); i >= 0 {
		return names[i]
	}
	return ""
}

// ARNService is the service as an ARN spells it.
func (p Part) ARNService() string { return strings.Replace(p.Service, "monitoring", "cloudwatch", 1) }

func (p Part) kind() *kind.Kind {
	on := &kind.Locator{Noun: "offtrail " + p.Noun, Find: func(r *cloudtrail.Record) string {
		name := p.nameIn(r, kind.Scope{})
		if name == "" {
			name = p.nameIn(r, kind.Everything)
		}
		if name == "" || strings.HasPrefix(name, "arn:") {
			return name
		}
		return r.ARN(p.ARNService(), p.Prefix+resource.Name(name))
	}, Label: func(name string) string { return "offtrail's own " + p.Noun + " " + strings.TrimPrefix(name, p.Prefix) }}

	rules := make([]kind.Rule, len(p.Calls))
	for i, call := range p.Calls {
		rules[i] = kind.Rule{
			Name: call, Says: "call " + call + " on {it}", Severity: change.Critical, Techniques: kind.DisablesTools,
			Only: func(r *cloudtrail.Record, s kind.Scope) bool { return p.nameIn(r, s) != "" }, Own: true,
		}
	}
	return &kind.Kind{Key: p.ARNService() + ":" + p.Prefix + "*", Service: p.Service, On: on, Calls: rules}
}

func partKinds() (all []*kind.Kind) {
	for _, p := range Parts {
		if p.Service != "kms" {
			all = append(all, p.kind())
		}
	}
	return all
}

// Disarms applies to every call.
var Disarms = kind.Check{When: "it alters one of offtrail's roles or subscriptions", Severity: change.Critical, Techniques: kind.DisablesTools, Test: func(c *kind.Call) string {
	if strings.HasSuffix(c.Name, "SubscriptionFilter") && slices.Contains(LogFilters, c.Param("filterName")) {
		return "it is one of offtrail's own subscriptions"
	}
	isCanary := strings.HasPrefix(resource.Name(c.Resource), Prefix+"-canary") // It is there to be tagged, and can do nothing.
	return text.When(isOwnRole(c.Resource) && !isCanary && !strings.Contains(strings.ToLower(c.Name), "tag"), "it is one of offtrail's own roles")
}}

// KeyRules take the place of the rules for any key where the key is offtrail's.
var KeyRules = func() map[string]*kind.Rule {
	k := Parts[slices.IndexFunc(Parts, func(p Part) bool { return p.Service == "kms" })].kind()
	rules := map[string]*kind.Rule{}
	for _, rule := range k.Calls {
		rule.On = k.On
		rules[rule.Name] = &rule
	}
	return rules
}()

// owns reports whether a name, ARN, URL or id is that of a part of offtrail.
func owns(s kind.Scope, name string) bool {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == ':' || r == '/' }) {
		if strings.EqualFold(part, Prefix) || glob.MatchFold(Prefix+"-*", part) || glob.Any(s.Own, part) {
			return true
		}
	}
	return false
}

// Kinds has one for each part but the key, which shares its calls with every other.
var Kinds = partKinds()
