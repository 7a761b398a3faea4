package operate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/engine"
	"offtrail/internal/engine/coverage"
	"offtrail/internal/engine/settings"
	"offtrail/internal/ledger"
	"offtrail/internal/load/archive"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
)

type importOptions struct {
	io     *env.IO
	ledger *env.Ledger
}

func importCommand(e *env.Env) *cobra.Command {
	o := &importOptions{io: e.IO, ledger: e.Ledger}
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Read an export into a ledger",
		Long: `Read what 'offtrail export' wrote into a ledger, new or not, and judge it. FILE may
be gzipped, or - for standard input. A ledger that has a config keeps it, and one
that has none takes the export's. --config takes the place of either.

An export that is cut or altered is refused before anything is stored. Importing
it again changes nothing, and nothing is published to SNS. An export holds
decisions about drift, so import only one that you trust.`,
		Example: `  offtrail import evidence.jsonl --ledger copy.db`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			export, err := o.verifyExport(args[0])
			if err != nil {
				return err
			}
			return errors.Join(o.importExport(cmd.Context(), export), export.Close())
		},
	}
}

func (o *importOptions) verifyExport(path string) (*archive.Verified, error) {
	name, in := "standard input", o.io.In
	if path != "-" {
		file, err := os.Open(path) //nolint:gosec // The user names the file.
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // It is only read.
		name, in = path, file
	}
	export, err := archive.Verify(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w\nNothing was stored.", name, err) //nolint:staticcheck,revive // A sentence for the user.
	}
	return export, nil
}

func (o *importOptions) importExport(ctx context.Context, export *archive.Verified) error {
	env.TuneCollector()
	named, err := o.ledger.GivenConfig()
	if err != nil {
		return err
	}
	return o.ledger.WithStore(ctx, env.Create, func(store ledger.Store) error {
		given, err := o.configFor(ctx, store, export, named)
		if err != nil {
			return err
		}
		if err := export.RestoreConfigs(ctx, store); err != nil {
			return err
		}
		return o.ledger.RunEngine(ctx, store, env.Judges, given, func(eng *engine.Engine) error { return o.importInto(ctx, eng, export) })
	})
}

func (o *importOptions) importInto(ctx context.Context, eng *engine.Engine, export *archive.Verified) error {
	var unwatched []string
	load := coverage.Load{Command: "offtrail import, of the export whose SHA-256 is " + export.SHA256, Began: time.Now().UTC()}
	err := load.During(ctx, eng.Store, func() (err error) {
		unwatched, err = export.Import(ctx, *eng)
		return err
	})
	if err != nil {
		return err
	}
	o.io.Warn("Imported %s. SHA-256 %s.", contentsOf(export.Summary), export.SHA256)
	if len(unwatched) > 0 {
		return fmt.Errorf("left out %s that this release does not watch, such as %s; use the release that made the export",
			text.Count(len(unwatched), "record"), unwatched[0])
	}
	return nil
}

// configFor returns the config that an import gives a ledger, or nil if it gives none.
func (o *importOptions) configFor(ctx context.Context, store ledger.Store, export *archive.Verified, named *config.Config) (*config.Config, error) {
	if o.ledger.ConfigPath != "" {
		return named, nil
	}
	if _, hasOwn, err := settings.Load(ctx, store); err != nil || hasOwn {
		return nil, err
	}
	if export.Config == nil {
		return named, nil
	}
	cfg, err := config.Parse([]byte(*export.Config))
	if err != nil {
		return nil, fmt.Errorf("the export's config: %w; give another with --config", err)
	}
	return cfg, nil
}
