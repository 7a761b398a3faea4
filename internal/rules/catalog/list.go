package catalog

import (
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

// Entry describes a rule to a reader.
type Entry struct {
	// Action is the call: "eks:UpdateClusterConfig".
	Action   string   `json:"action"`
	Resource string   `json:"resource"`
	Summary  string   `json:"summary"`
	Fields   []string `json:"fields,omitempty"`
	// Severity is that of every such call, and MaxSeverity the most that a condition makes it.
	Severity    change.Severity `json:"severity"`
	MaxSeverity change.Severity `json:"max_severity"`
	// Techniques are those of every such call.
	Techniques change.Techniques `json:"techniques,omitempty"`
	Conditions []Condition       `json:"conditions,omitempty"`
	Controls   Controls          `json:"controls"`
}

// Condition is a case in which a call weighs more.
type Condition struct {
	When       string            `json:"when"`
	Severity   change.Severity   `json:"severity"`
	Techniques change.Techniques `json:"techniques,omitempty"`
}

// Controls are those for which a record of the call is evidence.
type Controls struct {
	CIS    []string `json:"cis_v8"`
	CSF    []string `json:"nist_csf_2"`
	NIST53 []string `json:"nist_800_53"`
}

// List describes every rule, by service and then by name.
func List() []Entry {
	var entries []Entry
	for _, s := range registered.services {
		for _, name := range s.names() {
			entries = append(entries, entryOf(s.rules[name], s.name))
		}
	}
	return entries
}

func entryOf(rule *kind.Rule, service string) Entry {
	e := Entry{
		Action: service + ":" + rule.Name, Resource: rule.On.Noun, Summary: outline(rule),
		Severity: rule.Severity, MaxSeverity: rule.Severity, Techniques: change.Techniques{}.With(rule.Techniques...),
	}
	for _, field := range rule.Sets {
		if !slices.Contains(e.Fields, field.Name) {
			e.Fields = append(e.Fields, field.Name)
		}
		for _, check := range field.Checks {
			e.addCondition(check.When, check.Severity, check.Techniques)
		}
	}
	for _, check := range rule.Checks {
		e.addCondition(check.When, check.Severity, check.Techniques)
	}

	// Every change is under change control. Some also move the baseline, or a setting.
	e.Controls = Controls{CIS: []string{"4.1"}, CSF: []string{"PR.PS-01", "ID.RA-07"}, NIST53: []string{"CM-3"}}
	if rule.Life != "" {
		e.Controls.NIST53 = []string{"CM-2", "CM-3"}
	}
	if len(e.Fields) > 0 || e.AllTechniques().Impair() {
		e.Controls.CIS = append(e.Controls.CIS, "4.6")
		e.Controls.NIST53 = append(e.Controls.NIST53, "CM-6")
	}
	return e
}

func (e *Entry) addCondition(condition string, severity change.Severity, techniques []change.Technique) {
	if condition == "" || slices.ContainsFunc(e.Conditions, func(c Condition) bool { return c.When == condition && c.Severity == severity }) {
		return
	}
	e.MaxSeverity = max(e.MaxSeverity, severity)
	// A check never lowers a call's severity.
	e.Conditions = append(e.Conditions, Condition{condition, max(severity, e.Severity), change.Techniques{}.With(techniques...)})
}

// outline is the rule's sentence with its blanks named: "Attach <policyArn> to <role>".
func outline(rule *kind.Rule) string {
	var b strings.Builder
	for says := strings.TrimSuffix(rule.Says, ": {diff}"); says != ""; {
		literal, rest, found := strings.Cut(says, "{")
		b.WriteString(literal)
		var blank string
		blank, says, _ = strings.Cut(rest, "}")
		blank, _, _ = strings.Cut(blank, "|")
		if blank == "it" {
			blank = rule.On.Noun
		}
		b.WriteString(text.When(found, "<"+blank+">"))
	}
	return strings.ToUpper(b.String()[:1]) + b.String()[1:]
}

// AllTechniques returns every technique that the call can carry.
func (e Entry) AllTechniques() change.Techniques {
	all := e.Techniques
	for _, c := range e.Conditions {
		all = all.With(c.Techniques...)
	}
	return all
}
