package release_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestALedgerInAReadOnlyFolderIsReadInEitherFormat(t *testing.T) {
	for format, prepare := range map[string]string{"format 1": "--version", "today's format": "drift"} {
		t.Run(format, func(t *testing.T) {
			u := newUser(t, format1, nowhere(t))
			u.run(t, prepare)
			path := filepath.Join(u.dir, u.ledger)
			before, err := os.ReadFile(path)
			must(t, err)
			must(t, os.Chmod(u.dir, 0o500))
			t.Cleanup(func() { must(t, os.Chmod(u.dir, 0o700)) })

			u.findsChanges(t)
			u.findsDrift(t)
			after, err := os.ReadFile(path)
			if must(t, err); !bytes.Equal(before, after) {
				t.Error("reading the ledger altered it")
			}
		})
	}
}
