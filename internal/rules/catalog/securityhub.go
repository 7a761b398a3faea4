package catalog

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/model/laxjson"
	"offtrail/internal/model/text"
)

// BatchUpdateFindings is left out: it is everyday triage, and integrations call it for every finding.
var securityHub = &Kind{
	Key: "securityhub:hub/default",
	On:  ofRegion("Security Hub", "securityhub", "hub/default"),
	Calls: []Rule{
		{Name: "EnableSecurityHub", Life: Creates, Says: "enable {it}", Severity: change.Low},
		{Name: "DisableSecurityHub", Life: Deletes, Says: "disable {it}", Severity: change.High, Techniques: disablesTools},
		securityHubCut("DisassociateFromAdministratorAccount", "detach {it} from its administrator", change.High),
		securityHubCut("DisassociateFromMasterAccount", "detach {it} from its administrator", change.High),
		securityHubCut("DisassociateMembers", "detach members {accountIds} from {it}", change.High),
		securityHubCut("DeleteMembers", "delete members {accountIds} of {it}", change.High),
		securityHubCut("DisableOrganizationAdminAccount", "remove {adminAccountId} as administrator of {it}", change.High),
		securityHubCut("DeleteFindingAggregator", "stop {it} gathering findings from other regions", change.High),
		securityHubCut("BatchDisableStandards", "disable standards {standardsSubscriptionArns} in {it}", change.Medium),
		securityHubCut("DisableImportFindingsForProduct", "stop {it} importing from {productSubscriptionArn}", change.Medium),
		{Name: "UpdateSecurityHubConfiguration", Says: "update {it}: {diff}", Severity: change.Low, Sets: []Field{
			protects(param("autoEnableControls"), "enabling of new controls", change.Medium, nil),
		}},
		{
			Name: "BatchUpdateStandardsControlAssociations", Says: "update controls in {it}", Severity: change.Low,
			Checks: []Check{{When: "a control is disabled", Severity: change.Medium, Techniques: disablesTools, Test: func(c *Call) string {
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

var securityHubControl = &Kind{
	Key: "securityhub:control/*",
	On:  named("Security Hub control", "securityhub", "control/", "standardsControlArn"),
	Calls: []Rule{
		{Name: "UpdateStandardsControl", Says: "update {it}: {diff}", Severity: change.Low, Sets: []Field{
			param("controlStatus").checked(FieldCheck{
				When: "the control is disabled", Severity: change.Medium, Techniques: disablesTools,
				Test: func(_ *Call, d change.Delta) string {
					return text.When(d.After == change.ValueOf("DISABLED"), describe(d))
				},
			}),
		}},
	},
}

var securityHubSuppresses = []Check{{When: "a rule suppresses findings", Severity: change.Medium, Techniques: disablesTools, Test: func(c *Call) string {
	rules := append(c.Params.Get("updateAutomationRulesRequestItems").Items(), c.Params)
	return text.When(slices.ContainsFunc(rules, func(rule laxjson.Value) bool {
		return rule.Key("ruleStatus").String() != "DISABLED" && slices.ContainsFunc(rule.Key("actions").Items(), func(action laxjson.Value) bool {
			return action.Get("findingFieldsUpdate.workflow.status").String() == "SUPPRESSED"
		})
	}), "matching findings are suppressed")
}}}

func securityHubCut(name, says string, severity change.Severity) Rule {
	return Rule{Name: name, Says: says, Severity: severity, Techniques: disablesTools}
}
