package release_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"offtrail/internal/testkit/ledgertest"
	"offtrail/internal/testkit/testenv"
)

func TestTheLedgersAndTheExportOfFormat2OpenWhole(t *testing.T) {
	imported := func(t *testing.T, u user, ledger string) user {
		u.ledger = ledger
		u.run(t, "import export.jsonl")
		return u
	}
	for name, open := range map[string]func(*testing.T) user{
		"sqlite":             func(t *testing.T) user { return newUser(t, format2, nowhere(t)) },
		"dynamodb":           func(t *testing.T) user { return deploy(t, format2).user },
		"export into sqlite": func(t *testing.T) user { return imported(t, newUser(t, format2, nowhere(t)), "new.db") },
		"export into dynamodb": func(t *testing.T) user {
			cfg := testenv.Moto(t)
			return imported(t, newUser(t, format2, *cfg.BaseEndpoint), "dynamodb://"+ledgertest.Table(t, cfg))
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := open(t)
			u.run(t, "rejudge")
			u.answersAsFormat2Did(t)
			u.infersCoverage(t)

			u.run(t, "ingest "+filepath.Join(testenv.Root(t), "e2e/release", string(format1), "later.jsonl"))
			expect(t, "a change by a stack of before", u.show(t, "after-stack"), map[string]string{"actor": "eli@example.com"})
			if !strings.HasPrefix(name, "export") { // That release's exports left out the sessions that nothing had used.
				expect(t, "a change in a session of before", u.show(t, "after-session"), map[string]string{"verified": "true"})
			}
		})
	}
}

func (u user) answersAsFormat2Did(t *testing.T) {
	printed := format2.transcript(t, "outputs.txtar")
	for _, c := range []struct{ command, key, paths string }{
		{"changes", "id", "time account region action resource outcome origin pipeline verified actor diff review.reason exception.owner"},
		{"drift --all", "resource", "status since actor owner until fields.#.field fields.#.was fields.#.now"},
		{"inventory", "resource", "status owner"},
		{"except --list", "resource", "status owner until"},
		{"describe role/orders-api", "field", "value time source actor"},
	} {
		command := c.command + " -o jsonl"
		was, now := keyed(printed[command], c.key), keyed(u.run(t, command), c.key)
		if len(was) != len(now) {
			t.Errorf("%s has %d rows, and had %d", c.command, len(now), len(was))
		}
		if c.command == "changes" { // Each store had its decisions made at another instant.
			maps.DeleteFunc(was, func(_ string, row gjson.Result) bool { return row.Get("tool.name").Str == "offtrail" })
		}
		same(t, was, now, strings.Fields(c.paths)...)
	}
}

func (u user) infersCoverage(t *testing.T) {
	page := u.run(t, "report --format audit --since 2026-11-30 --until 2026-12-05")
	_, table, _ := strings.Cut(page, `<table id="coverage">`)
	if !strings.Contains(table, "account 111122223333") || !strings.Contains(table, "worked out from the records and scans") {
		t.Errorf("the audit's coverage is %.1000s", table)
	}
}
