package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"offtrail/internal/engine/settings"
	"offtrail/internal/ledger"
	"offtrail/internal/load/archive"
	"offtrail/internal/model/text"
)

func (a *app) exportCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the ledger's evidence and config as JSON Lines",
		Long: `Write the ledger's evidence and config as JSON Lines, for a backup, an auditor, or
to work offline: each change's record, the session and stack records behind the
verdicts, and every decision. It ends with a count and a digest. 'offtrail import' reads it.`,
		Example: `  offtrail export --out evidence.jsonl
  offtrail export --ledger dynamodb://TABLE | gzip > evidence.jsonl.gz`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withLedger(cmd.Context(), mustExist, func(store ledger.Store) error { return a.export(cmd.Context(), store, path) })
		},
	}
	cmd.Flags().StringVar(&path, "out", "", "the `file` to write (default standard output)")
	return cmd
}

func (a *app) export(ctx context.Context, store ledger.Store, path string) error {
	yaml, err := a.configToExport(ctx, store)
	if err != nil {
		return err
	}
	var summary archive.Summary
	write := func(out io.Writer) (err error) {
		summary, err = archive.Export(ctx, store, yaml, out)
		return err
	}
	switch {
	case path == "" || path == "-":
		err = write(a.stdout)
	case sameFile(path, cmp.Or(a.ledgerName, defaultLedger)):
		err = fmt.Errorf("--out %s is the ledger itself; name another file", path)
	default:
		err = replaceWhole(path, write)
	}
	if err != nil {
		return err
	}
	a.warn("Exported %s. SHA-256 %s.", contentsOf(summary), summary.SHA256)
	if yaml == nil {
		a.warn("The export has no config, so give 'offtrail import' one with --config.")
	}
	return nil
}

// configToExport returns the text of the ledger's config or else of the one given, or nil if there is neither.
func (a *app) configToExport(ctx context.Context, store ledger.Store) (*string, error) {
	stored, found, err := settings.Load(ctx, store)
	if err != nil || found {
		return &stored.YAML, err
	}
	given, err := a.givenConfig()
	if given == nil {
		return nil, err
	}
	return new(given.Shareable()), nil
}

func contentsOf(s archive.Summary) string {
	contents := text.Count(s.Records, "record") + ", " + text.Count(s.Decisions, "decision") + ", "
	if s.Listings > 0 {
		contents += text.Count(s.Listings, "listing") + " from scans, "
	}
	return contents + text.Count(s.Sessions, "session") + " and " + text.Count(s.Operations, "stack operation")
}
