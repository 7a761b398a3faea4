// Package inventory sets what exists beside what the states have and what the ledger has seen.
package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/engine/scans"
	"offtrail/internal/engine/team"
	"offtrail/internal/engine/view"
	"offtrail/internal/iac/terraform"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/catalog"
	"offtrail/internal/rules/drift"
	"offtrail/internal/rules/kind"
	"offtrail/internal/rules/survey"
)

// Status is how a resource stands.
type Status string

// The statuses.
const (
	Managed   Status = "managed"
	Drifted   Status = "drifted"
	Unmanaged Status = "unmanaged"
	Missing   Status = "missing"
	Excepted  Status = "excepted"
	Service   Status = "service"
	// Unknown is for a resource whose making was not seen, and of which no state can tell.
	Unknown Status = "unknown"
)

// Statuses lists them all.
var Statuses = []Status{Managed, Drifted, Unmanaged, Missing, Excepted, Service, Unknown}

// Row is one resource. Its JSON names are a public contract.
type Row struct {
	drift.Place
	Status  Status `json:"status"`
	Team    string `json:"team,omitempty"`
	Address string `json:"address,omitempty"`
	// Owner is that of its exception.
	Owner       string                 `json:"owner,omitempty"`
	Differences []terraform.Difference `json:"differences,omitempty"`
	// Drift names the fields whose drift is open.
	Drift []string `json:"drift,omitempty"`
	// Dangers words what is grave in it as it stands.
	Dangers []string `json:"dangers,omitempty"`

	open drift.Row
}

// NeedsWork reports whether something remains to be reconciled.
func (r Row) NeedsWork() bool {
	return r.Status == Drifted || r.Status == Unmanaged || r.Status == Missing || r.Status != Excepted && len(r.Drift) > 0
}

// IsIn reports whether the resource, or its drift, concerns a query's place and teams.
func (r Row) IsIn(q ledger.Query) bool {
	return q.HasTeam(r.Team, r.open.Team) && (q.HasResource(r.Place) || slices.ContainsFunc(r.open.Behind(), q.Holds))
}

// Inventory is every resource that is known to exist, or that should.
type Inventory struct {
	Rows []Row
	// Scanned is the time of the latest scan, or zero.
	Scanned time.Time
	// Unseen lists what the states have, and neither a scan nor a record has shown.
	Unseen []terraform.Managed
}

// Lacks names what the states have in a place, and the ledger cannot answer for.
func (i *Inventory) Lacks(where ledger.Where) []evidence.Lack {
	unseen := slices.DeleteFunc(slices.Clone(i.Unseen), func(m terraform.Managed) bool { return !where.HasResource(m.Place) })
	if len(unseen) == 0 {
		return nil
	}
	return []evidence.Lack{{
		What:   "Left out " + text.Count(len(unseen), "resource") + " of the states that no scan or record has shown, such as " + unseen[0].Address,
		Remedy: "scan where they are, or narrow the list with --account, --region or --cluster",
	}}
}

// Tally words the rows: "212 of 230 managed: 3 drifted, 15 unmanaged". What AWS and controllers made is nobody's to manage.
func Tally(rows []Row) string {
	count := map[Status]int{}
	for _, r := range rows {
		count[r.Status]++
	}
	var rest []string
	for _, status := range Statuses {
		if count[status] > 0 && status != Managed && status != Service {
			rest = append(rest, fmt.Sprintf("%d %s", count[status], status))
		}
	}
	tally := strings.TrimSuffix(fmt.Sprintf("%d of %d managed: %s", count[Managed], len(rows)-count[Service], strings.Join(rest, ", ")), ": ")
	if count[Service] > 0 {
		tally += fmt.Sprintf("; %d more made by AWS or a controller", count[Service])
	}
	return tally
}

// Take makes the inventory of a ledger.
func Take(ctx context.Context, eng *engine.Engine, states terraform.States) (*Inventory, error) {
	drifted, err := eng.Drift(ctx, false)
	if err != nil {
		return nil, err
	}
	resources, err := ledger.Collect(view.All(ctx, eng.Store))
	if err != nil {
		return nil, err
	}
	exceptions, err := eng.Exceptions(ctx)
	if err != nil {
		return nil, err
	}
	t := taking{eng: eng, states: states, exceptions: exceptions, drift: map[string]drift.Row{}, known: map[string]drift.State{}}
	for _, row := range drifted {
		t.drift[row.Subject()] = row
	}
	for _, r := range resources {
		if !t.known[r.Resource].Present() { // Clusters of one name share their objects' keys.
			t.known[r.Resource] = r.State
		}
	}
	inventory, err := ledger.View(ctx, eng.Store, t.absent)
	for _, r := range resources {
		if r.State.Present() && resource.Account(r.Resource) != "aws" && !t.known[catalog.ParentKey(r.Resource)].Gone() {
			inventory.Rows = append(inventory.Rows, t.rowOf(r))
		}
	}
	slices.SortStableFunc(inventory.Rows, func(a, b Row) int { return cmp.Compare(a.Resource, b.Resource) })
	if err != nil {
		return nil, err
	}
	return inventory, labelTeams(ctx, eng.Teams(), inventory.Rows)
}

func labelTeams(ctx context.Context, teams *team.Book, rows []Row) error {
	places := make([]drift.Place, len(rows))
	for i, row := range rows {
		places[i] = row.Place
	}
	err := teams.Read(ctx, places)
	for i, row := range rows {
		rows[i].Team = teams.Now(row.Place)
	}
	return err
}

type taking struct {
	eng        *engine.Engine
	states     terraform.States
	exceptions drift.Exceptions
	// drift is by subject, and known by key.
	drift map[string]drift.Row
	known map[string]drift.State
}

func (t taking) rowOf(r view.Resource) Row {
	open := t.drift[r.Subject()]
	row := Row{Place: r.Place, open: open, Differences: t.states.Differences(r.Place, r.State)}
	for _, item := range open.Fields {
		row.Drift = append(row.Drift, item.Field)
	}
	var inState *bool
	row.Address, inState = t.states.Locate(r.Place)
	maker := r.State.Get(drift.Exists).Maker
	builtIn := maker == change.Service || maker == "" && r.State.Get(kind.BuiltInMark).Value == change.True
	unaccounted := row.Address == "" && maker != change.Pipeline
	isUnmanaged := unaccounted && (inState != nil || maker == change.Manual)
	switch {
	case t.excuses(open, row.Differences, isUnmanaged):
		row.Status, row.Owner = Excepted, open.Owner
	case builtIn && row.Address == "":
		row.Status = Service
	case isUnmanaged:
		row.Status = Unmanaged
	case len(row.Drift)+len(row.Differences) > 0:
		row.Status = Drifted
	case unaccounted:
		row.Status = Unknown
	default:
		row.Status = Managed
	}
	// AWS's own grants are grave by design, unless someone has had a hand in them.
	if !builtIn || len(row.Drift) > 0 || strings.Contains(r.Resource, ":ec2:") {
		others := func(key string) kind.Before { return t.known[key].Values() }
		row.Dangers = survey.Dangers(r.Resource, r.Account, r.State.Values(), kind.Circumstances{Others: others, Config: t.eng.Config})
	}
	return row
}

// excuses reports whether a resource's drift is excepted, and exceptions also cover each field
// that differs from the state and, where that is at issue, its existence.
func (t taking) excuses(open drift.Row, differences []terraform.Difference, existence bool) bool {
	var fields []string
	for _, d := range differences {
		fields = append(fields, d.Field)
	}
	if existence {
		fields = append(fields, drift.Exists)
	}
	isLeft := func(field string) bool {
		hasDrifted := slices.ContainsFunc(open.Fields, func(item drift.Item) bool { return item.Field == field })
		return !hasDrifted && !t.exceptions.Allow(open.Resource, field, t.eng.Now())
	}
	return open.Status == drift.Excepted && !slices.ContainsFunc(fields, isLeft)
}

// absent returns an inventory of what the states have and the ledger does not.
func (t taking) absent(tx *ledger.Tx) *Inventory {
	inventory := &Inventory{Scanned: scans.Latest(tx)}
	scopes := scans.Scopes(tx)
	for _, m := range t.states.Resources() {
		if t.known[m.Resource].Present() {
			continue
		}
		listedWhole := func(scope scans.Scope) bool {
			last := scope.WholeBefore(tx, time.Time{})
			return last != nil && last.Prefix == catalog.ScopeOf(m.Resource) && last.Lacks(tx, m.Resource)
		}
		if !t.known[m.Resource].Gone() && !slices.ContainsFunc(scopes, listedWhole) {
			inventory.Unseen = append(inventory.Unseen, m)
			continue
		}
		row := Row{Place: m.Place, Status: Missing, Address: m.Address}
		open := t.drift[resource.Subject(m.Resource, m.Account, m.Region)]
		if t.excuses(open, nil, true) {
			row.Status, row.Owner = Excepted, open.Owner
		}
		inventory.Rows = append(inventory.Rows, row)
	}
	return inventory
}
