package respond

import (
	"cmp"
	"encoding/json"
	"iter"
	"strconv"
	"time"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine/access"
	"offtrail/internal/engine/incident"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
)

// row is one line of an investigation for a script or a spreadsheet.
type row struct {
	// kind is the row's type, and value has its other fields.
	kind  string
	value any
	// The rest are its cells in CSV.
	time                                 time.Time
	id, identity, action, resource, says string
}

var rowList = table.List[row]{
	JSON: func(r row) any {
		return json.RawMessage(laxjson.With(string(change.ValueOf(r.value)), "type", strconv.Quote(r.kind)))
	},
	Columns: []table.Column[row]{
		{Name: "type", Value: func(r row) string { return r.kind }},
		{Name: "time", Value: func(r row) string { return display.Time(r.time, time.RFC3339Nano) }},
		{Name: "id", Value: func(r row) string { return r.id }},
		{Name: "identity", Value: func(r row) string { return r.identity }},
		{Name: "action", Value: func(r row) string { return r.action }},
		{Name: "resource", Value: func(r row) string { return r.resource }},
		{Name: "details", Value: func(r row) string { return r.says }},
	},
}

// rowsOf yields the identities, then the changes and the activity in order of time, and then the aftermath.
func rowsOf(in *incident.Incident, aftermath incident.Aftermath) iter.Seq2[row, error] {
	identities := each(in.Identities, func(id *incident.Identity) row {
		return row{kind: "identity", value: id, time: id.Time, id: id.Record, identity: id.Name, says: id.How()}
	})
	changes := each(in.Changes, func(c change.Change) row {
		return row{"change", c, c.Time, c.ID, c.Session.Name, c.Action.String(), c.Resource, text.Either(c.Summary, c.Reached)}
	})
	activity := each(in.Activity, func(a incident.Activity) row {
		return row{"activity", a, a.Time, a.ID, a.Identity, a.Action.String(), a.Resource, string(a.Outcome)}
	})
	standing := each(aftermath.Standing, func(r *incident.Remnant) row {
		return row{kind: "standing", value: r, resource: r.Resource, says: r.Words()}
	})
	reach := each(aftermath.Reach, func(r access.Row) row {
		return row{kind: "reach", value: r, time: r.Since, id: r.OpenedBy, identity: r.Principal, resource: r.Target, says: r.Words()}
	})
	byTime := func(a, b row) int { return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.kind, b.kind)) } // No two kinds are equal, so none is dropped.
	timeline := ledger.Union([]iter.Seq2[row, error]{changes, activity}, byTime, false)
	return func(yield func(row, error) bool) {
		for _, rows := range []iter.Seq2[row, error]{identities, timeline, standing, reach} {
			for r, err := range rows {
				if !yield(r, err) {
					return
				}
			}
		}
	}
}

func each[T any](values []T, rowOf func(T) row) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for _, v := range values {
			if !yield(rowOf(v), nil) {
				return
			}
		}
	}
}
