package flags

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"offtrail/internal/ledger"
	"offtrail/internal/model/config"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// Place are the filters that say where.
type Place struct {
	// Accounts has ids and the names of groups, and clusters names and ARNs.
	Accounts, regions, clusters []string
}

// Add adds the flags.
func (f *Place) Add(flags *pflag.FlagSet) {
	flags.Var(List("ids", &f.Accounts, ParseName), "account", "in these accounts, or the config's groups of these names")
	flags.Var(List("regions", &f.regions, ParseRegion), "region", "in these regions; IAM is in them all")
	flags.Var(List("names", &f.clusters, ParseName), "cluster", "in the EKS clusters of these names or ARNs")
}

// Where returns the flags as part of a query.
func (f *Place) Where(cfg *config.Config) (ledger.Where, error) {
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
		default:
			return w, fmt.Errorf("--account %s: %w, or one of the config's groups (%s)", name, err, cmp.Or(text.Join(groups), "it has none"))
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
