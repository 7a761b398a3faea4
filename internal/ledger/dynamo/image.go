package dynamo

import (
	"slices"
	"strconv"
	"strings"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

// Image is an item's strings and numbers, as the table's stream shows them. It is empty where there is no item.
type Image map[string]string

// Item reads the image. With an error, it returns what could be read.
func (im Image) Item() (Item, error) {
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(im[name], 10, 64) // One that is missing is zero.
		return n
	}
	item := Item{
		PK: im[PartitionKey], SK: im[SortKey], Doc: im["doc"], Packed: im["packed"], Record: im["record"], Context: im["context"],
		Format: int(number("format")), Stamp: ledger.Stamp(number("stamp")), Expires: number(ExpiryAttribute), Pieces: int(number("pieces")),
	}
	err := item.unpack()
	return item, err
}

// IsTombstone reports whether the item stands where a note has been deleted.
func (im Image) IsTombstone() bool {
	return im["stamp"] == "0" && strings.HasPrefix(im[PartitionKey], NotePrefix)
}

// Files reports whether the item's index keys are those under which questions look for a change.
func (im Image) Files(c *change.Change) bool {
	wanted := indexAttributes(c)
	return !slices.ContainsFunc(Indexes, func(index Index) bool {
		return im[index.PartitionKey] != wanted[index.PartitionKey] || im[index.SortKey] != wanted[index.SortKey]
	})
}
