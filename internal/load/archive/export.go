package archive

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"maps"
	"slices"

	"offtrail/internal/engine"
	"offtrail/internal/engine/trace"
	"offtrail/internal/ledger"
	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/origin"
)

// Export writes a ledger's evidence, and a config if there is one.
func Export(ctx context.Context, store ledger.Store, config *string, out io.Writer) (Summary, error) {
	stored, err := engine.StoredFormat(ctx, store)
	if err != nil {
		return Summary{}, err
	}
	w := &writer{out: bufio.NewWriter(out), digest: sha256.New(), written: map[origin.Assumption]bool{}, accounts: map[string]bool{}}
	w.write(line{Kind: header, Format: format, Config: config, KeptCoverage: stored == ledger.Format})
	// Coverage goes first, so that an export of a ledger that is being written claims no day whose records it lacks.
	for _, part := range []func(context.Context, ledger.Store) error{w.coverage, w.traces, w.changes, w.operations, w.scans} {
		if err := part(ctx, store); err != nil || w.err != nil {
			return w.Summary, cmp.Or(err, w.err)
		}
	}
	w.write(line{Kind: end, Count: w.lines, SHA256: hex.EncodeToString(w.digest.Sum(nil))})
	return w.Summary, cmp.Or(w.err, w.out.Flush())
}

// writer stops at its first error.
type writer struct {
	Summary
	out    *bufio.Writer
	digest hash.Hash
	lines  int
	err    error
	// written has the latest grants. One that is written twice does no harm.
	written map[origin.Assumption]bool
	// accounts are those whose stack operations may bear on a change.
	accounts map[string]bool
}

func (w *writer) write(l line) {
	if w.err != nil {
		return
	}
	var encoded string
	if encoded, w.err = change.Encode(&l); w.err != nil {
		return
	}
	_, w.err = io.WriteString(io.MultiWriter(w.out, w.digest), encoded+"\n")
	w.lines++
	w.count(l)
}

// maxRemembered bounds the memory of what has been written.
const maxRemembered = 10_000

func (w *writer) grants(grants []origin.Grant) {
	for _, g := range grants {
		if w.written[g.To.Assumed] {
			continue
		}
		if len(w.written) == maxRemembered {
			clear(w.written)
		}
		w.written[g.To.Assumed] = true
		w.write(line{Kind: session, Session: &g})
	}
}

func (w *writer) changes(ctx context.Context, store ledger.Store) error {
	for entries, err := range ledger.Entries(ctx, store, ledger.Query{}) {
		if err != nil || w.err != nil {
			return err
		}
		// What a scan found follows from the scans.
		entries = slices.DeleteFunc(entries, func(e ledger.Entry) bool { return e.Change.Action == change.Observed })
		grants, err := ledger.View(ctx, store, func(tx *ledger.Tx) []origin.Grant { return trace.UnrecordedGrants(tx, entries) })
		if err != nil {
			return err
		}
		w.grants(grants)
		for _, entry := range entries {
			w.write(lineOf(&entry))
			w.accounts[entry.Change.Account] = true
			w.accounts[resource.Account(entry.Change.Principal)] = true
		}
	}
	return nil
}

func (w *writer) traces(ctx context.Context, store ledger.Store) error {
	for _, topic := range trace.Records.Topics() {
		for stored, err := range topic.Values(ctx, store, "") {
			if err != nil || w.err != nil {
				return err
			}
			w.write(line{Kind: traced, Evidence: &evidence{Stored: stored.Redacted()}})
		}
	}
	return nil
}

func (w *writer) operations(ctx context.Context, store ledger.Store) error {
	listed, err := ledger.View(ctx, store, trace.StackAccounts)
	if err != nil {
		return err
	}
	for _, account := range listed {
		w.accounts[account] = true
	}
	for _, account := range slices.Sorted(maps.Keys(w.accounts)) {
		for found, err := range trace.UnrecordedOperations(ctx, store, account) {
			if err != nil {
				return err
			}
			w.grants(found.Grants)
			for _, op := range found.Operations {
				w.write(line{Kind: operation, Operation: &op})
			}
		}
	}
	return nil
}
