package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/report"
	"offtrail/internal/report/audit"
)

// namesakes has a short name that is part of other words, a key and the change that made it, and a controller's sessions.
func namesakes() report.Input {
	start := time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)
	var in report.Input
	add := func(id, actor string, after time.Duration, edit func(*change.Change)) {
		c := change.Change{
			ID: id, Time: start.Add(after), Summary: "Made a manual alteration", Resource: "arn:aws:iam::111122223333:role/r", Outcome: change.Succeeded,
			Severity: change.Low, Verdict: change.Verdict{Origin: change.Manual, Actor: actor},
		}
		edit(&c)
		in.Changes = append(in.Changes, c)
	}
	add("makes", "al@example.com", 0, func(c *change.Change) { c.Summary, c.Alert, c.Team = "Made key AKIANEW", true, "payments" })
	add("routine", "al@example.com", 3*time.Second, func(c *change.Change) { c.Severity = change.Info })
	add("uses", "alan@example.com", 24*time.Hour, func(c *change.Change) {
		c.Session.AccessKey, c.SourceIP, c.Reached = "AKIANEW", "192.0.2.9", "through key AKIANEW, made in makes"
	})
	for n := range 40 {
		add(fmt.Sprint("k", n), fmt.Sprint("arn:aws:sts::111122223333:assumed-role/karpenter/", n), 480*time.Hour, func(c *change.Change) { c.Origin = change.Service })
	}
	for n := range 30 {
		add(fmt.Sprint("p", n), fmt.Sprint("zed", n), 480*time.Hour, func(c *change.Change) { c.Origin = change.Pipeline })
	}
	return in
}

func TestSearchingAndFollowingLinks(t *testing.T) {
	b := open(t, render(t, report.HTML, namesakes()))
	for words, ids := range map[string][]string{
		"al": {"makes", "routine"}, "actor:al": {"makes", "routine"}, "actor:lan": {"uses"}, "ala*": {"uses"},
		"AKIANEW": {"makes", "uses"}, "key:akianew": {"uses"}, "ip:192.0.2.0/24": {"uses"}, "team:Payments": {"makes"},
		"alert": {"makes"}, "Dec 2": {"uses"},
	} {
		b.search(words)
		b.lists(ids...)
	}
	b.search("AKIANEW")
	contains(t, b.text("[data-id=makes] .why"), "Change: AKIANEW")
	b.count("mark", 2)

	b.click("[data-id=uses] .what a")
	b.lists("makes")
	b.click("[data-id=makes] .who a")
	b.lists("makes", "routine")
	b.click(`.tables a[title="al@example.com"]`)
	b.lists("makes")

	b.click(`.name a[title$="karpenter"]`)
	b.count("details", 40)
	b.click(".lane:nth-last-child(2) .name a")
	b.count("details", 9)
	want(b, `new Set([...document.querySelectorAll(".lane")[0].querySelectorAll(".mark")].map((m) => m.getBoundingClientRect().y)).size`, 2)

	b.do(chromedp.EmulateViewport(390, 800))
	want(b, `[...document.querySelectorAll(".lane")].every((lane) => lane.querySelector("text").getBoundingClientRect().width > 0)`, true)
}

func TestTheAuditCanBeFoundOnesWayIn(t *testing.T) {
	r := audit.New(ledger.Query{}, time.Now())
	for i, c := range busy().Changes[:400] {
		if i == 7 {
			c.Origin, c.Outcome, c.Severity, c.Summary = change.Manual, change.Denied, change.High, "Tried the door"
		}
		if i == 8 {
			c.Origin, c.Severity = change.Manual, change.Low
		}
		r.Add(c)
	}
	var page strings.Builder
	if err := r.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	b := open(t, page.String())
	b.count("script", 0)
	want(b, `[...document.links].filter((a) => !document.getElementById(a.hash.slice(1))).join()`, "")
	b.click(`#classes a[href="#reviewed-afterwards"]`)
	want(b, `Math.abs(document.getElementById("reviewed-afterwards").getBoundingClientRect().top) < 2`, true)
	contains(t, b.text("#routine + table"), "Tried the door", "It was denied")
	want(b, `new Set([".low", ".high"].map((s) => getComputedStyle(document.querySelector(".severity" + s)).backgroundColor)).size`, 2)
	want(b, `document.querySelector("#unaccounted + table tr:last-child:has(td)").scrollIntoView(false),
		Math.round(document.querySelector("#unaccounted + table th").getBoundingClientRect().top)`, 0)
	b.count("#accounts tr:has(td)", len(r.Accounts))

	b.do(chromedp.EmulateViewport(390, 800))
	want(b, `document.documentElement.scrollWidth`, 390)
	want(b, `Math.max(...[...document.querySelectorAll(".changes tr")].map((row) => row.offsetHeight)) < 200`, true)
}
