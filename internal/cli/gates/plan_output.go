package gates

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

var planSections = []struct {
	verdict       terraform.Verdict
	title, advice string
}{
	{terraform.Unapproved, "Made by an unapproved version", ""},
	{terraform.Undoes, "Would undo a manual change", "Put the change into code or, to let the plan undo it, close it with 'offtrail resolve'."},
	{terraform.CannotTell, "May undo a manual change", "Compare the plan with the change, then close the drift with 'offtrail resolve'."},
	{terraform.Resizes, "Would undo an autoscaler's size", "If an autoscaler owns it, put it under ignore_changes."},
	{terraform.Differs, "Differs from the older plan", ""},
	{terraform.InCode, "In code now", ""},
	{terraform.Unseen, "Drift that the plan cannot see", ""},
	{terraform.Unattributed, "Drift that only the plan sees (unattributed)", ""},
}

// conclude prints a plan's judgments, and shuts the gate if one of them blocks.
func (o *planOptions) conclude(judgments []terraform.Judgment, assessed evidence.Assessment, format, allClear string) error {
	if len(assessed.Lacks) > 0 {
		allClear = "The ledger lacks the evidence to say whether the plan undoes a manual change."
	}
	blocked := slices.ContainsFunc(judgments, func(f terraform.Judgment) bool { return f.Verdict.Blocks() })
	if format == "jsonl" {
		enc := json.NewEncoder(table.InertJSON(o.io.Out))
		enc.SetEscapeHTML(false)
		for _, f := range judgments {
			if err := enc.Encode(f); err != nil {
				return err
			}
		}
	} else {
		paragraphs := o.planParagraphs(judgments, format == "markdown")
		if !blocked {
			paragraphs = slices.Insert(paragraphs, 0, allClear+"\n")
		}
		o.io.Print(strings.Join(paragraphs, "\n"))
	}
	return o.io.Tell(assessed, env.Answer{Gates: true, Found: blocked})
}

func (o *planOptions) planParagraphs(judgments []terraform.Judgment, markdown bool) (paragraphs []string) {
	safe, name, bullets := text.Line, text.Line, [2]string{"  ", "    "}
	heading := func(s string) string { return o.io.Out.Paint(table.Bold, s) + "\n" }
	if markdown {
		safe, name, bullets = text.Markdown, text.MarkdownCode, [2]string{"- ", "  - "}
		heading = func(s string) string { return "### " + s + "\n\n" }
	}
	for _, section := range planSections {
		var b strings.Builder
		for _, f := range judgments {
			if f.Verdict == section.verdict {
				b.WriteString(bullets[0] + name(text.Clip(cmp.Or(f.Address, f.Resource, f.Account), 700)) + "\n")
				for _, line := range judgmentLines(f) {
					b.WriteString(bullets[1] + safe(text.Clip(line, 700)) + "\n")
				}
			}
		}
		if b.Len() > 0 {
			paragraphs = append(paragraphs, heading(section.title)+b.String())
		}
		if b.Len() > 0 && section.advice != "" {
			paragraphs = append(paragraphs, section.advice+"\n")
		}
	}
	return paragraphs
}

func judgmentLines(f terraform.Judgment) (lines []string) {
	if f.Drift != "" {
		lines = append(lines, f.Drift, "changed by "+change.ShortActor(f.Actor)+", drifting since "+display.Time(f.Since, "2006-01-02 15:04 UTC")+" (change "+display.ShortID(f.Change)+")")
	}
	if f.Owner != "" {
		lines = append(lines, string(f.Status)+", owned by "+f.Owner+" until "+display.Time(f.Until, "2006-01-02 15:04 UTC")+": "+f.Reason)
	}
	return slices.DeleteFunc(append(lines, f.Detail), func(line string) bool { return line == "" })
}
