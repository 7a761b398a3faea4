package report_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"offtrail/internal/engine/access"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/report/paths"
	"offtrail/internal/rules/reach"
	tt "offtrail/internal/testkit/trailtest"
)

var screenshots = flag.String("screenshots", "", "a `folder` for screenshots of the pages")

func TestThePageOfPathsHoldsTwoHundredAdministrators(t *testing.T) {
	const hostile = `<img src=x onerror=alert(1)>`
	target := reach.AccountNode(tt.RoleARN("admin"))
	page := paths.Page{Answer: &access.Answer{Targets: []reach.Node{target}}, Since: tt.At(0), Until: tt.At(90 * 86400)}
	for i := range 200 {
		who := reach.Node{Kind: reach.User, Name: fmt.Sprint("arn:aws:iam::", tt.Account, ":user/", i, text.When(i == 0, hostile))}
		role := fmt.Sprint("role/admin-", i%5)
		row := access.Row{Who: who, Of: target, Reach: reach.Assumes, Certain: i%7 != 1, Path: []access.Step{
			{From: who.Name, Subject: who.Words(), How: "can assume " + role},
			{From: role, Subject: role, How: "has policy AdministratorAccess, which allows everything"},
		}}
		if i%20 == 0 {
			row.Since, row.Until, row.Actor, row.Origin = tt.At(i*30_000+1), tt.At(i*30_000+3600*(1+i)), "dana@example.com", change.Manual
			row.Path[0].Change, row.Path[0].Actor = fmt.Sprint("change-", i), row.Actor
		}
		page.Rows = append(page.Rows, row)
	}
	var html strings.Builder
	if err := page.Write(&html); err != nil {
		t.Fatal(err)
	}
	b := open(t, html.String())
	b.count("details", 5)
	b.count(".tree b", 200)
	b.count("img", 0)
	want(b, `[...document.querySelectorAll(".spans rect")].filter((r) => r.getBoundingClientRect().width >= 3).length`, 10)
	b.press("\t\t")
	b.focused("summary")
	b.enter()
	b.count("details[open]", 4)
	for _, width := range []int64{1200, 390} {
		b.do(chromedp.EmulateViewport(width, 800))
		want(b, `document.documentElement.scrollWidth <= innerWidth`, true)
		b.shoot(fmt.Sprint("paths-", width))
	}
}

// shoot saves what is in view, if the test was asked to.
func (b tab) shoot(name string) {
	if *screenshots == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), run(b, chromedp.CaptureScreenshot()), 0o600); err != nil {
		b.t.Fatal(err)
	}
}
