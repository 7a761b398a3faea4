package catalog

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/glob"
	"offtrail/internal/model/resource"
	"offtrail/internal/model/text"
)

var (
	addonVersion  = field("addonVersion", asText).terraform("addon_version").mirrored()
	addonRole     = field("serviceAccountRoleArn", asText).terraform("service_account_role_arn")
	addonSettings = field("configurationValues", asSettings).terraform("configuration_values").mirrored()
)

var addonConfig = append(
	restoredWith("eks update-addon --cluster-name {cluster} --addon-name {name}",
		option{Field: addonVersion.elseAnswered(under("addon.addonVersion")), words: "--addon-version {value}"},
		// Without a role, the add-on falls back to its node's.
		option{addonRole, "--service-account-role-arn {value}", `""`},
		option{Field: addonSettings, words: "--configuration-values {json}"}),
	field("podIdentityAssociations", asBlocks).terraform("pod_identity_association"))

var addon = &Kind{
	Key:    "eks:addon/*",
	Parent: cluster,
	On:     namedAddon,
	Fields: slices.Concat([]Field{eksTags}, addonConfig),
	Terraform: []TerraformType{
		whole("aws_eks_addon", "eks:addon/{cluster_name}/{addon_name}", "{cluster}:{name}"),
	},
	Live: &Live{
		Under: "addon", ARN: "addonArn", Actions: []string{"eks:ListAddons", "eks:DescribeAddon"}, Noise: []string{"health", "modifiedAt"},
		// Its pod identities are given only by their ARNs, and are read as resources of their own.
		Sets: []Field{liveEKSTags, addonVersion, addonRole.orNone(`""`).optional(), addonSettings.orNone("{}").optional()},
	},
	Calls: []Rule{
		{Name: "CreateAddon", Life: Creates, Says: "install {it}", Severity: change.Medium, Sets: append(slices.Clip(addonConfig), tags)},
		{Name: "UpdateAddon", Says: "update {it}: {diff}", Severity: change.Medium, Async: true, Sets: addonConfig},
		{Name: "DeleteAddon", Life: Deletes, Says: "remove {it}", Severity: change.Medium, Checks: []Check{
			{When: "it is a security agent", Severity: change.High, Techniques: disablesTools, Test: removesAddon(securityAddons, "it watched the cluster for threats")},
			{When: "it ships logs", Severity: change.High, Techniques: blindsLogs, Test: removesAddon(loggingAddons, "it shipped the cluster's logs")},
		}},
	},
}

// securityAddons match the add-ons that watch a cluster.
var securityAddons = []string{"aws-guardduty-agent", "*falco*", "*sysdig*", "*crowdstrike*", "*tetragon*", "*kubearmor*", "*kyverno*", "*upwind*", "*uptycs*"}

var loggingAddons = []string{"amazon-cloudwatch-observability", "*fluent-bit*"}

func removesAddon(patterns []string, words string) func(*Call) string {
	return func(c *Call) string {
		return text.When(glob.Any(patterns, resource.Name(c.Resource)) && !c.Params.Key("preserve").True(), words)
	}
}
