package dynamo

import (
	"encoding/base64"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Writes are billed by the kilobyte, and an item holds 400. Both figures leave room for the small attributes.
const (
	packAbove = 950
	maxPacked = 390 << 10
)

// encoder is made once, and for one note at a time, since its tables take over a megabyte for each.
var encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
})

// pack compresses a note that would cost more than one write unit.
// It stays text, since not every reader of a stream hands a binary attribute on intact.
func (it *Item) pack() error {
	if len(it.PK)+len(it.SK)+len(it.Doc) <= packAbove {
		return nil
	}
	compress, err := encoder()
	if err != nil {
		return err
	}
	it.Packed, it.Doc = base64.StdEncoding.EncodeToString(compress.EncodeAll([]byte(it.Doc), nil)), ""
	return nil
}

// unpack gives a compressed note its Doc back, unless it is only a part of one.
func (it *Item) unpack() error {
	if it.Packed == "" || it.Pieces > 0 || strings.HasPrefix(it.PK, piecesPrefix) {
		return nil
	}
	compressed, err := base64.StdEncoding.DecodeString(it.Packed)
	if err != nil {
		return it.damaged(err)
	}
	doc, err := zstd.DecodeTo(nil, compressed)
	if err != nil {
		return it.damaged(err)
	}
	it.Doc, it.Packed = string(doc), ""
	return nil
}
