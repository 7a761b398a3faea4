package display

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"offtrail/internal/cli/table"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Key is something by which to count.
type Key string

// keys give each one's value for a change.
var keys = []struct {
	name Key
	of   func(*change.Change) string
}{
	{"week", func(c *change.Change) string { return text.Week(c.Time) }},
	{"team", func(c *change.Change) string { return c.Team }},
	{"actor", func(c *change.Change) string { return c.Workload() }},
	{"account", func(c *change.Change) string { return c.Account }},
	{"cluster", func(c *change.Change) string { return c.Cluster }},
	{"origin", func(c *change.Change) string { return string(c.Origin) }},
	{"channel", func(c *change.Change) string { return string(c.Channel) }},
	{"action", func(c *change.Change) string { return c.Action.String() }},
	{"resource", func(c *change.Change) string { return c.Resource }},
}

// Keys lists them.
func Keys() (names []Key) {
	for _, k := range keys {
		names = append(names, k.name)
	}
	return names
}

// Counts tallies changes by some keys.
type Counts struct {
	By    []Key
	Total int
	rows  map[string]*count
}

type count struct {
	values []string
	// accountName is that of the first change that was counted.
	accountName string
	n           int
}

// Add counts one.
func (cs *Counts) Add(c *change.Change) {
	values := make([]string, len(cs.By))
	for i, by := range cs.By {
		values[i] = keys[slices.Index(Keys(), by)].of(c)
	}
	name := strings.Join(values, "\x00")
	if cs.rows == nil {
		cs.rows = map[string]*count{}
	}
	cs.rows[name] = cmp.Or(cs.rows[name], &count{values: values, accountName: c.AccountName})
	cs.rows[name].n++
	cs.Total++
}

// Print lists weeks in order, and all else by the most first.
func (cs *Counts) Print(out table.Terminal, format table.Format) error {
	week, most := slices.Index(cs.By, "week"), 0
	rows := slices.SortedFunc(maps.Values(cs.rows), func(a, b *count) int {
		if week >= 0 && a.values[week] != b.values[week] {
			return cmp.Compare(a.values[week], b.values[week])
		}
		return cmp.Or(b.n-a.n, slices.Compare(a.values, b.values))
	})
	for _, row := range rows {
		most = max(most, row.n)
	}
	list := table.List[*count]{JSON: func(row *count) any {
		members := map[Key]any{"count": row.n}
		for i, by := range cs.By {
			members[by] = row.values[i]
		}
		return members
	}}
	for i, by := range cs.By {
		list.CSV = append(list.CSV, table.Column[*count]{Name: string(by), Value: func(row *count) string { return row.values[i] }})
		list.Columns = append(list.Columns, table.Column[*count]{Name: string(by), Min: 16, Value: func(row *count) string { return row.brief(by, row.values[i]) }})
	}
	number := table.Column[*count]{Name: "count", Value: func(row *count) string { return strconv.Itoa(row.n) }}
	list.CSV, list.Columns = append(list.CSV, number), append(list.Columns, number)
	if out.Width > 0 {
		list.Columns = append(list.Columns, table.Column[*count]{Spare: true, Value: func(row *count) string { return text.Bar(row.n, most, 24) }})
	}
	_, err := list.Print(out, format, table.Rows(rows))
	return err
}

func (row *count) brief(by Key, value string) string {
	switch {
	case value == "":
		return "(none)"
	case by == "account":
		return change.NamedAccount(value, row.accountName)
	case by == "actor":
		return change.Brief(value)
	case by == "resource":
		return strings.TrimSpace(Resource(value) + " " + resource.Account(value))
	}
	return value
}
