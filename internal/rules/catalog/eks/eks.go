// Package eks describes clusters and their parts.
package eks

import (
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

var (
	// Records name the cluster by its URL label, also where the API model says clusterName.
	namedCluster        = kind.Named("cluster", "eks", "cluster/", "clusterName", "name")
	namedNodegroup      = inCluster("node group", "nodegroup", kind.ByParam("nodegroupName"))
	namedAddon          = inCluster("add-on", "addon", kind.ByParam("addonName"))
	namedFargateProfile = inCluster("Fargate profile", "fargateprofile", kind.ByParam("fargateProfileName"))
	namedAccessEntry    = inCluster("access entry", "access-entry", func(r *cloudtrail.Record) string {
		principal := r.Param("principalArn")
		kind, _, _ := strings.Cut(resource.Short(principal), "/")
		if principal == "" {
			return ""
		}
		return kind + "/" + resource.Account(principal) + "/" + resource.Name(resource.Short(principal))
	})
	taggedEKS = &kind.Locator{Noun: "EKS resource", Find: kind.ByParam("resourceArn")}
	// Any finds the resource of a call that has no rule.
	Any = kind.FirstOf("EKS resource", taggedEKS, namedNodegroup, namedAddon, namedFargateProfile, namedAccessEntry, namedCluster)
)

// The fields that several of EKS's kinds have.
var (
	eksTags = kind.Tags.Restored(kind.Restore{
		Set:   "eks tag-resource --resource-arn {arn} --tags {{key}:{json}}",
		Unset: "eks untag-resource --resource-arn {arn} --tag-keys [{key}]",
	})
	liveEKSTags = kind.Tags.AllAt("tags")
	eksVersion  = kind.FieldOf("version", kind.AsText).InTerraform("version").Mirrored()
	eksRole     = kind.FieldOf("roleArn", kind.AsText).InTerraform("role_arn")
)

// anyEKSResource has the calls that take any of EKS's ARNs.
var anyEKSResource = &kind.Kind{
	Key:    "eks:*",
	On:     taggedEKS,
	Fields: []kind.Field{eksTags},
	Calls:  kind.TagRules("Resource"),
}

// inCluster returns a locator of resources that belong to a cluster.
func inCluster(noun, prefix string, nameOf func(*cloudtrail.Record) string) *kind.Locator {
	return &kind.Locator{
		Noun: noun,
		Find: func(r *cloudtrail.Record) string {
			clusterName, name := r.Param("clusterName", "name"), nameOf(r)
			if clusterName == "" || name == "" {
				return ""
			}
			return r.ARN("eks", prefix+"/"+clusterName+"/"+name)
		},
		Label: func(name string) string {
			clusterName, name, _ := strings.Cut(strings.TrimPrefix(name, prefix+"/"), "/")
			if parts := strings.Split(name, "/"); prefix == "access-entry" && len(parts) == 3 {
				name = "for " + parts[0] + "/" + parts[2]
			}
			return noun + " " + name + " in cluster " + clusterName
		},
	}
}

var forced = []kind.Check{{Test: func(c *kind.Call) string { return text.When(c.Params.Key("force").True(), "forced") }}}

// updateParam finds one of the values that EKS says it is updating to.
func updateParam(name string) func(laxjson.Value) laxjson.Value {
	return func(response laxjson.Value) laxjson.Value {
		for _, param := range response.Get("update.params").Items() {
			if param.Key("type").String() == name {
				return param.Key("value")
			}
		}
		return laxjson.Value{}
	}
}

// Kinds are a cluster and its parts.
var Kinds = []*kind.Kind{
	cluster, nodegroup, addon, fargateProfile, capability, AccessEntry, podIdentity, identityProvider, subscription,
	anyEKSResource, // It fits every EKS key, so it follows the others.
}
