package archive

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"offtrail/internal/engine"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/record/redact"
	"offtrail/internal/rules/survey"
)

// scans writes each scope's scans, and each page and content once, before the first that names it.
func (w *writer) scans(ctx context.Context, store ledger.Store) error {
	var scope string
	written := map[string]bool{}
	for s, err := range scans.All(ctx, store) {
		if err != nil || w.err != nil {
			return err
		}
		if s.Prefix != scope {
			scope, written = s.Prefix, map[string]bool{}
		}
		for _, id := range s.Pages {
			lines, err := ledger.View(ctx, store, func(tx *ledger.Tx) []line { return pageLines(tx, id, written) })
			if err != nil {
				return err
			}
			for _, l := range lines {
				written[l.ID] = true
				w.write(l)
			}
		}
		w.write(line{Kind: scan, Scan: &s})
	}
	return nil
}

// pageLines returns a page after its contents, less what has been written.
func pageLines(tx *ledger.Tx, id string, written map[string]bool) (lines []line) {
	if written[id] {
		return nil
	}
	listed, _ := scans.Pages.Of(id).Own().Peek(tx)
	digests := slices.Compact(slices.Sorted(maps.Values(listed)))
	digests = slices.DeleteFunc(digests, func(digest string) bool { return written[digest] })
	for _, digest := range digests {
		tx.Expect(scans.Contents.Of(digest).Own().Address)
	}
	for _, digest := range digests {
		seen, _ := scans.Contents.Of(digest).Own().Peek(tx)
		lines = append(lines, line{Kind: content, ID: digest, Content: json.RawMessage(redact.JSON(string(seen)))})
	}
	return append(lines, line{Kind: page, ID: id, Page: listed})
}

// importScans puts each scan together again.
func (v *Verified) importScans(ctx context.Context, eng *engine.Engine) error {
	contents, pages := map[string]string{}, map[string]scans.Page{}
	var all []*scans.Scan
	err := v.each([]kind{content, page, scan}, func(l line) error {
		switch l.Kind {
		case content:
			contents[l.ID] = redact.JSON(string(l.Content))
		case page:
			pages[l.ID] = l.Page
		default:
			all = append(all, l.Scan)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// One that is added after a later one has everything since judged again.
	slices.SortStableFunc(all, func(a, b *scans.Scan) int { return a.Time.Compare(b.Time) })
	for _, s := range all {
		listing, err := listingOf(s, pages, contents)
		if err != nil {
			return err
		}
		if err := eng.AddListings(ctx, []survey.Listing{listing}); err != nil {
			return err
		}
	}
	return nil
}

func listingOf(s *scans.Scan, pages map[string]scans.Page, contents map[string]string) (survey.Listing, error) {
	listing := survey.Listing{Scope: s.Prefix, Account: s.Account, Region: s.Region, Time: s.Time, Whole: s.Whole, Items: map[string]string{}}
	whole := true
	for _, id := range s.Pages {
		whole = whole && pages[id] != nil
		for key, digest := range pages[id] {
			listing.Items[key], whole = contents[digest], whole && contents[digest] != ""
		}
	}
	if !whole {
		return listing, fmt.Errorf("the export lacks part of its scan of %s; %s", s.Prefix, remedy)
	}
	return listing, nil
}
