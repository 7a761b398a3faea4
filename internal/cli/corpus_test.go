package cli_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"offtrail/internal/engine"
	"offtrail/internal/engine/event"
	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/source"
	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
)

// corpus reads a folder of real logs into a new ledger, and returns its entries.
func corpus(t *testing.T, folder string) []ledger.Entry {
	t.Helper()
	eng := engine.Engine{Store: ledgertest.SQLite(t), Config: config.Default(), Now: time.Now}
	var ids []string
	eng.Observe = func(u engine.Update) { ids = append(ids, u.New.ID) }
	pump := source.Pump[*event.Event]{
		Parser:    event.Parser{},
		BatchSize: 100, Problem: func(err error) { t.Error(err) }, Finished: func(source.Log, source.Tally) {},
		Store: func(ctx context.Context, b source.Batch[*event.Event]) error { return eng.Add(ctx, b.Parsed) },
	}
	if err := pump.Run(t.Context(), source.Files(testenv.Shared(t, folder))); err != nil {
		t.Fatal(err)
	}
	entries, _, err := eng.Store.Read(t.Context(), ids, nil)
	if err != nil || len(entries) == 0 {
		t.Fatalf("%d changes, %v", len(entries), err)
	}
	return entries
}

func TestEveryRealWriteWithParametersIsUnderstood(t *testing.T) {
	for _, e := range corpus(t, "corpus/cloudtrail") {
		c := e.Change
		service, name := c.Action.Service, c.Action.Name
		if service != "eks" && service != "iam" || !laxjson.Parse(e.Record).Key("requestParameters").Exists() {
			continue
		}
		if c.Resource == "" || strings.Contains(c.Summary, name) || strings.Contains(c.Summary, "not logged") {
			t.Errorf("%s %s: %q on %q", c.ID, c.Action, c.Summary, c.Resource)
		}
	}
}

func TestOlderAuditFormatsAreRead(t *testing.T) {
	entries := corpus(t, "corpus/kubernetes/falco")
	for _, e := range entries {
		if c := e.Change; !strings.Contains(c.Resource, "rbac.authorization.k8s.io/") || c.Actor == "unknown" || c.Time.Year() < 2018 {
			t.Errorf("got %+v", c)
		}
	}
	if len(entries) < 8 {
		t.Errorf("only %d changes were found", len(entries))
	}
}
