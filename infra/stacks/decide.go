package stacks

import (
	"offtrail/internal/ledger"
	"offtrail/internal/rules/catalog/own"
)

// decideSeconds is enough for an exception, which reads all open drift.
const decideSeconds = 300.0

// addDecide adds the function through which people make decisions, so that they need no right to write to the table.
func (h *hub) addDecide() error {
	fn, err := h.newLedgerFunction("decide", "Stores acknowledgements, exceptions and resolutions in offtrail's ledger", decideSeconds)
	if err != nil {
		return err
	}
	fn.resource().SetFunctionName(new(own.DecideFunction))
	h.grantEngine(fn)
	fn.role.AddToPolicy(allowOn([]*string{indexARN(h.table, ledger.ByTime), indexARN(h.table, ledger.ByResource)}, "dynamodb:Query"))
	return nil
}
