package catalog

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

var identityProvider = &Kind{
	Key:    "eks:identityproviderconfig/*",
	Parent: cluster,
	On: inCluster("identity provider", "identityproviderconfig", func(r *cloudtrail.Record) string {
		name := r.Param("oidc.identityProviderConfigName", "identityProviderConfig.name")
		return text.When(name != "", "oidc/"+name)
	}),
	Fields: []Field{eksTags},
	Terraform: []TerraformType{
		whole("aws_eks_identity_provider_config", "eks:identityproviderconfig/{cluster_name}/oidc/{oidc.identity_provider_config_name}", "{cluster}:{name}"),
	},
	Live: &Live{
		Under: "identityProviderConfig.oidc", ARN: "identityProviderConfigArn", Actions: []string{"eks:ListIdentityProviderConfigs", "eks:DescribeIdentityProviderConfig"},
		Sets: []Field{liveEKSTags},
	},
	Calls: []Rule{
		{
			Name: "AssociateIdentityProviderConfig", Life: Creates, Says: "let users of {oidc.issuerUrl|an issuer} sign in through {it}",
			Severity: change.High, Techniques: modifiesTrust, Async: true, Sets: []Field{param("oidc"), tags},
		},
		{Name: "DisassociateIdentityProviderConfig", Life: Deletes, Says: "remove {it}", Severity: change.Medium, Async: true},
	},
}
