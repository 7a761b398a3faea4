// Package gates has the commands that stop a change before it is made.
package gates

import (
	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
)

// Commands returns them in their order of use.
func Commands(e *env.Env) []*cobra.Command {
	return []*cobra.Command{planCommand(e), versionsCommand(e), guardCommand(e)}
}
