package catalog

import (
	"cmp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
)

const policyDocumentName = "document"

var (
	policyDocument = field(policyDocumentName, asPolicy).at("policyDocument").checked(permissionChecks...).terraform("policy").
			restoredBy("iam create-policy-version --policy-arn {arn} --set-as-default --policy-document {policy}")
	policyVersions = group("versions", asPolicy)
)

var managedPolicy = &Kind{
	Key:    "iam:policy/*",
	On:     namedPolicy,
	Fields: []Field{iamPath, iamTags("policy", "--policy-arn {arn}"), description, policyDocument},
	Terraform: []TerraformType{
		whole("aws_iam_policy", "iam:policy/{name}", "{arn}"),
	},
	Live: &Live{
		Under: "Policies", Lists: true, ARN: "Arn", Actions: []string{readsIAM}, Noise: []string{"AttachmentCount", "PermissionsBoundaryUsageCount"},
		Sets: []Field{iamPath, description, policyDocument.computed(defaultVersion), tags.allAt("Tags")}, Marks: listedVersions,
	},
	Calls: slices.Concat(tagRules("Policy"), []Rule{
		{
			Name: "CreatePolicy", Life: Creates, Says: "create {it}", Severity: change.Medium, Marks: keepsVersion,
			Sets: []Field{iamPath, description, policyDocument, tags},
		},
		{Name: "DeletePolicy", Life: Deletes, Says: "delete {it}", Severity: change.Medium},
		{
			Name: "CreatePolicyVersion", Says: "add a version to {it}", Severity: change.Medium, Marks: keepsVersion,
			Sets: []Field{policyDocument.computed(func(r *cloudtrail.Record) change.Value {
				return change.Value(text.When(r.Params.Key("setAsDefault").True(), string(documentIn(r.Params.Key("policyDocument")))))
			})},
			Checks: []Check{altersTrustedPolicy, {Test: func(c *Call) string {
				return text.When(c.Params.Exists() && !c.Params.Key("setAsDefault").True(), "not yet the default")
			}}},
		},
		{Name: "DeletePolicyVersion", Says: "delete version {versionId} of {it}", Severity: change.Low, Marks: keepsVersion},
		{
			// The call carries no document, so it takes the one that the ledger saw.
			Name: "SetDefaultPolicyVersion", Says: "switch {it} to version {versionId}", Severity: change.Medium, Checks: []Check{altersTrustedPolicy},
			Sets: []Field{policyDocument.readBy(func(r *cloudtrail.Record) []Setting {
				return []Setting{{Field: policyDocument.Name, From: policyVersions.of(r.Param("versionId"))}}
			})},
		},
	}),
}

// keepsVersion remembers a version's document, for when it is made the default.
func keepsVersion(r *cloudtrail.Record) []Mark {
	version := cmp.Or(r.Response.First("policyVersion.versionId", "policy.defaultVersionId").String(), r.Param("versionId"), text.When(r.Name == "CreatePolicy", "v1"))
	if version == "" {
		return nil
	}
	return []Mark{{namedPolicy.target(r).Resource, Setting{Field: policyVersions.of(version), Value: documentIn(r.Params.Key("policyDocument"))}}}
}

func defaultVersion(r *cloudtrail.Record) change.Value {
	for _, version := range r.Params.Key("PolicyVersionList").Items() {
		if version.Key("IsDefaultVersion").True() {
			return documentIn(version.Key("Document"))
		}
	}
	return ""
}

func listedVersions(r *cloudtrail.Record) (marks []Mark) {
	for _, s := range policyVersions.items("PolicyVersionList", "VersionId", "Document").Read(r) {
		marks = append(marks, Mark{resource.Key(r.Param("Arn")), s})
	}
	return marks
}
