// Package cli is the offtrail command. Each group in its help has a package.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/gates"
	"offtrail/internal/cli/operate"
	"offtrail/internal/cli/reconcile"
	"offtrail/internal/cli/respond"
	"offtrail/internal/cli/review"
	"offtrail/internal/cli/start"
)

// version is set by the linker in a release.
var version string

// Main runs the command line, and returns the exit status: 0 done, 1 error, 2 a gate found something.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal kills at once.

	e := env.New()
	err := root(e).ExecuteContext(ctx)
	if failed := e.IO.WriteError(); failed != nil {
		err = fmt.Errorf("the output is incomplete: %w", failed)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, env.ErrFound):
		return 2
	case ctx.Err() != nil:
		e.IO.Warn("offtrail: interrupted; what was stored is kept, and running the command again completes it")
	default:
		for line := range strings.Lines("offtrail: " + strings.TrimSpace(err.Error())) {
			e.IO.Warn("%s", strings.TrimSpace(line))
		}
	}
	return 1
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "dev"
}

func root(e *env.Env) *cobra.Command {
	root := &cobra.Command{
		Use:   "offtrail",
		Short: "Find the changes to EKS and IAM that did not come through a pipeline",
		Example: `  offtrail ingest ./AWSLogs
  offtrail changes
  offtrail show 22c7c47c`,
		Version: buildVersion(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetOut(e.IO.Out)
	root.SetErr(e.IO.Err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'.", err, cmd.CommandPath()) //nolint:staticcheck,revive // A sentence for the user.
	})
	e.AddFlags(root.PersistentFlags())

	cobra.EnableCommandSorting = false // The order of use tells a newcomer more than the alphabet.
	addGroup(root, "Get started:", start.Commands(e))
	addGroup(root, "Review:", review.Commands(e))
	addGroup(root, "Respond:", respond.Commands(e))
	addGroup(root, "Reconcile:", reconcile.Commands(e))
	addGroup(root, "Gates:", gates.Commands(e))
	addGroup(root, "Operate:", operate.Commands(e))
	return root
}

func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
