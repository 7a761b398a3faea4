package iam

import (
	"cmp"
	"regexp"
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

const policyDocumentName = "document"

var (
	policyDocument = kind.FieldOf(policyDocumentName, kind.AsPolicy).At("policyDocument").Checked(permissionChecks...).InTerraform("policy").
			RestoredBy("iam create-policy-version --policy-arn {arn} --set-as-default --policy-document {policy}")
	policyVersions = kind.GroupOf("versions", kind.AsPolicy)
)

var managedPolicy = &kind.Kind{
	Key: "iam:policy/*",
	Lifecycle: kind.Lifecycle{
		Delete: "iam delete-policy --policy-arn {arn}", Empty: deleteOldVersions,
		Create: "iam create-policy --policy-name {name}",
		Needs:  []kind.Option{{Field: policyDocumentName, Words: "--policy-document {policy}"}},
		Takes:  append([]kind.Option{{Field: description.Name, Words: "--description {value}"}}, takesPath...),
	},
	On:     namedPolicy,
	Fields: []kind.Field{iamPath, iamTags("policy", "--policy-arn {arn}"), description, policyDocument},
	Terraform: []kind.TerraformType{
		kind.Whole("aws_iam_policy", "iam:policy/{name}", "{arn}"),
	},
	Live: &kind.Live{
		Under: "Policies", Lists: true, ARN: "Arn", ID: "PolicyId", Created: "CreateDate", Actions: []string{readsIAM}, Trim: trimsPolicy,
		ByAWS: func(content laxjson.Value) bool { return resource.Account(content.Key("Arn").String()) == "aws" },
		Sets:  []kind.Field{iamPath, description, policyDocument.Computed(defaultVersion), kind.Tags.AllAt("Tags")}, Marks: listedVersions,
	},
	Calls: slices.Concat(kind.TagRules("Policy"), []kind.Rule{
		{
			Name: "CreatePolicy", Life: kind.Creates, Says: "create {it}", Severity: change.Medium, Marks: keepsVersion,
			Sets: []kind.Field{iamPath, description, policyDocument, kind.Tags},
		},
		{Name: "DeletePolicy", Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium},
		{
			Name: "CreatePolicyVersion", Says: "add a version to {it}", Severity: change.Medium, Marks: keepsVersion,
			Sets: []kind.Field{policyDocument.Computed(func(r *cloudtrail.Record) change.Value {
				return change.Value(text.When(r.Params.Key("setAsDefault").True(), string(kind.DocumentIn(r.Params.Key("policyDocument")))))
			})},
			Checks: []kind.Check{altersTrustedPolicy, {Test: func(c *kind.Call) string {
				return text.When(c.Params.Exists() && !c.Params.Key("setAsDefault").True(), "not yet the default")
			}}},
		},
		{Name: "DeletePolicyVersion", Says: "delete version {versionId} of {it}", Severity: change.Low, Marks: keepsVersion},
		{
			// The call carries no document, so it takes the one that the ledger saw.
			Name: "SetDefaultPolicyVersion", Says: "switch {it} to version {versionId}", Severity: change.Medium, Checks: []kind.Check{altersTrustedPolicy},
			Sets: []kind.Field{policyDocument.ReadBy(func(r *cloudtrail.Record) []kind.Setting {
				return []kind.Setting{{Field: policyDocument.Name, From: policyVersions.Of(r.Param("versionId"))}}
			})},
		},
	}),
}

// keepsVersion remembers a version's document, for when it is made the default.
func keepsVersion(r *cloudtrail.Record) []kind.Mark {
	version := cmp.Or(r.Response.First("policyVersion.versionId", "policy.defaultVersionId").String(), r.Param("versionId"), text.When(r.Name == "CreatePolicy", "v1"))
	if version == "" {
		return nil
	}
	return []kind.Mark{{Resource: namedPolicy.Target(r).Resource, Setting: kind.Setting{Field: policyVersions.Of(version), Value: kind.DocumentIn(r.Params.Key("policyDocument"))}}}
}

func defaultVersion(r *cloudtrail.Record) change.Value {
	for _, version := range r.Params.Key("PolicyVersionList").Items() {
		if version.Key("IsDefaultVersion").True() {
			return kind.DocumentIn(version.Key("Document"))
		}
	}
	return ""
}

func listedVersions(r *cloudtrail.Record) (marks []kind.Mark) {
	for _, s := range policyVersions.Items("PolicyVersionList", "VersionId", "Document").Read(r) {
		marks = append(marks, kind.Mark{Resource: resource.Key(r.Param("Arn")), Setting: s})
	}
	return marks
}

// trimsPolicy keeps one of AWS's own only if it is in use, and only the version that is.
func trimsPolicy(members map[string]any) bool {
	isUnused := members["AttachmentCount"] == 0.0 && cmp.Or[any](members["PermissionsBoundaryUsageCount"], 0.0) == 0.0
	delete(members, "AttachmentCount")
	delete(members, "PermissionsBoundaryUsageCount")
	if arn, _ := members["Arn"].(string); resource.Account(arn) != "aws" {
		return true
	}
	versions, _ := members["PolicyVersionList"].([]any)
	members["PolicyVersionList"] = slices.DeleteFunc(versions, func(version any) bool {
		return !change.ValueOf(version).JSON().Key("IsDefaultVersion").True()
	})
	return !isUnused
}

var versionID = regexp.MustCompile(`^v\d+$`)

// deleteOldVersions leaves the newest that has the present document, which goes with the policy.
func deleteOldVersions(now func(string) change.Value, fields []string) (commands []string) {
	metDefault := false
	for _, field := range slices.Backward(fields) {
		version, isVersion := policyVersions.Member(field)
		switch {
		case !isVersion || !versionID.MatchString(version):
		case !metDefault && now(field) == now(policyDocumentName):
			metDefault = true
		default:
			commands = append(commands, "iam delete-policy-version --policy-arn {arn} --version-id "+version)
		}
	}
	return commands
}
