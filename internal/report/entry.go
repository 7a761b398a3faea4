package report

import (
	"cmp"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// kind is how a change is drawn: by its origin, unless it concerns a defence.
type kind string

const (
	impaired  kind = "impaired"
	attempted kind = "attempted"
	manual         = kind(change.Manual)
	pipeline       = kind(change.Pipeline)
	service        = kind(change.Service)
)

// kinds are gravest first.
var kinds = []kind{impaired, attempted, manual, pipeline, service}

func kindOf(c *change.Change) kind {
	switch {
	case !c.Techniques.Impair():
		return kind(c.Origin)
	case c.Outcome == change.Succeeded:
		return impaired
	}
	return attempted
}

func (k kind) compare(other kind) int { return slices.Index(kinds, k) - slices.Index(kinds, other) }

// Label words the kind for a legend.
func (k kind) Label() string {
	return cmp.Or(map[kind]string{impaired: "impaired a defence", attempted: "tried to impair one"}[k], string(k))
}

// Glyph draws the kind in plain text.
func (k kind) Glyph() string {
	return map[kind]string{impaired: "X", attempted: "x", manual: "M", pipeline: "p", service: "s"}[k]
}

// accounting says how a change was answered for. It is empty if there was no need.
type accounting string

const (
	excepted     accounting = "excepted"
	reviewed     accounting = "reviewed"
	unauthorised accounting = "incident"
	unaccounted  accounting = "unaccounted"
)

func accountingOf(c *change.Change) accounting {
	switch {
	case c.Unaccounted():
		return unaccounted
	case c.IsIncident():
		return unauthorised
	case c.Review != nil:
		return reviewed
	case c.Exception != nil && !c.Action.IsDecision():
		return excepted
	}
	return ""
}

// entry is a change in words, each of them one inert line. page/script/entries.js has the same type.
type entry struct {
	ID       string          `json:"id"`
	Time     string          `json:"time"`
	Severity change.Severity `json:"severity"`
	Origin   change.Origin   `json:"origin"`
	Outcome  change.Outcome  `json:"outcome"`
	Kind     kind            `json:"kind"`
	Who      string          `json:"who"`
	Actor    string          `json:"actor"`
	// Handle is the actor's short name, and Lane the key of its lane on the timeline.
	Handle string   `json:"handle"`
	Lane   string   `json:"lane"`
	Team   string   `json:"team,omitempty"`
	Keys   []string `json:"keys,omitempty"`
	// Matters says that someone has to answer for it.
	Matters  bool   `json:"matters,omitempty"`
	Resource string `json:"resource"`
	Summary  string `json:"summary"`
	Verdict  string `json:"verdict"`
	// Address is the caller's, and Run the https address of its pipeline's run.
	Address    string     `json:"address,omitempty"`
	Run        string     `json:"run,omitempty"`
	Reached    string     `json:"reached,omitempty"`
	Accounting accounting `json:"accounting,omitempty"`
	Alert      bool       `json:"alert,omitempty"`
	Decision   bool       `json:"decision,omitempty"`
	Reasons    []string   `json:"reasons,omitempty"`
	Diff       []string   `json:"diff,omitempty"`
	// Facts are pairs of a label and a value.
	Facts [][2]string `json:"facts"`
	// Mark is the timeline's mark that stands for the change.
	Mark int `json:"mark"`
}

func entries(changes []*change.Change) []entry {
	all := make([]entry, len(changes))
	for i, c := range changes {
		all[i] = newEntry(c)
	}
	return all
}

func newEntry(c *change.Change) entry {
	actor := actorOf(c)
	e := entry{
		ID: text.Line(c.ID), Time: stamp(c.Time), Severity: c.Severity, Origin: c.Origin, Outcome: c.Outcome, Kind: kindOf(c),
		Who: actor.Name, Actor: actor.Key, Resource: resourceOf(c).Key, Summary: text.Line(c.Summary), Verdict: text.Line(c.Ruling()),
		Run: runLink(c), Reached: text.Line(c.Reached), Accounting: accountingOf(c), Alert: c.Alert, Decision: c.Action.IsDecision(),
		Facts: facts(c),
	}
	if address := c.Address(); address.IsValid() {
		e.Address = address.String()
	}
	e.Handle, e.Team, e.Matters = text.Line(change.Handle(c.Actor)), text.Line(c.Team), c.NeedsAccounting()
	for _, key := range c.AccessKeys() {
		e.Keys = append(e.Keys, text.Line(key))
	}
	for _, reason := range c.Reasons {
		e.Reasons = append(e.Reasons, text.Line(reason))
	}
	for _, delta := range c.Diff {
		for _, line := range delta.Lines() {
			e.Diff = append(e.Diff, text.Line(line))
		}
	}
	return e
}

func facts(c *change.Change) [][2]string {
	var known [][2]string
	session := c.Session.Name
	if !c.Session.Started.IsZero() {
		session += ", since " + stamp(c.Session.Started)
	}
	for _, fact := range [][2]string{
		{"Action", c.Action.String()},
		{"Outcome", c.Result()},
		{"Resource", c.Resource},
		{"Account", c.Where()},
		{"Team", c.Team},
		{"Through", c.Through()},
		{"Session", cmp.Or(session, c.Principal)},
		{"Access key", c.Session.AccessKey},
		{"Keys behind", text.Join(c.KeysBehind)},
		{"Run", c.Run.ID},
		{"Reached", c.Reached},
		{"ATT&CK", strings.Join(c.Techniques.Named(), "; ")},
		{"Exception", c.Exception.Words()},
		{"Review", cmp.Or(c.Review.Words(), text.When(c.Unaccounted(), "none, and no exception covers the change"))},
		{"Overwrote", overwroteFact(c)},
		{"Id", c.ID},
	} {
		if fact[1] != "" {
			known = append(known, [2]string{fact[0], text.Line(fact[1])})
		}
	}
	return known
}
