package operate

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/engine/settings"
	"offtrail/internal/ledger"
	"offtrail/internal/load/archive"
	"offtrail/internal/model/text"
)

type exportOptions struct {
	io     *env.IO
	ledger *env.Ledger

	path string
}

func exportCommand(e *env.Env) *cobra.Command {
	o := &exportOptions{io: e.IO, ledger: e.Ledger}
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
			return o.ledger.WithStore(cmd.Context(), env.MustExist, func(store ledger.Store) error { return o.export(cmd.Context(), store) })
		},
	}
	cmd.Flags().StringVar(&o.path, "out", "", "the `file` to write (default standard output)")
	return cmd
}

func (o *exportOptions) export(ctx context.Context, store ledger.Store) error {
	yaml, err := o.configToExport(ctx, store)
	if err != nil {
		return err
	}
	var summary archive.Summary
	write := func(out io.Writer) (err error) {
		summary, err = archive.Export(ctx, store, yaml, out)
		return err
	}
	switch {
	case o.path == "" || o.path == "-":
		err = write(o.io.Out)
	case env.SameFile(o.path, cmp.Or(o.ledger.Name, env.DefaultLedger)):
		err = fmt.Errorf("--out %s is the ledger itself; name another file", o.path)
	default:
		err = env.ReplaceWhole(o.path, write)
	}
	if err != nil {
		return err
	}
	o.io.Warn("Exported %s. SHA-256 %s.", contentsOf(summary), summary.SHA256)
	if yaml == nil {
		o.io.Warn("The export has no config, so give 'offtrail import' one with --config.")
	}
	return nil
}

// configToExport returns the text of the ledger's config or else of the one given, or nil if there is neither.
func (o *exportOptions) configToExport(ctx context.Context, store ledger.Store) (*string, error) {
	stored, found, err := settings.Load(ctx, store)
	if err != nil || found {
		return &stored.YAML, err
	}
	given, err := o.ledger.GivenConfig()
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
