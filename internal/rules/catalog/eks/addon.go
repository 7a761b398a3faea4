package eks

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

var (
	addonVersion  = kind.FieldOf("addonVersion", kind.AsText).InTerraform("addon_version").Mirrored()
	addonRole     = kind.FieldOf("serviceAccountRoleArn", kind.AsText).InTerraform("service_account_role_arn")
	addonSettings = kind.FieldOf("configurationValues", kind.AsSettings).InTerraform("configuration_values").Mirrored()
)

var addonConfig = append(
	kind.RestoredWith("eks update-addon --cluster-name {cluster} --addon-name {name}",
		kind.OptionOf{Field: addonVersion.ElseAnswered(kind.Under("addon.addonVersion")), Words: "--addon-version {value}"},
		// Without a role, the add-on falls back to its node's.
		kind.OptionOf{Field: addonRole, Words: "--service-account-role-arn {value}", Default: `""`},
		kind.OptionOf{Field: addonSettings, Words: "--configuration-values {json}"}),
	kind.FieldOf("podIdentityAssociations", kind.AsBlocks).InTerraform("pod_identity_association"))

var addon = &kind.Kind{
	Key:       "eks:addon/*",
	Lifecycle: kind.Lifecycle{Delete: "eks delete-addon --cluster-name {cluster} --addon-name {name}"},
	Parent:    cluster,
	On:        namedAddon,
	Ripples:   true, Harmless: []string{"resolveconflicts"},
	Fields: slices.Concat([]kind.Field{eksTags}, addonConfig),
	Terraform: []kind.TerraformType{
		kind.Whole("aws_eks_addon", "eks:addon/{cluster_name}/{addon_name}", "{cluster}:{name}"),
	},
	Live: &kind.Live{
		Under: "addon", ARN: "addonArn", Created: "createdAt", Actions: []string{"eks:ListAddons", "eks:DescribeAddon"}, Noise: []string{"health", "modifiedAt"},
		// Its pod identities are given only by their ARNs, and are read as resources of their own.
		Sets: []kind.Field{liveEKSTags, addonVersion, addonRole.OrNone(`""`).Optional(), addonSettings.OrNone("{}").Optional()},
	},
	Calls: []kind.Rule{
		{Name: "CreateAddon", Life: kind.Creates, Says: "install {it}", Severity: change.Medium, Sets: append(slices.Clip(addonConfig), kind.Tags)},
		{Name: "UpdateAddon", Says: "update {it}: {diff}", Severity: change.Medium, Async: true, Sets: addonConfig},
		{Name: "DeleteAddon", Life: kind.Deletes, Says: "remove {it}", Severity: change.Medium, Checks: []kind.Check{
			{When: "it is a security agent", Severity: change.High, Techniques: kind.DisablesTools, Test: removesAddon(securityAddons, "it watched the cluster for threats")},
			{When: "it ships logs", Severity: change.High, Techniques: kind.BlindsLogs, Test: removesAddon(loggingAddons, "it shipped the cluster's logs")},
		}},
	},
}

// securityAddons match the add-ons that watch a cluster.
var securityAddons = []string{"aws-guardduty-agent", "*falco*", "*sysdig*", "*crowdstrike*", "*tetragon*", "*kubearmor*", "*kyverno*", "*upwind*", "*uptycs*"}

var loggingAddons = []string{"amazon-cloudwatch-observability", "*fluent-bit*"}

func removesAddon(patterns []string, words string) func(*kind.Call) string {
	return func(c *kind.Call) string {
		return text.When(glob.Any(patterns, resource.Name(c.Resource)) && !c.Params.Key("preserve").True(), words)
	}
}
