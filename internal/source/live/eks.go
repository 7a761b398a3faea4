package live

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"offtrail/internal/model/laxjson"
)

// recorder keeps the body of an answer. EKS's is already spelled as its calls are, which the SDK's types are not.
type recorder struct {
	aws.HTTPClient
	body []byte
}

func (r *recorder) Do(request *http.Request) (*http.Response, error) {
	response, err := r.HTTPClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	recorded := *response
	r.body, err = io.ReadAll(response.Body)
	recorded.Body = io.NopCloser(bytes.NewReader(r.body))
	return &recorded, err
}

// asked makes a call, and returns a member of its answer as EKS wrote it.
func asked[In, Out any](ctx context.Context, call func(context.Context, *In, ...func(*eks.Options)) (*Out, error), in *In, member string) (string, error) {
	r := &recorder{}
	_, err := call(ctx, in, func(o *eks.Options) { r.HTTPClient, o.HTTPClient = o.HTTPClient, r })
	return laxjson.Parse(string(r.body)).Get(member).Raw(), err
}

func (v *visit) readClusters(ctx context.Context) {
	client := eks.NewFromConfig(v.aws)
	readAll(v, collection[string]{
		what: "clusters", under: "cluster",
		list: paged(ctx, eks.NewListClustersPaginator(client, &eks.ListClustersInput{Include: []string{"all"}}),
			func(page *eks.ListClustersOutput) []string { return page.Clusters }),
		describe: func(name string) (string, error) {
			return asked(ctx, client.DescribeCluster, &eks.DescribeClusterInput{Name: &name}, "cluster")
		},
	})
	for _, cluster := range v.found("cluster") {
		// One that is only registered, or is being made, has no parts to list.
		if cluster.Has("connectorConfig") || cluster.Key("status").String() == "CREATING" {
			continue
		}
		parts := clusterParts{v, client, cluster.Key("name").String()}
		if cluster.Key("endpoint").String() != "" {
			v.clusters = append(v.clusters, Place{v.place.Account, v.place.Region, parts.name})
		}

		parts.readCompute(ctx)
		parts.readIdentities(ctx)
		if mode := cluster.Get("accessConfig.authenticationMode").String(); mode != "" && mode != "CONFIG_MAP" {
			parts.readAccessEntries(ctx)
		}
	}
}

// clusterParts reads what belongs to one cluster.
type clusterParts struct {
	*visit
	client *eks.Client
	name   string
}

func (c clusterParts) readCompute(ctx context.Context) {
	readAll(c.visit, collection[string]{
		what: "node groups of " + c.name, under: "nodegroup", cluster: c.name,
		list: paged(ctx, eks.NewListNodegroupsPaginator(c.client, &eks.ListNodegroupsInput{ClusterName: &c.name}),
			func(page *eks.ListNodegroupsOutput) []string { return page.Nodegroups }),
		describe: func(name string) (string, error) {
			return asked(ctx, c.client.DescribeNodegroup, &eks.DescribeNodegroupInput{ClusterName: &c.name, NodegroupName: &name}, "nodegroup")
		},
	})
	readAll(c.visit, collection[string]{
		what: "Fargate profiles of " + c.name, under: "fargateProfile", cluster: c.name,
		list: paged(ctx, eks.NewListFargateProfilesPaginator(c.client, &eks.ListFargateProfilesInput{ClusterName: &c.name}),
			func(page *eks.ListFargateProfilesOutput) []string { return page.FargateProfileNames }),
		describe: func(name string) (string, error) {
			return asked(ctx, c.client.DescribeFargateProfile, &eks.DescribeFargateProfileInput{ClusterName: &c.name, FargateProfileName: &name}, "fargateProfile")
		},
	})
	readAll(c.visit, collection[string]{
		what: "add-ons of " + c.name, under: "addon", cluster: c.name,
		list: paged(ctx, eks.NewListAddonsPaginator(c.client, &eks.ListAddonsInput{ClusterName: &c.name}),
			func(page *eks.ListAddonsOutput) []string { return page.Addons }),
		describe: func(name string) (string, error) {
			return asked(ctx, c.client.DescribeAddon, &eks.DescribeAddonInput{ClusterName: &c.name, AddonName: &name}, "addon")
		},
	})
}

func (c clusterParts) readIdentities(ctx context.Context) {
	readAll(c.visit, collection[types.PodIdentityAssociationSummary]{
		what: "pod identities of " + c.name, under: "association", cluster: c.name,
		name: func(summary types.PodIdentityAssociationSummary) *string { return summary.AssociationId },
		list: paged(ctx, eks.NewListPodIdentityAssociationsPaginator(c.client, &eks.ListPodIdentityAssociationsInput{ClusterName: &c.name}),
			func(page *eks.ListPodIdentityAssociationsOutput) []types.PodIdentityAssociationSummary {
				return page.Associations
			}),
		describe: func(summary types.PodIdentityAssociationSummary) (string, error) {
			in := &eks.DescribePodIdentityAssociationInput{ClusterName: &c.name, AssociationId: summary.AssociationId}
			return asked(ctx, c.client.DescribePodIdentityAssociation, in, "association")
		},
	})
	const under = "identityProviderConfig.oidc"
	readAll(c.visit, collection[types.IdentityProviderConfig]{
		what: "identity providers of " + c.name, under: under, cluster: c.name,
		name: func(provider types.IdentityProviderConfig) *string { return provider.Name },
		list: paged(ctx, eks.NewListIdentityProviderConfigsPaginator(c.client, &eks.ListIdentityProviderConfigsInput{ClusterName: &c.name}),
			func(page *eks.ListIdentityProviderConfigsOutput) []types.IdentityProviderConfig {
				return page.IdentityProviderConfigs
			}),
		describe: func(provider types.IdentityProviderConfig) (string, error) {
			in := &eks.DescribeIdentityProviderConfigInput{ClusterName: &c.name, IdentityProviderConfig: &provider}
			return asked(ctx, c.client.DescribeIdentityProviderConfig, in, under)
		},
	})
}

func (c clusterParts) readAccessEntries(ctx context.Context) {
	readAll(c.visit, collection[string]{
		what: "access entries of " + c.name, under: "accessEntry", cluster: c.name,
		list: paged(ctx, eks.NewListAccessEntriesPaginator(c.client, &eks.ListAccessEntriesInput{ClusterName: &c.name}),
			func(page *eks.ListAccessEntriesOutput) []string { return page.AccessEntries }),
		describe: func(principal string) (string, error) {
			entry, err := asked(ctx, c.client.DescribeAccessEntry, &eks.DescribeAccessEntryInput{ClusterName: &c.name, PrincipalArn: &principal}, "accessEntry")
			if err != nil {
				return "", err
			}
			pages := eks.NewListAssociatedAccessPoliciesPaginator(c.client, &eks.ListAssociatedAccessPoliciesInput{ClusterName: &c.name, PrincipalArn: &principal})
			policies, err := gathered(paged(ctx, pages,
				func(page *eks.ListAssociatedAccessPoliciesOutput) []types.AssociatedAccessPolicy {
					return page.AssociatedAccessPolicies
				}))
			return laxjson.With(entry, "associatedAccessPolicies", asJSON(policies)), err
		},
	})
}
