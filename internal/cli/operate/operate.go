// Package operate has the commands that look after a deployment and its ledger.
package operate

import (
	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
)

// Commands returns them in their order of use.
func Commands(e *env.Env) []*cobra.Command {
	return []*cobra.Command{doctorCommand(e), exportCommand(e), importCommand(e)}
}
