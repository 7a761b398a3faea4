package trace

import (
	"context"
	"iter"
	"slices"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/origin"
)

// Before format 3, a ledger kept what it had concluded from the records of sessions and stack operations, and
// not the records. So an export carries those conclusions, where there is no record for them.

// UnrecordedGrants returns those that some changes rest on: as they are stored or, where format 1 let them expire, as the lineage has them.
func UnrecordedGrants(tx *ledger.Tx, entries []ledger.Entry) (grants []origin.Grant) {
	for _, entry := range entries {
		grants = append(grants, entry.Context.Lineage.Grants()...)
	}
	grants = unrecorded(tx, grants)
	for i, g := range grants {
		for _, p := range grantPoints(&g) {
			met, _ := p.Peek(tx)
			at := slices.IndexFunc(met.Grants, func(stored origin.Grant) bool { return origin.Prefer(stored, g) == 0 })
			if at >= 0 {
				grants[i] = met.Grants[at]
				break
			}
		}
	}
	return grants
}

func unrecorded(tx *ledger.Tx, grants []origin.Grant) []origin.Grant {
	for _, g := range grants {
		tx.Expect(recordKey(g.To.Assumed.Time, g.To.Assumed.EventID).Address)
	}
	return slices.DeleteFunc(grants, func(g origin.Grant) bool { return recorded(tx, g.To.Assumed.Time, g.To.Assumed.EventID) })
}

func recorded(tx *ledger.Tx, at time.Time, id string) bool {
	_, stored := recordKey(at, id).Peek(tx)
	return stored
}

// Concluded is some stack operations, and the grants behind their callers.
type Concluded struct {
	Operations []origin.StackOp
	Grants     []origin.Grant
}

// StackAccounts returns the accounts that have stack operations. Format 1 did not list them.
func StackAccounts(tx *ledger.Tx) []string {
	return slices.Collect(stackAccounts.Names(tx, ledger.Span{}))
}

// UnrecordedOperations yields an account's, each after the change set that it executes, if any.
func UnrecordedOperations(ctx context.Context, store ledger.Store, account string) iter.Seq2[Concluded, error] {
	return func(yield func(Concluded, error) bool) {
		for page, err := range ofAccounts.Of(account).Pages(ctx, store, "") {
			var found Concluded
			if err == nil {
				found, err = ledger.View(ctx, store, func(tx *ledger.Tx) Concluded { return unrecordedOf(tx, page.Values) })
			}
			if !yield(found, err) {
				return
			}
		}
	}
}

func unrecordedOf(tx *ledger.Tx, ops []origin.StackOp) (found Concluded) {
	for _, op := range ops {
		if set := (&Tracer{tx: tx}).named(op).changeSet; set != nil {
			found.add(tx, *set)
		}
		found.add(tx, op)
	}
	found.Grants = unrecorded(tx, found.Grants)
	return found
}

func (c *Concluded) add(tx *ledger.Tx, op origin.StackOp) {
	if !recorded(tx, op.Time, op.EventID) {
		c.Operations = append(c.Operations, op)
	}
	origin.Trace(op.Caller, func(id cloudtrail.Identity) (origin.Grant, bool) {
		grant, found, _ := findGrant(tx, id, nil)
		if found {
			c.Grants = append(c.Grants, grant)
		}
		return grant, found
	})
}
