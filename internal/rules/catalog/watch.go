package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/rules/kind"
)

// ReadAs is a member that the ledger adds to a record whose meaning depends on
// the scope in which it arrived, so that it means the same when it is read again.
const ReadAs = "offtrailReadAs"

const (
	asOwnKey  = "own key"
	asWatched = "watched"
)

// Wants is [Watches], with the calls that the config adds.
func Wants(s kind.Scope, service, name string, readOnly laxjson.Value) bool {
	return Watches(service, name, readOnly) || adds(s, service, name, readOnly)
}

func adds(s kind.Scope, service, name string, readOnly laxjson.Value) bool {
	return (s.Stored || s.Watch.Severity(service, name) != 0) && name != "" && !readOnly.True() && !isRead(name, readOnly)
}

// ruleFor returns the rule by which a record is read in the scope, or nil, and what to note as its [ReadAs].
func ruleFor(r *cloudtrail.Record, s kind.Scope) (rule *kind.Rule, readAs string) {
	if service := registered.service(r.Service); service != nil {
		rule = service.rules[r.Name]
	}
	ownKey := own.KeyRules[r.Name]
	switch {
	case s.Stored && r.ReadAs == asWatched:
		return watchedRule, asWatched
	case r.Service == "kms" && ownKey != nil && (s.Stored && r.ReadAs == asOwnKey || !s.Stored && ownKey.Only(r, s)):
		return ownKey, asOwnKey
	case rule == nil && unlisted[r.Service] != nil:
		return &kind.Rule{On: unlisted[r.Service], Says: "call {eventName} on {it}", Severity: change.Medium, Besides: everyCall, Unknown: true}, ""
	case rule != nil && !slices.Contains(s.Unwatched, rule.Family) && (rule.Only == nil || rule.Only(r, s)):
		return rule, ""
	case adds(s, r.Service, r.Name, r.ReadOnly):
		return watchedRule, text.When(rule != nil, asWatched)
	}
	return nil, ""
}

// AsOwnKey returns a record on a key that is known to be offtrail's.
func AsOwnKey(record string) string { return laxjson.With(record, ReadAs, `"`+asOwnKey+`"`) }

// watchedRule is for every call that only the config asks for.
var watchedRule = &kind.Rule{
	On:   &kind.Locator{Noun: "resource", Find: bestResource},
	Says: "call {eventName} on {it}", Severity: change.Info,
	Checks: []kind.Check{{Test: weighWatched}}, Besides: everyCall,
}

var namingEnds = []string{"identifier", "name", "id", "url"}

// bestResource prefers what CloudTrail lists, then an ARN of the service, then a parameter that names something.
func bestResource(r *cloudtrail.Record) string {
	var arns, names []string
	for _, listed := range r.Resources.Items() {
		arns = append(arns, listed.Key("ARN").String())
	}
	for _, side := range []laxjson.Value{r.Params, r.Response} {
		for _, v := range side.Members() {
			arns = append(arns, v.String())
		}
	}
	ofService := func(s string) bool {
		a, err := arn.Parse(s)
		return err == nil && a.Service == r.Service
	}
	for _, end := range namingEnds {
		for key, v := range r.Params.Members() {
			if strings.HasSuffix(strings.ToLower(key), end) && v.String() != "" {
				names = append(names, v.String())
			}
		}
	}
	// An answer also names what the resource merely uses.
	name := cmp.Or(names...)
	isIt := func(s string) bool { return ofService(s) && strings.HasSuffix(s, resource.Name(name)) }
	if i := slices.IndexFunc(arns, isIt); i >= 0 {
		return arns[i]
	}
	return cmp.Or(kind.ArnsOf(r, r.Service, "", name)...)
}

// weighWatched gives a call the config's severity. It lists the parameters by name, so that the order of a record's keys does not matter.
func weighWatched(c *kind.Call) string {
	var words []string
	for key, v := range c.Params.Members() {
		if v.Exists() {
			words = append(words, text.Clip(key+" "+cmp.Or(v.String(), string(change.Canonical(v.Raw()))), kind.MaxQuoted))
		}
	}
	slices.Sort(words)
	c.Weigh(cmp.Or(c.Config.Watch.Severity(c.Service, c.Name), change.Low))
	return strings.Join(words, ", ")
}
