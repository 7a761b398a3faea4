// Package dynamo keeps the ledger in one DynamoDB table. docs/ledger.md has the layout.
package dynamo

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"

	"offtrail/internal/ledger"
)

// The attributes that the table's definition names.
const (
	PartitionKey    = "pk"
	SortKey         = "sk"
	ExpiryAttribute = "expires"
)

// How partition keys begin.
const (
	ChangePrefix = "change#"
	NotePrefix   = "note#"
	OutboxPrefix = NotePrefix + ledger.Outbox + "#"
)

// Index is a global secondary index. Its keys are strings.
type Index struct{ Name, PartitionKey, SortKey string }

// Indexes lists the table's indexes: one for each [ledger.Index], and a spare.
// Their names say nothing of their use, since an index can be given a new use
// far more easily than a stack can be given a new index.
var Indexes = func() []Index {
	indexes := make([]Index, 6)
	for i := range indexes {
		name := "gsi" + strconv.Itoa(i+1)
		indexes[i] = Index{name, name + "pk", name + "sk"}
	}
	return indexes
}()

// Projected lists what each index holds besides keys. The record stays out.
var Projected = []string{"doc", "format"}

// idPrefixLength is how much of an id its partition key holds, so that a change
// can be found from that much of it.
const idPrefixLength = 4

type itemKey struct {
	PK string `dynamodbav:"pk"`
	SK string `dynamodbav:"sk"`
}

func changeKey(id string) itemKey {
	prefix := []rune(id)
	return itemKey{ChangePrefix + string(prefix[:min(len(prefix), idPrefixLength)]), id}
}

func noteKey(key ledger.Address) itemKey {
	// A key attribute may not be empty, so every name gets a first character.
	return itemKey{NotePrefix + bounded(key.Topic), "#" + key.Name}
}

func indexKey(key string, shard int) string { return bounded(key) + "#" + strconv.Itoa(shard) }

// bounded keeps a partition key under DynamoDB's 2,048 bytes.
func bounded(key string) string {
	if len(key) <= 2000 {
		return key
	}
	sum := sha256.Sum256([]byte(key))
	return "sha256:" + hex.EncodeToString(sum[:])
}
