// Package reconcile has the commands that list drift, and that decide about it.
package reconcile

import (
	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
)

// Commands returns them in their order of use.
func Commands(e *env.Env) []*cobra.Command {
	return []*cobra.Command{driftCommand(e), ackCommand(e), exceptCommand(e), resolveCommand(e)}
}
