package gates

import (
	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/iac/guard"
)

type guardOptions struct {
	io     *env.IO
	ledger *env.Ledger

	enforce bool
}

func guardCommand(e *env.Env) *cobra.Command {
	o := &guardOptions{io: e.IO, ledger: e.Ledger}
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Print an admission policy that keeps people from changing RBAC",
		Long: `Print a ValidatingAdmissionPolicy and its binding, under which only the config's
pipelines, controllers and break-glass users, and the cluster's own components,
change Roles, ClusterRoles and their bindings.

Anyone else is warned and noted in the audit log, or with --enforce refused.`,
		Example: `  offtrail guard | kubectl apply -f -
  offtrail guard --enforce | kubectl apply -f -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := o.ledger.ConfigOrLedgers(cmd.Context())
			if err != nil {
				return err
			}
			if err := guard.Write(o.io.Out, cfg, o.enforce); err != nil {
				return err
			}
			for _, caveat := range guard.Caveats(cfg) {
				o.io.Warn("%s", caveat)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&o.enforce, "enforce", false, "refuse the change, rather than warn")
	return cmd
}
