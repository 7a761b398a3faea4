package start

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/propose"
	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/model/text"
)

type initOptions struct {
	io     *env.IO
	ledger *env.Ledger

	cloud *env.Cloud

	toStdout bool
}

func initCommand(e *env.Env) *cobra.Command {
	o := &initOptions{io: e.IO, ledger: e.Ledger, cloud: e.Cloud}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Propose a config from the ledger's history",
		Long: `Propose a config from the ledger's history: the roles that STS shows a CI
system or a usual controller to have assumed, each with its evidence. Whatever
only looks like one, or made a grave change, is written as a comment that says
why. It never proposes a person.

The proposal is written to the config's path. If a file is there, it is left as
it is, and the proposal is printed instead.`,
		Example: `  offtrail ingest ./AWSLogs && offtrail init && offtrail rejudge`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.ledger.WithStore(cmd.Context(), env.MustExist, func(store ledger.Store) error {
				proposal, err := propose.From(cmd.Context(), store)
				if err != nil {
					return err
				}
				proposal.PlaceHub(o.hubRegion(cmd.Context()))

				if !o.toStdout {
					path := cmp.Or(o.ledger.ConfigPath, config.DefaultPath)
					if err := writeNew(path, proposal.YAML()); err == nil {
						o.io.Say("Wrote %s, with %s. Check each entry, then run 'offtrail rejudge'.", path, proposal)
						return nil
					} else if !errors.Is(err, fs.ErrExist) {
						return err
					}
					o.io.Warn("%s exists, and is left as it is. Copy what you want from this proposal.", path)
				}
				o.io.Print(proposal.YAML())
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&o.toStdout, "stdout", false, "print the proposal instead of writing it")
	return cmd
}

func writeNew(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // A config is shared, and holds no secret.
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// hubRegion returns the region of a deployed ledger, and the profile's. Either may be "".
func (o *initOptions) hubRegion(ctx context.Context) (deployed, usual string) {
	table, region, _ := o.ledger.Table()  // The ledger is open, so its name is sound.
	cfg, _ := o.cloud.Config(ctx, region) // A local ledger needs no AWS.
	return text.When(table != "", cfg.Region), cfg.Region
}
