package flags

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"offtrail/internal/alert"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/incident"
	"offtrail/internal/engine/view"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/drift"
)

// Filters are the flags that select changes.
type Filters struct {
	io    *env.IO
	flags *pflag.FlagSet
	// q has the filters that need no ledger to be understood.
	q ledger.Query
	Place
	actors, resources, sessions []string
	Onward                      bool
}

// AddFilters gives a command the filters.
func AddFilters(streams *env.IO, cmd *cobra.Command) *Filters {
	f := &Filters{io: streams, flags: pflag.NewFlagSet("filters", pflag.ContinueOnError)}
	q, flags := &f.q, f.flags
	flags.Var(Moment(&q.Since, Ago), "since", "from this time on: "+MomentForms)
	flags.Var(Moment(&q.Until, Ago), "until", "before this time: "+MomentForms)
	flags.Var(names("actors", &f.actors), "actor", "by these actors: dana, dana@example.com, an ARN, part of one, or a pattern")
	flags.Var(names("resources", &f.resources), "resource", "to these resources: an ARN, part of one, or a pattern")
	flags.Var(List("ids", &f.sessions, ParseName), "session", "by the sessions that made the changes with these ids")
	f.Add(flags)
	flags.Var(List("keys", &q.AccessKeys, parseAccessKey), "access-key", "by these access keys, anywhere in the session chain")
	flags.Var(List("addresses", &q.Addresses, parseAddress), "ip", "from these addresses or ranges: 192.0.2.66, 192.0.2.0/24")
	flags.Var(List("roles", &q.Roles, parseRole), "role", "through these roles, anywhere in the session chain: a name, an ARN or a pattern")
	AddTeams(flags, &q.Teams)
	flags.Var(List("names", &q.Pipelines, ParseName), "pipeline", "by these pipelines")

	flags.Var(List("calls", &q.Actions, parseAction), "action", "by these calls: iam:CreateRole, CreateRole, 'eks:*'")
	flags.Var(List("origins", &q.Origins, func(s string) (change.Origin, error) { return OneOf(s, change.Origins) }), "origin", "of these origins: "+text.Join(change.Origins))
	flags.Var(List("outcomes", &q.Outcomes, func(s string) (change.Outcome, error) { return OneOf(s, change.Outcomes) }), "outcome", "with these outcomes: "+text.Join(change.Outcomes))
	flags.Var(List("ids", &q.Techniques, parseTechnique), "technique", "tagged with these ATT&CK techniques, or their sub-techniques")
	flags.Var(Single("severity", &q.MinSeverity, change.ParseSeverity), "severity", "of this severity or above: "+text.Join(change.SeverityNames))
	flags.BoolVar(&q.Alerting, "alerts", false, "only those that alert")

	flags.BoolVar(&q.Unaccounted, "unaccounted", false, "only manual changes that matter, and have neither an exception nor a review")
	flags.BoolVar(&f.Onward, "onward", false, "also what was done afterwards as anyone whom the matches made, let in or became")
	cmd.Flags().AddFlagSet(flags)
	Complete(cmd, "origin", change.Origins)
	Complete(cmd, "outcome", change.Outcomes)
	Complete(cmd, "severity", change.SeverityNames)
	Complete(cmd, "technique", change.KnownTechniques())
	return f
}

// Query returns the flags as a query.
func (f *Filters) Query(ctx context.Context, eng *engine.Engine) (q ledger.Query, err error) {
	q = f.q
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return q, fmt.Errorf("--since (%s) is not before --until (%s); swap them", q.Since.Format(time.RFC3339), q.Until.Format(time.RFC3339))
	}
	if q.Where, err = f.WhereIn(ctx, eng); err != nil {
		return q, err
	}
	for _, actor := range f.actors {
		pattern, err := wholeOrPart(ctx, eng, actor, ledger.Query{Actors: []string{actor}})
		if err != nil {
			return q, err
		}
		q.Actors = append(q.Actors, pattern)
	}
	for _, name := range f.resources {
		pattern, err := wholeOrPart(ctx, eng, resource.Key(name), ledger.Query{Resource: name})
		if err != nil {
			return q, err
		}
		q.Resources = append(q.Resources, pattern)
	}
	if q.Resources, err = eng.OtherNames(ctx, q.Resources); err != nil {
		return q, err
	}
	return InSessions(ctx, eng.Store, q, f.sessions)
}

// wholeOrPart returns a name as it is if a probe finds it so, and otherwise a pattern that has it as a part.
func wholeOrPart(ctx context.Context, eng *engine.Engine, name string, probe ledger.Query) (string, error) {
	if glob.IsPattern(name) || strings.HasPrefix(name, "arn:") {
		return name, nil
	}
	probe.Limit = 1
	found, err := ledger.Collect(eng.Store.Find(ctx, probe))
	if len(found) == 0 {
		name = "*" + name + "*"
	}
	return name, err
}

// InSessions narrows a query to the sessions of the changes with some ids.
func InSessions(ctx context.Context, store ledger.Store, q ledger.Query, ids []string) (ledger.Query, error) {
	var changes []*change.Change
	for _, id := range ids {
		entry, err := FindEntry(ctx, store, id)
		if err != nil {
			return q, fmt.Errorf("--session takes the id of one of the session's changes: %w", err)
		}
		if entry.Change.Session.Name == "" {
			return q, fmt.Errorf("the record of %s names no session; try --actor", entry.Change.ID)
		}
		changes = append(changes, &entry.Change)
	}
	q.Sessions = changes
	return q, nil
}

// Find yields a query's matches and, with --onward, all that they lead to, in which case it ignores the limit.
func (f *Filters) Find(ctx context.Context, eng *engine.Engine, q ledger.Query) iter.Seq2[change.Change, error] {
	if !f.Onward {
		return eng.Find(ctx, q)
	}
	in, err := f.Trace(ctx, eng, q, nil)
	if err != nil {
		return func(yield func(change.Change, error) bool) { yield(change.Change{}, err) }
	}
	if q.Newest {
		slices.Reverse(in.Changes)
	}
	return table.Rows(in.Changes)
}

// Trace returns the incident that starts at a query's matches. logs may be nil.
func (f *Filters) Trace(ctx context.Context, eng *engine.Engine, q ledger.Query, logs incident.Logs) (*incident.Incident, error) {
	if narrow := f.Words("severity", "technique", "action", "alerts", "unaccounted"); narrow != "" && f.Onward {
		f.io.Warn("--onward follows only what the matches made. Some filters (%s) may leave out the making of a key, and so all that it did.", narrow)
	}
	return incident.Trace(ctx, eng, incident.Question{Query: q, Onward: f.Onward, Logs: logs})
}

// Only reports whether no filters were given but some.
func (f *Filters) Only(names ...string) bool {
	only := true
	f.flags.VisitAll(func(flag *pflag.Flag) { only = only && (!flag.Changed || slices.Contains(names, flag.Name)) })
	return only
}

// String words the filters that were given, or is "" if none was.
func (f *Filters) String() string { return f.Words() }

// Words is String for some of the filters or, given none, for all.
func (f *Filters) Words(names ...string) string {
	var words []string
	f.flags.VisitAll(func(flag *pflag.Flag) {
		value := strings.Trim(flag.Value.String(), "[]")
		switch {
		case !flag.Changed || names != nil && !slices.Contains(names, flag.Name):
			return
		case flag.Name == "since":
			value = f.q.Since.Format(time.RFC3339)
		case flag.Name == "until":
			value = f.q.Until.Format(time.RFC3339)
		case flag.Name == "severity":
			value += " or above"
		}
		words = append(words, flag.Name+" "+value)
	})
	return strings.Join(words, ", ")
}

// FindEntry returns the entry with this id, or the only one whose id starts so.
func FindEntry(ctx context.Context, store ledger.Store, id string) (*ledger.Entry, error) {
	entries, _, err := store.Read(ctx, []string{id}, nil)
	if err != nil {
		return nil, err
	}
	if len(entries) == 1 {
		return &entries[0], nil
	}
	matches, err := ledger.Collect(store.Find(ctx, ledger.Query{IDPrefix: id, Silent: true, Newest: true, Limit: 5}))
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0 || matches[0].ID == id:
		if named, _ := view.Find(ctx, store, id); len(named) > 0 {
			return nil, fmt.Errorf("no change has an id that starts with %s, but a resource has that name; see '%s'", id, alert.Command("", "describe", id))
		}
		return nil, fmt.Errorf("no change has an id that starts with %s; %s", id, cmp.Or(rightFlag(id), "'offtrail changes' lists them"))
	case len(matches) == 1:
		return FindEntry(ctx, store, matches[0].ID)
	}
	var candidates strings.Builder
	for _, c := range matches {
		candidates.WriteString("\n" + c.ID + "  " + c.Summary)
	}
	return nil, fmt.Errorf("several ids start with %s; give more of one:%s", id, &candidates)
}

// MatchingDrift returns the rows in which a change that matches the query has had a hand.
func (f *Filters) MatchingDrift(ctx context.Context, eng *engine.Engine, q ledger.Query, all []drift.Row) ([]drift.Row, error) {
	rows := slices.DeleteFunc(slices.Clone(all), func(r drift.Row) bool { return !q.HasDrift(r) })
	if len(rows) == 0 || f.Only("resource", "cluster", "account", "region", "team") {
		return rows, nil
	}
	q.Teams = nil // The rows have been chosen by theirs.
	ids := map[string]bool{}
	for c, err := range f.Find(ctx, eng, q) {
		if err != nil {
			return nil, err
		}
		ids[c.ID] = true
	}
	rows, err := eng.Explained(ctx, rows)
	return slices.DeleteFunc(rows, func(r drift.Row) bool {
		return !slices.ContainsFunc(r.Behind(), func(c *change.Change) bool { return ids[c.ID] })
	}), err
}
