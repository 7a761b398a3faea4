package kind

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/config"
	"offtrail/internal/record/cloudtrail"
)

// Rule describes one call.
type Rule struct {
	Name string
	// On finds the resource that the call touches. It defaults to the kind's.
	On   *Locator
	Life Life
	// Says is the summary, in the imperative: "attach {policyArn} to {it}".
	// {it} is the resource, and any other name in braces a request parameter.
	// If it ends in ": {diff}", the fields that changed are listed.
	Says   string
	Spells Spelling
	Sets   []Field
	// Severity and Techniques hold for every such call.
	Severity   change.Severity
	Techniques []change.Technique
	// Checks add to them, from the parameters and what was there before.
	Checks []Check
	// Untied take their place for a resource that matters through what uses it, while nothing does.
	Untied []Check
	// Besides are checks that apply to every call, and so are not listed with this one.
	Besides []Check
	// Marks, if set, returns what the call shows of other resources.
	Marks func(*cloudtrail.Record) []Mark
	// Also, if set, returns what the call does to resources that it does not name.
	Also func(*cloudtrail.Record) []Touched
	// Resets, if set, names what the call may alter by leaving it out, and no field shows.
	Resets func(*cloudtrail.Record) []string
	// Knowing, if set, returns the rule in the light of what the resource was, for a call that names a part of it by an id.
	Knowing func(Rule, Before) Rule
	// Alias, if set, returns an id by which later calls name what this one made, and what that stands for.
	Alias func(*cloudtrail.Record) (id, meaning string)
	// ByAlias is for such a later call. It returns the id, and the rule once its meaning is known.
	ByAlias func(Rule, *cloudtrail.Record) (id string, knowing func(meaning string) Rule)
	// Harmless and Ripples are the kind's.
	Harmless []string
	Ripples  bool
	// Uses, if set, returns the ARNs of what the resource depends on. They share its ties.
	Uses func(*cloudtrail.Record) []string
	// Names, if set, returns the name of a resource that other calls know only by an id.
	Names func(*cloudtrail.Record) string
	// Async marks a call that only starts an update, which may still fail.
	Async bool
	// Unknown marks the rule of a call that the catalogue does not list.
	Unknown bool

	// Only, if set, picks the few resources on which the call is a change.
	Only func(*cloudtrail.Record, Scope) bool
	// Own marks a call on a part of offtrail.
	Own bool
	// Around marks a call on something that matters only through what uses it.
	Around bool
	// Family, if set, is the name by which the config can leave the call unwatched.
	Family config.Family
}

// Life says whether a call begins or ends its resource.
type Life string

// The lives. The zero value is that of an update.
const (
	Creates Life = "create"
	Deletes Life = "delete"
)

// Around returns rules for a resource that matters only through what uses it. Untied, it is info.
func Around(family config.Family, rules ...Rule) []Rule {
	for i := range rules {
		rules[i].Around = true
	}
	return InFamily(family, rules...)
}

// InFamily returns rules that the config can turn off together.
func InFamily(family config.Family, rules ...Rule) []Rule {
	for i := range rules {
		rules[i].Family = family
	}
	return rules
}

// OnlyWhere confines rules to the few resources on which their calls are changes.
func OnlyWhere(applies func(*cloudtrail.Record, Scope) bool, rules []Rule) []Rule {
	for i := range rules {
		rules[i].Only = applies
	}
	return rules
}

// Spelling fills a blank in a rule's sentence with what no one parameter says.
type Spelling struct {
	Blank string
	Words func(*cloudtrail.Record) string
}
