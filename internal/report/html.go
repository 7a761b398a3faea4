package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"iter"
	"strings"
)

var (
	//go:embed page/report.html
	pageSource string
	//go:embed page/report.css
	style template.CSS
	//go:embed page/script
	scriptFiles embed.FS
)

// scriptParts are joined into one module, so they share a scope. Each uses only those before it.
var scriptParts = []string{"dom", "entries", "ip", "search", "filters", "view", "row", "list", "controls", "timeline", "fold", "navigation", "main"}

const (
	htmlSlots = 120
	// plainRows is how many changes are listed where scripts do not run, as in a mail client's preview.
	plainRows = 500
)

// page is what page/report.html renders.
type page struct {
	overview
	Timeline timeline
	Kinds    []kind
	Plain    []entry
	Policy   string
	Style    template.CSS
	Script   template.JS
}

// Entries words the changes one at a time, so that a large report is never held whole.
func (p page) Entries() iter.Seq2[int, entry] {
	return func(yield func(int, entry) bool) {
		for i, c := range p.Changes {
			e := newEntry(c)
			e.Mark, e.Lane = p.Timeline.markOf[c].ID, p.Timeline.markOf[c].lane.Key
			if !yield(i, e) {
				return
			}
		}
	}
}

func writeHTML(w io.Writer, in Input) error {
	layout, err := template.New("report").Funcs(template.FuncMap{
		"number":     number,
		"changeLink": changeLink,
		"percent":    func(p float64) string { return fmt.Sprintf("%.2f%%", p) },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	script, err := joinScript()
	if err != nil {
		return err
	}
	p := page{overview: newOverview(in), Kinds: kinds, Style: style, Script: script}
	p.Policy = "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
		"style-src " + hashSource(string(style)) + "; script-src " + hashSource(string(script))
	p.Timeline = newTimeline(p.Changes, htmlSlots)
	p.Plain = entries(p.Changes[:min(len(p.Changes), plainRows)])

	out := bufio.NewWriterSize(w, 64<<10)
	if err := layout.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

func joinScript() (template.JS, error) {
	var script strings.Builder
	for _, name := range scriptParts {
		part, err := scriptFiles.ReadFile("page/script/" + name + ".js")
		if err != nil {
			return "", err
		}
		script.Write(part)
	}
	return template.JS(script.String()), nil //nolint:gosec // It is the program's own text.
}

// hashSource allows one inline element. Browsers hash it after they have turned CRLF into LF.
func hashSource(content string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(content, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
