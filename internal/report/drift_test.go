package report_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/report"
	"offtrail/internal/rules/drift"
)

func exception(resource, reason string, until time.Time) drift.Exception {
	return drift.Exception{Resource: resource, By: "sam", Exception: change.Exception{Owner: "dana", Reason: reason, Until: until}}
}

func TestDriftAndExceptionsNeedNoChanges(t *testing.T) {
	in := report.Input{
		Generated:  start,
		Drift:      []drift.Row{{Place: drift.Place{Resource: "a"}, Status: drift.Expired, Since: start.Add(-72 * time.Hour), Until: start}},
		Exceptions: drift.Exceptions{exception("a", "Overdue", start), exception("b", "Forgotten", start), exception("c", "Window", start.Add(time.Second))},
	}
	for _, format := range []report.Format{report.HTML, report.Markdown} {
		got := render(t, format, in)
		if contains(t, got, "Open drift", "Overdue", "Window"); strings.Contains(got, "Forgotten") {
			t.Errorf("%s lists an exception that is over and done with", format)
		}
	}
	contains(t, render(t, report.Markdown, in), "| a | expired | 2026-12-01 09:00 |", "| c | in force |")

	in.Drift, in.Exceptions = slices.Repeat(in.Drift, 9000), slices.Repeat(drift.Exceptions{exception("c", strings.Repeat("*", 500), start.Add(time.Hour))}, 250)
	in.Changes = history(500).Changes
	got := render(t, report.Markdown, in)
	if contains(t, got, " of 9,000;", " of 250;", "### 2026-12-01 09:42:00 Stopped trail main"); len(got) > 65_536 {
		t.Errorf("%d bytes", len(got))
	}
}

func TestDecisionsAreNotDrift(t *testing.T) {
	in := history(7)
	in.Changes[0].Action = change.ParseAction("offtrail:Except")
	in.Changes[1].Overwrites = []change.Overwrite{{Field: "policy", Actor: "dana", Change: "abc"}}
	in.Changes[2].Exception = &change.Exception{Owner: "dana", Reason: "Load test", Until: start}
	contains(t, render(t, report.Markdown, in), "**3** manual", "| role/app-0 (111122223333) | 1 |",
		"- Overwrote: policy, set by dana in abc", "- Exception: until `2026-12-01T09:00:00Z`, owned by dana: Load test")
}

func TestScopeOfUnusedExceptions(t *testing.T) {
	for want, q := range map[string]ledger.Query{
		"role,nodes,object,all,": {},
		"":                       {Actors: []string{"sam"}},
		"nodes,object,all,":      {Where: ledger.Where{Accounts: []string{"444455556666"}}},
		"nodes,all,":             {Where: ledger.Where{Clusters: []resource.Cluster{{Name: "prod"}}}},
		"role,all,":              {Where: ledger.Where{Resources: []string{"*role/app*"}}},
	} {
		in := report.Input{Exceptions: drift.Exceptions{
			exception("arn:aws:iam::111122223333:role/app", "role", start), exception("*:nodegroup/prod/*", "nodes", start),
			exception("k8s:dev/*", "object", start), exception("*", "all", start),
		}}
		in.Scope(q)
		got := ""
		for _, e := range in.Exceptions {
			got += e.Reason + ","
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
