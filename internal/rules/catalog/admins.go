package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/rules/catalog/eks"
	"offtrail/internal/rules/catalog/kube"
	"offtrail/internal/rules/kind"
)

// Admin is someone who can do anything in a cluster.
type Admin struct {
	Who string `json:"admin"`
	// Resource is what makes them one, and How says by what means.
	Resource string `json:"resource"`
	How      string `json:"how"`
}

// Admins finds a cluster's in its access entries, aws-auth and bindings, given by key.
func Admins(parts map[string]kind.Fields) (admins []Admin) {
	keys := slices.Sorted(maps.Keys(parts))
	bound := map[string]bool{"Group/system:masters": true}
	for _, key := range keys {
		if o, _ := resource.ParseObject(key); o.Kind != "clusterrolebindings"+kube.RBACGroup || parts[key][kube.RoleRef.Name].String() != "ClusterRole/cluster-admin" {
			continue
		}
		for _, subject := range parts[key][kube.BoundSubjects.Name].JSON().Strings() {
			admins, bound[subject] = append(admins, Admin{subject, key, "bound to cluster-admin"}), true
		}
	}
	// mapped adds an IAM principal whose user name, or one of whose groups, is bound.
	mapped := func(who, key, user string, groups []string) {
		if i := slices.IndexFunc(groups, func(group string) bool { return bound["Group/"+group] }); i >= 0 {
			admins = append(admins, Admin{who, key, "in group " + groups[i]})
		} else if bound["User/"+user] {
			admins = append(admins, Admin{who, key, "as user " + user})
		}
	}
	for _, key := range keys {
		fields := parts[key]
		for _, m := range slices.Concat(fields["mapRoles"].JSON().Items(), fields["mapUsers"].JSON().Items()) {
			mapped(m.First("rolearn", "userarn").String(), key, m.Key("username").String(), m.Key("groups").Strings())
		}
		if KindOf(key) != eks.AccessEntry {
			continue
		}
		who := kind.EntryPrincipal(key)
		mapped(who, key, fields["username"].JSON().String(), fields["kubernetesGroups"].JSON().Strings())
		for name, scope := range fields.All() {
			if _, isPolicy := eks.AccessPolicies.Member(name); isPolicy && strings.HasSuffix(name, "AdminPolicy") && scope != change.Absent {
				admins = append(admins, Admin{who, key, resource.Name(name) + " over " + eks.ScopeWords(scope)})
			}
		}
	}
	slices.SortStableFunc(admins, func(a, b Admin) int { return cmp.Compare(a.Who, b.Who) })
	return admins
}
