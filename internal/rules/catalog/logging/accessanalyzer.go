package logging

import (
	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

var analyzer = &kind.Kind{
	Key: "access-analyzer:analyzer/*",
	On:  kind.Named("access analyzer", "access-analyzer", "analyzer/", "analyzerName", "analyzerArn"),
	Calls: []kind.Rule{
		{Name: "CreateAnalyzer", Life: kind.Creates, Says: "create {it}", Severity: change.Low},
		{Name: "DeleteAnalyzer", Life: kind.Deletes, Says: "delete {it}", Severity: change.High, Techniques: kind.DisablesTools},
		{Name: "UpdateAnalyzer", Says: "reconfigure {it}", Severity: change.Low},
		{Name: "CreateArchiveRule", Says: "add archive rule {ruleName} to {it}", Severity: change.Medium, Techniques: kind.DisablesTools},
		{Name: "UpdateArchiveRule", Says: "update archive rule {ruleName} of {it}", Severity: change.Medium},
	},
}
