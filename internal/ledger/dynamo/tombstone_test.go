package dynamo_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"offtrail/internal/ledger"
	"offtrail/internal/ledger/dynamo"
	"offtrail/internal/model/change"
	"offtrail/internal/testkit/ledgertest"
)

// noDeletes refuses every delete, and notes whether one came with a change.
type noDeletes struct {
	aws.HTTPClient
	mixed bool
}

func (c *noDeletes) Do(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if !strings.Contains(string(body), `"Delete"`) {
		return c.HTTPClient.Do(r)
	}
	c.mixed = c.mixed || strings.Contains(string(body), dynamo.ChangePrefix)
	return ledgertest.Reply(http.StatusBadRequest, map[string]string{"__type": "AccessDeniedException"}), nil
}

func TestANoteThatGoesWithAChangeIsGoneEvenIfItsTombstoneStays(t *testing.T) {
	cfg := ledgertest.Fake()
	client := &noDeletes{HTTPClient: cfg.HTTPClient}
	cfg.HTTPClient = client
	const numbers ledger.Sharded[int] = ledger.Outbox
	store, key := dynamo.New(cfg, "ledger"), numbers.Key("a")
	for i, step := range []func(*ledger.Tx) bool{
		func(tx *ledger.Tx) bool { key.Put(tx, 1); return true },
		func(tx *ledger.Tx) bool {
			key.Delete(tx)
			tx.PutEntry(&ledger.Entry{Change: change.Change{ID: "c"}})
			return true
		},
		func(tx *ledger.Tx) bool {
			for range numbers.All(tx) {
				return false
			}
			_, found := key.Get(tx)
			key.Put(tx, 2)
			return !found
		},
		func(tx *ledger.Tx) bool { n, _ := key.Get(tx); return n == 2 },
	} {
		var ok bool
		if err := ledger.Update(t.Context(), store, func(tx *ledger.Tx) { ok = step(tx) }); err != nil || !ok || client.mixed {
			t.Fatalf("step %d: as expected: %t; a delete came with a change: %t; %v", i, ok, client.mixed, err)
		}
	}
}
