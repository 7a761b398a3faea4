package dynamo

import (
	"context"
	"fmt"
	"strconv"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// A note that is too large for one item goes on in others. They are written in the same
// transaction and have the same stamp, so a reader can tell whether they belong together.
const piecesPrefix = NotePrefix + ledger.Pieces + "#"

func (it Item) pieceKey(n int) itemKey {
	return itemKey{piecesPrefix + change.Fingerprint(it.PK, it.SK), "#" + strconv.Itoa(n)}
}

// split returns the item, and then the pieces that it needs.
func (it Item) split() []Item {
	items := []Item{it}
	for start := maxPacked; start < len(it.Packed); start += maxPacked {
		piece, key := it, it.pieceKey(len(items))
		piece.PK, piece.SK, piece.Packed = key.PK, key.SK, it.Packed[start:min(start+maxPacked, len(it.Packed))]
		items = append(items, piece)
	}
	items[0].Packed, items[0].Pieces = it.Packed[:min(maxPacked, len(it.Packed))], len(items)-1
	return items
}

// whole decodes an item, and fetches its pieces if it has any.
func (s *Store) whole(ctx context.Context, attrs attributes) (Item, error) {
	item, err := decode(attrs)
	if err != nil || item.Pieces == 0 {
		return item, err
	}
	for n := 1; n <= item.Pieces; n++ {
		found, err := s.batchGet(ctx, []attributes{item.pieceKey(n).attributes()})
		if err != nil {
			return item, err
		}
		if len(found) == 0 || found[0].Stamp != item.Stamp {
			return item, fmt.Errorf("item %q %q and its pieces are of different commits: %w", item.PK, item.SK, ledger.ErrConflict)
		}
		item.Packed += found[0].Packed
	}
	item.Pieces = 0
	err = item.unpack()
	return item, err
}
