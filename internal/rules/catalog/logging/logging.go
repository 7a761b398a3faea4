// Package logging describes trails, logs and the services that detect attacks.
package logging

import "offtrail/internal/rules/kind"

// Kinds are watched only for what weakens logging and detection. A call that
// turns a defence on has a rule where a later call is judged against what it set.
var Kinds = []*kind.Kind{
	trail, eventStore, logGroup, logsAccountPolicy,
	configRecorder, configChannel, configRetention, configRule, configOrgRule, configPack, configOrgPack, configAggregator,
	guardDutyDetector, guardDutyAdministrator, securityHub, securityHubControl, analyzer, flowLog, resolverQueryLog,
}
