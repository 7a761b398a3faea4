package eks

import (
	"cmp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

// What a cluster's history keeps for those who ask who can get into it.
const (
	// CreatorMark has the key of the role or user that made the cluster and so administers it, or is absent if none does.
	CreatorMark = "(creator)"
	// IssuerMark has the issuer of its service accounts' tokens.
	IssuerMark = "(issuer)"
)

func creatorOf(r *cloudtrail.Record) string {
	isWanted := !r.Params.Get("accessConfig.bootstrapClusterCreatorAdminPermissions").False()
	principal := resource.Key(r.Identity.Principal())
	return text.When(isWanted && strings.Contains(principal, ":iam:"), principal)
}

func marksNewCluster(r *cloudtrail.Record) []kind.Mark {
	creator := kind.Setting{Field: CreatorMark, Value: change.Absent}
	if key := creatorOf(r); key != "" {
		creator.Value = change.ValueOf(key)
	}
	return append(marksClusterRole(r), kind.Mark{Resource: namedCluster.Target(r).Resource, Setting: creator})
}

func entryKey(r *cloudtrail.Record, principal string) string {
	noun, _, isNamed := strings.Cut(resource.Short(principal), "/")
	name := "access-entry/" + r.Param("clusterName", "name") + "/" + noun + "/" + resource.Account(principal) + "/" + resource.Name(principal)
	return text.When(isNamed, resource.Key(r.ARN("eks", name)))
}

// letsCreatorIn returns the access entry that EKS makes with no record.
func letsCreatorIn(r *cloudtrail.Record) []kind.Touched {
	key := entryKey(r, creatorOf(r))
	mode := cmp.Or(r.Param(authenticationMode.Name), r.Response.Key("cluster").Get(authenticationMode.Name).String())
	if key == "" || !strings.HasPrefix(mode, "API") {
		return nil
	}
	admin := "arn:" + resource.Partition(r.Region) + ":eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
	return []kind.Touched{{
		Target: kind.Target{Resource: key, Cluster: resource.ClusterOf(key)},
		Effect: kind.Effect{Life: kind.Creates, Sets: []kind.Setting{{Field: AccessPolicies.Of(admin), Value: `"cluster"`}}},
	}}
}

// comesWithEntries reports whether an entry is the one that EKS makes for a cluster's creator when entries are turned on.
func comesWithEntries(c *kind.Call) bool {
	of := c.Related(clusterKeyOf(c.Resource))
	update := kind.SuspectIn(of.Get(kind.SuspectMark))
	return update.Action == "eks:UpdateClusterConfig" && of.Get(CreatorMark) == change.ValueOf(kind.EntryPrincipal(c.Resource)) && !c.Before.Get(kind.Exists).Known()
}

// letsRoleIn is for a capability, for whose role EKS makes an access entry.
func letsRoleIn(r *cloudtrail.Record) []kind.Mark {
	return []kind.Mark{kind.MayCause(entryKey(r, r.Param("roleArn")), "*", kind.AnyValue)}
}
