package scans

import (
	"context"
	"maps"
	"slices"
	"time"

	"offtrail/internal/ledger"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/survey"
)

// Account is one of an organization's, as the latest scan listed it.
type Account struct {
	ID     string    `json:"id"`
	Name   string    `json:"name"`
	Active bool      `json:"active"`
	Time   time.Time `json:"time"`
}

// Accounts has them by id.
const Accounts ledger.Topic[Account] = ledger.Accounts

// AllAccounts returns those that scans have listed, in order of id.
func AllAccounts(tx *ledger.Tx) (all []Account) {
	for _, account := range Accounts.Range(tx, ledger.Span{}) {
		all = append(all, account)
	}
	return all
}

// ActiveAccounts returns the ids of those that are neither closed nor suspended.
func ActiveAccounts(tx *ledger.Tx) (ids []string) {
	for _, account := range AllAccounts(tx) {
		if account.Active {
			ids = append(ids, account.ID)
		}
	}
	return ids
}

// NoteAccounts keeps the names in a listing, if it is of an organization's accounts.
func NoteAccounts(ctx context.Context, store ledger.Store, l survey.Listing) error {
	if !glob.Match("arn:*:organizations:*:account/", l.Scope) {
		return nil
	}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(l.Items)), store.Capacity()) {
		err := ledger.Update(ctx, store, func(tx *ledger.Tx) {
			for _, key := range keys {
				tx.Expect(Accounts.Key(resource.Name(key)).Address)
			}
			for _, key := range keys {
				listed := laxjson.Parse(l.Items[key])
				now := Account{resource.Name(key), text.Line(listed.Key("Name").String()), listed.First("State", "Status").String() == "ACTIVE", l.Time}
				if was, _ := Accounts.Key(now.ID).Peek(tx); now.Time.After(was.Time) {
					Accounts.Key(now.ID).Put(tx, now)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
