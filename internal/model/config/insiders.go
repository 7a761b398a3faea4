package config

import (
	"slices"

	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
)

// Insiders returns the accounts, and the organization, that the config names. A pattern names none.
func (c *Config) Insiders() []string {
	ids := append([]string{string(c.Deploy.Account), string(c.Deploy.Organization)}, c.Deploy.Accounts...)
	for _, group := range c.Accounts {
		ids = append(ids, group.IDs...)
	}
	for _, cluster := range c.Kubernetes.Clusters {
		ids = append(ids, cluster.Account)
	}
	for _, entry := range slices.Concat(c.Pipelines, c.Controllers) {
		ids = append(ids, resource.Account(entry.Principal))
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" || glob.IsPattern(id) })
	slices.Sort(ids)
	return slices.Compact(ids)
}
