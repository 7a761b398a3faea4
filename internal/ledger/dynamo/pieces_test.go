package dynamo_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"offtrail/internal/ledger"
	"offtrail/internal/testkit/ledgertest"
)

func TestANoteMayOutgrowAnItem(t *testing.T) {
	ledgertest.OnBoth(t, func(t *testing.T, open ledgertest.Open) {
		store, topic := open(t), ledger.Topic[[]byte]("large")
		for _, size := range []int{900 << 10, 500 << 10, 10} {
			want := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(want) // So that it does not compress.
			err := ledger.Update(t.Context(), store, func(tx *ledger.Tx) { topic.Key("a").Put(tx, want) })
			got, _, loadErr := topic.Key("a").Load(t.Context(), store)
			listed, listErr := ledger.Collect(topic.Values(t.Context(), store, ""))
			if err := errors.Join(err, loadErr, listErr); err != nil || !bytes.Equal(got, want) || len(listed) != 1 || !bytes.Equal(listed[0], want) {
				t.Fatalf("%d bytes came back as %d: %v", size, len(got), err)
			}
		}
	})
}
