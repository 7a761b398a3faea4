package catalog

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
)

// Config's own ARNs end in ids that calls do not give, so these keys end in names.

var recording = param("recording")

var configRecorder = &Kind{
	Key: "config:configuration-recorder/*",
	On:  named("Config recorder", "config", "configuration-recorder/", "configurationRecorderName", "configurationRecorder.name"),
	Calls: []Rule{
		{Name: "StartConfigurationRecorder", Says: "start {it}", Severity: change.Low, Sets: []Field{recording.is(change.True)}},
		{
			Name: "StopConfigurationRecorder", Says: "stop {it}", Severity: change.Low,
			Sets: []Field{protects(recording.is(change.False), "recording", change.High, disablesTools)},
		},
		{Name: "PutConfigurationRecorder", Says: "configure {it}: {diff}", Severity: change.Low, Sets: []Field{
			configScope("allSupported", "recording of all resource types"),
			configScope("includeGlobalResourceTypes", "recording of IAM resources"),
			param("resourceTypes").at("configurationRecorder.recordingGroup.resourceTypes").checked(FieldCheck{
				When: "resource types are dropped", Severity: change.Medium, Techniques: disablesTools,
				Test: func(c *Call, d change.Delta) string {
					// The list is emptied when the recorder moves to all types.
					return text.When(d.After != change.SetOf(nil), shrunk("resource types", 0, nil).Test(c, d))
				},
			}),
			param("excludedResourceTypes").at("configurationRecorder.recordingGroup.exclusionByResourceTypes.resourceTypes").checked(FieldCheck{
				When: "more resource types are excluded", Severity: change.Medium, Techniques: disablesTools,
				Test: func(_ *Call, d change.Delta) string {
					return text.When(len(without(d.After.JSON().Strings(), d.Before.JSON().Strings())) > 0, describe(d))
				},
			}),
		}},
		{Name: "DeleteConfigurationRecorder", Life: Deletes, Says: "delete {it}", Severity: change.High, Techniques: disablesTools},
	},
}

var configChannel = &Kind{
	Key: "config:delivery-channel/*",
	On:  named("Config delivery channel", "config", "delivery-channel/", "deliveryChannelName", "deliveryChannel.name"),
	Calls: []Rule{
		{Name: "PutDeliveryChannel", Says: "configure {it}: {diff}", Severity: change.Low, Sets: []Field{
			param("s3BucketName").at("deliveryChannel.s3BucketName").checked(redirected("bucket", change.High)),
		}},
		{Name: "DeleteDeliveryChannel", Life: Deletes, Says: "delete {it}", Severity: change.High, Techniques: disablesTools},
	},
}

var configRetention = &Kind{
	Key: "config:retention-configuration/default",
	On:  ofRegion("Config retention period", "config", "retention-configuration/default"),
	Calls: []Rule{
		{Name: "PutRetentionConfiguration", Says: "set the {it}: {diff}", Severity: change.Low, Sets: []Field{
			param("retentionPeriodInDays").checked(FieldCheck{When: "retention is cut", Severity: change.Medium, Techniques: blindsLogs, Test: retentionCut}),
		}},
		// Without one, Config keeps its history for the longest time that it can.
		{Name: "DeleteRetentionConfiguration", Life: Deletes, Says: "reset the {it}", Severity: change.Low},
	},
}

var configRule = &Kind{
	Key: "config:config-rule/*",
	On:  named("Config rule", "config", "config-rule/", "configRuleName"),
	Calls: []Rule{
		{Name: "DeleteRemediationConfiguration", Says: "remove the remediation of {it}", Severity: change.Low},
		configDeletion("DeleteConfigRule"),
	},
}

var configOrgRule = &Kind{
	Key:   "config:organization-config-rule/*",
	On:    named("organization Config rule", "config", "organization-config-rule/", "organizationConfigRuleName"),
	Calls: []Rule{configDeletion("DeleteOrganizationConfigRule")},
}

var configPack = &Kind{
	Key:   "config:conformance-pack/*",
	On:    named("conformance pack", "config", "conformance-pack/", "conformancePackName"),
	Calls: []Rule{configDeletion("DeleteConformancePack")},
}

var configOrgPack = &Kind{
	Key:   "config:organization-conformance-pack/*",
	On:    named("organization conformance pack", "config", "organization-conformance-pack/", "organizationConformancePackName"),
	Calls: []Rule{configDeletion("DeleteOrganizationConformancePack")},
}

var configAggregator = &Kind{
	Key:   "config:config-aggregator/*",
	On:    named("Config aggregator", "config", "config-aggregator/", "configurationAggregatorName"),
	Calls: []Rule{configDeletion("DeleteConfigurationAggregator")},
}

// configDeletion is medium, since pipelines retire single rules as a matter of course.
func configDeletion(name string) Rule {
	return Rule{Name: name, Life: Deletes, Says: "delete {it}", Severity: change.Medium, Techniques: disablesTools}
}

// configScope is a sure switch, since the same call creates a recorder.
func configScope(name, what string) Field {
	return optionalSwitch(param(name).at("configurationRecorder.recordingGroup."+name), what, disablesTools)
}
