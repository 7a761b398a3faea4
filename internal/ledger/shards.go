package ledger

import (
	"context"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A busy key is spread over several partitions. The numbers are part of the format.
const (
	// Shards is for an index's key, where each shard costs a question one more query.
	Shards = 4
	// setShards is larger, since a note is put and deleted, each at a transaction's double price.
	setShards = 16
)

// Shard returns the partition of an index, from 0 to Shards-1, that a change's id belongs to.
func Shard(id string) int { return spread(id, Shards) }

func spread(name string, over uint32) int { return int(crc32.ChecksumIEEE([]byte(name)) % over) }

// Sharded is some notes that are listed whole, and that every account writes
// to. They are spread over several topics so that none of those runs hot.
type Sharded[T any] string

// Key returns the key of one note.
func (s Sharded[T]) Key(name string) Key[T] { return s.shard(spread(name, setShards)).Key(name) }

func (s Sharded[T]) shard(n int) Topic[T] { return Topic[T](s).Of(strconv.Itoa(n)) }

// Topics returns all that the notes are spread over.
func (s Sharded[T]) Topics() []Topic[T] {
	topics := make([]Topic[T], setShards)
	for n := range topics {
		topics[n] = s.shard(n)
	}
	return topics
}

// All yields the committed notes, in no useful order.
func (s Sharded[T]) All(tx *Tx) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, topic := range s.Topics() {
			for name, value := range topic.Range(tx, Span{}) {
				if !yield(name, value) {
					return
				}
			}
		}
	}
}

// LoadAll returns the notes by name, outside any transaction.
func (s Sharded[T]) LoadAll(ctx context.Context, store Store) (map[string]T, error) {
	return View(ctx, store, func(tx *Tx) map[string]T { return maps.Collect(s.All(tx)) })
}

// Names returns, in order, the names that start with a prefix and hold a text, in any case.
func (s Sharded[T]) Names(tx *Tx, prefix, holding string) (names []string) {
	holding = strings.ToLower(holding)
	for _, topic := range s.Topics() {
		for note, err := range tx.store.Notes(tx.ctx, Span{Topic: string(topic), From: prefix, To: prefix + "\U0010FFFF", Holding: holding}) {
			tx.Fail(err)
			if err == nil && strings.Contains(strings.ToLower(note.Name), holding) {
				names = append(names, note.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}
