package logging

import (
	"cmp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

var detectorFeatures = kind.GroupOf("features", kind.AsGiven)

// Filters, lists, members and destinations count as parts of their detector.
var guardDutyDetector = &kind.Kind{
	Key: "guardduty:detector/*",
	On: &kind.Locator{
		Noun: "GuardDuty detector",
		Find: func(r *cloudtrail.Record) string {
			id := cmp.Or(r.Param("detectorId"), r.Response.Get("detectorId").String())
			return text.When(id != "", r.ARN("guardduty", "detector/"+id))
		},
		Label: func(name string) string { return "GuardDuty detector " + strings.TrimPrefix(name, "detector/") },
	},
	Calls: []kind.Rule{
		{Name: "CreateDetector", Life: kind.Creates, Says: "create {it}", Severity: change.Low, Sets: kind.Unchecked(guardDutyFields)},
		{Name: "UpdateDetector", Says: "update {it}: {diff}", Severity: change.Low, Sets: guardDutyFields},
		{Name: "DeleteDetector", Life: kind.Deletes, Says: "delete {it}", Severity: change.High, Techniques: kind.DisablesTools},
		{
			Name: "UpdateMemberDetectors", Says: "update members {accountIds} of {it}", Severity: change.Low,
			Checks: []kind.Check{{When: "a protection is turned off", Severity: change.High, Techniques: kind.DisablesTools, Test: func(c *kind.Call) string {
				var off []string
				for _, s := range guardDutyFeatures(c.Record) {
					if s.Value == change.False {
						off = append(off, strings.TrimPrefix(s.Field, detectorFeatures.Of("")))
					}
				}
				return text.When(off != nil, strings.Join(off, ", ")+" → off")
			}}},
		},
		{Name: "UpdateOrganizationConfiguration", Says: "update the organization settings of {it}: {diff}", Severity: change.Low, Sets: []kind.Field{
			kind.Protects(kind.Param("autoEnable"), "enrolment of new accounts", change.Medium, kind.DisablesTools),
			kind.Param("autoEnableOrganizationMembers").Checked(kind.FieldCheck{
				When: "no account is enrolled any more", Severity: change.Medium, Techniques: kind.DisablesTools,
				Test: func(_ *kind.Call, d change.Delta) string {
					return text.When(d.After == change.ValueOf("NONE"), kind.Describe(d))
				},
			}),
		}},
		guardDutyCut("DisassociateFromAdministratorAccount", "detach {it} from its administrator", change.High),
		guardDutyCut("DisassociateFromMasterAccount", "detach {it} from its administrator", change.High),
		guardDutyCut("DisassociateMembers", "detach members {accountIds} from {it}", change.High),
		guardDutyCut("DeleteMembers", "delete members {accountIds} of {it}", change.High),
		guardDutyCut("StopMonitoringMembers", "stop monitoring members {accountIds} of {it}", change.High),
		guardDutyCut("DeletePublishingDestination", "stop exporting the findings of {it}", change.High),
		guardDutyCut("DeleteThreatIntelSet", "delete threat list {threatIntelSetId} of {it}", change.Medium),
		{Name: "UpdatePublishingDestination", Says: "export the findings of {it} to {destinationProperties.destinationArn}", Severity: change.Medium},
		{Name: "CreateFilter", Says: "add filter {name} to {it}", Severity: change.Low, Checks: guardDutySuppresses},
		{Name: "UpdateFilter", Says: "update filter {filterName} of {it}", Severity: change.Low, Checks: guardDutySuppresses},
		{Name: "CreateIPSet", Says: "add trusted IP list {name} to {it}", Severity: change.Low, Checks: guardDutyTrusts},
		{Name: "UpdateIPSet", Says: "update trusted IP list {ipSetId} of {it}", Severity: change.Low, Checks: guardDutyTrusts},
		{
			Name: "UpdateThreatIntelSet", Says: "update threat list {threatIntelSetId} of {it}", Severity: change.Low,
			Checks: []kind.Check{{When: "the list is deactivated", Severity: change.Medium, Techniques: kind.DisablesTools, Test: func(c *kind.Call) string {
				return text.When(c.Params.Get("activate").False(), "it is deactivated")
			}}},
		},
	},
}

var guardDutyAdministrator = &kind.Kind{
	Key: "guardduty:administrator",
	On:  kind.OfRegion("GuardDuty administrator", "guardduty", "administrator"),
	Calls: []kind.Rule{
		{
			Name: "DisableOrganizationAdminAccount",
			Says: "remove {adminAccountId} as {it}", Severity: change.High, Techniques: kind.DisablesTools,
		},
	},
}

var guardDutyFields = []kind.Field{
	kind.Protects(kind.Param("enable"), "detection", change.High, kind.DisablesTools),
	kind.Param("findingPublishingFrequency"),
	detectorFeatures.ReadBy(guardDutyFeatures).Checked(kind.FieldCheck{
		When: "a protection is turned off", Severity: change.High, Techniques: kind.DisablesTools,
		Test: func(_ *kind.Call, d change.Delta) string {
			return text.When(d.After == change.False, kind.OnOff(strings.TrimPrefix(d.Field, detectorFeatures.Of("")), d))
		},
	}),
}

var guardDutySuppresses = []kind.Check{{When: "it archives findings", Severity: change.Medium, Techniques: kind.DisablesTools, Test: func(c *kind.Call) string {
	return text.When(c.Param("action") == "ARCHIVE", "matching findings are suppressed")
}}}

var guardDutyTrusts = []kind.Check{{When: "the list is activated or moved", Severity: change.Medium, Techniques: kind.DisablesTools, Test: func(c *kind.Call) string {
	activate := c.Params.Get("activate")
	return text.When(activate.True() || !activate.False() && c.Param("location") != "", "its addresses raise no findings")
}}}

func guardDutyCut(name, says string, severity change.Severity) kind.Rule {
	return kind.Rule{Name: name, Says: says, Severity: severity, Techniques: kind.DisablesTools}
}

// guardDutyFeatures reads features, and the older data sources under their features' names.
func guardDutyFeatures(r *cloudtrail.Record) []kind.Setting {
	var settings []kind.Setting
	for _, feature := range r.Params.Get("features").Items() {
		if name, status := feature.Key("name").String(), feature.Key("status").String(); name != "" && status != "" {
			settings = append(settings, kind.Setting{Field: detectorFeatures.Of(name), Value: change.ValueOf(status == "ENABLED")})
		}
	}
	for _, source := range []struct{ path, feature string }{
		{"s3Logs.enable", "S3_DATA_EVENTS"},
		{"kubernetes.auditLogs.enable", "EKS_AUDIT_LOGS"},
		{"malwareProtection.scanEc2InstanceWithFindings.ebsVolumes", "EBS_MALWARE_PROTECTION"},
	} {
		if v := r.Params.Get("dataSources." + source.path); v.Exists() {
			settings = append(settings, kind.Setting{Field: detectorFeatures.Of(source.feature), Value: kind.ValueOf(v)})
		}
	}
	return settings
}
