package terraform

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"offtrail/internal/iac/subject"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/tfvalue"
	"offtrail/internal/rules/drift"
)

// Imports returns an import block for the changed resource if no state manages it,
// and one for each attachment or inline policy of the change that none does.
func (all States) Imports(c *change.Change, record string) (blocks []string) {
	place := drift.Place{Resource: c.Resource, Account: c.Account}
	_, managed := all.Locate(place)
	if managed == nil {
		return nil
	}
	s, found := subject.Of(c, record), all.objects(place)
	for _, m := range mappings {
		if !m.fits(resource.LocalName(c.Resource)) {
			continue
		}
		if !m.part && !*managed {
			blocks = append(blocks, m.importBlock(s)...)
		}
		if !m.part {
			continue
		}
		for _, d := range c.Diff {
			has := func(o *object) bool {
				v, f := o.lookup(o.attrs, d.Field)
				return f != nil && !f.mirror && v.Present()
			}
			if member, ok := m.fields[0].member(d.Field); ok && d.After.Present() && !slices.ContainsFunc(found, has) {
				with := s
				with.Member = member
				blocks = append(blocks, m.importBlock(with)...)
			}
		}
	}
	return blocks
}

var (
	notInLabel = regexp.MustCompile(`[^a-z0-9]+`)
	hclEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "${", "$${", "%{", "%%{")
)

func (m *mapping) importBlock(s subject.Subject) []string {
	id := tfvalue.Expand(m.id, s.Word)
	if id == "" || text.Line(id) != id {
		return nil
	}
	label := strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(s.Word("name")+" "+resource.Name(s.Member)), "_"), "_")
	label = cmp.Or(label, "this")
	if label[0] <= '9' {
		label = "_" + label
	}
	kind := m.kind
	if strings.HasPrefix(kind, "kubernetes_") {
		kind += "_v1"
	}
	return []string{fmt.Sprintf("import {\n  to = %s.%s\n  id = \"%s\"\n}", kind, label, hclEscapes.Replace(id))}
}
