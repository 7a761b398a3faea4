package cli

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

// placeFlags are the filters that say where.
type placeFlags struct {
	// accounts has ids and the names of groups, and clusters names and ARNs.
	accounts, regions, clusters []string
}

func (f *placeFlags) add(flags *pflag.FlagSet) {
	flags.Var(list("ids", &f.accounts, parseName), "account", "in these accounts, or the config's groups of these names")
	flags.Var(list("regions", &f.regions, parseRegion), "region", "in these regions; IAM is in them all")
	flags.Var(list("names", &f.clusters, parseName), "cluster", "in the EKS clusters of these names or ARNs")
}

func (f *placeFlags) where(cfg *config.Config) (ledger.Where, error) {
	w := ledger.Where{Regions: f.regions, GroupOf: func(account string) string { return cfg.Group(account).Name }}
	for _, name := range f.clusters {
		w.Clusters = append(w.Clusters, resource.ParseCluster(name))
	}
	var groups []string
	for _, group := range cfg.Accounts {
		groups = append(groups, group.Name)
	}
	for _, name := range f.accounts {
		switch id, err := parseAccount(name); {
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

// onlyCluster returns the cluster that a state's kubernetes_* resources are taken to be in, or "".
func (f *placeFlags) onlyCluster() string {
	if len(f.clusters) != 1 {
		return ""
	}
	return f.clusters[0]
}
