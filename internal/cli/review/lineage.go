package review

import (
	"time"

	"offtrail/internal/alert"
	"offtrail/internal/ledger"
	"offtrail/internal/rules/origin"
)

// lineage lays out the session chain, the stack operations and the earlier verdicts of a change.
func lineage(context ledger.Context) string {
	var out string
	if user := context.Lineage.Kube; user != nil {
		out = alert.Line("User", user.Name) + alert.Line("As", user.As)
	}
	out += alert.Line("Chain", chainLines(context.Lineage.Chain)...)
	for _, use := range context.Lineage.Stacks {
		out += alert.Line("Stack", append([]string{use.String()}, chainLines(use.Chain)...)...)
		if use.Creator != nil {
			out += alert.Line("", append([]string{"its change set was created by"}, chainLines(use.Creator)...)...)
		}
	}
	var earlier []string
	for _, v := range context.Earlier {
		earlier = append(earlier, v.Ruling()+", by "+v.Actor+"; revised for "+v.Cause+" at "+v.Until.Format(time.RFC3339))
	}
	return out + alert.Line("Earlier", earlier...)
}

func chainLines(chain origin.Chain) []string {
	var lines []string
	for i, link := range chain {
		line := link.String()
		if i > 0 {
			line = "← assumed by " + line + " at " + link.Assumed.Time.Format(time.RFC3339) + " (" + link.Assumed.Call + ")"
		}
		lines = append(lines, line)
		if i == len(chain)-1 && link.Traceable() && !chain.IsExecutionRole() {
			lines = append(lines, "← no record shows who assumed it")
		}
	}
	return lines
}
