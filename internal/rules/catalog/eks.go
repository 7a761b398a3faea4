package catalog

import (
	"strings"

	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

var (
	// Records name the cluster by its URL label, also where the API model says clusterName.
	namedCluster        = named("cluster", "eks", "cluster/", "clusterName", "name")
	namedNodegroup      = inCluster("node group", "nodegroup", byParam("nodegroupName"))
	namedAddon          = inCluster("add-on", "addon", byParam("addonName"))
	namedFargateProfile = inCluster("Fargate profile", "fargateprofile", byParam("fargateProfileName"))
	namedAccessEntry    = inCluster("access entry", "access-entry", func(r *cloudtrail.Record) string {
		principal := r.Param("principalArn")
		kind, _, _ := strings.Cut(resource.Short(principal), "/")
		if principal == "" {
			return ""
		}
		return kind + "/" + resource.Account(principal) + "/" + resource.Name(resource.Short(principal))
	})
	taggedEKS = &Locator{Noun: "EKS resource", Find: byParam("resourceArn")}
	anyEKS    = firstOf("EKS resource", taggedEKS, namedNodegroup, namedAddon, namedFargateProfile, namedAccessEntry, namedCluster)
)

// The fields that several of EKS's kinds have.
var (
	eksTags = tags.restored(Restore{
		Set:   "eks tag-resource --resource-arn {arn} --tags {{key}:{json}}",
		Unset: "eks untag-resource --resource-arn {arn} --tag-keys [{key}]",
	})
	liveEKSTags = tags.allAt("tags")
	eksVersion  = field("version", asText).terraform("version").mirrored()
	eksRole     = field("roleArn", asText).terraform("role_arn")
)

// anyEKSResource has the calls that take any of EKS's ARNs.
var anyEKSResource = &Kind{
	Key:    "eks:*",
	On:     taggedEKS,
	Fields: []Field{eksTags},
	Calls:  tagRules("Resource"),
}

// inCluster returns a locator of resources that belong to a cluster.
func inCluster(noun, kind string, nameOf func(*cloudtrail.Record) string) *Locator {
	return &Locator{
		Noun: noun,
		Find: func(r *cloudtrail.Record) string {
			clusterName, name := r.Param("clusterName", "name"), nameOf(r)
			if clusterName == "" || name == "" {
				return ""
			}
			return r.ARN("eks", kind+"/"+clusterName+"/"+name)
		},
		Label: func(name string) string {
			clusterName, name, _ := strings.Cut(strings.TrimPrefix(name, kind+"/"), "/")
			if parts := strings.Split(name, "/"); kind == "access-entry" && len(parts) == 3 {
				name = "for " + parts[0] + "/" + parts[2]
			}
			return noun + " " + name + " in cluster " + clusterName
		},
	}
}

var forced = []Check{{Test: func(c *Call) string { return text.When(c.Params.Key("force").True(), "forced") }}}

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

// eksKinds are a cluster and its parts.
var eksKinds = []*Kind{
	cluster, nodegroup, addon, fargateProfile, capability, accessEntry, podIdentity, identityProvider, subscription,
	anyEKSResource, // It fits every EKS key, so it follows the others.
}
