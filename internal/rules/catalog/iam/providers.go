package iam

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

const onProvider = " --open-id-connect-provider-arn {arn} "

var (
	clientIDs = kind.GroupOf("clientIDs", kind.AsPresence).MembersInTerraform("client_id_list", kind.Flags).Restored(kind.Restore{
		Set:     "iam add-client-id-to-open-id-connect-provider" + onProvider + "--client-id {member}",
		Unset:   "iam remove-client-id-from-open-id-connect-provider" + onProvider + "--client-id {member}",
		Toggles: true,
	})
	thumbprints = kind.FieldOf("thumbprintList", kind.AsSet).InTerraform("thumbprint_list").Mirrored().
			RestoredBy("iam update-open-id-connect-provider-thumbprint" + onProvider + "--thumbprint-list {json}")
	samlMetadata = kind.FieldOf("metadata", kind.AsDigest).At("samlMetadataDocument").InTerraform("saml_metadata_document")
)

var oidcProvider = &kind.Kind{
	Key:       "iam:oidc-provider/*",
	Lifecycle: kind.Lifecycle{Delete: "iam delete-open-id-connect-provider" + onProvider},
	On:        namedOIDCProvider,
	Fields:    []kind.Field{kind.Tags, clientIDs, thumbprints},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_iam_openid_connect_provider", "iam:oidc-provider/{url}", "{arn}"),
	},
	Live: &kind.Live{
		Under: "OpenIDConnectProvider", ARN: "Arn", Actions: []string{"iam:ListOpenIDConnectProviders", "iam:GetOpenIDConnectProvider"},
		Sets: []kind.Field{kind.Tags.AllAt(""), clientIDs.ReadBy(listedClientIDs).AllAt(""), thumbprints.Respelled(kind.InAnyCase)},
	},
	Calls: slices.Concat(kind.TagRules("OpenIDConnectProvider"), []kind.Rule{
		{
			Name: "CreateOpenIDConnectProvider", Life: kind.Creates, Says: "create {it}", Severity: change.High, Techniques: kind.ModifiesTrust,
			Sets: []kind.Field{clientIDs.ReadBy(listedClientIDs), thumbprints, kind.Tags},
		},
		{Name: "DeleteOpenIDConnectProvider", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{Name: "UpdateOpenIDConnectProvider", Says: "update {it}: {diff}", Severity: change.Medium, Sets: kind.Params("contextProvider", "identityCenterInstanceArn")},
		{
			Name: "UpdateOpenIDConnectProviderThumbprint", Says: "replace the thumbprints of {it}", Severity: change.Medium,
			Sets: []kind.Field{thumbprints.Checked(kind.FieldCheck{When: "it adds one", Severity: change.Medium, Techniques: kind.ModifiesTrust, Test: kind.Gained("trusts")})},
		},
		{
			Name: "AddClientIDToOpenIDConnectProvider", Says: "add audience {clientID} to {it}", Severity: change.Medium, Techniques: kind.ModifiesTrust,
			Sets: []kind.Field{clientIDs.MemberIs("clientID", change.True)},
		},
		{
			Name: "RemoveClientIDFromOpenIDConnectProvider", Says: "remove audience {clientID} from {it}", Severity: change.Low,
			Sets: []kind.Field{clientIDs.MemberIs("clientID", change.Absent)},
		},
	}),
}

func listedClientIDs(r *cloudtrail.Record) (settings []kind.Setting) {
	for _, id := range r.Params.Key("clientIDList").Strings() {
		settings = append(settings, kind.Setting{Field: clientIDs.Of(id), Value: change.True})
	}
	return settings
}

var samlProvider = &kind.Kind{
	Key:       "iam:saml-provider/*",
	Lifecycle: kind.Lifecycle{Delete: "iam delete-saml-provider --saml-provider-arn {arn}"},
	On:        kind.Named("SAML provider", "iam", "saml-provider/", "samlProviderArn", "name"),
	Fields:    []kind.Field{kind.Tags, samlMetadata},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_iam_saml_provider", "iam:saml-provider/{name}", "{arn}"),
	},
	Live: &kind.Live{
		Under: "SAMLProvider", ARN: "Arn", Actions: []string{"iam:ListSAMLProviders", "iam:GetSAMLProvider"},
		Sets: []kind.Field{kind.Tags.AllAt(""), samlMetadata},
	},
	Calls: slices.Concat(kind.TagRules("SAMLProvider"), []kind.Rule{
		{Name: "CreateSAMLProvider", Life: kind.Creates, Says: "create {it}", Severity: change.High, Techniques: kind.ModifiesTrust, Sets: []kind.Field{samlMetadata, kind.Tags}},
		{Name: "DeleteSAMLProvider", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{
			Name: "UpdateSAMLProvider", Says: "update {it}: {diff}", Severity: change.Medium,
			Sets: append(kind.Params("assertionEncryptionMode", "identityCenterInstanceArn"), samlMetadata.Checked(kind.FieldCheck{
				When: "it replaces the metadata", Severity: change.High, Techniques: kind.ModifiesTrust, OfWrite: true,
				Test: func(*kind.Call, change.Delta) string { return "new metadata decides who can sign in" },
			})),
		},
	}),
}
