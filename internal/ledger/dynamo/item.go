package dynamo

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
)

type attributes = map[string]types.AttributeValue

// Item is an entry or a note as the table holds it.
type Item struct {
	PK     string       `dynamodbav:"pk"`
	SK     string       `dynamodbav:"sk"`
	Format int          `dynamodbav:"format"`
	Stamp  ledger.Stamp `dynamodbav:"stamp"`
	Doc    string       `dynamodbav:"doc"`
	// Packed takes the place of a large note's Doc.
	Packed string `dynamodbav:"packed,omitempty"`

	// Pieces, if set, counts the other items that have the rest of Packed.
	Pieces  int    `dynamodbav:"pieces,omitempty"`
	Record  string `dynamodbav:"record,omitempty"`
	Context string `dynamodbav:"context,omitempty"`
	Expires int64  `dynamodbav:"expires,omitempty"`
}

func (k itemKey) attributes() attributes {
	return attributes{PartitionKey: str(k.PK), SortKey: str(k.SK)}
}

func str(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func encodeEntry(entry *ledger.Entry, stamp ledger.Stamp) (attributes, error) {
	doc, docErr := change.Encode(&entry.Change)
	context, contextErr := change.Encode(&entry.Context)
	key := changeKey(entry.Change.ID)
	attrs, err := attributevalue.MarshalMap(Item{
		PK: key.PK, SK: key.SK, Format: ledger.Format, Stamp: stamp,
		Doc: doc, Record: entry.Record, Context: context,
	})
	if err := errors.Join(docErr, contextErr, err); err != nil {
		return nil, fmt.Errorf("encoding change %s: %w", entry.Change.ID, err)
	}
	for name, value := range indexAttributes(&entry.Change) {
		attrs[name] = str(value)
	}
	return attrs, nil
}

// encodeNote returns the note's item, and then its pieces if it has any.
func encodeNote(note ledger.Note, stamp ledger.Stamp) (all []attributes, _ error) {
	key := noteKey(note.Address)
	item := Item{PK: key.PK, SK: key.SK, Format: ledger.Format, Stamp: stamp, Doc: string(note.Body)}
	if !note.Expires.IsZero() {
		item.Expires = note.Expires.Unix()
	}
	if err := item.pack(); err != nil {
		return nil, err
	}
	for _, part := range item.split() {
		attrs, err := attributevalue.MarshalMap(part)
		if err != nil {
			return nil, err
		}
		all = append(all, attrs)
	}
	return all, nil
}

func decode(attrs attributes) (item Item, err error) {
	if err := attributevalue.UnmarshalMap(attrs, &item); err != nil {
		return item, item.damaged(err)
	}
	if item.Format > ledger.Format {
		return item, ledger.ErrFormat
	}
	return item, item.unpack()
}

// isTombstone reports whether the item stands where a note has been deleted.
func (it Item) isTombstone() bool { return it.Stamp == 0 && strings.HasPrefix(it.PK, NotePrefix) }

func (it Item) damaged(err error) error {
	return fmt.Errorf("item %q %q is damaged; restore it from a backup: %w", it.PK, it.SK, err)
}

func (it Item) change() (c change.Change, err error) {
	if err := json.Unmarshal([]byte(it.Doc), &c); err != nil {
		return c, it.damaged(err)
	}
	if c.ID != it.SK {
		return c, it.damaged(errors.New("it holds another change"))
	}
	return c, nil
}

// Entry returns the item as an entry.
func (it Item) Entry() (entry ledger.Entry, err error) {
	entry.Record, entry.Stamp = it.Record, it.Stamp
	if err := json.Unmarshal([]byte(it.Context), &entry.Context); err != nil {
		return entry, it.damaged(err)
	}
	entry.Change, err = it.change()
	return entry, err
}

// Note returns the item as a note. A topic too long for a key comes back as its digest.
func (it Item) Note() ledger.Note {
	key := ledger.Address{Topic: strings.TrimPrefix(it.PK, NotePrefix), Name: strings.TrimPrefix(it.SK, "#")}
	note := ledger.Note{Address: key, Body: []byte(it.Doc), Stamp: it.Stamp}
	if it.Expires != 0 {
		note.Expires = time.Unix(it.Expires, 0).UTC()
	}
	return note
}

func indexAttributes(c *change.Change) map[string]string {
	keys := map[string]string{}
	for i, value := range ledger.IndexKeys(c) {
		if value != "" {
			keys[Indexes[i].PartitionKey], keys[Indexes[i].SortKey] = indexKey(value, ledger.Shard(c.ID)), c.Position()
		}
	}
	return keys
}
