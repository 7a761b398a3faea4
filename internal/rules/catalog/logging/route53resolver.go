package logging

import (
	"offtrail/internal/model/change"
	"offtrail/internal/rules/kind"
)

var resolverQueryLog = &kind.Kind{
	Key: "route53resolver:resolver-query-log-config/*",
	On:  kind.Named("DNS query log", "route53resolver", "resolver-query-log-config/", "resolverQueryLogConfigId"),
	Calls: []kind.Rule{
		{Name: "DeleteResolverQueryLogConfig", Life: kind.Deletes, Says: "delete {it}", Severity: change.High, Techniques: kind.BlindsLogs},
		{Name: "DisassociateResolverQueryLogConfig", Says: "detach {resourceId} from {it}", Severity: change.High, Techniques: kind.BlindsLogs},
	},
}
