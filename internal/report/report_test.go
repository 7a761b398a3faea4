package report_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"offtrail/internal/model/change"
	"offtrail/internal/report"
	"offtrail/internal/rules/drift"
)

var start = time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)

// history makes n changes by 40 actors. Even ones are manual, and number 6 stops a trail.
func history(n int) report.Input {
	in := report.Input{Generated: start}
	for i := range n {
		in.Changes = append(in.Changes, change.Change{
			ID: fmt.Sprintf("id-%05d", i), Time: start.Add(time.Duration(i) * 7 * time.Minute),
			Account: "111122223333", Region: "eu-west-1", Action: change.ParseAction("iam:UpdateRole"), Channel: change.CLI,
			Resource: fmt.Sprintf("arn:aws:iam::111122223333:role/app-%d", i%3),
			Outcome:  change.Succeeded, Severity: change.Low, Summary: fmt.Sprintf("Updated role, step %05d", i),
			Verdict: change.Verdict{
				Origin: []change.Origin{change.Manual, change.Pipeline}[i%2],
				Actor:  fmt.Sprintf("user%02d@example.com", i%40), Reasons: []string{"It has its reasons."},
			},
			Diff: []change.Delta{{Field: "policy", Before: `[{"Action":"s3:Get"}]`, After: `[{"Action":"*"}]`}},
		})
	}
	stop := &in.Changes[6]
	stop.Summary, stop.Severity, stop.Techniques = "Stopped trail main", change.Critical, change.Techniques{change.DisableLogs}
	return in
}

var hostileNames = []string{
	`</script><script>document.title="owned"</script><!--<script>`,
	`"'><img src=/leak onerror=alert(1)></title></noscript><svg onload=alert(1)>`,
	"[click](http://127.0.0.1/leak) ![](/leak) www.example.com @acme/security #1 a@example.com",
	"a | b \\| c\n\n# heading\n```\n\x1b[31m\u202egnp\u2028{{.Policy}}",
	strings.Repeat("wide", 200),
}

// hostile puts each name in every field whose text comes from a log.
func hostile() report.Input {
	in := report.Input{Generated: start, Filters: strings.Join(hostileNames, " ")}
	for i, s := range hostileNames {
		terms := change.Exception{Owner: s, Reason: s, Ticket: s, Until: start.Add(time.Hour)}
		in.Exceptions = append(in.Exceptions, drift.Exception{Resource: s, Exception: terms, By: s, Fields: []string{s}, Actors: []string{s}})
		in.Drift = append(in.Drift, drift.Row{
			Place: drift.Place{Resource: s, Account: s}, Status: drift.Excepted, Actors: []string{s}, Owner: s, Reason: s,
			Fields: []drift.Item{{Field: s, Now: change.ValueOf(s)}},
		})
		in.Changes = append(in.Changes, change.Change{
			Group: s, KeysBehind: []string{s}, Reached: s, Run: change.Run{ID: s, URL: "https://ci.example.com/" + s + " "},
			Review:    &change.Review{By: s, Reason: s, Ticket: s},
			Exception: &terms, Overwrites: []change.Overwrite{{Field: s, Change: s, Actor: s}},
			ID: s, Time: start.Add(time.Duration(i) * time.Hour), Account: s, Region: s, Action: change.ParseAction(s), Resource: s, Cluster: s,
			Error: s, Principal: s, SourceIP: s, Summary: s, Session: change.Session{Name: s, AccessKey: s}, Tool: change.Tool{Name: s},
			Outcome: change.Succeeded, Severity: change.High, Techniques: change.Techniques{change.DisableLogs},
			Verdict: change.Verdict{Origin: change.Manual, Actor: s, Controller: s, Reasons: []string{s}},
			Diff:    []change.Delta{{Field: s, After: change.ValueOf(s)}},
		})
	}
	return in
}

const (
	leakedKey = "AKIALEAKED0000000001"
	samARN    = "arn:aws:iam::111122223333:user/sam"
	runURL    = "https://github.com/acme/infra/actions/runs/42"
)

// busy is a history of 3,000 changes by 300 actors, with 141 drifted resources and a leaked key.
func busy() report.Input {
	in := history(3000)
	in.Generated = start.AddDate(0, 1, 0)
	for i := range in.Changes {
		c := &in.Changes[i]
		c.Actor, c.Group, c.SourceIP = fmt.Sprintf("user%03d@example.com", i%300), "production", "203.0.113.9"
		c.Resource = fmt.Sprintf("arn:aws:iam::111122223333:role/app-%d", i%141)
		c.Alert = i%10 == 0
		switch {
		case i >= 1000 && i < 1245:
			c.Techniques, c.Severity = change.Techniques{change.DisableLogs}, change.High
		case i >= 2000 && i < 2140:
			c.Techniques, c.Outcome = change.Techniques{change.DisableLogs}, change.Denied
		case i >= 100 && i < 130: // Sam makes 30 changes, and 20 are made to Sam.
			c.Actor, c.Origin, c.Session.AccessKey = samARN, change.Manual, "AKIASAM0000000000001"
		case i >= 200 && i < 220:
			c.Resource, c.Origin = samARN, change.Manual
		}
	}
	c := in.Changes
	c[6].Techniques = nil
	for i := 100; i < 103; i++ {
		c[i].Techniques, c[i].Outcome, c[2000+i].Techniques = change.Techniques{change.DisableLogs}, change.Denied, nil
	}
	for i := 104; i < 107; i++ { // So that Sam has a lane.
		c[i].Techniques, c[1000+i].Techniques = change.Techniques{change.DisableLogs}, nil
	}
	c[10].Session.AccessKey = leakedKey
	c[11].Session.AccessKey, c[11].KeysBehind = "ASIAFIRST", []string{leakedKey}
	c[12].Session.AccessKey, c[12].KeysBehind, c[12].Reached = "ASIASECOND", []string{"ASIAFIRST", leakedKey}, "by role app-1, which id-00011 made"
	for i, address := range []string{"192.0.2.6", "192.0.2.66", "92.0.2.6", "2001:db8::6", "2001:db8::66", "192.0.3.6"} {
		c[20+i].SourceIP = address
	}
	c[26].Diff = []change.Delta{{Field: "cidr", After: change.ValueOf("192.0.2.6/32")}}
	c[1].Run = change.Run{ID: "42", URL: runURL}
	c[2].Review = &change.Review{By: "lee", Reason: "Hotfix", Ticket: "INC-7", Time: start}
	c[4].Exception = &change.Exception{Owner: "dana", Reason: "Load test", Ticket: "OPS-3", Until: in.Generated.Add(time.Hour)}
	c[8].Action = change.ParseAction("offtrail:Except")
	in.Exceptions = drift.Exceptions{{Resource: c[4].Resource, Exception: *c[4].Exception, By: "lee", Fields: []string{"policy"}, Actors: []string{"dana"}}}
	for _, c := range c[300:441] {
		in.Drift = append(in.Drift, drift.Row{
			Place: drift.Place{Resource: c.Resource, Account: c.Account}, Status: drift.Open, Since: c.Time, Actors: []string{c.Actor},
			Fields: []drift.Item{{Field: "description", Now: change.ValueOf("changed by hand")}},
		})
	}
	return in
}

func render(t *testing.T, format report.Format, in report.Input) string {
	t.Helper()
	var b strings.Builder
	if err := report.Write(&b, format, in); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%.3000s", want, got)
		}
	}
}

func TestOrderOfInputDoesNotMatter(t *testing.T) {
	reversed := history(90)
	slices.Reverse(reversed.Changes)
	for _, format := range report.Formats {
		if render(t, format, history(90)) != render(t, format, reversed) {
			t.Errorf("%s differs", format)
		}
	}
}

func TestNoChangesOrOne(t *testing.T) {
	for _, format := range []report.Format{report.HTML, report.Markdown} {
		contains(t, render(t, format, report.Input{}), "No changes match.")
		contains(t, render(t, format, report.Input{Changes: history(7).Changes[6:]}), "2026-12-01 09:42:00 UTC", "Stopped trail main")
	}
}

func TestDriftIsWhatPeopleChanged(t *testing.T) {
	in := history(14) // Of the manual ones, 0, 6 and 12 are on app-0, 2 and 8 on app-2, 4 and 10 on app-1.
	in.Changes[2].Outcome, in.Changes[2].Techniques = change.Denied, change.Techniques{change.DisableLogs}
	in.Changes[4].Muted = true
	in.Changes[10].Severity = change.Info
	contains(t, render(t, report.Markdown, in),
		"**7** manual", "**1** impaired a defence", "step 00002 **(denied)**", "·x·",
		"| role/app-0 (111122223333) | 3 | critical | 2026-12-01 10:24 |\n| role/app-2 (111122223333) | 1 | low | 2026-12-01 09:56 |\n\n")
}

func TestMarkdownFitsInATicket(t *testing.T) {
	got := render(t, report.Markdown, history(10_000))
	if len(got) > 65_536 {
		t.Errorf("%d bytes", len(got))
	}
	contains(t, got, " of 10,000, so that", "### 2026-12-01 09:42:00 Stopped trail main", "| 16 other actors | 4,000 |")
}

func TestMarkdownHasNoLiveMarkup(t *testing.T) {
	var b strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(render(t, report.Markdown, hostile())), &b); err != nil {
		t.Fatal(err)
	}
	prose := regexp.MustCompile(`<code>[^<]*</code>`).ReplaceAllString(b.String(), "")
	// The last of these is how goldmark leaves out raw HTML.
	for _, live := range []string{"<a ", "<img", "<em>", "@", "#", "\x1b", "\u202e", "<!--"} {
		if strings.Contains(prose, live) {
			t.Errorf("%q is live in:\n%s", live, prose)
		}
	}
	for tag, want := range map[string]int{"<h1>": 1, "<h3>": len(hostileNames), "<pre>": len(hostileNames), "<tr>": 6 * (1 + len(hostileNames))} {
		if got := strings.Count(prose, tag); got != want {
			t.Errorf("%d of %s, want %d", got, tag, want)
		}
	}
	contains(t, b.String(), `<td>a | b \| c\n`)
}

func TestMarkdownAccountsForChanges(t *testing.T) {
	in := busy()
	contains(t, render(t, report.Markdown, in), "**245** impaired a defence · **140** tried to impair one",
		"245 impaired a defence, and 140 tried to impair one. These are the gravest 10.")
	in.Changes = in.Changes[:13]
	contains(t, render(t, report.Markdown, in),
		"**4** unaccounted", "- Accounts: 111122223333 (production)", "- Account: 111122223333 (production) eu-west-1",
		"- Keys behind: ASIAFIRST, "+leakedKey, "- Reached: by role app-1", "- Run's page: <"+runURL+">",
		"step 00002 (reviewed)", "- Review: by lee at `2026-12-01T09:00:00Z`: Hotfix (INC-7)", "- Review: none, and no exception",
		"step 00004 (excepted)", "| Load test (OPS-3) (only policy; only by dana) |")
}

func TestOnlyHTTPSRunsAreLinked(t *testing.T) {
	for _, url := range []string{"javascript:alert(1)", "http://ci.example.com/1", "//ci.example.com", "https://github.com@ci.example.com/", "https://ci.example.com/a>b", "https://ci.example.com/\n"} {
		in := history(7)
		in.Changes[1].Run = change.Run{ID: "run-77", URL: url}
		for format, link := range map[report.Format]string{report.HTML: `"run":`, report.Markdown: "Run's page"} {
			got := render(t, format, in)
			if contains(t, got, "run-77"); strings.Contains(got, link) {
				t.Errorf("%s links to %q", format, url)
			}
		}
	}
}

// fullDisk takes so many bytes, and no more.
type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if len(p) > d.room {
		return 0, syscall.ENOSPC
	}
	d.room -= len(p)
	return len(p), nil
}

func TestAPageCutShortIsAnError(t *testing.T) {
	size := len(render(t, report.HTML, history(900)))
	for _, room := range []int{0, size * 3 / 4, size - 1} {
		if err := report.Write(&fullDisk{room}, report.HTML, history(900)); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("with room for %d of %d bytes: %v", room, size, err)
		}
	}
}
