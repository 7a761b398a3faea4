// Command page writes docs/rules.md from the catalogue.
package main

import (
	"bytes"
	_ "embed"
	"log"
	"os"
	"strings"
	"text/template"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/catalog"
)

//go:generate go run .

const path = "../../../../docs/rules.md"

//go:embed rules.md.tmpl
var layout string

func main() {
	page, err := render()
	if err == nil {
		err = os.WriteFile(path, page, 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}

type section struct {
	Service string
	Entries []catalog.Entry
}

func render() ([]byte, error) {
	var sections []section
	own := map[string][]string{}
	for _, e := range catalog.List() {
		if part, isOwn := strings.CutPrefix(e.Resource, "offtrail "); isOwn {
			own[part] = append(own[part], "`"+e.Action+"`")
			continue
		}
		service, _, _ := strings.Cut(e.Action, ":")
		if len(sections) == 0 || sections[len(sections)-1].Service != service {
			sections = append(sections, section{Service: service})
		}
		last := &sections[len(sections)-1]
		last.Entries = append(last.Entries, e)
	}
	page, err := template.New("rules").Funcs(template.FuncMap{
		"cell": strings.NewReplacer("<", "&lt;", ">", "&gt;", "|", `\|`, "*", `\*`).Replace,
		"join": func(list []string) string { return strings.Join(list, ", ") },
	}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = page.Execute(&b, struct {
		Sections   []section
		Own        map[string][]string
		Techniques change.Techniques
	}{sections, own, change.KnownTechniques()})
	return b.Bytes(), err
}
