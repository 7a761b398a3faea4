package flags

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"offtrail/internal/engine"
	"offtrail/internal/engine/scans"
	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Place are the filters that say where.
type Place struct {
	// Accounts has ids, and the names of accounts and of groups, and clusters names and ARNs.
	Accounts, regions, clusters []string
}

// Add adds the flags.
func (f *Place) Add(flags *pflag.FlagSet) {
	flags.Var(List("ids", &f.Accounts, ParseName), "account", "in these accounts, by id or name, or in the config's groups of these names")
	flags.Var(List("regions", &f.regions, ParseRegion), "region", "in these regions; IAM is in them all")
	flags.Var(List("names", &f.clusters, ParseName), "cluster", "in the EKS clusters of these names or ARNs")
}

// Where returns the flags as part of a query.
func (f *Place) Where(cfg *config.Config, known []scans.Account) (ledger.Where, error) {
	w := ledger.Where{Regions: f.regions, GroupOf: func(account string) string { return cfg.Group(account).Name }}
	for _, name := range f.clusters {
		w.Clusters = append(w.Clusters, resource.ParseCluster(name))
	}
	var groups []string
	for _, group := range cfg.Accounts {
		groups = append(groups, group.Name)
	}
	for _, name := range f.Accounts {
		switch id, err := ParseAccount(name); {
		case err == nil:
			w.Accounts = append(w.Accounts, id)
		case slices.Contains(groups, name):
			w.Groups = append(w.Groups, name)
		case AccountsNamed(known, name) != nil:
			w.Accounts = append(w.Accounts, AccountsNamed(known, name)...)
		default:
			return w, fmt.Errorf("--account %s: %w, a name that 'offtrail scan --organization' has learnt, or one of the config's groups (%s)", name, err, cmp.Or(text.Join(groups), "it has none"))
		}
	}
	return w, nil
}

// OnlyCluster returns the cluster that a state's kubernetes_* resources are taken to be in, or "".
func (f *Place) OnlyCluster() string {
	if len(f.clusters) != 1 {
		return ""
	}
	return f.clusters[0]
}

// AccountsNamed returns the ids of those with a name, in any case. Several may have one.
func AccountsNamed(known []scans.Account, name string) (ids []string) {
	for _, account := range known {
		if strings.EqualFold(account.Name, name) {
			ids = append(ids, account.ID)
		}
	}
	return ids
}

// WhereIn is [Place.Where] by a ledger's config and accounts.
func (f *Place) WhereIn(ctx context.Context, eng *engine.Engine) (ledger.Where, error) {
	known, err := eng.Accounts(ctx)
	if err != nil {
		return ledger.Where{}, err
	}
	return f.Where(eng.Config, known)
}

// AccountIDs reads an --account that takes ids and names, but no group.
func AccountIDs(known []scans.Account, names []string) (ids []string, _ error) {
	for _, name := range names {
		id, err := ParseAccount(name)
		switch named := AccountsNamed(known, name); {
		case err == nil:
			ids = append(ids, id)
		case named != nil:
			ids = append(ids, named...)
		default:
			return nil, fmt.Errorf("--account %s: %w, or a name that 'offtrail scan --organization' has learnt", name, err)
		}
	}
	return ids, nil
}
