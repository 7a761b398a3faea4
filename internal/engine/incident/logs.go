package incident

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/event"
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/redact"
	"offtrail/internal/rules/origin"
)

// Logs reads some logs from their start. It gives each record to a sieve, on any goroutine, and hands take what that keeps.
type Logs func(ctx context.Context, sieve Sieve, take func([]*Find)) error

// Activity is a record of theirs that is not among the changes. Its JSON names are a public contract.
type Activity struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	*Deed
}

// Deed is what like records share.
type Deed struct {
	Action   change.Action  `json:"action"`
	Identity string         `json:"identity"`
	Resource string         `json:"resource,omitempty"`
	Outcome  change.Outcome `json:"outcome"`
	SourceIP string         `json:"source_ip,omitempty"`
	Shared   bool           `json:"may_be_anothers,omitempty"`
}

// learn makes leads of what a record of theirs opened.
func (t *tracer) learn(ctx context.Context, f *Find) error {
	doubted := false
	if f.lead != nil && !f.selected {
		var err error
		if doubted, err = t.doubts(ctx, f.lead, f.who, origin.Chain(f.who.links).Actor()); err != nil {
			return err
		}
		f.openings = append(f.openings, f.who.servedBy(f.lead, f.activity.ID)...)
	}
	by := f.lead
	if f.selected || f.lead.Kind != Role && f.lead.Kind != Account {
		by = t.leads.meet(f.who, 0, f.lead, f.activity.ID, doubted)
	}
	for _, o := range f.openings {
		o.passive = !f.selected && f.lead.passive
		o.Shared = o.Shared || f.activity.Shared
	}
	return t.open(ctx, f.openings, by, doubted)
}

// readLogs returns the activity of the leads so far, and then adds the leads that it shows.
func (t *tracer) readLogs(ctx context.Context) ([]Activity, error) {
	var all []Activity
	var telling []*Find
	deeds, met := map[Deed]*Deed{}, map[string]bool{}
	err := t.Logs(ctx, Sieve{t}, func(finds []*Find) {
		for _, f := range finds {
			if _, isChange := t.changes[f.activity.ID]; isChange {
				continue
			}
			if deeds[*f.activity.Deed] == nil {
				deeds[f.activity.owned()] = new(f.activity.shown())
			}
			all = append(all, Activity{inert(f.activity.ID), f.activity.Time, deeds[*f.activity.Deed]})
			if name := f.activity.Identity + f.who.links[0].AccessKey; len(f.openings) > 0 || !met[name] {
				telling, met[name] = append(telling, f), true
			}
		}
	})
	slices.SortStableFunc(telling, func(a, b *Find) int { return a.activity.Time.Compare(b.activity.Time) })
	for _, f := range telling {
		if err == nil {
			err = t.learn(ctx, f)
		}
	}
	// A request is logged at each stage, and only the last can show that it was refused.
	slices.SortFunc(all, func(a, b Activity) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Outcome, b.Outcome))
	})
	return slices.CompactFunc(all, func(a, b Activity) bool { return a.ID != "" && a.ID == b.ID }), err
}

// owned returns a copy that does not keep its whole record in memory.
func (d Deed) owned() Deed { return d.with(strings.Clone) }

// shown returns a copy that is fit to print.
func (d Deed) shown() Deed { return d.with(func(s string) string { return inert(redact.Shapes(s)) }) }

func (d Deed) with(edit func(string) string) Deed {
	for _, s := range []*string{&d.Action.Service, &d.Action.Name, &d.Identity, &d.Resource, &d.SourceIP} {
		*s = edit(*s)
	}
	return d
}

func inert(s string) string { return strings.Clone(text.Clip(text.Line(s), event.MaxResource)) }
