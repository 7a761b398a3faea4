package cli

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/pivot"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// filters are the flags that select changes.
type filters struct {
	app   *app
	flags *pflag.FlagSet
	// q has the filters that need no ledger to be understood.
	q ledger.Query
	placeFlags
	actors, resources, sessions []string
	onward                      bool
}

func (a *app) filterFlags(cmd *cobra.Command) *filters {
	f := &filters{app: a, flags: pflag.NewFlagSet("filters", pflag.ContinueOnError)}
	q, flags := &f.q, f.flags
	flags.Var(a.moment(&q.Since, ago), "since", "from this time on: "+momentForms)
	flags.Var(a.moment(&q.Until, ago), "until", "before this time: "+momentForms)
	flags.Var(names("actors", &f.actors), "actor", "by these actors: dana, dana@example.com, an ARN, part of one, or a pattern")
	flags.Var(names("resources", &f.resources), "resource", "to these resources: an ARN, part of one, or a pattern")
	flags.Var(list("ids", &f.sessions, parseName), "session", "by the sessions that made the changes with these ids")
	f.placeFlags.add(flags)
	flags.Var(list("keys", &q.AccessKeys, parseAccessKey), "access-key", "by these access keys, anywhere in the session chain")
	flags.Var(list("addresses", &q.Addresses, parseAddress), "ip", "from these addresses or ranges: 192.0.2.66, 192.0.2.0/24")
	flags.Var(list("names", &q.Pipelines, parseName), "pipeline", "by these pipelines")

	flags.Var(list("calls", &q.Actions, parseAction), "action", "by these calls: iam:CreateRole, CreateRole, 'eks:*'")
	flags.Var(list("origins", &q.Origins, func(s string) (change.Origin, error) { return oneOf(s, change.Origins) }), "origin", "of these origins: "+text.Join(change.Origins))
	flags.Var(list("outcomes", &q.Outcomes, func(s string) (change.Outcome, error) { return oneOf(s, change.Outcomes) }), "outcome", "with these outcomes: "+text.Join(change.Outcomes))
	flags.Var(list("ids", &q.Techniques, parseTechnique), "technique", "tagged with these ATT&CK techniques, or their sub-techniques")
	flags.Var(&parsed{kind: "severity", set: func(s string) (err error) {
		q.MinSeverity, err = change.ParseSeverity(s)
		return err
	}}, "severity", "of this severity or above: "+text.Join(change.SeverityNames))
	flags.BoolVar(&q.Alerting, "alerts", false, "only those that alert")

	flags.BoolVar(&q.Unaccounted, "unaccounted", false, "only manual changes that matter, and have neither an exception nor a review")
	flags.BoolVar(&f.onward, "onward", false, "also what was done afterwards with the users, keys, passwords and roles that the matches made")
	cmd.Flags().AddFlagSet(flags)
	complete(cmd, "origin", change.Origins)
	complete(cmd, "outcome", change.Outcomes)
	complete(cmd, "severity", change.SeverityNames)
	complete(cmd, "technique", change.KnownTechniques())
	return f
}

// query returns the flags as a query.
func (f *filters) query(ctx context.Context, eng *engine.Engine) (q ledger.Query, err error) {
	q = f.q
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return q, fmt.Errorf("--since (%s) is not before --until (%s); swap them", q.Since.Format(time.RFC3339), q.Until.Format(time.RFC3339))
	}
	if q.Where, err = f.where(eng.Config); err != nil {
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
	return inSessions(ctx, eng.Store, q, f.sessions)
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

// inSessions narrows a query to the sessions of the changes with some ids.
func inSessions(ctx context.Context, store ledger.Store, q ledger.Query, ids []string) (ledger.Query, error) {
	var changes []*change.Change
	for _, id := range ids {
		entry, err := findEntry(ctx, store, id)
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

// find yields a query's matches and, with --onward, all that they lead to, in which case it ignores the limit.
func (f *filters) find(ctx context.Context, eng *engine.Engine, q ledger.Query) iter.Seq2[change.Change, error] {
	if !f.onward {
		return eng.Find(ctx, q)
	}
	if narrow := f.words("severity", "technique", "action", "alerts", "unaccounted"); narrow != "" {
		f.app.warn("--onward follows only what the matches made. Some filters (%s) may leave out the making of a key, and so all that it did.", narrow)
	}
	q.Limit = 0
	all, err := ledger.Collect(eng.Find(ctx, q))
	if err == nil {
		all, err = pivot.Onward(ctx, eng.Store, all, q.Until)
	}
	if err != nil {
		return func(yield func(change.Change, error) bool) { yield(change.Change{}, err) }
	}
	if q.Newest {
		slices.Reverse(all)
	}
	return table.Rows(all)
}

// only reports whether no filters were given but some.
func (f *filters) only(names ...string) bool {
	only := true
	f.flags.VisitAll(func(flag *pflag.Flag) { only = only && (!flag.Changed || slices.Contains(names, flag.Name)) })
	return only
}

// String words the filters that were given, or is "" if none was.
func (f *filters) String() string { return f.words() }

// words is String for some of the filters or, given none, for all.
func (f *filters) words(names ...string) string {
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
