package stacks

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/constructs-go/constructs/v10"

	"offtrail/internal/model/config"
	"offtrail/internal/rules/catalog/own"
	"offtrail/internal/rules/logfilter"
)

func (h *hub) addAudit() error {
	clusters := clustersByPlace(h.props.Config, h.at)[h.at]
	if len(clusters) == 0 {
		return nil
	}
	fn, err := h.newLedgerFunction("audit", "Judges Kubernetes audit events and stores them in offtrail's ledger", timeoutSeconds)
	if err != nil {
		return err
	}
	h.grantEngine(fn)

	// Events wait there while a deploy may yet be rolled back.
	fn.AddEnvironment(new("OFFTRAIL_QUEUE"), h.events.QueueUrl(), nil)
	fn.role.AddToPolicy(allow(h.events.QueueArn(), "sqs:SendMessage"))
	h.feed(fn, clusters)
	return nil
}

// clustersByPlace lists each watched cluster once.
func clustersByPlace(cfg *config.Config, hub place) map[place][]config.Cluster {
	clusters := map[place][]config.Cluster{}
	for _, cluster := range cfg.Kubernetes.Clusters {
		at := hub.of(cluster)
		if !slices.ContainsFunc(clusters[at], func(c config.Cluster) bool { return c.Name == cluster.Name }) {
			clusters[at] = append(clusters[at], cluster)
		}
	}
	return clusters
}

// feed subscribes a function to the audit logs of clusters in the site.
func (s site) feed(fn function, clusters []config.Cluster) {
	s.keepFailures(fn)
	writes, widened := logfilter.Writes(s.props.Config.Kubernetes.Kinds)
	if widened {
		warn(s.stack, "filterWidened", "kubernetes.kinds does not fit in a subscription filter, so the filter matches the start of each name. "+
			"Nothing is missed, but the function may be sent writes that it drops.")
	}
	if reserved := s.props.Config.Deploy.AuditConcurrency; reserved > 0 {
		fn.resource().SetReservedConcurrentExecutions(new(float64(reserved)))
	}
	// A statement for each cluster would outgrow the function's policy at about 40.
	permission := awslambda.NewCfnPermission(s.stack, new("LogsMayInvoke"), &awslambda.CfnPermissionProps{
		Action:        new("lambda:InvokeFunction"),
		FunctionName:  fn.FunctionArn(),
		Principal:     new("logs.amazonaws.com"),
		SourceAccount: s.stack.Account(),
		SourceArn:     arnAt(s.stack, s.at, "logs", clusterLogGroups),
	})
	for _, cluster := range clusters {
		subscribe(permission, cluster, writes)
	}
}

// keepFailures retries a subscribed function's invocations, and then sets them aside.
func (s site) keepFailures(fn function) {
	fn.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{
		RetryAttempts: new(2.0),
		MaxEventAge:   awscdk.Duration_Hours(new(6.0)),
	})
	failed := s.newDeadLetters("AuditFailed",
		"Audit events could not be read, stored or relayed, so changes are missing from the ledger. The function's log says why.")
	// Unlike a failure destination, this keeps the payload as it came, which `offtrail ingest` reads.
	fn.resource().SetDeadLetterConfig(
		&awslambda.CfnFunction_DeadLetterConfigProperty{TargetArn: failed.QueueArn()})
	fn.role.AddToPolicy(allow(failed.QueueArn(), "sqs:SendMessage"))

	s.alarms.alarm("AuditLost", fn.Metric(new("DeadLetterErrors"), nil), 1,
		"Lambda could not keep a payload of audit events that the function failed on. Export the cluster's log and run offtrail ingest on it.")
	s.alarms.alarm("AuditLate", fn.Metric(new("AsyncEventAge"), nil), lateSeconds*1000,
		"Audit events have waited 15 minutes for their function. Check its log and its throttles.")
}

// clusterLogGroups is the end of the ARN of every cluster's log group.
const clusterLogGroups = "log-group:/aws/eks/*/cluster:*"

// subscribe sends a cluster's watched writes to the function that a permission is for.
func subscribe(permission awslambda.CfnPermission, cluster config.Cluster, writes string) {
	scope := constructs.NewConstruct(permission.Stack(), new("Cluster-"+cluster.Name))
	for _, filter := range []struct{ id, name, pattern string }{{"Writes", own.WritesFilter, writes}, {"Cut", own.CutFilter, logfilter.Cut}} {
		subscription := awslogs.NewCfnSubscriptionFilter(scope, &filter.id, &awslogs.CfnSubscriptionFilterProps{
			FilterName:     &filter.name,
			LogGroupName:   new(cluster.LogGroup()),
			FilterPattern:  &filter.pattern,
			DestinationArn: permission.FunctionName(),
		})
		subscription.Node().AddDependency(permission) // Logs checks it as the filter is made.
	}
}
