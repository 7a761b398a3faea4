package report_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"offtrail/internal/model/text"
	"offtrail/internal/report"
	"offtrail/internal/testkit/testenv"
)

func TestPageSortsFiltersAndOpens(t *testing.T) {
	b := open(t, render(t, report.HTML, history(12)))
	b.count(".lane", 12)
	b.count(".mark.impaired", 1)
	contains(t, b.text(".lane"), "user06@example.com")
	contains(t, b.text("summary"), "step 00000")

	b.click("[data-sort=time]")
	contains(t, b.text("summary"), "step 00011")
	b.click("[data-sort=severity]")
	b.click("summary")
	contains(t, b.text("details"), "Stopped trail main", `- {"Action":"s3:Get"}`, `+ {"Action":"*"}`, "It has its reasons.", "T1562.008")

	b.do(chromedp.SendKeys(chromedp.CSS("#origin"), "m"))
	b.count("details", 6)
	b.count(".mark.dim", 6)
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), "APP-1 s3:get"))
	contains(t, b.text("#status"), "2 of 12 match")
	b.click("#clear")
	b.count("details", 12)
	b.click("#defences")
	b.count("details", 1)

	b.click(".tables a")
	contains(t, b.text("#status"), "2 of 12")
	contains(t, b.text("#filters"), "role/app-0")
	b.click(".mark.pipeline circle")
	b.count("details", 1)
	contains(t, b.text("details"), "id-00001")
}

func TestPageKeepsHostileNamesAsText(t *testing.T) {
	b := open(t, render(t, report.HTML, hostile()))
	for _, name := range hostileNames {
		b.click("details:not([open]) summary time")
		for _, part := range []string{"#rows", "#impaired", "#standing"} {
			contains(t, b.text(part), text.Line(name))
		}
	}
	b.count("details[open] .diff", len(hostileNames))
	b.count("script", 2)
	b.count(`a:not([href^="#"]), img, [onload], [onerror]`, 0)
	for i, name := range hostileNames {
		for _, link := range []string{"#impaired li a", ".name a", ".tables a"} {
			want(b, fmt.Sprintf(`document.querySelectorAll(%q)[%d].click(), document.querySelectorAll("details").length`, link, i), 1)
		}
		b.search(text.Line(name))
		contains(t, b.text("#filters"), text.Line(name))
	}
	b.count("img, [onload], [onerror]", 0)

	for _, width := range []int64{1200, 360} {
		b.do(chromedp.EmulateViewport(width, 800))
		want(b, "document.documentElement.scrollWidth <= innerWidth", true)
	}
}

func TestPolicyStopsInjectedMarkup(t *testing.T) {
	b := open(t, render(t, report.HTML, history(7))+`<img src="/leak"><script>window.ran = true</script>`)
	run(b, chromedp.Poll[bool]("problems.length === 2"))
	want(b, "problems.splice(0).sort()", []string{"img-src", "script-src-elem"})
	want(b, `"ran" in window`, false)
}

func TestPageOfTenThousand(t *testing.T) {
	b := open(t, render(t, report.HTML, history(10_000)))
	want(b, `document.querySelectorAll("*").length < 15000`, true)
	b.count(".lane", 25)
	b.count(".mark.impaired", 1)
	contains(t, b.text("#status"), "10,000 in all. Only the first 200")
	b.click("#more")
	b.count("details", 400)
	b.click("[data-sort=summary]")
	contains(t, b.text("summary"), "Stopped trail main")

	want(b, `dispatchEvent(new Event("beforeprint"))`, true)
	b.count("details", 2000)
	contains(t, b.text("#status"), "Only the first 2,000")
	want(b, `dispatchEvent(new Event("afterprint"))`, true)

	b.do(chromedp.SendKeys(chromedp.CSS("#search"), "id-09999"))
	b.count("details", 1)
	contains(t, b.text("summary"), "step 09999")
}

func TestPrintingListsEveryMatch(t *testing.T) {
	b := open(t, render(t, report.HTML, history(250)))
	want(b, `addEventListener("beforeprint", () => window.printed = document.querySelectorAll("details").length), true`, true)
	run(b, chromedp.PrintToPDF())
	want(b, "printed", 250)
	b.count("details", 200)
}

func TestPageWithoutScripts(t *testing.T) {
	b := open(t, render(t, report.HTML, history(600)))
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Reload())
	b.count(".plain", 500)
	contains(t, b.text("main"), "Showing 500 of 600", "step 00499", "Timeline")
}

var screenshotOf = flag.String("page", "", "an HTML report, of which TestScreenshot makes docs/report.png")

func TestScreenshot(t *testing.T) {
	if *screenshotOf == "" {
		t.Skip("no -page is given")
	}
	html, err := os.ReadFile(*screenshotOf)
	if err != nil {
		t.Fatal(err)
	}
	b := open(t, string(html), chromedp.EmulateViewport(1200, 800, chromedp.EmulateScale(1.5)))
	b.click("details:has(.flag.impaired) summary")
	b.count("details[open] .diff", 1)
	want(b, "document.activeElement.blur(), true", true)
	png := run(b, chromedp.FullScreenshot(100))
	if err := os.WriteFile(filepath.Join(testenv.Root(t), "docs", "report.png"), png, 0o644); err != nil {
		t.Fatal(err)
	}
}
