package eks

import (
	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

var capabilityConfig = kind.Param("configuration")

var capability = &kind.Kind{
	Key:    "eks:capability/*",
	Parent: cluster,
	On:     inCluster("capability", "capability", kind.ByParam("capabilityName")),
	Fields: []kind.Field{eksTags},
	Calls: []kind.Rule{
		{Name: "CreateCapability", Life: kind.Creates, Says: "install {type|managed} controllers as {it}", Severity: change.Medium, Marks: letsRoleIn, Sets: []kind.Field{kind.Param("type"), eksRole, capabilityConfig, kind.Tags}},
		{Name: "UpdateCapability", Says: "update {it}: {diff}", Severity: change.Medium, Async: true, Marks: letsRoleIn, Sets: []kind.Field{eksRole, capabilityConfig, kind.Param("deletePropagationPolicy")}},
		{Name: "DeleteCapability", Life: kind.Deletes, Says: "remove {it}", Severity: change.Medium},
	},
}
