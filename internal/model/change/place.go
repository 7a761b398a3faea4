package change

import (
	"slices"
	"strings"

	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

// globalServices have no regions, although their calls are logged in one.
var globalServices = []string{"iam", "organizations", "sso", "sso-directory", "identitystore"}

// IsGlobal reports whether the change concerns every region.
func (c *Change) IsGlobal() bool {
	a, _ := resource.ParseARN(c.Resource)
	return slices.Contains(globalServices, c.Action.Service) || slices.Contains(globalServices, a.Service)
}

// InCluster returns the cluster that the change concerns, as far as the change places it.
func (c *Change) InCluster() resource.Cluster {
	return resource.Cluster{Name: c.Cluster, Account: c.Account, Region: text.When(!c.IsGlobal(), c.Region)}
}

// Subject names the one thing that the change is to. It is the resource's key
// and, since a Kubernetes object's does not say which cluster of that name it is in, its place.
func (c *Change) Subject() string { return resource.Subject(c.Resource, c.Account, c.Region) }

// Where words the change's place: "111122223333 (production) eu-west-1".
func (c *Change) Where() string {
	return strings.TrimSpace(NamedAccount(c.Account, c.AccountName) + text.When(c.Group != "", " ("+c.Group+")") + " " + c.Region)
}

// NamedAccount returns an account's id, and its name if that is known.
func NamedAccount(id, name string) string { return strings.TrimSpace(id + " " + name) }
