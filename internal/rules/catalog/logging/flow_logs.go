package logging

import (
	"cmp"
	"strings"

	"offtrail/internal/model/change"
	"offtrail/internal/record/cloudtrail"
	"offtrail/internal/rules/kind"
)

var flowLog = &kind.Kind{
	Key: "ec2:vpc-flow-log/*",
	On: &kind.Locator{
		Noun: "flow log",
		FindAll: func(r *cloudtrail.Record) (arns []string) {
			for _, id := range flowLogIDs(r) {
				arns = append(arns, r.ARN("ec2", "vpc-flow-log/"+id))
			}
			return arns
		},
		Label: func(name string) string { return "flow log " + strings.TrimPrefix(name, "vpc-flow-log/") },
	},
	Calls: []kind.Rule{
		{
			Name: "DeleteFlowLogs", Life: kind.Deletes, Says: "delete {it}", Severity: change.High, Techniques: kind.BlindsLogs,
			Checks: []kind.Check{{When: "it deletes several", Severity: change.High, Test: func(c *kind.Call) string {
				if ids := flowLogIDs(c.Record); len(ids) > 1 {
					return "also " + strings.Join(ids[1:], ", ")
				}
				return ""
			}}},
		},
	},
}

func flowLogIDs(r *cloudtrail.Record) []string {
	var ids []string
	for _, item := range r.Params.First("DeleteFlowLogsRequest.FlowLogId", "flowLogIds", "flowLogId").Items() {
		if id := cmp.Or(item.Key("content").String(), item.String()); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}
