package drift_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// step reads "dana set size=3 tag=null". ci is a pipeline, and anyone else a person.
func step(id, words string) *drift.Step {
	parts := strings.Fields(words)
	st := &drift.Step{Change: id, Origin: change.Manual, Actor: parts[0]}
	if parts[0] == "ci" {
		st.Origin, st.Actor = change.Pipeline, ""
	}
	switch parts[1] {
	case "create":
		st.Life = kind.Creates
	case "found": // Makes a container.
		st.Life, st.Container = kind.Creates, true
	case "delete":
		st.Life = kind.Deletes
	case "sweep":
		st.Swept = true
	case "call":
		st.Action = "eks:Widget"
	case "tidy":
		st.Routine = true
	}
	for _, setting := range parts[2:] {
		field, value, _ := strings.Cut(setting, "=")
		st.Sets = append(st.Sets, kind.Setting{Field: field, Value: change.Value(value)})
	}
	return st
}

// run folds a story, whose moments are parted by ";" and whose steps in one second by "+".
func run(story string, reversed bool) string {
	state, start := drift.State{}, time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
	var events []drift.Event
	for i, moment := range strings.Split(story, ";") {
		m := drift.Moment{Time: start.Add(time.Duration(i) * time.Second), Prior: state}
		for j, words := range strings.Split(moment, "+") {
			m.Steps = append(m.Steps, step(fmt.Sprint(i, ".", j), words))
		}
		if reversed {
			slices.Reverse(m.Steps)
		}
		outcome := m.Fold()
		state, events = outcome.After, append(events, outcome.Events...)
	}
	slices.Reverse(events)
	past := func(string, time.Time) iter.Seq[drift.Event] { return slices.Values(events) }
	row, ok := drift.ItemsOf("", state, past, true).Row(drift.Place{}, nil, start)
	switch {
	case !ok:
		return "none"
	case row.Status.Closed():
		return string(row.Status)
	}
	return fmt.Sprint(row.Fields, " by ", row.Who(), " since ", row.Since.Second())
}

func TestFold(t *testing.T) {
	for story, want := range map[string]string{
		// Opening and closing.
		"ci set a=1; dana set a=1":                             "none",
		"ci set a=1; dana tidy a=2":                            "none",
		"ci set a=1; dana set a=2; sam set a=3":                "[a: 1 → 3] by dana, sam since 1",
		"ci set a=1; dana set a=2; sam set a=1":                "reverted",
		"ci set a=1; dana set a=2; dana set a=1; sam set a=3":  "[a: 1 → 3] by sam since 3",
		"ci set a=1; dana set a=2; ci set a=2":                 "codified",
		"ci set a=1; dana set a=2; ci set a=1":                 "overwritten",
		"ci set a=1; dana set a=2; ci set a=; dana set a=1":    "[a: unknown → 1] by dana since 1",
		"ci create; dana set list=[]":                          "none",
		"dana call; ci set a=1":                                "[eks:Widget] by dana since 0",
		"dana set attached=true; dana set attached=null":       "reverted",
		"dana set policy=1; dana set policy=null":              "[policy: unknown → none] by dana since 0",
		"ci create; dana set policy=1; dana set policy=null":   "reverted",
		"ci create; dana set a=1; ci delete":                   "overwritten",
		"dana create a=1; sam set b=1; ci delete":              "reverted",
		"ci create; dana set a=1; dana delete":                 "[deleted by hand] by dana since 2",
		"ci create; dana set a=1; ci sweep":                    "removed",
		"ci create a=1; dana create a=1; dana delete":          "[deleted by hand] by dana since 2",
		"ci create a=1; dana delete; ci create a=1":            "overwritten",
		"ci create; dana delete; sam set a=1":                  "[deleted by hand a: unknown → 1] by dana, sam since 1",
		"ci create a=1; ci delete; dana create a=1":            "[made by hand] by dana since 2",
		"dana create a=1; dana delete; dana create a=1":        "[made by hand] by dana since 2",
		"ci create a=1; dana set a=2 b=1; ci set a=2; ci call": "[b: none → 1] by dana since 1",

		// Remade.
		"ci create a=1; dana delete; dana create a=1":                              "reverted",
		"ci create a=1; dana delete; dana create a=2":                              "[a: 1 → 2] by dana since 2",
		"ci create a=1; dana delete; dana create a=1 b=1":                          "[b: none → 1] by dana since 2",
		"ci create; ci set b=true; dana set b=null; dana delete; dana create":      "[b: true → none] by dana since 4",
		"ci create; ci set b=true; dana delete; dana create; dana set b=true":      "reverted",
		"ci create a=1; dana set a=2; dana delete; dana create a=2":                "[a: 1 → 2] by dana since 3",
		"ci create; ci call; dana delete; dana create":                             "[eks:Widget: unknown → none] by dana since 3",
		"ci set a=1; dana delete; dana create a=1":                                 "[deleted and made again by hand] by dana since 1",
		"ci set a=1; dana delete; dana create a=1; dana delete":                    "[deleted by hand] by dana since 1",
		"ci found a=1; dana delete; dana found a=1":                                "[deleted and made again by hand] by dana since 1",
		"ci create a=1; dana delete; dana create a=2; dana delete; sam create a=1": "reverted",

		// One second.
		"dana create + dana set b=true":                                       "[made by hand b: none → true] by dana since 0",
		"dana create; dana set b=null + dana delete":                          "reverted",
		"dana create + dana delete":                                           "reverted",
		"ci create a=1; dana delete + dana create a=2":                        "[a: 1 → 2] by dana since 1",
		"ci set a=1; ci delete + ci create a=2":                               "none",
		"ci create; ci delete + ci create + dana set b=1":                     "[b: unknown after changes in one second] by dana since 1",
		"ci set a=1; dana set a=2 + ci set a=2":                               "codified",
		"ci set a=1; dana set a=2 + sam set a=1":                              "[a: unknown after changes in one second] by dana, sam since 1",
		"ci set a=1; dana set a=2 + sam set a=3; sam set a=1":                 "reverted",
		"ci set a=1; dana set a=2 + ci set a=3; sam set a=1":                  "[a: 3 → 1] by dana, sam since 1",
		"ci set a=1; dana set a=2; ci set a=3 + ci set a=4":                   "[a: unknown after changes in one second] by dana since 1",
		"dana set b=true + dana set b=null; dana set b=true; dana set b=null": "[b: unknown → none] by dana since 0",
		"dana create; dana delete + ci create + dana delete":                  "[deleted by hand] by dana since 1",
	} {
		for _, reversed := range []bool{false, true} {
			if got := run(story, reversed); got != want {
				t.Errorf("%s\n got %s\nwant %s", story, got, want)
			}
		}
	}
}
