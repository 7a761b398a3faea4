package logging

import (
	"slices"

	"offtrail/internal/model/change"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

var (
	eventStoreByID  = kind.Named("event data store", "cloudtrail", "eventdatastore/", "eventDataStore")
	namedEventStore = &kind.Locator{Noun: "event data store", Label: eventStoreByID.Label, Find: func(r *cloudtrail.Record) string {
		if arn := r.Response.Get("eventDataStoreArn").String(); arn != "" {
			return arn
		}
		return eventStoreByID.Find(r)
	}}
)

var ingestion = kind.Param("ingestion")

var eventStore = &kind.Kind{
	Key: "cloudtrail:eventdatastore/*",
	On:  namedEventStore,
	Calls: []kind.Rule{
		{Name: "CreateEventDataStore", Life: kind.Creates, Says: "create event data store {name}", Severity: change.Low, Sets: append(kind.Unchecked(eventStoreFields), noInsights)},
		{Name: "UpdateEventDataStore", Says: "update {it}: {diff}", Severity: change.Low, Sets: eventStoreFields},
		{Name: "StartEventDataStoreIngestion", Says: "start {it}", Severity: change.Low, Sets: []kind.Field{ingestion.Is(change.True)}},
		{
			Name: "StopEventDataStoreIngestion", Says: "stop {it}", Severity: change.Low,
			Sets: []kind.Field{kind.Protects(ingestion.Is(change.False), "ingestion", change.High, kind.BlindsLogs)},
		},
		{Name: "DeleteEventDataStore", Life: kind.Deletes, Says: "delete {it}", Severity: change.High, Techniques: kind.BlindsLogs},
		{Name: "RestoreEventDataStore", Life: kind.Creates, Says: "restore {it}", Severity: change.Low},
	},
}

var eventStoreFields = slices.Concat([]kind.Field{
	kind.Protects(kind.Param("multiRegionEnabled"), "logging of all regions", change.High, kind.BlindsLogs),
	kind.Protects(kind.Param("terminationProtectionEnabled"), "termination protection", change.Medium, nil),
	kind.OptionalSwitch(kind.Param("organizationEnabled"), "logging of the organization", kind.BlindsLogs),
	kind.Param("retentionPeriod").Checked(kind.FieldCheck{When: "retention is cut", Severity: change.High, Techniques: kind.BlindsLogs, Test: kind.RetentionCut}),
}, selectorFields)
