// Package respond has the commands that follow an intruder, and say how to undo their work.
package respond

import (
	"fmt"

	"github.com/spf13/cobra"

	"offtrail/internal/cli/env"
	"offtrail/internal/cli/flags"
)

// Commands returns them in their order of use.
func Commands(e *env.Env) []*cobra.Command {
	return []*cobra.Command{investigateCommand(e), undoCommand(e)}
}

// needFilters keeps a whole ledger from being taken for one incident.
func needFilters(cmd *cobra.Command, f *flags.Filters) error {
	if f.Only("onward") {
		return fmt.Errorf("%s needs a filter that says where to start, such as --access-key, --ip, --session or --actor", cmd.Name())
	}
	return nil
}
