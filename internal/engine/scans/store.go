package scans

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/rules/survey"
)

// pageSize is about the most resources on a page. One that changes has its page written again.
const pageSize = 200

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Store keeps a listing, as one that is yet to be judged. Each note is written after those that it names, so storing it again completes it.
func Store(ctx context.Context, store ledger.Store, l survey.Listing, live bool) (Unjudged, error) {
	scan := Scan{Prefix: l.Scope, Account: l.Account, Region: l.Region, Time: l.Time, Whole: l.Whole}
	for _, page := range pagesOf(l) {
		name := digest(string(change.ValueOf(page)))
		if err := storePage(ctx, store, Pages.Of(name).Own(), page, l.Items); err != nil {
			return Unjudged{}, err
		}
		scan.Pages = append(scan.Pages, name)
	}
	return ledger.Apply(ctx, store, func(tx *ledger.Tx) Unjudged {
		scan.put(tx)
		u := Unjudged{Scan: scan, Live: live}
		earlier, _ := u.key().Get(tx)
		u.Precedes = scan.noteFirst(tx) || earlier.Precedes
		u.key().Put(tx, u)
		return u
	})
}

func pagesOf(l survey.Listing) []Page {
	pages := []Page{{}}
	for len(pages)*pageSize < len(l.Items) { // Doubling keeps a few more resources from moving all the others.
		pages = slices.Repeat(pages, 2)
	}
	for i := range pages {
		pages[i] = Page{}
	}
	for key, content := range l.Items {
		pages[pageOf(key, len(pages))][key] = digest(content)
	}
	return pages
}

// storePage writes blind, since a note that is named by its digest is the same whoever writes it.
func storePage(ctx context.Context, store ledger.Store, key ledger.Key[Page], page Page, contents map[string]string) error {
	if _, stored, err := key.Load(ctx, store); err != nil || stored {
		return err
	}
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(page)), store.BatchSize()) {
		err := ledger.Update(ctx, store, func(tx *ledger.Tx) {
			for _, name := range batch {
				tx.Expect(Contents.Of(page[name]).Own().Address)
			}
			for _, name := range batch {
				content := Contents.Of(page[name]).Own()
				if _, stored := content.Peek(tx); !stored {
					content.PutBlind(tx, json.RawMessage(contents[name]))
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return ledger.Update(ctx, store, func(tx *ledger.Tx) { key.PutBlind(tx, page) })
}
