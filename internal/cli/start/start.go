// Package start has the commands that fill a ledger and set it up.
package start

import (
	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
)

// Commands returns them in their order of use.
func Commands(e *env.Env) []*cobra.Command {
	return []*cobra.Command{scanCommand(e), ingestCommand(e), initCommand(e), rejudgeCommand(e)}
}
