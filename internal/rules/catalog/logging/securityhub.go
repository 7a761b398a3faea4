package logging

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

// BatchUpdateFindings is left out: it is everyday triage, and integrations call it for every finding.
var securityHub = &kind.Kind{
	Key: "securityhub:hub/default",
	On:  kind.OfRegion("Security Hub", "securityhub", "hub/default"),
	Calls: []kind.Rule{
		{Name: "EnableSecurityHub", Life: kind.Creates, Says: "enable {it}", Severity: change.Low},
		{Name: "DisableSecurityHub", Life: kind.Deletes, Says: "disable {it}", Severity: change.High, Techniques: kind.DisablesTools},
		securityHubCut("DisassociateFromAdministratorAccount", "detach {it} from its administrator", change.High),
		securityHubCut("DisassociateFromMasterAccount", "detach {it} from its administrator", change.High),
		securityHubCut("DisassociateMembers", "detach members {accountIds} from {it}", change.High),
		securityHubCut("DeleteMembers", "delete members {accountIds} of {it}", change.High),
		securityHubCut("DisableOrganizationAdminAccount", "remove {adminAccountId} as administrator of {it}", change.High),
		securityHubCut("DeleteFindingAggregator", "stop {it} gathering findings from other regions", change.High),
		securityHubCut("BatchDisableStandards", "disable standards {standardsSubscriptionArns} in {it}", change.Medium),
		securityHubCut("DisableImportFindingsForProduct", "stop {it} importing from {productSubscriptionArn}", change.Medium),
		{Name: "UpdateSecurityHubConfiguration", Says: "update {it}: {diff}", Severity: change.Low, Sets: []kind.Field{
			kind.Protects(kind.Param("autoEnableControls"), "enabling of new controls", change.Medium, nil),
		}},
		{
			Name: "BatchUpdateStandardsControlAssociations", Says: "update controls in {it}", Severity: change.Low,
			Checks: []kind.Check{{When: "a control is disabled", Severity: change.Medium, Techniques: kind.DisablesTools, Test: func(c *kind.Call) string {
				var off []string
				for _, update := range c.Params.Get("standardsControlAssociationUpdates").Items() {
					if update.Key("associationStatus").String() == "DISABLED" {
						off = append(off, update.Key("securityControlId").String())
					}
				}
				return text.When(off != nil, "disabled "+change.SetOf(off).String())
			}}},
		},
		{Name: "CreateAutomationRule", Says: "add automation rule {ruleName} to {it}", Severity: change.Low, Checks: securityHubSuppresses},
		{Name: "BatchUpdateAutomationRules", Says: "update automation rules in {it}", Severity: change.Low, Checks: securityHubSuppresses},
	},
}

var securityHubControl = &kind.Kind{
	Key: "securityhub:control/*",
	On:  kind.Named("Security Hub control", "securityhub", "control/", "standardsControlArn"),
	Calls: []kind.Rule{
		{Name: "UpdateStandardsControl", Says: "update {it}: {diff}", Severity: change.Low, Sets: []kind.Field{
			kind.Param("controlStatus").Checked(kind.FieldCheck{
				When: "the control is disabled", Severity: change.Medium, Techniques: kind.DisablesTools,
				Test: func(_ *kind.Call, d change.Delta) string {
					return text.When(d.After == change.ValueOf("DISABLED"), kind.Describe(d))
				},
			}),
		}},
	},
}

var securityHubSuppresses = []kind.Check{{When: "a rule suppresses findings", Severity: change.Medium, Techniques: kind.DisablesTools, Test: func(c *kind.Call) string {
	rules := append(c.Params.Get("updateAutomationRulesRequestItems").Items(), c.Params)
	return text.When(slices.ContainsFunc(rules, func(rule laxjson.Value) bool {
		return rule.Key("ruleStatus").String() != "DISABLED" && slices.ContainsFunc(rule.Key("actions").Items(), func(action laxjson.Value) bool {
			return action.Get("findingFieldsUpdate.workflow.status").String() == "SUPPRESSED"
		})
	}), "matching findings are suppressed")
}}}

func securityHubCut(name, says string, severity change.Severity) kind.Rule {
	return kind.Rule{Name: name, Says: says, Severity: severity, Techniques: kind.DisablesTools}
}
