package logging

import (
	"offtrail/internal/model/change"
	"offtrail/internal/model/text"
	"offtrail/internal/rules/kind"
)

// Config's own ARNs end in ids that calls do not give, so these keys end in names.

var recording = kind.Param("recording")

var configRecorder = &kind.Kind{
	Key: "config:configuration-recorder/*",
	On:  kind.Named("Config recorder", "config", "configuration-recorder/", "configurationRecorderName", "configurationRecorder.name"),
	Calls: []kind.Rule{
		{Name: "StartConfigurationRecorder", Says: "start {it}", Severity: change.Low, Sets: []kind.Field{recording.Is(change.True)}},
		{
			Name: "StopConfigurationRecorder", Says: "stop {it}", Severity: change.Low,
			Sets: []kind.Field{kind.Protects(recording.Is(change.False), "recording", change.High, kind.DisablesTools)},
		},
		{Name: "PutConfigurationRecorder", Says: "configure {it}: {diff}", Severity: change.Low, Sets: []kind.Field{
			configScope("allSupported", "recording of all resource types"),
			configScope("includeGlobalResourceTypes", "recording of IAM resources"),
			kind.Param("resourceTypes").At("configurationRecorder.recordingGroup.resourceTypes").Checked(kind.FieldCheck{
				When: "resource types are dropped", Severity: change.Medium, Techniques: kind.DisablesTools,
				Test: func(c *kind.Call, d change.Delta) string {
					// The list is emptied when the recorder moves to all types.
					return text.When(d.After != change.SetOf(nil), kind.Shrunk("resource types", 0, nil).Test(c, d))
				},
			}),
			kind.Param("excludedResourceTypes").At("configurationRecorder.recordingGroup.exclusionByResourceTypes.resourceTypes").Checked(kind.FieldCheck{
				When: "more resource types are excluded", Severity: change.Medium, Techniques: kind.DisablesTools,
				Test: func(_ *kind.Call, d change.Delta) string {
					return text.When(len(text.Without(d.After.JSON().Strings(), d.Before.JSON().Strings())) > 0, kind.Describe(d))
				},
			}),
		}},
		{Name: "DeleteConfigurationRecorder", Life: kind.Deletes, Says: "delete {it}", Severity: change.High, Techniques: kind.DisablesTools},
	},
}

var configChannel = &kind.Kind{
	Key: "config:delivery-channel/*",
	On:  kind.Named("Config delivery channel", "config", "delivery-channel/", "deliveryChannelName", "deliveryChannel.name"),
	Calls: []kind.Rule{
		{Name: "PutDeliveryChannel", Says: "configure {it}: {diff}", Severity: change.Low, Sets: []kind.Field{
			kind.Param("s3BucketName").At("deliveryChannel.s3BucketName").Checked(kind.Redirected("bucket", change.High)),
		}},
		{Name: "DeleteDeliveryChannel", Life: kind.Deletes, Says: "delete {it}", Severity: change.High, Techniques: kind.DisablesTools},
	},
}

var configRetention = &kind.Kind{
	Key: "config:retention-configuration/default",
	On:  kind.OfRegion("Config retention period", "config", "retention-configuration/default"),
	Calls: []kind.Rule{
		{Name: "PutRetentionConfiguration", Says: "set the {it}: {diff}", Severity: change.Low, Sets: []kind.Field{
			kind.Param("retentionPeriodInDays").Checked(kind.FieldCheck{When: "retention is cut", Severity: change.Medium, Techniques: kind.BlindsLogs, Test: kind.RetentionCut}),
		}},
		// Without one, Config keeps its history for the longest time that it can.
		{Name: "DeleteRetentionConfiguration", Life: kind.Deletes, Says: "reset the {it}", Severity: change.Low},
	},
}

var configRule = &kind.Kind{
	Key: "config:config-rule/*",
	On:  kind.Named("Config rule", "config", "config-rule/", "configRuleName"),
	Calls: []kind.Rule{
		{Name: "DeleteRemediationConfiguration", Says: "remove the remediation of {it}", Severity: change.Low},
		configDeletion("DeleteConfigRule"),
	},
}

var configOrgRule = &kind.Kind{
	Key:   "config:organization-config-rule/*",
	On:    kind.Named("organization Config rule", "config", "organization-config-rule/", "organizationConfigRuleName"),
	Calls: []kind.Rule{configDeletion("DeleteOrganizationConfigRule")},
}

var configPack = &kind.Kind{
	Key:   "config:conformance-pack/*",
	On:    kind.Named("conformance pack", "config", "conformance-pack/", "conformancePackName"),
	Calls: []kind.Rule{configDeletion("DeleteConformancePack")},
}

var configOrgPack = &kind.Kind{
	Key:   "config:organization-conformance-pack/*",
	On:    kind.Named("organization conformance pack", "config", "organization-conformance-pack/", "organizationConformancePackName"),
	Calls: []kind.Rule{configDeletion("DeleteOrganizationConformancePack")},
}

var configAggregator = &kind.Kind{
	Key:   "config:config-aggregator/*",
	On:    kind.Named("Config aggregator", "config", "config-aggregator/", "configurationAggregatorName"),
	Calls: []kind.Rule{configDeletion("DeleteConfigurationAggregator")},
}

// configDeletion is medium, since pipelines retire single rules as a matter of course.
func configDeletion(name string) kind.Rule {
	return kind.Rule{Name: name, Life: kind.Deletes, Says: "delete {it}", Severity: change.Medium, Techniques: kind.DisablesTools}
}

// configScope is a sure switch, since the same call creates a recorder.
func configScope(name, what string) kind.Field {
	return kind.OptionalSwitch(kind.Param(name).At("configurationRecorder.recordingGroup."+name), what, kind.DisablesTools)
}
