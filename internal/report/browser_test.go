package report_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"offtrail/internal/testkit/testenv"
)

// tab is a report that is open in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

const recordProblems = `
	window.problems = [];
	addEventListener("error", (e) => problems.push(e.message));
	addEventListener("securitypolicyviolation", (e) => problems.push(e.effectiveDirective));`

// open shows html. The test fails if the page throws, breaches its policy or requests anything.
func open(t *testing.T, html string, first ...chromedp.Action[chromedp.Void]) tab {
	t.Helper()
	program := testenv.Tool(t, "chromium")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, html)
		case "/elsewhere":
			_, _ = io.WriteString(w, `<!doctype html><link rel="icon" href="data:,">`)
		default:
			t.Errorf("the page requested %s", r.URL)
		}
	}))
	t.Cleanup(server.Close)

	// The test's context ends before cleanups run, and one of them reads the page.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-back-forward-cache", true), // A report is opened as a file, which Back loads afresh.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := tab{t, ctx, server.URL + "/"}
	b.do(chromedp.EmulateViewport(1200, 800))
	if _, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: recordProblems}); err != nil {
		t.Fatal(err)
	}
	b.do(append(first, chromedp.Navigate(server.URL))...)
	t.Cleanup(func() { want(b, `(window.problems ?? []).join()`, "") })
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// visit loads the page afresh, with this after its address.
func (b tab) visit(hash string) {
	b.t.Helper()
	want(b, `(window.problems ?? []).join()`, "")
	b.do(chromedp.Navigate(b.url+"elsewhere"), chromedp.Navigate(b.url+hash))
}

// back goes to the step before, within the page.
func (b tab) back() {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](`new Promise((done) => { addEventListener("popstate", () => done(true), { once: true }); history.back() })`, chromedp.EvalAwaitPromise))
}

// press sends keys to whatever has the focus.
func (b tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// enter presses Enter as a keyboard does. chromedp sends its character apart, which then lands wherever the focus has gone.
func (b tab) enter() {
	b.t.Helper()
	for _, stroke := range []input.DispatchKeyEventParams{{Type: input.DispatchKeyEventTypeKeyDown, Text: "\r"}, {Type: input.DispatchKeyEventTypeKeyUp}} {
		stroke.Key, stroke.Code, stroke.WindowsVirtualKeyCode = "Enter", "Enter", 13
		if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, stroke); err != nil {
			b.t.Fatal(err)
		}
	}
}

// search pastes words over what the search box holds.
func (b tab) search(words string) {
	b.t.Helper()
	want(b, fmt.Sprintf(`search.focus(), search.select(), document.execCommand("insertText", false, %q)`, words), true)
}

// lists checks the ids of the rows.
func (b tab) lists(ids ...string) {
	b.t.Helper()
	want(b, `[...document.querySelectorAll("details")].map((row) => row.dataset.id).join()`, strings.Join(ids, ","))
}

// focused checks that the focus is on what selector finds, and in sight.
func (b tab) focused(selector string) {
	b.t.Helper()
	want(b, "document.activeElement.matches(`"+selector+"`)", true)
	want(b, `(({ top, bottom }) => top >= -1 && bottom <= innerHeight + 1)(document.activeElement.getBoundingClientRect())`, true)
}

// text is what a reader sees of the first element that selector finds.
func (b tab) text(selector string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("document.querySelector(`"+selector+"`).innerText"))
}

func (b tab) count(selector string, n int) {
	b.t.Helper()
	want(b, "document.querySelectorAll(`"+selector+"`).length", n)
}

func run[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func want[T any](b tab, expression string, value T) {
	b.t.Helper()
	if got := run(b, chromedp.Evaluate[T](expression)); !reflect.DeepEqual(got, value) {
		b.t.Errorf("%s = %v, want %v", expression, got, value)
	}
}
