// Package restore writes the commands that undo a change, from the catalogue's descriptors. It runs none.
package restore

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"offtrail/internal/engine/incident"
	"offtrail/internal/iac/subject"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
)

// Stage is a step's place in an order that AWS and Kubernetes accept.
type Stage int

// The stages. Taking away comes before putting back, since a principal has room for only so many policies.
const (
	CutOff Stage = iota
	TakeAway
	Remake
	PutBack
	Delete
	Rename
)

// Step is a command, or else the reason that there is none. Its JSON names are a public contract.
type Step struct {
	drift.Place
	// Says is what it does, or would.
	Says    string `json:"says"`
	Command string `json:"command,omitempty"`
	Cannot  string `json:"cannot,omitempty"`
	// Changes are those that it undoes.
	Changes []string `json:"changes,omitempty"`
	Stage   Stage    `json:"-"`

	// unknown says that Cannot is for lack of an earlier value or of any command, and not for fear of harm.
	unknown bool
}

// Refusal is a shell's comment that says why the step has no command.
func (s Step) Refusal() string { return "# No command is offered to " + s.Says + ": " + s.Cannot + "." }

// Records yields, latest first, those of a resource in which an earlier value may be as it was written.
type Records = iter.Seq[string]

var (
	errUnknown   = errors.New("the ledger does not know its earlier value")
	errNoCommand = errors.New("offtrail has no command for that")
	errUnmapped  = errors.New("the ledger does not know what that call set; see its record with 'offtrail show --raw'")
)

// Of returns the steps that take what some changes have left out of a resource.
func Of(r *incident.Remnant, records Records) []Step {
	if len(r.Fields) == 0 {
		return nil
	}
	c := r.Entry.Change
	c.Resource, c.Cluster, c.Diff = r.Resource, cmp.Or(r.Cluster, c.Cluster), nil
	for _, f := range r.Fields {
		c.Diff = append(c.Diff, change.Delta{Field: f.Name, Before: f.Was, After: f.Now})
	}
	w := &writer{Subject: subject.Of(&c, r.Entry.Record), remnant: r, records: records, kind: cmp.Or(catalog.KindOf(r.Resource), &kind.Kind{})}
	switch life := r.Field(drift.Exists); {
	case resource.IsObject(r.Resource):
		w.restoreObject(life)
	case life == nil:
		w.putBack(nil)
	case life.Now == change.True:
		w.unmake(life)
	default:
		w.remake(life)
	}
	slices.SortStableFunc(w.steps, func(a, b Step) int { return cmp.Compare(a.Stage, b.Stage) })
	return w.steps
}

// ForAlert returns the commands that undo a change, if that takes no earlier record. It returns none rather than some.
func ForAlert(entry *ledger.Entry, state drift.State) (commands []string) {
	for _, step := range Of(incident.JustLeft(entry, state), func(func(string) bool) {}) {
		if step.Cannot != "" && !step.unknown {
			return nil
		}
		if step.Command != "" {
			commands = append(commands, step.Command)
		}
	}
	return commands
}

// writer writes the steps for one resource. Its change has all that is to go back as its diff.
type writer struct {
	subject.Subject
	remnant *incident.Remnant
	kind    *kind.Kind
	records Records
	steps   []Step
}

// add adds a step for a field, or joins it to one that has the same command.
func (w *writer) add(stage Stage, says string, f *incident.Field, command string, err error) {
	step := Step{Place: w.remnant.Place, Says: text.Line(says), Command: command, Changes: f.Changes, Stage: stage}
	if err != nil {
		step.Command, step.Cannot = "", text.Line(err.Error())
		step.unknown = errors.Is(err, errUnknown) || errors.Is(err, errNoCommand) || errors.Is(err, errUnmapped)
	}
	if i := slices.IndexFunc(w.steps, func(s Step) bool { return s.Command == command }); i >= 0 && err == nil {
		for _, id := range f.Changes {
			w.steps[i].Changes = text.Including(slices.Clip(w.steps[i].Changes), id)
		}
		return
	}
	w.steps = append(w.steps, step)
}

func (w *writer) label() string { return resource.Short(w.Resource) }

func (w *writer) present(field string) change.Value { return w.remnant.Now.Get(field).Shown() }

// putBack restores each field, but for some that are seen to.
func (w *writer) putBack(except []string) {
	for _, f := range w.remnant.Fields {
		if f.Name != drift.Exists && !slices.Contains(except, f.Name) {
			w.restore(f)
		}
	}
}

func (w *writer) restore(f *incident.Field) {
	field, _ := w.kind.Field(f.Name)
	r := field.Restore
	was, template := earlier(r, f), r.Set
	stage, says := PutBack, "put back "+f.Name+" of "+w.label()
	switch {
	case r.Options == nil && (was == change.Absent || was.Known() && was == r.UnsetMeans):
		template, stage, says = r.Unset, TakeAway, "take "+f.Name+" from "+w.label()
	case f.Name == kind.NameField:
		stage = Rename
	}
	if r.Credential && was != `"Active"` {
		stage = CutOff
	}
	command, err := "", obstacle(f, was)
	switch {
	case f.IsCall():
		says = "undo " + f.Name + " on " + w.label()
	case err != nil:
	case r.Credential && f.Now == change.Absent:
		err = errors.New("a deleted credential cannot be brought back; issue a new one")
	case template == "":
		err = errNoCommand
	default:
		w.Member, _ = field.Member(f.Name)
		command, err = w.command(template, f, was, r)
	}
	w.add(stage, says, f, command, err)
}

// obstacle says why a field cannot be given an earlier value, if it cannot.
func obstacle(f *incident.Field, was change.Value) error {
	switch {
	case f.IsCall():
		return errUnmapped
	case f.Tangled != "":
		return errors.New(f.Tangled + "; edit it by hand")
	case !was.Known():
		return errUnknown
	}
	return usable(was)
}

func (w *writer) command(template string, f *incident.Field, value change.Value, r kind.Restore) (string, error) {
	words, err := w.fill(template, f, value, r)
	if err != nil {
		return "", err
	}
	options, err := w.options(r)
	return w.line(append(words, options...)), err
}

// line returns the AWS CLI's command, given its words.
func (w *writer) line(words []string) string {
	if w.Region != "" && words[0] != "iam" {
		words = append(words, "--region", text.ShellWord(w.Region))
	}
	return "aws " + strings.Join(words, " ")
}

// earlier is the value to restore.
func earlier(r kind.Restore, f *incident.Field) change.Value {
	switch {
	case f.Unset && r.Unset == "" && r.Options == nil:
		return "" // AWS had given it a default, which no record shows.
	case f.Was.Known():
		return f.Was
	case !r.Toggles || f.First != f.Now:
		return ""
	case f.Now == change.Absent || f.Now == change.False:
		return change.True
	}
	return change.Absent
}
