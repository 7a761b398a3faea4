// Package access says who could administer an account or a cluster, when, and through whose change.
// It replays the resources' histories into a [reach.Graph], so it stores nothing and cannot depend on the order of arrival.
package access

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine/evidence"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/reach"
)

// Question is what to find out.
type Question struct {
	// To picks the targets, and From the principals. Either may be nil, for all.
	To, From func(reach.Node) bool
	// With Since, each span that touches the period is an answer. Without, each that is open at Until, or now if that is zero.
	Since, Until time.Time
	// OnlyNew asks for just the spans that began in the period, which spares reading what came before.
	OnlyNew bool
	// OnlyCertain takes an uncertain path for none.
	OnlyCertain bool
}

// Row is one unbroken span of one principal's access to one target. Its JSON names are a public contract.
type Row struct {
	Principal string     `json:"principal"`
	Kind      reach.Kind `json:"kind"`
	// Cluster is the one that a Kubernetes principal is in.
	Cluster  string      `json:"cluster,omitempty"`
	Target   string      `json:"target"`
	Reach    reach.Reach `json:"reach"`
	Certain  bool        `json:"certain"`
	Assuming []string    `json:"assuming,omitempty"`
	Path     []Step      `json:"path"`

	Since    time.Time     `json:"since,omitzero"`
	OpenedBy string        `json:"opened_by,omitempty"`
	Actor    string        `json:"actor,omitempty"`
	Origin   change.Origin `json:"origin,omitempty"`
	Until    time.Time     `json:"until,omitzero"`
	ClosedBy string        `json:"closed_by,omitempty"`
	People   []Use         `json:"people,omitempty"`

	// Who is the principal, and Of the target.
	Who, Of reach.Node `json:"-"`
	// Implied marks one who administers a cluster only by administering its account.
	Implied bool `json:"-"`
	path    *reach.Path
	// formerly has the names that the principal has had in the span.
	formerly []reach.Node
}

// Step is one edge of a path.
type Step struct {
	From     string `json:"from"`
	To       string `json:"to"`
	How      string `json:"how"`
	Resource string `json:"resource,omitempty"`
	Change   string `json:"change,omitempty"`
	Actor    string `json:"actor,omitempty"`
	// Subject names From in a sentence.
	Subject string `json:"-"`
}

// Words gives the path as sentences that can be checked by hand.
func (r Row) Words() string {
	words := make([]string, len(r.Path))
	for i, step := range r.Path {
		words[i] = text.When(i > 0, step.Subject+" ") + step.How
	}
	return strings.Join(words, "; ") + text.When(!r.Certain, " (assuming "+text.Join(r.Assuming)+")")
}

// Answer is the rows, by target and principal, and how far the ledger bears them out.
type Answer struct {
	Rows    []Row
	Targets []reach.Node
	Lacks   []evidence.Lack
}

// Ask answers a question.
func Ask(ctx context.Context, store ledger.Store, q Question) (*Answer, error) {
	var after time.Time
	if q.OnlyNew {
		after = q.Since.Add(-time.Microsecond)
	}
	// Most principals can administer nothing, and only a row needs the past, to say since when.
	if q.From != nil && q.Since.IsZero() {
		if a, err := askAfter(ctx, store, q, cmp.Or(q.Until, endOfTime)); err != nil || len(a.Rows) == 0 {
			return a, err
		}
	}
	return askAfter(ctx, store, q, after)
}

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// askAfter replays what came after a time, and takes all before it as given.
func askAfter(ctx context.Context, store ledger.Store, q Question, after time.Time) (*Answer, error) {
	facts, err := timeline(ctx, store, after)
	if err != nil {
		return nil, err
	}
	wanted := func(target reach.Node) bool { return q.To == nil || q.To(target) }
	r := &replay{Question: q, graph: reach.New(wanted), open: map[[2]reach.Node]*Row{}, listed: map[string]time.Time{}}
	for len(facts) > 0 && r.includes(facts[0].time) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n := 1
		for n < len(facts) && facts[n].time.Equal(facts[0].time) {
			n++
		}
		r.apply(facts[:n])
		facts = facts[n:]
	}
	a := &Answer{Rows: r.rows(), Targets: slices.DeleteFunc(r.graph.Targets(), func(target reach.Node) bool { return !wanted(target) })}
	a.Lacks = r.lacks(a.Targets)
	return a, attribute(ctx, store, a.Rows)
}

// replay is the graph as time passes, and the spans so far.
type replay struct {
	Question
	graph  *reach.Graph
	open   map[[2]reach.Node]*Row
	closed []*Row
	// listed has when each scope was first listed whole.
	listed map[string]time.Time
}

// includes reports whether what happened at a time bears on the question. A period leaves out its end, and a moment does not.
func (r *replay) includes(at time.Time) bool {
	return r.Until.IsZero() || at.Before(r.Until) || at.Equal(r.Until) && r.Since.IsZero()
}

// apply takes in the facts of one time.
func (r *replay) apply(facts []fact) {
	var changes []string
	for _, e := range facts {
		if e.resource == nil {
			r.graph.Listed(e.listed)
			r.listed[e.listed] = e.time
			continue
		}
		r.graph.Set(e.resource)
		if e.change != "" {
			changes = append(changes, e.change)
		}
		for _, source := range e.resource.Sources {
			if source.Change != "" && source.Time.Equal(e.time) {
				changes = append(changes, source.Change)
			}
		}
	}
	// What a scan finds for the first time comes with any changes that it observes, and is not their doing.
	isMixed := slices.ContainsFunc(facts, func(e fact) bool { return e.resource != nil && e.change == "" })
	updates := r.graph.Update()
	r.carryOver(updates, renames(facts))
	for _, a := range updates {
		r.follow(a, facts[0].time, changes, isMixed)
	}
}

// carryOver lets a span go on under its principal's new name, since a rename gives nobody anything.
func (r *replay) carryOver(updates []reach.Access, formerly map[string]string) {
	for _, a := range updates {
		former := a.Principal
		former.Name = formerly[former.Name]
		if span := r.open[[2]reach.Node{former, a.Target}]; span != nil && a.Path != nil {
			delete(r.open, [2]reach.Node{former, a.Target})
			span.Who, span.formerly, span.path = a.Principal, append(span.formerly, former), a.Path
			r.open[[2]reach.Node{a.Principal, a.Target}] = span
		}
	}
}

// renames returns, by a resource's key, the one that it had until the time of some facts.
func renames(facts []fact) map[string]string {
	formerly := map[string]string{}
	for _, left := range facts {
		if left.resource == nil || !left.resource.Gone || left.time.IsZero() {
			continue
		}
		old := left.resource.Place
		for _, e := range facts {
			if r := e.resource; r != nil && r.Account == old.Account && r.Fields[kind.FormerName(resource.Name(old.Resource))] == change.True {
				formerly[r.Resource] = old.Resource
			}
		}
	}
	return formerly
}

func (r *replay) follow(a reach.Access, at time.Time, changes []string, isMixed bool) {
	key := [2]reach.Node{a.Principal, a.Target}
	span, reaches := r.open[key], a.Path != nil && (a.Path.Certain() || !r.OnlyCertain)
	switch {
	case span == nil && reaches:
		span = &Row{Who: a.Principal, Of: a.Target, path: a.Path, OpenedBy: culprit(a.Path, changes, isMixed)}
		if r.open[key] = span; span.OpenedBy != "" {
			span.Since = at
		}
	case span == nil:
	case !reaches:
		delete(r.open, key)
		if span.Until, span.ClosedBy = at, culprit(span.path, changes, false); !r.Since.IsZero() && at.After(r.Since) {
			r.closed = append(r.closed, span)
		}
	case r.Since.IsZero() || !at.After(r.Since) || a.Path.Certain() && (!span.path.Certain() || a.Path.Reach() < span.path.Reach()):
		span.path = a.Path // A period keeps the best that it has had.
	}
}

// culprit returns which of the changes of one time a path rests on. If none is in it, one has taken something out of its way.
func culprit(p *reach.Path, changes []string, onlyInPath bool) string {
	for _, step := range p.Steps() {
		if slices.Contains(changes, step.Grant.Change) {
			return step.Grant.Change
		}
	}
	return text.When(!onlyInPath, cmp.Or(changes...))
}

func (r *replay) rows() (rows []Row) {
	for _, span := range slices.AppendSeq(r.closed, maps.Values(r.open)) {
		isAsked := r.From == nil || r.From(span.Who) || slices.ContainsFunc(span.formerly, r.From)
		if isAsked && (!r.OnlyNew || span.OpenedBy != "") {
			rows = append(rows, span.completed())
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(a.Of.Compare(b.Of), a.Who.Compare(b.Who), a.Since.Compare(b.Since), a.Until.Compare(b.Until))
	})
	return rows
}

func (r Row) completed() Row {
	r.Principal, r.Kind, r.Target, r.Reach, r.Certain = r.Who.Name, r.Who.Kind, r.Of.Name, r.path.Reach(), r.path.Certain()
	r.Cluster = r.Who.Within
	steps := r.path.Steps()
	for _, s := range steps {
		r.Path = append(r.Path, Step{From: s.From.Name, To: s.To.Name, How: s.How(), Resource: s.Grant.Resource, Change: s.Grant.Change, Subject: s.From.Words()})
		for _, doubt := range s.Doubts() {
			r.Assuming = text.Including(r.Assuming, doubt)
		}
	}
	r.Implied = r.Of.Kind == reach.Cluster && steps[len(steps)-1].From.Kind == reach.Account
	return r
}

// lacks names what is missing for each target, and each that was first scanned after the period began.
func (r *replay) lacks(targets []reach.Node) (lacks []evidence.Lack) {
	lack := func(what, remedy string) {
		if l := (evidence.Lack{What: what, Remedy: remedy}); !slices.Contains(lacks, l) {
			lacks = append(lacks, l)
		}
	}
	for _, target := range targets {
		for _, m := range r.graph.Missing(target) {
			lack(m.What, m.Remedy)
		}
		scope, what := strings.TrimSuffix(target.Name, "root")+"role/", target.Words()
		if target.Kind == reach.Cluster {
			name := resource.ParseCluster(target.Name).Name
			scope, what = resource.Object{Cluster: name, Kind: "clusterrolebindings" + kube.RBACGroup}.Key(), "the inside of cluster "+name
		}
		switch first, listed := r.listed[scope]; {
		case !listed && target.Kind == reach.Cluster:
			lack("No scan has listed the bindings of "+target.Words(), "run 'offtrail scan' with a role that the cluster lets in; 'offtrail scan --policy' says how")
		case listed && !r.Since.IsZero() && first.After(r.Since):
			lack("The first scan of "+what+" was at "+first.Format(time.RFC3339)+", so earlier access is known only in part", "ask about a period since then")
		}
	}
	if len(targets) == 0 {
		lack("The ledger knows no such account or cluster at that time", "run 'offtrail scan'")
	}
	return lacks
}

// attribute names the actor of each change in some rows.
func attribute(ctx context.Context, store ledger.Store, rows []Row) error {
	ids := map[string]bool{}
	for _, row := range rows {
		ids[row.OpenedBy] = true
		for _, step := range row.Path {
			ids[step.Change] = true
		}
	}
	delete(ids, "")
	verdicts := map[string]change.Verdict{}
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(ids)), store.BatchSize()) {
		entries, _, err := store.Read(ctx, batch, nil)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			verdicts[entry.Change.ID] = entry.Change.Verdict
		}
	}
	for i, row := range rows {
		rows[i].Actor, rows[i].Origin = verdicts[row.OpenedBy].Actor, verdicts[row.OpenedBy].Origin
		for j, step := range row.Path {
			row.Path[j].Actor = verdicts[step.Change].Actor
		}
	}
	return nil
}

// OpenedBy returns the access that a change opened.
func OpenedBy(ctx context.Context, store ledger.Store, c *change.Change) ([]Row, error) {
	if _, bears := reach.Reads(c.Resource); !bears || c.Outcome != change.Succeeded || c.Action.IsDecision() {
		return nil, nil
	}
	a, err := Ask(ctx, store, Question{Since: c.Time, Until: c.Time.Add(time.Microsecond), OnlyNew: true})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(a.Rows, func(r Row) bool { return r.OpenedBy != c.ID }), nil
}

// In returns a test of whether a target is in a place, or nil if every one is.
func In(where ledger.Where) func(reach.Node) bool {
	if len(where.Accounts)+len(where.Groups)+len(where.Clusters)+len(where.Regions) == 0 {
		return nil
	}
	return func(target reach.Node) bool {
		place := drift.Place{Resource: target.Name, Account: resource.Account(target.Name)}
		if target.Kind == reach.Cluster {
			c := resource.ParseCluster(target.Name)
			place.Cluster, place.Region = c.Name, c.Region
		}
		return where.HasResource(place)
	}
}
