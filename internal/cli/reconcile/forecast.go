package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"offtrail/internal/cli/display"
	"offtrail/internal/cli/env"
	"offtrail/internal/cli/table"
	"offtrail/internal/engine"
	"offtrail/internal/engine/evidence"
	"offtrail/internal/ledger"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/forecast"
)

// forecastRows is how many a table lists.
const forecastRows = 20

func (o *driftOptions) forecast(ctx context.Context, eng *engine.Engine, q ledger.Query) error {
	if !o.Only("resource", "account", "region", "cluster", "team") {
		return errors.New("a forecast takes only --at, --resource, --account, --region, --cluster and --team")
	}
	history := forecast.History{At: cmp.Or(o.at, eng.Now())}
	q.Since, q.Until = history.At.Add(-forecast.Memory*forecast.Week), history.At
	for c, err := range eng.Find(ctx, q) {
		if err != nil {
			return err
		}
		history.Add(&c)
	}
	if history.Weeks() < forecast.Least {
		o.io.Warn("There is too little history for a forecast: it needs changes over %d weeks, and these go back %d.", forecast.Least, history.Weeks())
		return o.io.Vouch(ctx, eng, evidence.Question{Where: q.Where, Teams: q.Teams}, env.Answer{})
	}
	rows := history.Rows()
	if o.format == table.Text && len(rows) > forecastRows {
		defer o.io.Warn("These are the likeliest %d of %d; --output csv has them all.", forecastRows, len(rows))
		rows = rows[:forecastRows]
	}
	if _, err := forecastList.Print(o.io.Out, o.format, table.Rows(rows)); err != nil {
		return err
	}
	o.io.Warn("%s", history.Score())
	q.Since = history.At.Add(-forecast.Least * forecast.Week)
	return o.io.Vouch(ctx, eng, evidence.About(q), env.Answer{None: text.When(len(rows) == 0, "Nothing has been changed by hand often or lately enough to be likely.")})
}

var forecastList = func() table.List[forecast.Row] {
	type column = table.Column[forecast.Row]
	rank := column{Name: "rank", Value: func(r forecast.Row) string { return strconv.Itoa(r.Rank) }}
	fields := column{Name: "fields", Value: func(r forecast.Row) string { return text.Join(r.Fields) }, Min: 24}
	advice := column{Name: "advice", Value: func(r forecast.Row) string { return r.Advice }, Min: 70, Below: true}
	return table.List[forecast.Row]{
		Columns: []column{
			rank,
			{Name: "chance", Value: func(r forecast.Row) string { return fmt.Sprintf("%.0f%%", 100*r.Chance) }},
			{Name: "account", Value: func(r forecast.Row) string { return r.Account }, Spare: true},
			{Name: "resource", Value: func(r forecast.Row) string { return display.Resource(r.Resource) }, Min: 30},
			fields, advice,
		},
		CSV: []column{
			rank, {Name: "resource", Value: func(r forecast.Row) string { return r.Resource }}, fields,
			{Name: "chance", Value: func(r forecast.Row) string { return fmt.Sprint(r.Chance) }}, advice,
		},
	}
}()
