package iam

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

var (
	outboundSigner    = kind.Param("outboundSigner")
	signers           = kind.GroupOf("signers", kind.AsPresence)
	attestationPolicy = kind.Param("attestationPolicy")
)

var workloadProvider = &kind.Kind{
	Key: "iam:workload-identity-provider/*",
	On:  kind.Named("workload identity provider", "iam", "workload-identity-provider/", "workloadIdentityProviderArn", "providerName"),
	Calls: slices.Concat(kind.TagRules("WorkloadIdentityProvider"), []kind.Rule{
		{
			Name: "CreateWorkloadIdentityProvider", Life: kind.Creates, Says: "create {it}", Severity: change.High, Techniques: kind.ModifiesTrust,
			Sets: append(kind.Params("scheme", "workloadIdentityDomain", "resourceScope"), kind.Tags),
		},
		{Name: "DeleteWorkloadIdentityProvider", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{
			Name: "PutWorkloadIdentityProviderResourcePolicy", Says: "replace the resource policy of {it}", Severity: change.Medium,
			Sets: []kind.Field{resourcePolicy.At("policyDocument").Checked(TrustChecks...)},
		},
		{Name: "DeleteWorkloadIdentityProviderResourcePolicy", Says: "remove the resource policy of {it}", Severity: change.Medium, Sets: []kind.Field{resourcePolicy.Is(change.Absent)}},
		{Name: "CreateWorkloadIdentityProviderOutboundSigner", Says: "add an outbound signer to {it}", Severity: change.Medium, Sets: []kind.Field{outboundSigner}},
		{Name: "UpdateWorkloadIdentityProviderOutboundSigner", Says: "replace the outbound signer of {it}", Severity: change.Medium, Sets: []kind.Field{outboundSigner}},
		{Name: "DeleteWorkloadIdentityProviderOutboundSigner", Says: "remove the outbound signer of {it}", Severity: change.Medium, Sets: []kind.Field{outboundSigner.Is(change.Absent)}},
		{
			Name: "EnableWorkloadIdentityProviderOutboundSigner", Says: "turn on signer {signerType} of {it}", Severity: change.Medium,
			Sets: []kind.Field{signers.MemberIs("signerType", change.True)},
		},
		{
			Name: "DisableWorkloadIdentityProviderOutboundSigner", Says: "turn off signer {signerType} of {it}", Severity: change.Medium,
			Sets: []kind.Field{signers.MemberIs("signerType", change.Absent)},
		},
	}),
}

var workloadTemplate = &kind.Kind{
	Key: "iam:workload-identity-template/*",
	On:  kind.Named("workload identity template", "iam", "workload-identity-template/", "workloadIdentityTemplateArn", "name"),
	Calls: slices.Concat(kind.TagRules("WorkloadIdentityTemplate"), []kind.Rule{
		{
			Name: "CreateWorkloadIdentityTemplate", Life: kind.Creates, Says: "create {it}", Severity: change.Medium,
			Sets: []kind.Field{attestationPolicy, kind.Param("templateDefinition"), kind.Param("pathPattern"), kind.Tags},
		},
		{Name: "DeleteWorkloadIdentityTemplate", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{Name: "PutWorkloadIdentityTemplateAttestationPolicy", Says: "replace the attestation policy of {it}", Severity: change.Medium, Sets: []kind.Field{attestationPolicy}},
		{
			Name: "DeleteWorkloadIdentityTemplateAttestationPolicy", Says: "remove the attestation policy of {it}", Severity: change.Medium,
			Sets: []kind.Field{attestationPolicy.Is(change.Absent)},
		},
	}),
}
