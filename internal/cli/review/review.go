// Package review has the commands that ask a ledger what happened, and what is there.
package review

import (
	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
)

// Commands returns them in their order of use.
func Commands(e *env.Env) []*cobra.Command {
	return []*cobra.Command{changesCommand(e), showCommand(e), describeCommand(e), inventoryCommand(e), accessCommand(e), reportCommand(e), rulesCommand(e)}
}
