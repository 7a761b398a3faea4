package report

import (
	"slices"
	"strings"

	"offtrail/internal/engine/incident"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Incident is what a report of one has besides its changes.
type Incident struct {
	*incident.Incident
	incident.Aftermath
	// Reads says which were looked at, and Script is the one that undoes it.
	Reads, Script string
}

// incidentView is an incident in words.
type incidentView struct {
	// Chain has the identities that they began with.
	Chain  []*link
	Tables []table
	Script string
}

// link is an identity, and those that they got as it.
type link struct {
	Kind, Name, How, Since string
	Shared                 bool
	Next                   []*link
}

func viewOf(in *Incident) *incidentView {
	if in == nil {
		return nil
	}
	return &incidentView{chainOf(in.Folded()), []table{activity(in), remnants(in), reach(in)}, in.Script}
}

// chainOf hangs each identity under the first of the name that it came from.
func chainOf(identities []incident.Like) (roots []*link) {
	links, byName := make([]*link, len(identities)), map[string]int{}
	for i, id := range slices.Backward(identities) {
		links[i] = &link{Kind: string(id.Kind), Name: label(id.Label()), How: text.Line(id.How()), Shared: id.Shared}
		links[i].Since, byName[id.Name] = text.When(!id.Time.IsZero(), stamp(id.Time)), i
	}
	placed := map[int]bool{}
	var place func(i int)
	place = func(i int) {
		placed[i] = true
		for j, id := range identities {
			if !placed[j] && id.From == identities[i].Name && byName[id.From] == i {
				links[i].Next = append(links[i].Next, links[j])
				place(j)
			}
		}
	}
	for _, wantsRoots := range []bool{true, false} { // Whatever is left goes round in a circle.
		for i, id := range identities {
			if !placed[i] && (id.From == "") == wantsRoots {
				roots = append(roots, links[i])
				place(i)
			}
		}
	}
	return roots
}

func activity(in *Incident) table {
	t := table{Title: "Reads and other activity", Note: in.Reads, Columns: []string{"Identity", "Times", "First (UTC)", "Action", "On"}}
	for _, b := range in.Bursts() {
		t.Rows = append(t.Rows, []cell{
			{Text: label(change.ShortActor(b.Identity))}, {Text: number(b.Count)}, {Text: minute(b.First)}, {Text: label(b.What())}, {Text: label(b.On())},
		})
	}
	return t
}

func remnants(in *Incident) table {
	t := table{Title: "What still stands", Note: "As they left it, at the time of writing.", Columns: []string{"Resource", "Fields"}}
	for _, r := range in.Standing {
		t.Rows = append(t.Rows, []cell{{Text: label(resource.Short(r.Resource)), Aside: label(r.Account)}, {Text: label(r.Words())}})
	}
	if len(t.Rows) == 0 {
		t.Note = "Nothing that the ledger knows of."
	}
	return t
}

func reach(in *Incident) table {
	t := table{Title: "What they can administer now", Columns: []string{"Principal", "Target", "Path"}}
	for _, r := range in.Reach {
		t.Rows = append(t.Rows, []cell{{Text: label(r.Who.Words())}, {Text: label(r.Of.Words())}, {Text: text.Line(r.Words())}})
	}
	notes := []string{text.When(len(t.Rows) == 0, "Nothing that the ledger knows of.")}
	for _, lack := range in.Lacks {
		notes = append(notes, text.Line(lack.What)+".")
	}
	t.Note = strings.TrimSpace(strings.Join(notes, " "))
	return t
}

// incidentBytes is the share of a ticket that each part of an incident has.
const incidentBytes = 8_000

func (d *document) incident(v *incidentView) {
	if v == nil {
		return
	}
	var lines []string
	var draw func(links []*link, indent string)
	draw = func(links []*link, indent string) {
		for _, l := range links {
			lines = append(lines, indent+text.When(indent != "", "└─ ")+l.Kind+" "+l.Name+": "+l.How)
			draw(l.Next, indent+"   ")
		}
	}
	draw(v.Chain, "")
	d.code("Identities", lines, incidentBytes)
	for _, t := range v.Tables {
		t.Note = inline(t.Note)
		d.table(t.cut(incidentBytes))
	}
	d.code("To undo it", strings.Split(strings.TrimSpace(v.Script), "\n"), 2*incidentBytes)
}

// code writes lines as an indented block, whole or not at all, since a part of a script is not safe to run.
func (d *document) code(title string, lines []string, room int) {
	d.line("\n## %s\n", title)
	if len(strings.Join(lines, "\n")) > room {
		d.line("This is too long for a ticket. The HTML report has it.")
		return
	}
	for _, line := range lines {
		d.line("    %s", line)
	}
}
