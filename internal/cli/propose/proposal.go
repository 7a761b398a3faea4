package propose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/config"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/text"
)

// Proposal is a draft config.
type Proposal struct {
	entries []entry
	// others has the other roles that made changes.
	others []*evidence
	teams  []taggedTeam
	// region is where most changes to clusters were made or, if none was, most changes.
	region string
}

func (s survey) propose(trusts map[string][]trustWrite) *Proposal {
	var p Proposal
	for _, principal := range slices.Sorted(maps.Keys(s)) {
		e := s[principal]
		if found, ok := e.classify(); ok {
			p.entries = append(p.entries, found)
		} else if strings.Contains(principal, ":role/") && e.changes > 0 {
			p.others = append(p.others, e)
		}
	}
	doubtHandMade(p.entries, trusts)
	return &p
}

func (p *Proposal) String() string {
	var pipelines, controllers, doubted int
	for _, e := range p.entries {
		switch {
		case e.doubts != nil:
			doubted++
		case e.isController:
			controllers++
		default:
			pipelines++
		}
	}
	listed := text.Count(pipelines, "pipeline") + " and " + text.Count(controllers, "controller")
	return listed + text.When(doubted > 0, fmt.Sprintf(", and %d more in comments", doubted))
}

// PlaceHub says where a hub already is, and where one would go if the ledger does not show a better place. Either may be "".
func (p *Proposal) PlaceHub(deployed, usual string) { p.region = cmp.Or(deployed, p.region, usual) }

// YAML returns the proposal as an offtrail.yaml, with its evidence in comments.
func (p *Proposal) YAML() string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(text.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("# Proposed from the ledger's history. Changes by these will not alert, so check each one.")
	if slices.ContainsFunc(p.entries, func(e entry) bool { return e.doubts != nil }) {
		line("# An entry in comments stays manual. If you know it to be yours, take the # off its lines.")
	}
	for _, section := range []string{"pipelines", "controllers"} {
		line("")
		line("%s:", section)
		for _, e := range p.entries {
			if e.isController == (section == "controllers") {
				e.write(line)
			}
		}
	}
	p.writeTeams(line)
	line("")
	line("deploy:")
	line("  region: %s # where 'cdk deploy' puts the hub; if you have one, name its region", cmp.Or(p.region, "us-east-1"))
	if len(p.others) > 0 {
		line("")
		line("# These roles also made changes. Nothing shows that they are not people, so they stay manual.")
	}
	for _, e := range p.others {
		line("#   %s: %s with %s", e.principal, text.Count(e.changes, "change"), e.tools.String())
	}
	return b.String()
}

func (e entry) write(line func(string, ...any)) {
	line("  # Why:        %s", e.grounds)
	for _, doubt := range e.doubts {
		line("  # But:        %s", doubt)
	}
	line("  # Calls:      %s", e.calls.String())
	line("  # Tools:      %s", e.tools.String())
	if len(e.assumedBy) > 0 {
		line("  # Assumed by: %s", e.assumedBy.String())
	} else if len(e.sessions) > 0 {
		line("  # Assumed by: no record shows it; add assumed_by to have its sessions verified")
	}
	if len(e.people) > 0 {
		line("  # Borrowed:   %s; those changes stay manual", e.people.String())
	}
	listed := config.Principal{Name: e.name, Principal: e.principal, CustomResource: e.name == customResources}
	for _, pattern := range ciSessions {
		if len(e.sessions) > 0 && !slices.ContainsFunc(e.sessions.top(), func(s string) bool { return !glob.Match(pattern, s) }) {
			listed.Session = pattern
		}
	}
	// A subject with a * in it would become a pattern.
	listed.AssumedBy = slices.DeleteFunc(e.assumedBy.top(), func(a string) bool { return a == "" || glob.IsPattern(a) && !strings.HasPrefix(a, "arn:*:") })
	if e.vouched != nil {
		listed.AssumedBy = e.vouched
	}
	for _, words := range listed.Lines() {
		line("%s%s", text.When(e.doubts != nil, "#"), words)
	}
}

// String lists the most frequent keys with their counts.
func (c counts) String() string {
	const most = 4
	var parts []string
	for i, key := range c.top() {
		if i == most {
			parts = append(parts, fmt.Sprintf("%d more", len(c)-most))
			break
		}
		parts = append(parts, fmt.Sprintf("%s (%d)", key, c[key]))
	}
	return strings.Join(parts, ", ")
}
