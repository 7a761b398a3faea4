// Package rbac evaluates the rules of Kubernetes's roles.
package rbac

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
)

// Rule is one rule of a Role or a ClusterRole.
type Rule struct{ verbs, groups, resources, names, urls []string }

// RulesIn reads the value of a role's rules.
func RulesIn(v change.Value) (rules []Rule) {
	for _, item := range v.JSON().Items() {
		list := func(key string) (members []string) {
			for _, member := range item.Key(key).Items() {
				members = append(members, member.String()) // "" is the core API group.
			}
			return members
		}
		rules = append(rules, Rule{list("verbs"), list("apiGroups"), list("resources"), list("resourceNames"), list("nonResourceURLs")})
	}
	return rules
}

func (r Rule) String() string {
	on := cmp.Or(strings.Join(r.resources, "+"), text.When(len(r.urls) > 0, "URLs"))
	words := strings.Join(r.verbs, "/") + text.When(on != "", " on "+on)
	if len(r.names) > 0 {
		words += " named " + strings.Join(r.names, "+")
	}
	return words + text.When(slices.Contains(r.groups, "*"), " in every API group (*)")
}

func has(list []string, member string) bool {
	return slices.Contains(list, member) || slices.Contains(list, "*")
}

// Allows reports whether the rule allows a verb on a resource of a group: on those with these names or, given none, on all.
func (r Rule) Allows(verb, group, resource string, names []string) bool {
	_, subresource, _ := strings.Cut(resource, "/")
	onResource := has(r.resources, resource) || subresource != "" && slices.Contains(r.resources, "*/"+subresource)
	onNames := len(r.names) == 0 || len(names) > 0 && len(text.Without(names, r.names)) == 0
	return has(r.verbs, verb) && (has(r.groups, group) || len(r.groups) == 0) && onResource && onNames
}

// maxCompared bounds the work on one rule. A rule of more permissions than that counts as new.
const maxCompared = 5000

// beyond returns the rule, less the verbs and resources for which other rules allow as much. It reports false if nothing is left.
func (r Rule) beyond(others []Rule) (Rule, bool) {
	if len(r.resources)+len(r.urls) == 0 { // A patch may give only part of a rule.
		return r, !slices.ContainsFunc(others, func(o Rule) bool { return o.String() == r.String() })
	}
	groups := r.groups
	if len(groups) == 0 {
		groups = []string{""}
	}
	if len(r.verbs)*(len(r.resources)*len(groups)+len(r.urls)) > maxCompared {
		return r, true
	}
	isNew := func(verb, resource string) bool {
		return slices.ContainsFunc(groups, func(group string) bool {
			return !slices.ContainsFunc(others, func(o Rule) bool { return o.Allows(verb, group, resource, r.names) })
		})
	}
	isNewURL := func(verb, url string) bool {
		return !slices.ContainsFunc(others, func(o Rule) bool { return has(o.verbs, verb) && glob.Any(o.urls, url) })
	}
	left := Rule{groups: r.groups, names: r.names}
	for _, verb := range r.verbs {
		for _, resource := range r.resources {
			if isNew(verb, resource) {
				left.verbs, left.resources = text.Including(left.verbs, verb), text.Including(left.resources, resource)
			}
		}
		for _, url := range r.urls {
			if isNewURL(verb, url) {
				left.verbs, left.urls = text.Including(left.verbs, verb), text.Including(left.urls, url)
			}
		}
	}
	return left, len(left.verbs) > 0
}

// GainedRules returns what a list of rules has come to allow.
func GainedRules(d change.Delta) (gained []Rule) {
	before := RulesIn(d.Before)
	for _, rule := range RulesIn(d.After) {
		if left, ok := rule.beyond(before); ok {
			gained = append(gained, left)
		}
	}
	return gained
}

// isSweeping reports whether the rule has a wildcard, or lets its holder pass RBAC's own checks.
func (r Rule) isSweeping() bool {
	// Whatever follows a member such as --password is taken for a secret, and may have been a wildcard.
	members := slices.Concat(r.verbs, r.resources, r.groups)
	return slices.Contains(members, "*") || slices.Contains(members, change.Redacted) ||
		slices.ContainsFunc(r.verbs, func(verb string) bool { return verb == "escalate" || verb == "bind" || verb == "impersonate" })
}

// clusterPowers are the permissions that, held in every namespace, lead to all others.
var clusterPowers = []struct {
	words, resource string
	verbs           []string
}{
	{"exec in every pod", "pods/exec", []string{"create", "get"}},
	{"attach to every pod", "pods/attach", []string{"create", "get"}},
	{"add a debug container to every pod", "pods/ephemeralcontainers", []string{"patch", "update"}},
	{"proxy to nodes", "nodes/proxy", []string{"create", "get"}},
	{"read every Secret", "secrets", []string{"get", "list", "watch"}},
	{"mint tokens for every service account", "serviceaccounts/token", []string{"create"}},
}

// Gravity words what is grave in some rules, or is "". everywhere says that they hold in every namespace.
func Gravity(rules []Rule, everywhere bool) string {
	var sweeping, powers []string
	for _, rule := range rules {
		if rule.isSweeping() {
			sweeping = append(sweeping, rule.String())
			continue
		}
		for _, power := range clusterPowers {
			if everywhere && slices.ContainsFunc(power.verbs, func(verb string) bool { return rule.Allows(verb, "", power.resource, nil) }) {
				powers = text.Including(powers, power.words)
			}
		}
	}
	return text.Either(text.Listed("allows", sweeping), text.When(len(powers) > 0, "can "+strings.Join(powers, ", ")))
}

// WordRules puts some rules into a summary, after a verb.
func WordRules(verb string, rules []Rule) string {
	var words []string
	for _, rule := range rules {
		words = append(words, rule.String())
	}
	return text.Listed(verb, words)
}

// Names returns those of the objects to which the rule is confined, if it is.
func (r Rule) Names() []string { return r.names }

// Selects reports whether a label selector matches some labels.
func Selects(selector, labels laxjson.Value) bool {
	for key, value := range selector.Key("matchLabels").Members() {
		if !labels.Has(key) || labels.Key(key).String() != value.String() {
			return false
		}
	}
	return !slices.ContainsFunc(selector.Key("matchExpressions").Items(), func(test laxjson.Value) bool {
		label := labels.Key(test.Key("key").String())
		isIn := label.Exists() && slices.Contains(test.Key("values").Strings(), label.String())
		passes := map[string]bool{"Exists": label.Exists(), "DoesNotExist": !label.Exists(), "In": isIn, "NotIn": !isIn}
		return !passes[test.Key("operator").String()]
	})
}
