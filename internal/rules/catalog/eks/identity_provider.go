package eks

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

var identityProvider = &kind.Kind{
	Key:       "eks:identityproviderconfig/*",
	Lifecycle: kind.Lifecycle{Delete: "eks disassociate-identity-provider-config --cluster-name {cluster} --identity-provider-config type=oidc,name={name}"},
	Parent:    cluster,
	On: inCluster("identity provider", "identityproviderconfig", func(r *cloudtrail.Record) string {
		name := r.Param("oidc.identityProviderConfigName", "identityProviderConfig.name")
		return text.When(name != "", "oidc/"+name)
	}),
	Fields: []kind.Field{eksTags},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_eks_identity_provider_config", "eks:identityproviderconfig/{cluster_name}/oidc/{oidc.identity_provider_config_name}", "{cluster}:{name}"),
	},
	Live: &kind.Live{
		Under: "identityProviderConfig.oidc", ARN: "identityProviderConfigArn", Actions: []string{"eks:ListIdentityProviderConfigs", "eks:DescribeIdentityProviderConfig"},
		Sets: []kind.Field{liveEKSTags},
	},
	Calls: []kind.Rule{
		{
			Name: "AssociateIdentityProviderConfig", Life: kind.Creates, Says: "let users of {oidc.issuerUrl|an issuer} sign in through {it}",
			Severity: change.High, Techniques: kind.ModifiesTrust, Async: true, Sets: []kind.Field{kind.Param("oidc"), kind.Tags},
		},
		{Name: "DisassociateIdentityProviderConfig", Life: kind.Deletes, Says: "remove {it}", Severity: change.Medium, Async: true},
	},
}
