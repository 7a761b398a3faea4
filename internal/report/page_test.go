package report_test

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"offtrail/internal/report"
)

// TestBusyPage uses a large report as a responder would. The parts share a browser, which is slow to start.
func TestBusyPage(t *testing.T) {
	shared := open(t, render(t, report.HTML, busy()))
	for _, part := range []struct {
		name string
		test func(tab)
	}{
		{"reload keeps the view", reloadKeepsTheView},
		{"Back undoes a step", backUndoesAStep},
		{"an address is a link", anAddressIsALink},
		{"an actor is not a resource", anActorIsNotAResource},
		{"keys and addresses", keysAndAddresses},
		{"an earlier filter shows", anEarlierFilterShows},
		{"figures list what they count", figuresListWhatTheyCount},
		{"runs and reviews", runsAndReviews},
		{"timeline by keyboard", timelineByKeyboard},
		{"more keeps the rows", moreKeepsTheRows},
		{"drift is folded", driftIsFolded},
		{"contrast", contrast},
		{"phone", phone},
	} {
		t.Run(part.name, func(t *testing.T) {
			b := shared
			b.t = t
			b.visit("")
			part.test(b)
		})
	}
}

func reloadKeepsTheView(b tab) {
	b.click("#alerts")
	b.do(chromedp.SendKeys(chromedp.CSS("#origin"), "m"))
	b.search("updated")
	b.click("[data-sort=time]")
	b.click("#more")
	b.click("details:nth-child(250) summary")
	before := b.text("#changes")

	b.do(chromedp.Reload())
	want(b, `[search.value, document.getElementById("origin").value, String(alerts.checked)]`, []string{"updated", "manual", "true"})
	b.count("details", 300)
	b.focused("details[open]:nth-child(250) summary")
	if b.text("#changes") != before {
		b.t.Error("the list differs after a reload")
	}
}

func backUndoesAStep(b tab) {
	b.click("#alerts")
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), "00010"))
	b.lists("id-00010")

	b.do(chromedp.Navigate(b.url+"elsewhere"), chromedp.NavigateBack())
	want(b, "search.value", "00010")
	b.lists("id-00010")

	b.back()
	want(b, "[search.value, String(alerts.checked)]", []string{"", "true"})
	contains(b.t, b.text("#status"), "300 of 3,000")
	b.back()
	want(b, "alerts.checked", false)
	contains(b.t, b.text("#status"), "3,000 in all")
}

func anAddressIsALink(b tab) {
	b.click("details:nth-child(3) summary")
	b.click("details[open] dd a")
	b.visit(run(b, chromedp.Evaluate[string]("location.hash")))
	b.lists("id-00002")
	b.focused("details[open] summary")

	b.visit("#open=id-00450")
	b.focused("[data-id=id-00450][open] summary")

	b.visit("#severity=grave&sort=constructor&toString=1&rows=-1&alerts=yes")
	contains(b.t, b.text("#ignored"), "severity=grave, sort=constructor, toString=1, rows=-1")
	contains(b.t, b.text("#status"), "300 of 3,000")
}

func anActorIsNotAResource(b tab) {
	for link, count := range map[string]string{".name": "30 of", ".tables section:last-child": "27 of", ".tables section:first-child": "20 of"} {
		b.click(link + ` a[title="` + samARN + `"]`)
		contains(b.t, b.text("#status"), count)
		b.focused("#changes-title")
	}
}

func keysAndAddresses(b tab) {
	for words, ids := range map[string][]string{
		leakedKey:        {"id-00010", "id-00011", "id-00012"},
		"asiafirst":      {"id-00011", "id-00012"},
		"192.0.2.6":      {"id-00020", "id-00026"},
		"92.0.2.6":       {"id-00022"},
		"192.0.2.":       {"id-00020", "id-00021", "id-00026"},
		"192.0.2.0/24":   {"id-00020", "id-00021"},
		"2001:db8::6":    {"id-00023"},
		"2001:DB8:0::6":  {"id-00023"},
		"2001:db8::/32":  {"id-00023", "id-00024"},
		"09:07:00 12-01": {"id-00001"},
	} {
		b.search(words)
		b.lists(ids...)
	}
}

func anEarlierFilterShows(b tab) {
	b.click(`.name a[title="` + samARN + `"]`)
	b.search(leakedKey)
	b.lists()
	contains(b.t, b.text("#filters"), "by "+samARN, leakedKey)
	contains(b.t, b.text("#widen"), "The other filters hide 3")
	b.click("#widen")
	b.lists("id-00010", "id-00011", "id-00012")
	b.count("#widen[hidden]", 1)

	b.click(".chip")
	want(b, "search.value", "")
	b.count("#filters[hidden]", 1)
	b.focused("#changes-title")
}

func figuresListWhatTheyCount(b tab) {
	contains(b.t, b.text(".figures"), "245\nimpaired a defence", "140\ntried to impair one", "300\nalerts")
	contains(b.t, b.text("#impaired"), "245 impaired a defence, and 140 tried to impair one.")
	b.count(".figures a", 6)
	want(b, `[...document.querySelectorAll(".figures a")].filter((a) => {
		a.click();
		return !document.getElementById("status").innerText.startsWith(a.querySelector("b").innerText + " ");
	}).map((a) => a.innerText).join()`, "")
	b.click("#impaired .title a")
	contains(b.t, b.text("#status"), "385 of")
}

func runsAndReviews(b tab) {
	b.visit("#open=id-00001&open=id-00002&open=id-00004&open=id-00012")
	b.count(`[data-id=id-00001] a[href="`+runURL+`"]`, 1)
	contains(b.t, b.text("[data-id=id-00002]"), "reviewed", "Hotfix (INC-7)", "111122223333 (production)")
	contains(b.t, b.text("[data-id=id-00004]"), "excepted", "Load test (OPS-3)")
	contains(b.t, b.text("[data-id=id-00012] summary"), "← by role app-1")
	contains(b.t, b.text("#standing"), "Load test (OPS-3)", "only policy; only by dana")
}

func timelineByKeyboard(b tab) {
	b.count(`.mark[tabindex="0"]`, 25)
	b.do(chromedp.Focus(chromedp.CSS(".name a")))
	b.press(kb.Tab)
	b.focused(`.mark[data-mark="100"]`)
	want(b, "getComputedStyle(document.activeElement).outlineStyle", "solid")
	b.press(kb.ArrowDown + kb.Home)
	const lane = `[...document.querySelectorAll(".lane")[1].querySelectorAll(".mark")].map((m) => +m.dataset.mark).sort((a, b) => a - b)`
	for _, id := range run(b, chromedp.Evaluate[[]int](lane)) {
		want(b, "+document.activeElement.dataset.mark", id)
		b.press(kb.ArrowRight)
	}
	b.enter()
	b.count("details", 1)
	b.focused("details[open] summary")

	b.back()
	want(b, "+document.activeElement.dataset.mark === "+lane+".at(-1)", true)
	b.press(kb.ArrowUp + kb.Home)
	b.enter()
	contains(b.t, b.text("#filters"), "the timeline's mark from 2026-12-01 20:40:00")
	b.focused("#changes-title")
}

func moreKeepsTheRows(b tab) {
	want(b, `window.before = [...rows.children], before.length`, 200)
	b.do(chromedp.Focus(chromedp.CSS("#more")))
	b.enter()
	b.count("details", 400)
	want(b, `before.every((row, i) => row === rows.children[i])`, true)
	b.focused("details:nth-child(201) summary")
}

func driftIsFolded(b tab) {
	const inSight = `[...document.querySelectorAll("#standing section:first-child tbody tr")].filter((tr) => tr.checkVisibility()).length`
	want(b, inSight, 5)
	want(b, "standing.offsetHeight < 600", true)
	b.click("#to-search")
	b.focused("#search")

	contains(b.t, b.text(".fold"), "Show all 141")
	b.click(".fold")
	want(b, inSight, 141)
	b.focused("tr:nth-child(6)")
	b.click(".fold")
	want(b, inSight, 5)
	b.focused(".fold")

	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		b.t.Fatal(err)
	}
	want(b, inSight, 141)
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "screen"}); err != nil {
		b.t.Fatal(err)
	}
}

// faint lists the text under WCAG's contrast of 4.5:1, and the marks under its 3:1.
const faint = `(() => {
	const luminance = (colour) => {
		const [r, g, b] = colour.match(/[\d.]+/g).map((v) => v / 255).map((v) => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = (node) => {
		const colour = getComputedStyle(node).backgroundColor;
		return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
	};
	const under = (least, property) => (node) => {
		const ratio = luminance(getComputedStyle(node)[property]) / luminance(behind(node));
		return Math.max(ratio, 1 / ratio) < least;
	};
	const words = [...document.querySelectorAll("body *")].filter((node) => node.checkVisibility() && [...node.childNodes].some((c) => c.data?.trim()));
	const found = [...words.filter(under(4.5, "color")), ...[...document.querySelectorAll("circle")].filter(under(3, "fill"))];
	return found.slice(0, 5).map((node) => node.outerHTML).join();
})()`

func contrast(b tab) {
	b.visit("#search=step&unknown=1&open=id-00001&open=id-00002")
	want(b, faint, "")
}

func phone(b tab) {
	b.do(chromedp.EmulateViewport(360, 740))
	defer b.do(chromedp.EmulateViewport(1200, 800))
	b.visit("#actor=" + samARN + "&open=id-00104")
	want(b, "document.documentElement.scrollWidth <= innerWidth", true)
	want(b, `[...document.querySelectorAll(".tables :is(th, td)")].every((cell) => cell.checkVisibility())`, true)
	contains(b.t, b.text(".tables"), "Latest (UTC)")
	want(b, `[...document.querySelector("#standing tbody tr").cells].map((td) => getComputedStyle(td, "::before").content).join()`,
		`"Resource","Status","Severity","Actors","Fields"`)
}
